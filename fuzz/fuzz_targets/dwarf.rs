//! The reader of the debug information that holds C++ types.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ptxbuild::fuzzing::dwarf(bytes));
