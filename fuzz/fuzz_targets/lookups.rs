//! The reader of lookups in host code.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ptxbuild::fuzzing::lookups(bytes));
