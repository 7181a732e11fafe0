//! What scripts, options and the PTX itself suggest about each file's settings.

pub mod evidence;
pub mod given;
pub mod scripts;
pub mod settings;
pub mod subject;
