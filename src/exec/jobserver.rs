//! The job slots of an enclosing make or Cargo.

use std::io;
use std::sync::OnceLock;

use jobserver::{Acquired, Client, HelperThread};

static CLIENT: OnceLock<Option<Client>> = OnceLock::new();

/// Call it before any file is opened.
#[expect(unsafe_code)]
pub fn join_jobserver() {
    // SAFETY: the crate takes the descriptors that MAKEFLAGS names to be the jobserver's. It is
    // asked to check that they are open pipes, and the caller has opened none of its own yet.
    CLIENT.get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok());
}

/// The slots that this process holds. Without a jobserver there is one for every job.
pub struct Slots {
    helper: Option<HelperThread>,
    /// The first slot needs no token.
    tokens: Vec<Acquired>,
    requested: usize,
}

impl Slots {
    /// `granted` is called, on another thread, with each token for [`Self::add`].
    pub fn new(granted: impl Fn(Acquired) + Send + 'static) -> Self {
        let forward = move |token: io::Result<_>| token.into_iter().for_each(&granted);
        let helper =
            CLIENT.get().cloned().flatten().and_then(|it| it.into_helper_thread(forward).ok());
        Self { helper, tokens: Vec::new(), requested: 0 }
    }

    pub fn are_shared(&self) -> bool {
        self.helper.is_some()
    }

    pub fn add(&mut self, token: Acquired) {
        self.requested -= 1;
        self.tokens.push(token);
    }

    /// Asks for `wanted` slots in all, and gives back any beyond that. Returns how many it has now.
    pub fn keep(&mut self, wanted: usize) -> usize {
        let Some(helper) = &self.helper else { return wanted };
        self.tokens.truncate(wanted.saturating_sub(1));
        while 1 + self.tokens.len() + self.requested < wanted {
            helper.request_token();
            self.requested += 1;
        }
        wanted.min(1 + self.tokens.len())
    }
}
