//! `cargo xtask bench`: ptxbuild and its peers on the same work, interleaved in one run.

mod cases;
mod growth;
mod lookups;
mod machine;
mod measure;
mod peers;
mod search;
mod tools;
mod workload;

use std::path::PathBuf;

use anyhow::Result;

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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    /// Cold, nothing to do, every file touched, and a warm cache
    Build,
    /// Only the cold build, without sccache
    Cold,
    /// The cold build with `types = true`, and without
    Types,
    /// Fat binaries: cold, one kernel changed, and one architecture added
    Binaries,
    /// `doctor` with three toolkits
    Doctor,
    /// 600 kernels against 60
    Scale,
    /// Ten times the renamed entries, removed outputs and paths
    Growth,
    /// `check` with a `[[host]]` table, beside ripgrep
    Lookups,
    /// `audit`'s search for code held as data, beside grep
    Search,
    /// No case, for use with --audit
    None,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let tools = Tools::new(args.ptxbuild.as_deref(), scratch.path())?;
    let mut table = Table::default();
    for case in &args.cases {
        let folder = tempfile::tempdir_in(scratch.path())?;
        let project = || {
            match &args.project {
                Some(project) => workload::copy(project, folder.path())?,
                None => workload::uneven(folder.path(), &args.cuda)?,
            }
            anyhow::Ok(folder.path())
        };
        match case {
            Case::Build | Case::Cold => {
                cases::build(&tools, project()?, args.rounds, *case == Case::Build, &mut table)?
            }
            Case::Types => cases::types(&tools, project()?, args.rounds, &mut table)?,
            Case::Binaries => machine::run(&tools, project()?, args.rounds, &mut table)?,
            Case::Doctor => cases::doctor(&tools, folder.path(), &mut table)?,
            Case::Scale => {
                cases::scale(&tools, folder.path(), &args.cuda, args.rounds, &mut table)?
            }
            Case::Growth => {
                growth::run(&tools, folder.path(), &args.cuda, args.rounds, &mut table)?
            }
            Case::Lookups => {
                let project = args.project.as_deref();
                lookups::run(&tools, folder.path(), project, &args.cuda, args.rounds, &mut table)?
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
