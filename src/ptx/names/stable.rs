//! Which names are the same, wherever they were compiled.

use std::borrow::Cow;

/// nvcc follows these with a checksum of the source's path, and sometimes its own process id.
const PATH_DEPENDENT: [&str; 2] = ["_GLOBAL__N_", "_INTERNAL_"];

/// The name without the parts that depend on where it was compiled.
pub fn stable(name: &str) -> Cow<'_, str> {
    let (whole, mut name) = (name.len(), Cow::Borrowed(without_static_prefix(name)));
    // Most words are registers and opcodes, too short to hold one.
    for marker in PATH_DEPENDENT.into_iter().filter(|marker| whole >= marker.len()) {
        let mut from = 0;
        while let Some(at) = name[from..].find(marker).map(|offset| from + offset) {
            from = at + marker.len();
            if let Some((start, end)) = component_at(&name, at).filter(|&(_, end)| end >= from) {
                let plain = format!("{}{}{marker}", &name[..start], marker.len());
                from = plain.len();
                name = Cow::Owned(plain + &name[end..]);
            }
        }
    }
    name
}

/// Whether any name in `text` has such a part.
#[cfg(feature = "build")]
pub fn mentions_path(text: &[u8]) -> bool {
    PATH_DEPENDENT.iter().any(|marker| memchr::memmem::find(text, marker.as_bytes()).is_some())
}

/// The extent of the mangled component, a length and then that many bytes, whose text starts at `at`.
fn component_at(name: &str, at: usize) -> Option<(usize, usize)> {
    let digits = name[..at].bytes().rev().take_while(u8::is_ascii_digit).count();
    // The component before may end in digits too, so take the shortest length that is plausible.
    (2..=digits.min(3)).find_map(|width| {
        let length: usize = name[at - width..at].parse().ok()?;
        (length >= 24 && name.is_char_boundary(at + length)).then_some((at - width, at + length))
    })
}

/// Relocatable code prefixes a static kernel with `__nv_static_<length>_<file id>_`.
pub(super) fn without_static_prefix(name: &str) -> &str {
    let strip = || {
        let (length, rest) = name.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?..)?.strip_prefix('_')
    };
    strip().unwrap_or(name)
}

/// CUB adds an empty kernel to every file that includes it, under a name that changes by release.
pub fn is_library_filler(name: &str) -> bool {
    name.starts_with("_ZN3cub") && name.contains("11EmptyKernel")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_checksum_is_no_part_of_a_name() {
        let here = "_ZN36_GLOBAL__N__910f7923_4_k_cu_49ad9c111aEPi";
        let there = "_ZN41_GLOBAL__N__57e980ab_4_k_cu_363c73fb_46561aEPi";
        assert_eq!(stable(here), stable(there));
        assert_ne!(stable(here), stable(&here.replace("1aE", "1bE")));
        assert_eq!(stable("__nv_static_25__910f7923_4_k_cu_49ad9c11__Z1kv"), "_Z1kv");
        assert_eq!(stable("my_INTERNAL_kernel"), "my_INTERNAL_kernel");
    }
}
