//! The kinds of change that may go ahead.

use crate::diagnostic::Code;

#[derive(Debug, Default)]
pub struct Accept(pub Vec<Code>);

impl Accept {
    /// The codes of the refusals that can be lifted.
    pub const KINDS: [Code; 10] = [
        Code::EntryAdded,
        Code::EntryRemoved,
        Code::SignatureChanged,
        Code::VariableChanged,
        Code::TargetMismatch,
        Code::IsaTooNew,
        Code::NoTypes,
        Code::Edited,
        Code::Unlocked,
        Code::Stale,
    ];

    /// That a frozen file still matches its inputs is no change but a claim, which only whoever names it makes.
    pub fn every_change(names_kernels: bool) -> Self {
        Self(Self::KINDS.into_iter().filter(|code| names_kernels || *code != Code::Stale).collect())
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.contains(&code)
    }
}
