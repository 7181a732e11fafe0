//! What goes into a fat binary, and the one thing in it that tells where it was made.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use crate::cuda::Arch;
use crate::diagnostic::{IoContext, Result};
use crate::util::text;

pub enum Part<'a> {
    Image(Arch, Cow<'a, [u8]>),
    Ptx(Arch, Cow<'a, [u8]>),
}

impl Part<'_> {
    /// Puts it in `folder`, and returns fatbinary's option for it.
    pub(super) fn write(&self, folder: &Path) -> Result<String> {
        let (kind, arch, bytes) = match self {
            Self::Image(arch, bytes) => ("elf", arch, Cow::Borrowed(&**bytes)),
            Self::Ptx(arch, bytes) => ("ptx", arch, Cow::Owned(text::trimmed_runs(bytes).concat())),
        };
        let name = format!("{arch}.{kind}");
        fs::write(folder.join(&name), bytes).cannot("write to", folder)?;
        Ok(format!(
            "--image3=kind={kind},sm={},file={name}",
            arch.to_string().trim_start_matches("sm_")
        ))
    }
}

/// Each entry has a flag for the system that packed it. The driver takes either, so all say Linux.
pub(super) fn forget_the_system(fatbin: &mut [u8]) {
    const FLAGS: usize = 40;
    const LINUX: u8 = 0x10;
    const WINDOWS: u8 = 0x40;
    let length = |bytes: &[u8], at: usize, width: usize| -> Option<usize> {
        let field = bytes.get(at..at.checked_add(width)?)?;
        field
            .iter()
            .rev()
            .try_fold(0_usize, |sum, &byte| sum.checked_mul(256)?.checked_add(byte.into()))
    };
    let mut next = length(fatbin, 6, 2);
    while let Some(entry) =
        next.and_then(|at| fatbin.get_mut(at..)).filter(|entry| entry.len() > FLAGS)
    {
        if entry[FLAGS] & WINDOWS != 0 {
            entry[FLAGS] = entry[FLAGS] & !WINDOWS | LINUX;
        }
        let header = length(entry, 4, 4).filter(|header| *header > FLAGS);
        next =
            header.and_then(|header| next?.checked_add(header)?.checked_add(length(entry, 8, 8)?));
    }
}
