//! Why a file cannot be judged, and the limits past which it is not tried.

use std::fmt::{self, Display};
use std::io;

use super::mangled::Mangling;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::ptx::ScanError;

/// One image, unpacked. The largest in cuBLAS and cuSPARSE is under 20 MiB.
pub const IMAGE_MEBIBYTES: u64 = 512;
/// The members of one wheel, unpacked. They go to a temporary file.
pub const WHEEL_MEBIBYTES: u64 = 16 << 10;
/// Images and containers in one file. cuBLASLt has under 10,000.
pub const MOST_IMAGES: usize = 250_000;
/// Wheels and archives inside one another.
pub const DEEPEST_NESTING: usize = 4;

#[derive(Debug)]
pub struct Unreadable {
    cause: Cause,
    /// The member of an archive or wheel that is at fault.
    member: Option<String>,
}

#[derive(Debug)]
enum Cause {
    Io(io::Error),
    Damaged(String),
    /// A zip file does not unpack, whatever it holds.
    Zip(String),
    Mangled(Mangling),
    OverLimit(String),
    Ptx(ScanError),
}

pub type Readable<T> = Result<T, Unreadable>;

impl Unreadable {
    pub fn damaged(problem: impl Display) -> Self {
        Cause::Damaged(problem.to_string()).into()
    }

    pub fn bad_zip(cause: impl Display) -> Self {
        Cause::Zip(format!("it does not unzip: {cause}")).into()
    }

    pub fn is_bad_zip(&self) -> bool {
        matches!(self.cause, Cause::Zip(_))
    }

    /// Whether the bytes are not what their format asks, as against too many or out of reach.
    pub fn is_damage(&self) -> bool {
        matches!(self.cause, Cause::Damaged(_))
    }

    pub fn over_limit(problem: String) -> Self {
        Cause::OverLimit(problem).into()
    }

    /// Refuses `what` if its `bytes` are more than `mebibytes`.
    pub fn check_size(what: &str, bytes: u64, mebibytes: u64) -> Readable<()> {
        if bytes <= mebibytes << 20 {
            return Ok(());
        }
        Err(Self::over_limit(format!("{what} {bytes} bytes; the limit is {mebibytes} MiB")))
    }

    /// Names the member at fault, unless a deeper one is named already.
    pub fn inside(mut self, member: Option<&str>) -> Self {
        self.member = self.member.or(member.map(str::to_owned));
        self
    }

    /// What is wrong with the file at `path`. Failed I/O is no fault of the file, and stops the command.
    pub fn into_finding(self, path: &str) -> Result<Finding> {
        let invalid = |predicate: &str| Finding::about(Code::InvalidBinary, path, predicate);
        let finding = match self.cause {
            Cause::Io(cause) => {
                let member = self.member.map(|member| format!("({member})")).unwrap_or_default();
                return Err(Error::io("read", format!("{path}{member}").as_ref(), &cause));
            }
            Cause::Damaged(problem) | Cause::Zip(problem) => {
                invalid("is damaged").detail(problem).help("build or download it again")
            }
            Cause::Mangled(how) => {
                invalid(&how.to_string()).details(how.evidence()).help(how.fix())
            }
            Cause::OverLimit(problem) => invalid("is damaged, or too large to audit")
                .detail(problem)
                .help("build or download it again; if it is sound, audit its parts one by one"),
            Cause::Ptx(error) => Finding::about(Code::InvalidPtx, path, error.to_string())
                .on_line(if self.member.is_none() { error.line() } else { None })
                .help("Run `ptxbuild rebuild`. For an LFS pointer, run `git lfs pull`."),
        };
        Ok(finding.details(self.member.map(|member| format!("the fault is in {member}"))))
    }
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Io(cause) => cause.fmt(f),
            Cause::Damaged(problem) | Cause::Zip(problem) | Cause::OverLimit(problem) => {
                f.write_str(problem)
            }
            Cause::Mangled(how) => write!(f, "it {how}"),
            Cause::Ptx(error) => write!(f, "it {error}"),
        }
    }
}

impl From<Cause> for Unreadable {
    fn from(cause: Cause) -> Self {
        Self { cause, member: None }
    }
}

impl From<io::Error> for Unreadable {
    fn from(cause: io::Error) -> Self {
        Cause::Io(cause).into()
    }
}

impl From<Mangling> for Unreadable {
    fn from(how: Mangling) -> Self {
        Cause::Mangled(how).into()
    }
}

impl From<ScanError> for Unreadable {
    fn from(error: ScanError) -> Self {
        Cause::Ptx(error).into()
    }
}

impl From<object::Error> for Unreadable {
    fn from(error: object::Error) -> Self {
        Self::damaged(format!("it is cut short, or a header is wrong: {error}"))
    }
}
