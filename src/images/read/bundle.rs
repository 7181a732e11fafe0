//! Files of files: static archives, and wheels or other zip files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;

use object::ReadCache;
use object::read::archive::ArchiveFile;
use zip::CompressionMethod::{Deflated, Stored};

use super::budget::{Budget, Unread};
use super::format::{Format, Search};
use super::{embedded, executable, link, single};
use crate::images::span::Span;
use crate::images::unit::Unit;
use crate::images::unreadable::{DEEPEST_NESTING, Readable, Unreadable};

/// Where in the audited file the reader is, and what it searches there.
pub struct Nesting<'a> {
    member: Option<Rc<str>>,
    /// The folder on disk, for the audited file itself.
    folder: Option<&'a Path>,
    depth: usize,
    search: Search,
}

impl<'a> Nesting<'a> {
    pub fn top(file: &'a Path, search: Search) -> Self {
        Self { member: None, folder: file.parent(), depth: 0, search }
    }

    fn enter(&self, name: &str) -> Readable<Nesting<'static>> {
        if self.depth == DEEPEST_NESTING {
            let problem = format!("its archives nest deeper than the limit of {DEEPEST_NESTING}");
            return Err(Unreadable::over_limit(problem));
        }
        let member =
            self.member.as_ref().map_or(name.to_owned(), |outer| format!("{outer}({name})"));
        let (member, depth) = (Some(member.into()), self.depth + 1);
        Ok(Nesting { member, folder: None, depth, search: self.search })
    }
}

/// The units of a file, or of all its members.
pub fn units(
    file: &Span,
    format: Format,
    nesting: &Nesting,
    budget: &mut Budget,
) -> Readable<Vec<Unit>> {
    let member = nesting.member.as_deref();
    let skip = |budget: &mut Budget, why: &str| {
        budget.skip(member, Unread::File(why.to_owned()));
        Ok(Vec::new())
    };
    let mut units = match format {
        Format::Archive => return archive(file, nesting, budget),
        Format::Zip => match wheel(file, nesting, budget) {
            // A wheel may carry a zip file of data, even a broken one for its tests.
            Err(fault) if fault.is_bad_zip() && nesting.member.is_some() => {
                return skip(budget, &fault.to_string());
            }
            found => return found,
        },
        Format::OtherArchive => {
            return skip(budget, "ptxbuild does not unpack this kind of archive");
        }
        Format::OtherPointer => return skip(budget, "it is a Git LFS pointer"),
        Format::Mangled(how) => return Err(how.into()),
        _ => single::units(file, format, budget)?,
    };
    let is_object = format == Format::HostProgram && units.is_empty();
    if format == Format::Bitcode || (is_object && executable::is_gcc_ir(file)?) {
        budget.skip(member, Unread::HostIr);
    }
    let has_several = units.len() > 1;
    for (index, unit) in units.iter_mut().enumerate() {
        unit.number = has_several.then_some(index + 1);
    }
    if nesting.search.covers(format) {
        let embedded::Searched { units: held, pieces } = embedded::search(file, &units, budget)?;
        if format == Format::Text && nesting.search != Search::Everything {
            if !held.is_empty() {
                budget.skip(member, Unread::InText);
            }
            return Ok(units);
        }
        units.extend(held);
        if !pieces.is_empty() {
            budget.skip(member, Unread::Pieces(pieces));
        }
    }
    for unit in &mut units {
        unit.member.clone_from(&nesting.member);
    }
    Ok(units)
}

fn archive(file: &Span, nesting: &Nesting, budget: &mut Budget) -> Readable<Vec<Unit>> {
    let cache = ReadCache::new(file.reader());
    let mut units = Vec::new();
    for member in ArchiveFile::parse(&cache)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        let inner = nesting.enter(&name)?;
        let mut read = || {
            let (offset, len) = member.file_range();
            let span = match nesting.folder {
                Some(folder) if member.is_thin() => Span::open(&folder.join(&*name))?,
                None if member.is_thin() => {
                    return Err(Unreadable::damaged("a thin archive is far from its members"));
                }
                _ => file
                    .part(offset, len)
                    .ok_or_else(|| Unreadable::damaged("it ends inside a member of an archive"))?,
            };
            match nesting.search.format_of(&span.head(Format::HEAD)?, Path::new(&*name)) {
                Some(format) => self::units(&span, format, &inner, budget),
                None => Ok(Vec::new()),
            }
        };
        units.extend(read().map_err(|error| error.inside(inner.member.as_deref()))?);
    }
    Ok(units)
}

/// Headers lie anywhere in a binary, so each is unpacked into one temporary file.
fn wheel(file: &Span, nesting: &Nesting, budget: &mut Budget) -> Readable<Vec<Unit>> {
    let mut wheel =
        zip::ZipArchive::new(io::BufReader::new(file.reader())).map_err(Unreadable::bad_zip)?;
    let scratch = Rc::new(tempfile::tempfile().map_err(no_scratch)?);
    let mut kept = 0;
    let mut units = Vec::new();
    for index in 0..wheel.len() {
        let listed = wheel.by_index_data(index).map_err(Unreadable::bad_zip)?;
        let name = String::from_utf8_lossy(listed.name_raw()).into_owned();
        let inner = nesting.enter(&name)?;
        if listed.encrypted() || !matches!(listed.compression(), Stored | Deflated) {
            let why = "it is encrypted, or compressed by a method other than deflate";
            budget.skip(inner.member.as_deref(), Unread::File(why.to_owned()));
            continue;
        }
        let mut member = wheel.by_index(index).map_err(Unreadable::bad_zip)?;
        let size = member.size();
        let mut read = || {
            let mut head = Vec::new();
            (&mut member).take(Format::HEAD).read_to_end(&mut head).map_err(Unreadable::bad_zip)?;
            let format = match nesting.search.format_of(&head, Path::new(&name)) {
                Some(format) if member.is_file() => format,
                _ => return Ok(Vec::new()),
            };
            budget.count_unpacked(size)?;
            spill(head.chain(&mut member), size, &scratch, kept)?;
            self::units(&Span::of_file(Rc::clone(&scratch), kept, size), format, &inner, budget)
        };
        let found = read().map_err(|error| error.inside(inner.member.as_deref()))?;
        if !found.is_empty() {
            kept += size;
        }
        // A device link serves its own library, and not the next one.
        units.extend(link::attach_inputs(found).into_iter().map(link::close));
    }
    Ok(units)
}

/// Copies exactly `size` bytes to `offset` in `scratch`, and tells a bad wheel from a full disk.
fn spill(member: impl Read, size: u64, mut scratch: &File, offset: u64) -> Readable<()> {
    scratch.seek(SeekFrom::Start(offset)).map_err(no_scratch)?;
    let mut member = member.take(size + 1);
    let mut buffer = vec![0; 256 << 10];
    loop {
        match member.read(&mut buffer).map_err(Unreadable::bad_zip)? {
            0 if member.limit() == 1 => return Ok(()),
            0 => {
                let cause = format!("a member is not the {size} bytes that it claims");
                return Err(Unreadable::bad_zip(cause));
            }
            count => scratch.write_all(&buffer[..count]).map_err(no_scratch)?,
        }
    }
}

fn no_scratch(cause: io::Error) -> Unreadable {
    io::Error::new(cause.kind(), format!("unzipping it to a temporary file failed: {cause}")).into()
}
