//! What users paste into a bug report: `nvidia-smi`'s table, a version from Windows, an error of the driver.

use std::fs::File;

use crate::audit_lab::ptx;
use crate::support::{Project, Run};

const TABLE: &str = "\
Mon Jan  4 10:00:00 2027
+-----------------------------------------------------------------------------------------+
| NVIDIA-SMI 550.54.10              Driver Version: 551.61         CUDA Version: 12.4     |
|-----------------------------------------+------------------------+----------------------+
| GPU  Name                     TCC/WDDM  | Bus-Id          Disp.A | Volatile Uncorr. ECC |
|=========================================+========================+======================|
|   0  NVIDIA GeForce RTX 3060 ...  WDDM  |   00000000:01:00.0  On |                  N/A |
|  0%   41C    P8             12W /  170W |     843MiB /  12288MiB |      3%      Default |
+-----------------------------------------+------------------------+----------------------+
|   1  Tesla T4                      TCC  |   00000000:02:00.0 Off |                    0 |
+-----------------------------------------------------------------------------------------+
| Processes:                                                                              |
|    0   N/A  N/A      4312    C+G   C:\\Windows\\explorer.exe                     N/A      |
";

fn with_ptx() -> Project {
    let project = Project::empty("project");
    project.write("k.ptx", ptx("8.7", "sm_75"));
    project
}

#[test]
fn a_pasted_table_gives_the_gpus_and_their_driver() {
    let project = with_ptx();
    let audit = |more: &str| project.command(&format!("audit k.ptx --format json {more} --gpu"));
    let run = Run::of(audit("").arg(TABLE)).exits(1).says("driver R551");
    assert_eq!(run.rows("verdicts", &["gpu", "runs"]), ["sm_75 no", "sm_86 no"]);
    Run::of(audit("--driver 570").arg(TABLE)).ok();

    let quoted = format!("\u{FEFF}> {}", TABLE.replace('\n', "\r\n> "));
    project.write("report.txt", Vec::from_iter(quoted.encode_utf16().flat_map(u16::to_le_bytes)));
    let report = File::open(project.path("report.txt")).unwrap();
    Run::of(audit("").arg("-").stdin(report)).exits(1).says("driver R551");
    let newer = TABLE.replace("551.61", "580.88");
    Run::of(audit("").arg(&newer)).ok();
    Run::of(audit("").arg(newer + TABLE)).exits(1).says("driver R551");
    let unnamed = TABLE.replace("551.61", "N/A").replace("550.54", "570.54");
    Run::of(audit("").arg(unnamed)).exits(1).says("driver R550");
    Run::of(audit("").arg("| 0  Orin (nvgpu)  N/A | N/A  N/A |")).ok().says("sm_87");
    Run::of(audit("").arg("NVIDIA-SMI has failed")).exits(2).says("lists no GPU");
}

#[test]
fn a_drivers_version_is_taken_as_windows_shows_it() {
    let project = with_ptx();
    project.run("audit k.ptx --gpu sm_86 --driver 32.0.15.7283").ok();
    project.run("audit k.ptx --gpu sm_86 --driver 31.0.15.5161").exits(1).says("driver R551");
}

#[test]
fn a_projects_own_file_is_mended_in_kernels_toml() {
    let project = Project::built(&["a"]);
    project.write("../a.ptx", project.read("ptx/a.ptx"));
    for options in ["--gpu T4 --driver 550", "--gpu T4 --require-native", "--gpu V100"] {
        project
            .run(&format!("audit ptx/a.ptx {options}"))
            .exits(1)
            .says("[[binary]]")
            .never_says("-gencode");
        project.run(&format!("audit ../a.ptx {options}")).exits(1).says("-gencode");
    }
    // No driver of CUDA 11 loads this toolkit's machine code either.
    let run = project.run("audit ptx/a.ptx --gpu T4 --driver 520").exits(1);
    run.says("upgrade 11.8 --min-driver 520").never_says("[[binary]]");
    let two =
        "default = 'other'\n[toolchain.one]\ncuda = '12.8'\n[toolchain.other]\ncuda = '12.8'\n";
    project.write("toolchains.toml", two);
    project.run("audit ptx/a.ptx --gpu T4 --driver 550").exits(1).says("--toolchain other");
}

#[test]
fn an_error_of_the_driver_is_explained_however_it_is_written() {
    let project = Project::empty("project");
    for typed in [
        "222",
        "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        "cudaErrorUnsupportedPtxVersion",
        "'DriverError(UnsupportedPtxVersion)'",
        "CUDA error 222 on device 1",
        "'line 1: the provided PTX was compiled with an unsupported toolchain.'",
    ] {
        let run = project.json(&format!("explain {typed}")).ok().says("ptxbuild audit");
        assert_eq!(
            run.rows("codes", &["code", "number"]),
            ["CUDA_ERROR_UNSUPPORTED_PTX_VERSION 222"]
        );
    }
    for unknown in
        ["2", "CUDA error: out of memory on GPU 1", "k.cu:35: CUDA_ERROR_INVALID_CONTEXT"]
    {
        project.run(&format!("explain {unknown}")).exits(2).says("222");
    }
    project.run("explain isa-to-new").exits(2).says("isa-too-new");
}
