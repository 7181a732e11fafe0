//! What a caller must know to launch an entry: its parameters and its launch bounds.

use std::fmt;
use std::str::FromStr;

use super::Shape;
use super::lexer::{Token, TokenKind};
use crate::util::text::{self, Invalid};

/// Written `(u64, f32, b8[16] align 8) maxntid 256, dynamic shared`. What differs between toolkits with no change
/// of meaning is left out: parameters' names, `.ptr .align`, and bounds padded with ones.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Shape>,
    /// The bounds are sorted. Each is a directive without its dot, and any sizes: `maxntid 16x16`.
    pub bounds: Vec<String>,
    /// Only a device function has a result.
    pub result: Option<Shape>,
    /// Whether the launch must say how much shared memory it gets.
    pub needs_dynamic_shared: bool,
}

/// The directives that can make a launch fail. Tuning hints such as `.maxnreg` cannot.
const LAUNCH_BOUNDS: [&str; 6] = [
    ".maxntid",
    ".reqntid",
    ".reqnctapercluster",
    ".maxclusterrank",
    ".explicitcluster",
    ".blocksareclusters",
];
const DYNAMIC_SHARED: &str = "dynamic shared";
const RETURNS: &str = "returns ";

impl Signature {
    /// From the tokens between an entry's parentheses, and those between them and its body.
    pub(super) fn from_tokens(parameters: &[Token], directives: &[Token]) -> Self {
        let parameters =
            parameters.split(|token| token.is(",")).filter(|tokens| !tokens.is_empty());
        let directives = directives.chunk_by(|_, next| next.kind != TokenKind::Directive);
        let mut bounds: Vec<String> = directives.filter_map(launch_bound).collect();
        bounds.sort();
        Self { parameters: parameters.map(Shape::from_tokens).collect(), bounds, ..Self::default() }
    }

    /// The largest block that its bounds allow, if it has such a bound.
    #[cfg(feature = "build")]
    pub fn most_threads(&self) -> Option<u64> {
        let (_, sizes) = self.bounds.iter().find_map(|bound| bound.split_once("ntid "))?;
        sizes.split('x').try_fold(1_u64, |threads, size| threads.checked_mul(size.parse().ok()?))
    }
}

fn launch_bound(tokens: &[Token]) -> Option<String> {
    let (directive, rest) = tokens.split_first()?;
    let name = LAUNCH_BOUNDS.iter().find(|name| directive.is(name))?;
    let words = rest.iter().filter(|token| token.kind == TokenKind::Word);
    let mut sizes: Vec<&str> = words.map(Token::as_str).collect();
    while let [_, .., "1"] = sizes[..] {
        sizes.pop();
    }
    Some(format!("{} {}", &name[1..], sizes.join("x")).trim_end().to_owned())
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", text::join(&self.parameters, ", "))?;
        let mut terms = self.bounds.clone();
        terms.extend(self.result.iter().map(|result| format!("{RETURNS}{result}")));
        if self.needs_dynamic_shared {
            terms.push(DYNAMIC_SHARED.to_owned());
        }
        if !terms.is_empty() {
            write!(f, " {}", terms.join(", "))?;
        }
        Ok(())
    }
}

impl FromStr for Signature {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        fn items(list: &str) -> impl Iterator<Item = &str> {
            let parts = if list.trim().is_empty() { None } else { Some(list.split(',')) };
            parts.into_iter().flatten().map(str::trim)
        }
        let parts = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let invalid = || Invalid::not(text, "a signature", "one looks like (u64, f32)");
        let (parameters, terms) = parts.ok_or_else(invalid)?;
        let parameters = items(parameters).map(Shape::from_text).collect();
        let mut signature = Self { parameters, ..Self::default() };
        for term in items(terms) {
            match term.strip_prefix(RETURNS) {
                Some(result) => signature.result = Some(Shape::from_text(result)),
                None if term == DYNAMIC_SHARED => signature.needs_dynamic_shared = true,
                None => signature.bounds.push(term.to_owned()),
            }
        }
        Ok(signature)
    }
}

text::serde_as_text!(Signature);
