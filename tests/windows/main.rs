//! ptxbuild.exe under Wine, with NVIDIA's nvcc.exe and a mock Visual Studio, beside the Linux build.
//!
//! These tests are a Linux program, so that they can give one tree to both. `.ci/windows/run` builds
//! what they need, and runs them.

#[allow(dead_code, unused_imports, reason = "tests/cli uses the rest")]
#[path = "../cli/support/mod.rs"]
mod support;

mod machine;

mod both_systems;
mod build_time;
mod conformance;
mod discovery;
mod msvc;
mod nvrtc;
mod processes;
