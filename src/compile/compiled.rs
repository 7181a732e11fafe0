//! What a compile gives.

use super::Maker;
use crate::diagnostic::Finding;
use crate::lock::Record;

/// The PTX, inside the scratch folder of its compile.
pub(super) const OUTPUT_FILE: &str = "out.ptx";

/// PTX that obeys the policy.
pub struct Compiled {
    pub record: Record,
    pub ptx: Vec<u8>,
    pub maker: Maker,
    pub warnings: Vec<Finding>,
    /// Whether ptxas has accepted it, or is not to judge it.
    pub is_assembled: bool,
}

/// What a step after the compile gives, such as a cubin.
#[derive(Default)]
pub struct Product {
    pub bytes: Vec<u8>,
    /// The program's warnings.
    pub messages: Vec<String>,
}

/// A product, or the lines that say why there is none.
pub type Outcome = Result<Product, Vec<String>>;

/// Where an output's bytes came from in this run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    Fresh,
    Cached,
    Compiled,
    Frozen,
    Failed,
}
