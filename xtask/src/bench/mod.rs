//! `cargo xtask bench`: ptxbuild and its peers on the same work, interleaved in one run.

mod build;
mod cases;
mod contender;
mod dotnet;
mod first;
mod growth;
mod history;
mod launches;
mod link;
mod lookups;
mod machine;
mod measure;
mod peers;
mod search;
mod tools;
mod workload;

use std::path::PathBuf;

use anyhow::Result;

use contender::Contender;
use measure::Table;
use tools::Tools;

#[derive(clap::Args)]
pub struct Args {
    /// A project's folder, which is copied first [default: a generated workload]
    project: Option<PathBuf>,
    /// How often to repeat each case
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The pin of the generated workloads
    #[arg(long, default_value = "12.8")]
    cuda: String,
    /// The cases to run
    #[arg(long, value_delimiter = ',', default_value = "build,doctor,scale,growth")]
    cases: Vec<Case>,
    /// Also time `audit` on this library, beside cuobjdump's listing
    #[arg(long, value_name = "LIBRARY")]
    audit: Option<PathBuf>,
    /// The binary to time [default: a release build of this repository]
    #[arg(long, value_name = "PATH")]
    ptxbuild: Option<PathBuf>,
    /// An earlier ptxbuild, to time as one more peer in the cases build, cold and binaries
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    /// All of `cold`, a serial script, sccache, `check`, every file touched, and a warm cache
    Build,
    /// Beside Ninja: cold with `types` and without, nothing to do, and one small kernel edited
    Cold,
    /// Fat binaries: cold, one kernel changed, and one architecture added
    Binaries,
    /// A device link of twenty generated sources: cold, and one changed
    Link,
    /// With no toolkit yet: installing NVRTC through a conda client and rebuilding, beside nvcc
    First,
    /// What the NuGet package in target/dist adds to `dotnet build`
    Dotnet,
    /// `doctor` with three toolkits
    Doctor,
    /// 600 kernels against 60
    Scale,
    /// Ten times the renamed entries, removed outputs and paths
    Growth,
    /// `log` beside `git log -p`, and with ten times the commits
    History,
    /// `check` with a `[[host]]` table, beside ripgrep
    Lookups,
    /// Launches through bindings, and compiling bindings that embed 20 MB
    Launches,
    /// `audit`'s search for code held as data, beside grep
    Search,
    /// No case, for use with --audit
    None,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let tools = Tools::new(args.ptxbuild.as_deref(), scratch.path().join("home"))?;
    let baseline = args.baseline.as_deref();
    let baseline = baseline.map(|it| Tools::new(Some(it), scratch.path().join("baseline")));
    let baseline = baseline.transpose()?;
    let mut table = Table::default();
    for case in &args.cases {
        let folder = tempfile::tempdir_in(scratch.path())?;
        let contender = |(index, tools): (usize, _)| {
            let root = folder.path().join(index.to_string());
            match &args.project {
                Some(project) => workload::copy(project, &root)?,
                None => workload::uneven(&root, &args.cuda)?,
            }
            Ok(Contender { tools, root })
        };
        let contenders = || -> Result<Vec<_>> {
            [&tools].into_iter().chain(&baseline).enumerate().map(contender).collect()
        };
        match case {
            Case::Build | Case::Cold => {
                build::run(&contenders()?, args.rounds, *case == Case::Build, &mut table)?
            }
            Case::Binaries => machine::run(&contenders()?, args.rounds, &mut table)?,
            Case::First => first::run(&contenders()?[0], &args.cuda, args.rounds, &mut table)?,
            Case::Dotnet => dotnet::run(&contenders()?[0], args.rounds, &mut table)?,
            Case::Link => {
                let contender = Contender { tools: &tools, root: folder.path().to_owned() };
                link::run(&contender, &args.cuda, args.rounds, &mut table)?
            }
            Case::Doctor => cases::doctor(&tools, folder.path(), &mut table)?,
            Case::Scale => {
                cases::scale(&tools, folder.path(), &args.cuda, args.rounds, &mut table)?
            }
            Case::Growth => {
                growth::run(&tools, folder.path(), &args.cuda, args.rounds, &mut table)?
            }
            Case::History => history::run(
                &tools,
                folder.path(),
                args.project.as_deref(),
                args.rounds,
                &mut table,
            )?,
            Case::Lookups => {
                let project = args.project.as_deref();
                lookups::run(&tools, folder.path(), project, &args.cuda, args.rounds, &mut table)?
            }
            Case::Launches => {
                launches::run(&tools, folder.path(), &args.cuda, args.rounds, &mut table)?
            }
            Case::Search => search::run(&tools, folder.path(), args.rounds, &mut table)?,
            Case::None => {}
        }
    }
    if let Some(library) = &args.audit {
        cases::audit(&tools, library, args.rounds, &mut table)?;
    }
    print!("{table}");
    Ok(())
}
