//! What `arch = "native"` means on this machine.

use crate::check::Watched;
use crate::config::KERNELS_FILE;
use crate::cuda::{Arch, Release};
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::system::Environment;
use crate::system::driver;

const VARIABLE: &str = "CUDA_COMPUTE_CAP";

#[derive(Clone)]
pub struct Native {
    /// Sorted, and never empty.
    pub archs: Vec<Arch>,
    /// If they are those of a real GPU: the newest CUDA that its driver supports.
    pub driver: Option<Release>,
    /// Whether the driver was asked, since the variable did not say.
    asked_driver: bool,
}

impl Native {
    pub fn find(environment: &Environment, fallback: &[Arch]) -> Result<Self> {
        let given = environment.get(VARIABLE).unwrap_or_default().to_string_lossy();
        // That is the heading above nvidia-smi's line for each GPU.
        let given = Arch::parse_list(given.trim_start_matches("compute_cap"));
        let mut archs = given.map_err(|invalid| {
            Error::new(Code::Usage, format!("{VARIABLE}: {}", invalid.problem), invalid.help)
        })?;
        archs.sort();
        archs.dedup();
        if !archs.is_empty() {
            return Ok(Self { archs, driver: None, asked_driver: false });
        }
        match driver::gpus() {
            Ok((release, gpus)) => Ok(Self {
                archs: gpus.keys().map(|gpu| Arch::plain(gpu.number)).collect(),
                driver: Some(release),
                asked_driver: true,
            }),
            Err(_) if !fallback.is_empty() => {
                Ok(Self { archs: fallback.to_vec(), driver: None, asked_driver: true })
            }
            Err(no_gpu) => Err(Finding::statement(
                Code::InvalidConfig,
                "`arch` is `native`, and nothing says which architecture that is",
            )
            .at(KERNELS_FILE)
            .detail(format!("- {VARIABLE} is not set"))
            .detail(format!("- no GPU answers: {}", no_gpu.finding().headline()))
            .detail(format!("- {KERNELS_FILE} has no `fallback-arch`"))
            .help(format!(
                "set {VARIABLE}=86 for your GPU, or add a line such as: fallback-arch = \"sm_75\""
            ))
            .into()),
        }
    }

    /// Adds what would change this answer.
    pub fn watch(&self, watched: &mut Watched) {
        watched.variables.insert(VARIABLE.to_owned());
        if self.asked_driver {
            watched.variables.extend(["CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"].map(Into::into));
            watched.paths.extend(driver::files());
        }
    }
}
