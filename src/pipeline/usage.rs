//! Mistakes on the command line.

use crate::diagnostic::{Code, Error};
use crate::util::text::Invalid;

pub fn usage_error(invalid: Invalid) -> Error {
    Error::new(Code::Usage, invalid.problem, invalid.help)
}
