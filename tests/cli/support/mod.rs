//! What the tests share: real toolkits, a project in a sandbox, and a finished run.

pub mod examples;
mod project;
mod run;
pub mod tools;

pub use project::{KERNELS, Project, TOOLCHAINS, kernel};
pub use run::{Run, eventually};
pub use tools::{CUDA_12_8, CUDA_13_1};
