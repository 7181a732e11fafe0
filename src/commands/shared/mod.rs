//! What several commands need.

pub mod planned;
