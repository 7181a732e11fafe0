//! nvcc runs its steps through a shell, with our arguments pasted in. Nothing that a shell would
//! obey may reach it.

use crate::util::text::Invalid;

/// What a shell still obeys between the double quotes that nvcc puts around paths and macros.
fn is_live_in_quotes(c: char) -> bool {
    matches!(c, '$' | '`' | '"') || c.is_control() || (c == '\\' && cfg!(unix))
}

/// What is inert even where nvcc adds no quotes, as after `-Xcompiler`.
fn is_inert(c: char) -> bool {
    c.is_alphanumeric() || "_-=+.,:/ ".contains(c)
}

fn refusal(text: &str, c: char, help: &str) -> Invalid {
    Invalid::new(format!("`{text}` holds `{c}`, which nvcc would hand to a shell"), help)
}

pub fn check_path(path: &str) -> Result<(), Invalid> {
    path.chars()
        .find(|&c| is_live_in_quotes(c))
        .map_or(Ok(()), |c| Err(refusal(path, c, "rename it without that character")))
}

/// A macro's definition, in which nvcc understands `\"` and `\,`.
pub fn check_macro(definition: &str) -> Result<(), Invalid> {
    let help = "write a quote as \\\", or define the macro in a header";
    let bare = definition.replace("\\\"", "").replace("\\,", "");
    bare.chars()
        .find(|&c| is_live_in_quotes(c) || c == '\\')
        .map_or(Ok(()), |c| Err(refusal(definition, c, help)))
}

pub fn check_unquoted(argument: &str) -> Result<(), Invalid> {
    let help = "outside -D and -I a flag may hold letters, digits, spaces and _ - = + . , : /";
    argument.chars().find(|&c| !is_inert(c)).map_or(Ok(()), |c| Err(refusal(argument, c, help)))
}
