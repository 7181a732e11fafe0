//! How C++ spells a mangled name.

use cpp_demangle::DemangleOptions;

use super::stable::without_static_prefix;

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
    fn mangled_names_are_spelled_out() {
        assert_eq!(readable("_Z5scalePfi"), "_Z5scalePfi [scale(float*, int)]");
        assert_eq!(base("_Z3sumIfEvPT_"), "sum");
        assert_eq!(readable("plain"), "plain");
    }
}
