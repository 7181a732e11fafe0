//! What each entry takes of a GPU, as ptxas counts it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::cuda::Arch;
use crate::util::text::{self, Invalid};

/// By GPU, then by entry.
pub type Resources = BTreeMap<Arch, BTreeMap<String, Usage>>;

/// Written `registers 32, spill 0, stack 0, shared 1024`. All but the first are bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub registers: u64,
    /// Those that are stored, by the entry and by the functions that it calls.
    pub spill_bytes: u64,
    pub stack_bytes: u64,
    pub shared_bytes: u64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registers, spill_bytes, stack_bytes, shared_bytes } = self;
        write!(
            f,
            "registers {registers}, spill {spill_bytes}, stack {stack_bytes}, shared {shared_bytes}"
        )
    }
}

impl FromStr for Usage {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut parts = text.split(", ");
        let mut next = |label: &str| parts.next()?.strip_prefix(label)?.parse().ok();
        let mut parse = || {
            Some(Self {
                registers: next("registers ")?,
                spill_bytes: next("spill ")?,
                stack_bytes: next("stack ")?,
                shared_bytes: next("shared ")?,
            })
        };
        let help = || format!("they look like: {}", Self::default());
        parse()
            .ok_or_else(|| Invalid::new(format!("`{text}` are not an entry's resources"), help()))
    }
}

text::serde_as_text!(Usage);
