//! Plumbing that knows nothing of CUDA: text, tokens, hashes, reading files, walking folders, threads.

pub mod files;
pub mod hash;
pub mod parallel;
pub mod syntax;
pub mod text;
pub mod tokens;
pub mod walk;
