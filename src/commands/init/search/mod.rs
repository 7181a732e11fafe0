//! Finds each file's settings and toolkit by compiling.

pub mod adopted;
pub mod adoption;
pub mod candidates;
pub mod confirm;
pub mod failure;
pub mod freeze;
pub mod pins;
pub mod recovery;
pub mod reproduce;
pub mod toolkits;
pub mod trials;
pub mod vote;
