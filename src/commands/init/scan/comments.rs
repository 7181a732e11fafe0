//! Takes the comments out of a text, so that nothing is guessed from them. Lines keep their numbers.

/// For C++, and for Rust.
pub fn without_c_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['/', '"', '\'']) {
        kept += &rest[..at];
        rest = &rest[at..];
        let (length, is_comment) = if rest.starts_with("//") {
            (rest.find('\n').unwrap_or(rest.len()), true)
        } else if let Some(inside) = rest.strip_prefix("/*") {
            (inside.find("*/").map_or(rest.len(), |end| end + 4), true)
        } else if rest.starts_with('"') {
            (string_length(rest), false)
        } else if rest.starts_with("'\"'") {
            (3, false)
        } else {
            (1, false)
        };
        if is_comment {
            kept += &blanked(&rest[..length]);
        } else {
            kept += &rest[..length];
        }
        rest = &rest[length..];
    }
    kept + rest
}

/// For comments that run from `open` to `close`.
pub fn without_blocks(text: &str, open: &str, close: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once(open)
        && let Some((comment, after)) = inside.split_once(close)
    {
        kept += before;
        kept += &blanked(comment);
        rest = after;
    }
    kept + rest
}

fn blanked(comment: &str) -> String {
    format!(" {}", "\n".repeat(comment.matches('\n').count()))
}

/// With both quotes. A quote that its line does not close stands alone.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'"' if !is_escaped => return at + 1,
            b'\n' if !is_escaped => break,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        assert_eq!(without_c_comments("a/* x\ny */b // é\nc / d"), "a \nb  \nc / d");
        assert_eq!(without_c_comments(r#"f("//\"/*", '"'); // "x""#), r#"f("//\"/*", '"');  "#);
        assert_eq!(without_blocks("a<#x\ny#>b<#", "<#", "#>"), "a \nb<#");
    }
}
