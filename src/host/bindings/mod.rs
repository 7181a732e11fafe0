//! Code for the host's language, in which a wrong launch does not compile. No I/O.
//!
//! `model` decides all that the languages share, `backend` goes through it, and each language has a folder that spells it.
//! `check` compares the text, so it follows from nothing but the arguments: it is ASCII, with LF line ends.

mod backend;
mod c;
mod choice;
mod code;
mod csharp;
mod declarations;
mod entry;
mod json;
mod layout;
mod model;
mod module;
mod names;
mod rust;
mod scalars;
mod signatures;

use memchr::memmem;

#[cfg(feature = "cli")]
pub use csharp::resources_symbol;
pub use module::{File, Module};

use crate::config::{Bindings, Language};
use crate::util::text;
use model::Model;

/// Whether the text of these bindings holds the modules' bytes. Rust's compiler reads the files itself.
pub fn needs_bytes(bindings: &Bindings) -> bool {
    bindings.embed && bindings.language != Language::Rust
}

/// The file's text. `modules` are sorted by path.
pub fn generate(bindings: &Bindings, modules: &[Module]) -> String {
    let model = &Model::new(modules, bindings.embed);
    match bindings.language {
        Language::CSharp => backend::write(model, &csharp::CSharp::new(bindings, model)),
        Language::Rust => backend::write(model, &rust::Rust::new(model)),
        Language::C => backend::write(model, &c::C::new(bindings, model)),
        Language::Json => json::generate(model),
    }
}

/// Whether ptxbuild wrote a file that starts like this, so that replacing it loses nothing.
#[cfg(feature = "build")]
pub fn is_generated(bytes: &[u8]) -> bool {
    let start = text::without_encoding(&bytes[..bytes.len().min(1024)]);
    [code::NOTICE, json::MARK].iter().any(|mark| memmem::find(&start, mark.as_bytes()).is_some())
}
