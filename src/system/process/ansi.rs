//! nvcc.exe takes its arguments, and prints, in the system's ANSI code page. What that page lacks
//! reaches it as `?`. On Linux there is nothing to convert.

use std::borrow::Cow;
use std::ffi::{CString, NulError};
use std::path::{Path, PathBuf};

/// Text for a C library, which on Windows takes it in the system's code page.
pub fn encode(text: &str) -> Result<CString, NulError> {
    CString::new(system::encode(text))
}

/// What a program printed or wrote: UTF-8 if it is that, and otherwise the system's code page.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        // By line, since one stream holds the output of several programs.
        Err(_) => (bytes.split_inclusive(|&byte| byte == b'\n'))
            .map(|line| str::from_utf8(line).map_or_else(|_| system::decode(line), str::to_owned))
            .collect(),
    }
}

/// An ASCII name for `path`, where the volume keeps 8.3 names; otherwise `path` itself.
///
/// What follows the last folder that needs it stays as it is, because nvcc judges a compiler by
/// the names of the folders above it.
pub fn spelling(path: &Path) -> PathBuf {
    let needs_it = |part: &&Path| part.file_name().is_some_and(|name| !name.is_ascii());
    let shortened = path.ancestors().find(needs_it).and_then(|part| {
        let mut short = system::short_name(part)?;
        short.extend(path.strip_prefix(part).ok()?);
        Some(short)
    });
    shortened.unwrap_or_else(|| path.to_owned())
}

#[cfg(not(windows))]
mod system {
    use std::path::{Path, PathBuf};

    pub fn decode(bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).into_owned()
    }

    pub fn encode(text: &str) -> Vec<u8> {
        text.into()
    }

    pub fn short_name(_path: &Path) -> Option<PathBuf> {
        None
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has neither code pages nor short names")]
mod system {
    use std::ffi::OsString;
    use std::os::windows::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};
    use std::ptr;

    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar, WideCharToMultiByte};
    use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

    pub fn decode(bytes: &[u8]) -> String {
        let length = i32::try_from(bytes.len()).unwrap_or(i32::MAX);
        // No code page makes more than one UTF-16 unit of a byte.
        let mut wide = vec![0; bytes.len()];
        // SAFETY: both buffers hold at least `length` items.
        let written = unsafe {
            MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), length, wide.as_mut_ptr(), length)
        };
        wide.truncate(written.try_into().unwrap_or(0));
        String::from_utf16_lossy(&wide)
    }

    pub fn encode(text: &str) -> Vec<u8> {
        let wide = Vec::from_iter(text.encode_utf16());
        // No code page takes more than four bytes for a UTF-16 unit.
        let mut bytes = vec![0; 4 * wide.len()];
        let [units, room] = [wide.len(), bytes.len()].map(|it| it.try_into().unwrap_or(i32::MAX));
        // SAFETY: each buffer holds at least as many items as is said, and the last two may be null.
        let written = unsafe {
            WideCharToMultiByte(
                CP_ACP,
                0,
                wide.as_ptr(),
                units,
                bytes.as_mut_ptr(),
                room,
                ptr::null(),
                ptr::null_mut(),
            )
        };
        bytes.truncate(written.try_into().unwrap_or(0));
        bytes
    }

    pub fn short_name(path: &Path) -> Option<PathBuf> {
        // nvcc cannot open a path that is anywhere near this long.
        const CAPACITY: u32 = 1024;
        let long: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
        let mut short = [0; CAPACITY as usize];
        // SAFETY: `long` ends in a NUL, and `short` holds `CAPACITY` units.
        let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), CAPACITY) };
        let short = OsString::from_wide(short.get(..length as usize)?);
        (!short.is_empty() && short.is_ascii()).then(|| short.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_in_another_encoding_does_not_spoil_those_in_utf8() {
        let text = decode(b"Zo\xc3\xab\nZo\xeb \nend");
        assert!(text.starts_with("Zoë\nZo") && text.ends_with("\nend"), "{text}");
    }

    #[test]
    fn a_path_keeps_its_meaning_and_its_ascii_tail() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("Зоя").join("Host tools x64");
        crate::system::write::write_whole(&file, &[b"here"]).unwrap();
        assert!(spelling(&file).ends_with("Host tools x64"));
        assert_eq!(std::fs::read(spelling(&file)).unwrap(), b"here");
    }
}
