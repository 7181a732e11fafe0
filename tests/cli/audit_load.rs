//! `audit --load` against a stand-in for the driver. gpu_table.rs has the real one.

use crate::audit_lab::{Audit, Lab, ptx};

/// An sm_90 with CUDA 13.0. It refuses PTX that says so, and has no kernel called `lost`.
pub const DRIVER: &str = r#"
#include <string.h>
int cuInit(unsigned flags) { return INIT; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuGetErrorName(int status, const char **name) {
    *name = status == 100 ? "CUDA_ERROR_NO_DEVICE" : status == 218 ? "CUDA_ERROR_INVALID_PTX" : 0;
    return 0;
}
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strcpy(name, "Stand-in"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? 9 : 0; return 0; }
int cuModuleLoadDataEx(void **module, const char *image, unsigned count, int *options, void **values) {
    if (!strstr(image, "// refuse")) return 0;
    strcpy(values[0], "line 4; syntax error");
    return 218;
}
int cuModuleGetFunction(void **function, void *module, const char *name) { return strcmp(name, "lost") ? 0 : 500; }
#define SUCCEEDS(name) int name() { return 0; }
SUCCEEDS(cuDevicePrimaryCtxRetain) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuLinkCreate_v2) SUCCEEDS(cuLinkAddData_v2) SUCCEEDS(cuLinkComplete) SUCCEEDS(cuLinkDestroy)
"#;

fn lab_with_driver(init_status: u32) -> Lab {
    let mut lab = Lab::without_toolkit();
    let folder = lab.root.clone();
    lab.project.set("LD_LIBRARY_PATH", folder);
    lab.write("driver.c", DRIVER);
    lab.shell(&format!("gcc -shared -fPIC -DINIT={init_status} driver.c -o libcuda.so.1"));
    lab.write("k.ptx", ptx("8.7", "sm_75"));
    lab
}

#[test]
fn a_driver_that_is_broken_or_has_no_gpu_stops_only_a_load() {
    let lab = lab_with_driver(100);
    let no_gpu = lab.audit("k.ptx --load");
    assert_eq!(no_gpu.code, 2);
    no_gpu.finds("no-driver", &["CUDA_ERROR_NO_DEVICE", "--gpu"]);

    lab.write("libcuda.so.1", "not a library");
    lab.audit("k.ptx --load").finds("no-driver", &["libcuda.so.1"]);
    assert_eq!(lab.audit("k.ptx --gpu sm_90").code, 0);
}

#[test]
fn a_load_judges_for_the_machine_s_own_gpu_and_driver() {
    let lab = lab_with_driver(0);
    let audit = lab.audit("k.ptx --load");
    assert_eq!((audit.code, audit.column("verdicts", "gpu")), (0, "sm_90".into()));
    assert_eq!(audit.column("loads", "entries"), "1");

    lab.write("new.ptx", ptx("9.1", "sm_75"));
    let surprise = lab.audit("new.ptx --load");
    surprise.finds("no-image", &["with driver R580"]);
    surprise.finds("unknown-compatibility", &["loads on this Stand-in, though"]);
}

#[test]
fn the_driver_s_own_error_stands_beside_the_prediction() {
    let lab = lab_with_driver(0);
    lab.write("bad.ptx", ptx("8.7", "sm_75") + "// refuse");
    lab.write("lost.ptx", ptx("8.7", "sm_75") + ".entry lost() {}");
    let audit = lab.audit("bad.ptx lost.ptx k.ptx --load");
    assert_eq!((audit.code, audit.column("loads", "predicted")), (1, "jit jit jit".into()));
    assert_eq!(audit.column("loads", "loaded"), "false false true");
    audit.finds("load-failed", &["bad.ptx", "CUDA_ERROR_INVALID_PTX: line 4; syntax error"]);
    audit.finds("load-failed", &["lost.ptx", "CUDA error 500 for the kernel lost"]);
}

#[test]
fn of_code_held_as_data_the_driver_gets_each_chosen_module_and_no_byte_more() {
    let lab = lab_with_driver(0);
    let refused = |target| ptx("8.7", target).replace("ret;", "// refuse\nret;");
    let other = ptx("8.7", "sm_75").replace(" k(", " other(");
    let sound = format!("\x01\0{}{}{other}// refuse", refused("sm_100"), ptx("8.7", "sm_90"));
    lab.write("sound", sound).write("bad", format!("\x01\0{}", refused("sm_90")));
    let audit = lab.audit("sound bad --load");
    assert_eq!(audit.column("loads", "loaded"), "true false");
    assert_eq!(audit.column("loads", "entries"), "2 0");
    audit.finds("load-failed", &["data at byte 2: CUDA_ERROR_INVALID_PTX"]);
}

#[test]
fn doctor_names_the_driver_and_each_kernel_with_no_output_that_loads() {
    let mut lab = lab_with_driver(0);
    lab.project = lab.project.configured(&["sound", "broken"]);
    lab.replace("kernels.toml", "\"ptx\"", "\"ptx/{name}_{arch}.ptx\"");
    lab.replace("kernels.toml", "\"sm_75\"", "[\"sm_75\", \"sm_100\"]");
    lab.run("doctor").ok().says("Stand-in (sm_90)").says("none of its PTX is built");

    lab.run("rebuild").ok();
    lab.append("ptx/sound_sm_100.ptx", "// refuse").append("ptx/broken_sm_100.ptx", "// refuse");
    lab.run("doctor").ok().says("CUDA 13.0").says("loads 2 of 2 kernels").never_says("warning");

    lab.append("ptx/broken_sm_75.ptx", "// refuse");
    let doctor = Audit::of(&lab.json("doctor").ok());
    assert_eq!(doctor.column("findings", "path"), "ptx/broken_sm_100.ptx ptx/broken_sm_75.ptx");
    doctor.finds("load-failed", &["CUDA_ERROR_INVALID_PTX"]);
    assert_eq!(doctor.json["driver"]["gpus"][0]["gpu"], "sm_90");

    lab.write("libcuda.so.1", "not a library");
    lab.run("doctor").ok().says("no usable NVIDIA driver").never_says("warning");
}
