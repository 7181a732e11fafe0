//! The kinds of change that may go ahead.

use crate::diagnostic::Code;

#[derive(Debug, Default)]
pub struct Accept(pub Vec<Code>);

impl Accept {
    /// The codes of the refusals that can be lifted.
    pub const KINDS: [Code; 9] = [
        Code::EntryAdded,
        Code::EntryRemoved,
        Code::SignatureChanged,
        Code::VariableChanged,
        Code::TargetMismatch,
        Code::IsaTooNew,
        Code::NoTypes,
        Code::Edited,
        Code::Unlocked,
    ];

    pub fn all() -> Self {
        Self(Self::KINDS.to_vec())
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.contains(&code)
    }
}
