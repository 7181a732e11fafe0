//! Reads the entries of a `.tar.xz` or a `.zip`. `target` decides where each may go.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use lzma_rust2::XzReader;
use tar::EntryType;

use super::error::FetchError;
use super::manifest::{Archive, ArchiveFormat};
use super::target::{Destination, UnpackError, damaged};
use crate::diagnostic::IoContext;
use crate::system::Size;
use crate::system::process::interrupt;

/// About ten times the largest component.
const MOST_UNPACKED: Size = Size(4 << 30);
/// xz's strongest preset needs 65 MiB.
const MOST_MEMORY_KIB: u32 = 1 << 20;
const LONGEST_LINK: u64 = 4096;

struct Unpacker<'a> {
    target: Destination<'a>,
    headers_only: bool,
    /// The entry being read, for a message.
    name: String,
    room: u64,
    buffer: Vec<u8>,
}

pub fn unpack(file: File, archive: &Archive, root: &Path) -> Result<(), FetchError> {
    let mut unpacker = Unpacker {
        target: Destination { root, component: &archive.component },
        headers_only: archive.headers_only,
        name: String::new(),
        room: MOST_UNPACKED.0,
        buffer: vec![0; 64 << 10],
    };
    let unpacked = match archive.format {
        ArchiveFormat::TarXz => unpacker.tar_xz(BufReader::new(file)),
        ArchiveFormat::Zip => unpacker.zip(BufReader::new(file)),
    };
    let problem = match unpacked {
        Ok(()) => return Ok(()),
        Err(UnpackError::Local(error)) => return Err(error.into()),
        Err(UnpackError::Outside) => format!("`{}` could lead outside the toolkit", unpacker.name),
        Err(UnpackError::Damaged(cause)) => cause.to_string(),
    };
    let help = "it has the hash that its manifest gives, so tell whoever keeps the server";
    Err(FetchError::new(format!("{} cannot be unpacked: {problem}", archive.path), help))
}

impl Unpacker<'_> {
    fn wants_entry(&self) -> bool {
        let mut parts = self.name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        // The first part is the archive's own folder.
        !self.headers_only || matches!(parts.nth(1), Some("include" | "LICENSE"))
    }

    fn tar_xz(&mut self, file: impl Read) -> Result<(), UnpackError> {
        let mut archive = tar::Archive::new(XzReader::new_mem_limit(file, true, MOST_MEMORY_KIB));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            self.name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if !self.wants_entry() {
                self.skip(&mut entry)?;
                continue;
            }
            let link = entry.link_name_bytes().unwrap_or_default();
            let link = String::from_utf8_lossy(&link).into_owned();
            match entry.header().entry_type() {
                EntryType::Directory => self.target.folder(&self.name)?,
                EntryType::Symlink => self.target.link(&self.name, &link)?,
                EntryType::Link => self.target.copy(&self.name, &link)?,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    self.write(entry.header().mode().map_err(damaged)?, &mut entry)?;
                }
                // A compiler needs no devices, pipes or comments.
                _ => {}
            }
        }
        Ok(())
    }

    fn zip(&mut self, file: BufReader<File>) -> Result<(), UnpackError> {
        let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(damaged)?;
            self.name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if !self.wants_entry() {
                continue;
            }
            if entry.is_dir() {
                self.target.folder(&self.name)?;
            } else if entry.is_symlink() {
                let link = io::read_to_string(entry.take(LONGEST_LINK)).map_err(damaged)?;
                self.target.link(&self.name, &link)?;
            } else {
                self.write(entry.unix_mode().unwrap_or_default(), &mut entry)?;
            }
        }
        Ok(())
    }

    /// The tar reader would skip it too, but not stop for Ctrl-C.
    fn skip(&mut self, content: &mut dyn Read) -> Result<(), UnpackError> {
        while content.read(&mut self.buffer).map_err(damaged)? > 0 {
            interrupt::check()?;
        }
        Ok(())
    }

    /// Unlike `io::copy`, this tells a damaged archive from a full disk.
    fn write(&mut self, mode: u32, content: &mut dyn Read) -> Result<(), UnpackError> {
        let (mut file, path) = self.target.file(&self.name, mode)?;
        loop {
            interrupt::check()?;
            let length = content.read(&mut self.buffer).map_err(damaged)?;
            if length == 0 {
                return Ok(());
            }
            self.room = self.room.checked_sub(length as u64).ok_or_else(|| {
                damaged(io::Error::other(format!("it holds more than {MOST_UNPACKED}")))
            })?;
            file.write_all(&self.buffer[..length]).cannot("write", &path)?;
        }
    }
}
