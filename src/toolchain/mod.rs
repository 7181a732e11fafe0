//! Toolkits: find every candidate, probe each, select by the pin; or install one.

mod candidates;
mod debian;
mod drives;
pub mod host_compiler;
pub mod install;
#[cfg(feature = "cli")]
mod inventory;
pub mod layout;
mod libraries;
pub mod nvrtc;
mod packages;
mod places;
mod probe;
mod select;
mod shared_headers;
mod support;
mod toolkit;
mod unusable;
mod watch;

pub use candidates::Candidate;
#[cfg(feature = "cli")]
pub use inventory::{Choice, Inspection, Inventory, ProjectPins};
pub use libraries::explain_missing_library;
pub use select::{Finder, NotFound, Selected, locked_build};
pub use toolkit::{Toolkit, isa_above_ceiling};
pub use unusable::Unusable;
use unusable::{Attempt, Stop, verdict};
