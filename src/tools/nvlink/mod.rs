//! nvlink: one cubin from the relocatable ones of several kernels.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use super::product::{Attempt, Input, Product, Stop};
use super::ptxas::number_before;
use super::run::{PRODUCT_FILE, Run};
use crate::cuda::{Arch, Compiler, Pin};
use crate::diagnostic::{Code, Finding, IoContext};
use crate::graph::{Action, Binary, Output};
use crate::lock::Usage;
use crate::ptx::function::Users;
use crate::ptx::{Module, names};
use crate::system::process::Finished;
use crate::toolchain::{Toolkit, install};
use crate::util::text;

type Inputs<'a, 'b> = HashMap<Action<'a>, Input<'b>>;

const RUNTIME: &str = if cfg!(windows) { "cudadevrt.lib" } else { "libcudadevrt.a" };

pub fn does_not_link(binary: &Binary, arch: Arch) -> Finding {
    let help = "define each symbol in just one of its `kernels`";
    Finding::about(Code::AssembleFailed, &binary.path, format!("does not link for {arch}"))
        .help(help)
}

/// NVIDIA builds that library anew for each system.
pub fn with_device_runtime(binary: &Binary, bytes: &[u8]) -> Option<Finding> {
    memchr::memmem::find(bytes, b"cuda_device_runtime")?;
    let problem = "holds CUDA's device runtime, so its bytes differ between Linux and Windows";
    let help = "it runs on both; run `verify` on the system that built it";
    Some(Finding::about(Code::HostDifference, &binary.path, problem).help(help).warning())
}

pub fn link(run: &Run, binary: &Binary, arch: Arch, inputs: &Inputs) -> Attempt<Product> {
    let (mut product, _) = start(run, binary, arch, inputs, None)?;
    let images = binary.outputs_for(arch).map(|output| &inputs[&Action::Image(output, arch)]);
    product.notes.warnings.extend(images.flat_map(|image| image.notes.warnings.clone()));
    Ok(product)
}

/// Each entry's [`Usage`], as JSON. nvlink does not count spills. A cubin records its options, so `-v` needs a run of its own.
pub fn resources(run: &Run, binary: &Binary, arch: Arch, inputs: &Inputs) -> Attempt<Product> {
    let listing = start(run, binary, arch, inputs, Some("-v"))?.1.text();
    let mut linked = HashMap::new();
    for (heading, line) in listing.lines().zip(listing.lines().skip(1)) {
        let count = |label| number_before(line, label).unwrap_or(0);
        let (registers, stack_bytes, shared_bytes) =
            (count(" registers"), count(" stack"), count(" bytes smem"));
        let name =
            heading.split_once("Function properties for '").and_then(|it| it.1.split('\'').next());
        linked.extend(name.zip(Some(Usage {
            registers,
            stack_bytes,
            shared_bytes,
            spill_bytes: 0,
        })));
    }
    // The device runtime brings entries of its own.
    let interfaces =
        binary.outputs_for(arch).flat_map(|it| &inputs[&Action::Compile(it)].notes.interface);
    let own =
        interfaces.flat_map(|it| &it.entries).filter_map(|it| linked.get_key_value(&*it.name));
    Ok(Product::json(&BTreeMap::from_iter(own)))
}

fn start(
    run: &Run,
    binary: &Binary,
    arch: Arch,
    inputs: &Inputs,
    option: Option<&str>,
) -> Attempt<(Product, Finished)> {
    let scratch = run.machine.scratch_folder()?;
    let (folder, members) = (scratch.path(), Vec::from_iter(binary.outputs_for(arch)));
    let mut command = run.toolkit.command("nvlink", folder).arg(format!("-arch={arch}"));
    command = command.args(options(&members)).args(option);
    for (index, &output) in members.iter().enumerate() {
        let bytes = &inputs[&Action::Image(output, arch)].bytes;
        fs::write(folder.join(file_name(index)), bytes).cannot("write to", folder)?;
        command = command.arg(file_name(index));
    }
    // The cubin would record a `-L`, but records no input. It takes nothing from a runtime that nobody calls.
    let runtime = device_runtime(run.toolkit);
    match run.product("nvlink", command.args(&runtime).args(["-o", PRODUCT_FILE]), folder) {
        Err(Stop::Failed(mut finding)) => {
            let said = text::join(&finding.details, "\n");
            if runtime.is_none() && (said.contains("'__cudaCDP") || said.contains("'cuda")) {
                let install =
                    install::command(Pin::Release(run.toolkit.facts.build.release), Compiler::Nvcc);
                finding = finding.help(format!("this toolkit lacks the device runtime, {RUNTIME}: use nvcc, from `{install} --compiler nvcc`"));
            }
            finding
                .details
                .iter_mut()
                .for_each(|line| *line = in_users_terms(line, &members, inputs));
            Err(finding.into())
        }
        done => done,
    }
}

fn file_name(index: usize) -> String {
    format!("{index}.cubin")
}

/// What the kernels' flags mean for the link, each once.
fn options(members: &[&Output]) -> Vec<String> {
    let mut options = Vec::new();
    for flag in members.iter().flat_map(|output| &output.flags) {
        let words = match flag.parts() {
            ("Xnvlink" | "nvlink-options", Some(list)) => list,
            ("w" | "disable-warnings", _) => "-w",
            _ if flag.is_device_debug() => "-g",
            _ => continue,
        };
        options.extend((!options.contains(&words)).then_some(words));
    }
    options.iter().flat_map(|list| list.split([',', ' '])).map(str::to_owned).collect()
}

fn device_runtime(toolkit: &Toolkit) -> Option<PathBuf> {
    let roots = toolkit.facts.include_folders.iter().filter_map(|folder| folder.parent());
    let roots = roots.chain(toolkit.facts.ptxas.ancestors().skip(2).take(1));
    let system = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let places = roots.flat_map(|root| {
        ["lib", "lib64", "lib/x64", &system].map(|it| root.join(it).join(RUNTIME))
    });
    places.into_iter().find(|path| path.is_file())
}

/// With sources in place of our cubins, and C++ names; and for an undefined symbol, with its callers.
fn in_users_terms(line: &str, members: &[&Output], inputs: &Inputs) -> String {
    let member = |quoted: &str| members.get(quoted.strip_suffix(".cubin")?.parse::<usize>().ok()?);
    let pieces = Vec::from_iter(line.split('\''));
    let spelled = pieces.iter().enumerate().map(|(at, piece)| match member(piece) {
        Some(output) => output.source.to_string(),
        None if at % 2 == 1 => names::spelled(piece),
        None => (*piece).to_owned(),
    });
    let line = text::join(spelled, "'");
    let callers = || {
        let [start, symbol, _, file, ..] = pieces[..] else { return None };
        let ptx =
            &inputs[&Action::Compile(member(file).filter(|_| start.contains("Undefined"))?)].bytes;
        let Module { functions, .. } = &Module::scan(ptx).ok()?;
        let users = Users::find(ptx, functions, [symbol]).of([symbol]);
        let users = users.into_iter().map(|at| &functions[at].name).filter(|name| *name != symbol);
        Some(text::join(users.map(|name| names::spelled(name)), ", ")).filter(|it| !it.is_empty())
    };
    callers().map_or(line.clone(), |callers| format!("{line}, from {callers}"))
}
