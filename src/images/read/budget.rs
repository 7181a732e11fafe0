//! Keeps count of what one file has cost, and of what was left unread.

use crate::images::unreadable::{MOST_IMAGES, Readable, Unreadable, WHEEL_MEBIBYTES};

/// Something that may hold device code, and could not be looked into.
pub struct Skipped {
    /// `None` for the file itself.
    pub member: Option<String>,
    pub unread: Unread,
}

pub enum Unread {
    /// All of it, for this reason.
    File(String),
    /// An object that holds only the host compiler's IR.
    HostIr,
    /// Data that starts as a module does and is none: its offset, and what it is.
    Pieces(Vec<(u64, &'static str)>),
    /// Modules in a text file.
    InText,
}

#[derive(Default)]
pub struct Budget {
    pub skipped: Vec<Skipped>,
    images: usize,
    marks: usize,
    unpacked_bytes: u64,
}

impl Budget {
    pub fn skip(&mut self, member: Option<&str>, unread: Unread) {
        self.skipped.push(Skipped { member: member.map(str::to_owned), unread });
    }

    pub fn count_image(&mut self) -> Readable<()> {
        self.images += 1;
        if self.images > MOST_IMAGES {
            let problem = format!("it holds more than the limit of {MOST_IMAGES} images");
            return Err(Unreadable::over_limit(problem));
        }
        Ok(())
    }

    /// Counts a place in a file's data that starts as device code does.
    pub fn count_mark(&mut self) -> Readable<()> {
        self.marks += 1;
        if self.marks > MOST_IMAGES {
            let problem =
                format!("more than the limit of {MOST_IMAGES} places in it look like device code");
            return Err(Unreadable::over_limit(problem));
        }
        Ok(())
    }

    pub fn count_unpacked(&mut self, bytes: u64) -> Readable<()> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(bytes);
        Unreadable::check_size("its members take", self.unpacked_bytes, WHEEL_MEBIBYTES)
    }
}
