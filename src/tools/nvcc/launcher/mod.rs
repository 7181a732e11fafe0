//! `launcher = ["sccache"]`: a program that runs the compile for us.

mod sccache;

use std::path::{Path, PathBuf};

pub use sccache::Places;

use crate::config::KERNELS_FILE;
use crate::diagnostic::{Code, Finding, Result};
use crate::system::process::{Command, Finished};
use crate::system::{Environment, Variables};

/// What a compiler cache needs to find its configuration, its storage and its credentials.
const PASSED_PREFIXES: [&str; 12] = [
    "SCCACHE_",
    "CCACHE_",
    "AWS_",
    "AZURE_",
    "GOOGLE_",
    "ACTIONS_",
    "ALIBABA_",
    "XDG_",
    "SSL_CERT_",
    "APPDATA",
    "LOCALAPPDATA",
    "USER",
];

pub struct Launcher {
    program: PathBuf,
    arguments: Vec<String>,
    variables: Variables,
}

impl Launcher {
    pub fn find(environment: &Environment, root: &Path, words: &[String]) -> Result<Option<Self>> {
        let Some((name, arguments)) = words.split_first() else { return Ok(None) };
        let path = if name.contains(['/', '\\']) { root.join(name) } else { name.into() };
        let Some(program) = environment.programs(path).into_iter().next() else {
            let problem = format!("the launcher `{name}` was not found");
            let finding = Finding::statement(Code::InvalidConfig, problem).at(KERNELS_FILE);
            return Err(finding.help("put it on PATH, or remove `launcher`").into());
        };
        let mut variables = environment.select(|name| {
            PASSED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || name.to_lowercase().ends_with("_proxy")
        });
        // A server that it starts outlives this run, and so must not depend on our scratch folder.
        let temporary = std::env::temp_dir();
        variables.extend(["TMPDIR", "TEMP", "TMP"].map(|name| (name.into(), (&temporary).into())));
        Ok(Some(Self { program, arguments: arguments.to_vec(), variables }))
    }

    pub fn words(&self) -> (&Path, &[String]) {
        (&self.program, &self.arguments)
    }

    pub fn run(&self, nvcc: Command, places: &Places) -> Result<Finished> {
        if cfg!(unix)
            && self.program.ends_with("sccache")
            && let Some(finished) = sccache::run(|command| self.wrap(command), &nvcc, places)?
        {
            return Ok(finished);
        }
        self.wrap(nvcc).run()
    }

    fn wrap(&self, command: Command) -> Command {
        command.through(&self.program, &self.arguments).variables(self.variables.clone())
    }
}
