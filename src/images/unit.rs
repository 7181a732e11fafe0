//! A translation unit: the images among which the driver must find one for the GPU.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::contents::{self, Contents};
use super::image::{Image, ImageKind, Label, Packing};
use super::span::Span;
use super::unreadable::Readable;
use crate::cuda::Release;
use crate::ptx::Unloadable;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// The driver loads it as it is.
    Whole,
    /// A device link's output, and the ids of the modules that it was made from.
    Link { modules: Vec<String> },
    /// Input to a device link, which no link in the file has taken.
    Unlinked { module: Option<String> },
    /// Input to a device link that the file holds.
    Linked,
}

/// What is known of a unit that its file holds as ordinary data.
#[derive(Debug)]
pub struct Embedded {
    /// Where it starts in its file or member.
    pub offset: u64,
    /// Shared by the units that have the same kernels, if there are several.
    pub alternatives: Option<Rc<Alternatives>>,
}

/// Units of which a program loads one, chosen by GPU.
#[derive(Debug)]
pub struct Alternatives {
    /// Tells this set from the file's others.
    pub id: usize,
    pub count: usize,
    /// The images of them all.
    pub labels: BTreeSet<Label>,
}

#[derive(Debug)]
pub struct Unit {
    /// The member of an archive or wheel that holds it.
    pub member: Option<Rc<str>>,
    /// Its place among the containers of its file or member, from 1, if there are several.
    pub number: Option<usize>,
    /// Its source file, where the compiler recorded that.
    pub source: Option<String>,
    /// What the driver is handed.
    pub bytes: Span,
    pub images: Vec<Image>,
    pub role: Role,
    /// For a device link, the units that it was made from.
    pub inputs: Vec<Unit>,
    /// The toolkit that made its cubins.
    pub toolkit: Option<Release>,
    /// The kernels that the host code names, for when the images cannot be read.
    pub host_kernels: Vec<String>,
    pub unloadable: Option<Unloadable>,
    pub embedded: Option<Embedded>,
    contents: OnceCell<Contents>,
}

impl Unit {
    pub fn new(bytes: Span, images: Vec<Image>) -> Self {
        Self {
            member: None,
            number: None,
            source: None,
            bytes,
            images,
            role: Role::Whole,
            inputs: Vec::new(),
            toolkit: None,
            host_kernels: Vec::new(),
            unloadable: None,
            embedded: None,
            contents: OnceCell::new(),
        }
    }

    /// A file that is one image, which has been read already.
    pub fn of_file(
        file: &Span,
        label: Label,
        contents: Contents,
        needs_link: bool,
    ) -> Readable<Self> {
        let image = Image::new(label, Packing::Plain, file.clone(), file.len())?;
        // Whoever names a file of PTX means to load it, whatever it defines.
        let contents = Contents { is_needed: true, ..contents }.into();
        let role = if needs_link { Role::Unlinked { module: None } } else { Role::Whole };
        Ok(Self { contents, role, ..Self::new(file.clone(), vec![image]) })
    }

    /// This unit, then its inputs.
    pub fn with_inputs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.inputs)
    }

    /// How a message points at it: `lib.a(k.o), container 2, k.cu`, or nothing for a whole file.
    pub fn place(&self) -> Option<String> {
        let member = self.member.as_deref().map(str::to_owned);
        let number = self.number.map(|number| format!("container {number}"));
        let offset = self.data_offset().map(|offset| format!("data at byte {offset}"));
        let parts = [member, number, offset, self.source.clone()];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// `text`, after the unit's place if it has one.
    pub fn with_place(&self, text: &str) -> String {
        self.place().map_or(text.to_owned(), |place| format!("{place}: {text}"))
    }

    /// Where it starts in its file or member, if it is held as data.
    pub fn data_offset(&self) -> Option<u64> {
        self.embedded.as_ref().map(|embedded| embedded.offset)
    }

    pub fn alternatives(&self) -> Option<&Alternatives> {
        self.embedded.as_ref()?.alternatives.as_deref()
    }

    /// Whether it is NVIDIA's own, which the link adds to a program whose kernels launch kernels.
    pub fn is_device_runtime(&self) -> bool {
        let name = self.source.as_deref().and_then(|source| source.rsplit(['/', '\\']).next());
        name == Some("cuda_device_runtime.cu")
    }

    /// What `image`, one of its own, defines.
    pub fn contents_of(&self, image: &Image) -> Readable<Contents> {
        let read = || match (image.unpack()?, image.label.kind) {
            (Some(bytes), ImageKind::Cubin) => contents::of_cubin(&bytes),
            (Some(bytes), _) => contents::of_ptx(&bytes),
            (None, _) => Ok(Contents {
                kernels: self.host_kernels.clone(),
                is_needed: true,
                ..Contents::default()
            }),
        };
        match self.contents.get() {
            Some(known) if self.images.len() == 1 => Ok(known.clone()),
            _ => read().map_err(|error| error.inside(self.member.as_deref())),
        }
    }

    /// What it defines. This unpacks images, from the smallest up, until one defines something.
    pub fn contents(&self) -> Readable<&Contents> {
        if let Some(known) = self.contents.get() {
            return Ok(known);
        }
        let mut images: Vec<&Image> = self.images.iter().collect();
        images.sort_by_key(|image| (image.label.kind >= ImageKind::LtoIr, image.size));
        let mut contents = Contents::default();
        for image in images {
            contents = self.contents_of(image)?;
            if contents.is_needed {
                break;
            }
        }
        Ok(self.contents.get_or_init(|| contents))
    }

    pub fn has_image(&self, wanted: fn(ImageKind) -> bool) -> bool {
        self.images.iter().any(|image| wanted(image.label.kind))
    }

    /// Whether a program could miss it. Every link adds an empty cubin, which proves nothing.
    pub fn is_needed(&self) -> Readable<bool> {
        for unit in self.with_inputs() {
            if unit.contents()?.is_needed {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
