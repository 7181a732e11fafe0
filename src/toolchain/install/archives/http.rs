//! Requests to the mirror, tried again where that can help.

use std::io::{ErrorKind, Read};
use std::thread;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig, TlsConfigBuilder};
use ureq::{Agent, Timeout};

use super::error::FetchError;
use super::mirror::Mirror;
use super::proxy;
use crate::diagnostic::Result;
use crate::system::process::interrupt;
use crate::system::{Machine, Progress, Size};
use crate::util::text::Invalid;

/// The pause before each further attempt.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(3)];
const MOST_TIME_TO_RESOLVE: Duration = Duration::from_secs(15);

pub struct Server<'a> {
    pub mirror: Mirror,
    agent: Agent,
    /// The variable whose proxy stands between us and the mirror.
    proxy_variable: Option<String>,
    pub progress: &'a dyn Progress,
}

/// The server has no such file, and this is how it says so. A bucket answers 403 for that.
pub struct Absent(pub String);

pub struct Download(ureq::BodyReader<'static>);

impl<'a> Server<'a> {
    pub fn new(machine: &Machine<'a>) -> Result<Self> {
        let mirror = Mirror::of(machine.environment)?;
        let proxy = proxy::for_scheme(machine.environment, mirror.scheme())?;
        let proxy_variable = proxy.as_ref().and_then(|named| {
            let address = mirror.address_of("").parse().ok()?;
            (!named.proxy.is_no_proxy(&address)).then(|| named.variable.clone())
        });
        // This limits each silence, and not the whole, so a slow line still gets there.
        let patience = machine.environment.seconds("PTXBUILD_DOWNLOAD_TIMEOUT", 30)?;
        let config = Agent::config_builder()
            .user_agent(concat!("ptxbuild/", env!("CARGO_PKG_VERSION")))
            .proxy(proxy.map(|named| named.proxy))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .tls_config(tls().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_resolve(Some(patience.min(MOST_TIME_TO_RESOLVE)))
            .timeout_connect(Some(patience))
            .timeout_per_write(Some(patience))
            .timeout_per_read(Some(patience));
        let agent = config.build().into();
        Ok(Self { mirror, agent, proxy_variable, progress: machine.progress })
    }

    /// Gives the file at `path` to `take`, which starts afresh on each attempt.
    pub fn get<T>(
        &self,
        path: &str,
        take: impl Fn(&mut Download) -> Result<T, FetchError>,
    ) -> Result<Result<T, Absent>, FetchError> {
        let through = self.proxy_variable.as_ref().map(|name| format!(", through {name}"));
        let shown = format!("{}/{path}{}", self.mirror, through.unwrap_or_default());
        self.progress.detail(&format!("fetching {shown}"));
        let mut pauses = PAUSES.into_iter();
        loop {
            interrupt::check()?;
            let mut request = self.agent.get(self.mirror.address_of(path));
            if let Some(authorization) = self.mirror.authorization() {
                request = request.header("Authorization", authorization);
            }
            let attempt = match request.call() {
                Ok(response) => take(&mut Download(response.into_body().into_reader())),
                Err(ureq::Error::StatusCode(status @ (403 | 404 | 410))) => {
                    return Ok(Err(Absent(format!("the server answers {status}"))));
                }
                Err(cause) => Err(cause.into()),
            };
            let last = match (attempt, pauses.next()) {
                (Ok(value), _) => return Ok(Ok(value)),
                (Err(FetchError::Transient(Invalid { problem, .. })), Some(pause)) => {
                    self.progress.status(&format!("{shown}: {problem}; trying again"));
                    thread::sleep(pause);
                    continue;
                }
                (Err(FetchError::Transient(last) | FetchError::Source(last)), _) => last,
                (Err(local), _) => return Err(local),
            };
            return Err(FetchError::new(format!("{shown}: {}", last.problem), last.help));
        }
    }
}

#[cfg(windows)]
fn tls() -> TlsConfigBuilder {
    TlsConfig::builder().provider(ureq::tls::TlsProvider::NativeTls)
}

#[cfg(not(windows))]
fn tls() -> TlsConfigBuilder {
    // The default provider takes much longer to build, and these files are no secret.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into())
}

impl Download {
    /// Hands over the bytes as they arrive, and refuses more than `most`.
    pub fn each_part(
        &mut self,
        most: Size,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<(), FetchError> {
        let (mut buffer, mut left) = (vec![0; 64 << 10], most.0);
        loop {
            interrupt::check()?;
            let length = match self.0.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => length,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(cause) => return Err(ureq::Error::from(cause).into()),
            };
            left = left.checked_sub(length as u64).ok_or_else(|| {
                let help = "the server sends something else under this name: check the address";
                FetchError::new(format!("it is larger than {most}"), help)
            })?;
            take(&buffer[..length])?;
        }
    }
}

/// Only a busy server and a broken line are worth waiting for. An unknown name, a closed port or
/// a bad certificate fails at once.
impl From<ureq::Error> for FetchError {
    fn from(cause: ureq::Error) -> Self {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
        use ureq::Error::{Io, StatusCode};

        let is_transient = match &cause {
            StatusCode(status) => matches!(status, 408 | 429 | 500..),
            ureq::Error::Timeout(stage) => *stage != Timeout::Resolve,
            Io(cause) => matches!(
                cause.kind(),
                BrokenPipe | ConnectionAborted | ConnectionReset | TimedOut | UnexpectedEof
            ),
            _ => false,
        };
        let problem = match &cause {
            StatusCode(status) => format!("the server answers {status}"),
            Io(cause) => cause.to_string(),
            _ => cause.to_string(),
        };
        let help = match &cause {
            StatusCode(401) => {
                "put USER:PASSWORD@ before the host in PTXBUILD_MIRROR, percent-encoded"
            }
            ureq::Error::Timeout(_) => {
                "check the network and the proxy variables; PTXBUILD_DOWNLOAD_TIMEOUT gives the seconds to wait"
            }
            _ if problem.contains("certificate") => {
                "add the server's certificate authority to the system's store, or on Linux name its file in SSL_CERT_FILE"
            }
            _ => "check the network and the proxy variables, then run the command again",
        };
        let invalid = Invalid::new(problem, help);
        if is_transient { Self::Transient(invalid) } else { Self::Source(invalid) }
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn a_name_that_does_not_resolve_is_not_tried_again() {
        let is_retried = |cause| matches!(FetchError::from(cause), FetchError::Transient(_));
        let unknown = io::Error::other("failed to lookup address information");
        let causes = [
            ureq::Error::Io(unknown),
            ureq::Error::HostNotFound,
            ureq::Error::Timeout(Timeout::Resolve),
            ureq::Error::Timeout(Timeout::Connect),
        ];
        assert_eq!(causes.map(is_retried), [false, false, false, true]);
    }
}
