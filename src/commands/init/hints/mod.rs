//! What logs, scripts, options and the PTX itself suggest about each file's settings.

pub mod arguments;
pub mod claims;
pub mod command;
pub mod evidence;
pub mod given;
pub mod logs;
pub mod scripts;
pub mod settings;
pub mod subject;
pub mod targets;
