//! The address below which the manifests and archives lie.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::Uri;

use crate::diagnostic::{Code, Error, Result};
use crate::system::Environment;
use crate::toolchain::install::source::{MIRROR_VARIABLE, NVIDIA_ARCHIVES};

#[derive(Debug)]
pub struct Mirror(Uri);

impl Mirror {
    pub fn of(environment: &Environment) -> Result<Self> {
        let given = environment.get(MIRROR_VARIABLE).map(|value| value.to_string_lossy());
        let address = given.as_deref().unwrap_or(NVIDIA_ARCHIVES).trim().parse::<Uri>().ok();
        let address = address.filter(|address| {
            matches!(address.scheme_str(), Some("http" | "https"))
                && address.host().is_some_and(|host| !host.is_empty())
                && address.query().is_none()
        });
        // The value is not shown, since it may hold a password.
        address.map(Self).ok_or_else(|| {
            let problem = format!("{MIRROR_VARIABLE} is not the http or https address of a folder");
            let on_disk = "a toolkit on disk goes in PTXBUILD_CUDA_PATHS";
            Error::new(Code::Usage, problem, format!("write one like {NVIDIA_ARCHIVES}; {on_disk}"))
        })
    }

    pub fn scheme(&self) -> &str {
        self.0.scheme_str().unwrap_or_default()
    }

    pub fn address_of(&self, path: &str) -> String {
        format!("{self}/{path}")
    }

    /// The header for the address's user and password. ureq would send them still percent-encoded.
    pub fn authorization(&self) -> Option<String> {
        let (login, _) = self.0.authority()?.as_str().rsplit_once('@')?;
        let mut decoded: Vec<u8> = percent_decode_str(login).collect();
        if !login.contains(':') {
            decoded.push(b':');
        }
        Some(format!("Basic {}", BASE64_STANDARD.encode(decoded)))
    }
}

/// Leaves out the user and the password, which would end up in a CI log.
impl fmt::Display for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let authority = self.0.authority().map_or("", |authority| authority.as_str());
        let host = authority.rsplit('@').next().unwrap_or_default();
        write!(f, "{}://{host}{}", self.scheme(), self.0.path().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_the_variable_files_come_from_nvidia() {
        let mirror = Mirror::of(&Environment::new(Vec::new(), ".".into())).unwrap();
        assert_eq!(
            mirror.address_of("redistrib_12.8.1.json"),
            "https://developer.download.nvidia.com/compute/cuda/redist/redistrib_12.8.1.json"
        );
    }
}
