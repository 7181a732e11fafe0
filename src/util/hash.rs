//! Content hashes.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use super::text::{self, Invalid};

/// A SHA-256, written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash([u8; 32]);

impl Hash {
    /// No bytes have this hash, and it sorts before every other.
    pub const UNKNOWN: Self = Self([0; 32]);

    /// Hashes text as if it had LF line ends, so that a CRLF checkout is the same content.
    pub fn of_text(bytes: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        text::lf_runs(bytes).for_each(|run| hasher.update(run));
        hasher.into()
    }

    /// Hashes [`text::trimmed_runs`]. For most of nvcc's files this is what `sha256sum` prints.
    pub fn of_trimmed_text(bytes: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        text::trimmed_runs(bytes).into_iter().for_each(|run| hasher.update(run));
        hasher.into()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Sha256::new_with_prefix(bytes).into()
    }

    /// Hashes a sequence so that no two different sequences read the same.
    pub fn of_parts<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part);
        }
        hasher.into()
    }

    #[cfg(feature = "build")]
    pub fn first_byte(&self) -> u8 {
        self.0[0]
    }

    /// The first 32 digits: enough for a file name, and kind to Windows' path limit.
    pub fn short(&self) -> String {
        self.to_string()[..32].to_owned()
    }
}

impl From<Sha256> for Hash {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (halves, _) = self.0.as_chunks();
        halves.iter().try_for_each(|half| write!(f, "{:032x}", u128::from_be_bytes(*half)))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Hash {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = || Invalid::not(text, "a SHA-256", "it has 64 hex digits");
        if text.len() != 64 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(invalid());
        }
        let mut bytes = [0; 32];
        for (half, digits) in bytes.chunks_mut(16).zip([&text[..32], &text[32..]]) {
            let value = u128::from_str_radix(digits, 16).map_err(|_| invalid())?;
            half.copy_from_slice(&value.to_be_bytes());
        }
        Ok(Self(bytes))
    }
}

text::serde_as_text!(Hash);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_what_sha256sum_prints_for_the_lf_file() {
        let expected = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7";
        assert_eq!(Hash::of_text(b"a\r\n").to_string(), expected);
        assert_eq!(expected.parse(), Ok(Hash::of_text(b"a\n")));
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(Hash::of_parts(["ab", "c"]), Hash::of_parts(["a", "bc"]));
    }

    #[test]
    fn trimming_ignores_white_space_at_the_ends_of_lines_and_nowhere_else() {
        let plain = Hash::of_text(b"a b\n\n c\n\n");
        for same in ["a b\n\n c", "a b \t\r\n \n c\n\n \n", "a b\r\n\r\n c\r\n"] {
            assert_eq!(Hash::of_trimmed_text(same.as_bytes()), plain, "{same:?}");
        }
        for other in ["ab\n\n c", "a b\n c", "a b\n\nc", "\na b\n\n c"] {
            assert_ne!(Hash::of_trimmed_text(other.as_bytes()), plain, "{other:?}");
        }
    }
}
