//! C++ names in PTX: which are the same name, and how to show them.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

/// nvcc follows these with a checksum of the source's path, and sometimes its own process id.
const PATH_DEPENDENT: [&str; 2] = ["_GLOBAL__N_", "_INTERNAL_"];

/// The name without the parts that depend on where it was compiled.
pub fn stable(name: &str) -> Cow<'_, str> {
    let mut name = Cow::Borrowed(without_static_prefix(name));
    for marker in PATH_DEPENDENT {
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
fn without_static_prefix(name: &str) -> &str {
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

#[cfg(feature = "cli")]
pub fn is_in_anonymous_namespace(name: &str) -> bool {
    name.contains("_GLOBAL__N_")
}

/// The C++ spelling of a mangled name, such as `reduce<float>(float const*, int)`.
pub fn demangle(name: &str) -> Option<String> {
    demangle_with(name, DemangleOptions::new())
}

/// The C++ spelling, or the name itself if it is not mangled.
pub fn spelled(name: &str) -> String {
    demangle(name).unwrap_or_else(|| name.to_owned())
}

/// The C++ spelling without a function's parameters: `reduce<float>`.
pub fn without_parameters(name: &str) -> Option<String> {
    demangle_with(name, DemangleOptions::new().no_params())
}

fn demangle_with(name: &str, options: DemangleOptions) -> Option<String> {
    // Substitutions let a short name expand without bound, and no kernel's name is this long.
    const LONGEST: usize = 4096;
    struct Capped(String);
    impl std::fmt::Write for Capped {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > LONGEST { Err(std::fmt::Error) } else { Ok(()) }
        }
    }

    let name = without_static_prefix(name);
    if !name.starts_with("_Z") || name.len() > LONGEST {
        return None;
    }
    let mut text = Capped(String::new());
    let options = options.no_return_type();
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

/// The name as in the file, and its C++ spelling if it has one.
#[cfg(feature = "cli")]
pub fn readable(name: &str) -> String {
    demangle(name).map_or_else(|| name.to_owned(), |spelling| format!("{name} [{spelling}]"))
}

/// The function's own name, without parameters or template arguments.
pub fn base(name: &str) -> String {
    let spelling = spelled(name).replace("(anonymous namespace)::", "");
    spelling.split(['(', '<']).next().unwrap_or_default().to_owned()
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

    #[test]
    fn mangled_names_are_spelled_out() {
        assert_eq!(readable("_Z5scalePfi"), "_Z5scalePfi [scale(float*, int)]");
        assert_eq!(base("_Z3sumIfEvPT_"), "sum");
        assert_eq!(readable("plain"), "plain");
    }
}
