//! The binary, driven as a user drives it, with real toolkits that the tests install themselves.

#![cfg(all(unix, feature = "cli"))]

mod support;

mod audit;
mod audit_lab;
mod audit_load;
mod audit_toolkit;
mod binaries;
mod bindings;
mod build;
mod cache;
mod check;
mod compilers;
mod configuration;
mod diff;
mod discovery;
#[cfg(feature = "download")]
mod download;
mod examples;
mod faults;
mod folders;
mod formats;
mod freshness;
mod gates;
mod gpu_kernels;
mod gpu_table;
mod guides;
mod init;
mod init_layout;
mod install;
mod launcher;
mod libraries;
mod lock;
mod log;
mod lookups;
mod manual;
mod nvrtc;
mod ownership;
mod reports;
mod reproducibility;
mod resources;
mod review;
mod scheduling;
mod schemas;
mod shapes;
mod story;
mod terminal;
mod types;
mod upgrade;
mod verify;
