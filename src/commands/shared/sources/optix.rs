//! Recognises OptiX programs. They call into OptiX, which only OptiX can resolve, so ptxas cannot judge them.

/// OptiX finds a program's kind in its name.
const PROGRAM_PREFIXES: [&str; 8] = [
    "__raygen__",
    "__miss__",
    "__closesthit__",
    "__anyhit__",
    "__intersection__",
    "__exception__",
    "__direct_callable__",
    "__continuation_callable__",
];
/// The second and third are from before OptiX 7.
const CALL_PREFIXES: [&str; 3] = ["_optix_", "_rt_buffer_", "_rt_trace"];

/// Whether only an OptiX program has `word`, in its source or in its PTX.
pub fn is_optix_word(word: &str) -> bool {
    PROGRAM_PREFIXES.iter().chain(&CALL_PREFIXES).any(|prefix| word.starts_with(prefix))
}

/// Whether `word` names a program that is a device function, and no entry.
pub fn is_callable(word: &str) -> bool {
    is_optix_word(word) && word.contains("_callable__")
}
