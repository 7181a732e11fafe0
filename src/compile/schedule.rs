//! Runs compiles in parallel, the longest first, within the machine's and a jobserver's limits.

use std::cmp::Reverse;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::thread;

use crate::config::RelPath;
use crate::diagnostic::Result;
use crate::graph::Output;
use crate::system::{Machine, capacity};
use crate::util::text;

static JOBSERVER: OnceLock<Option<jobserver::Client>> = OnceLock::new();

/// Joins the jobserver of an enclosing make or Cargo. Call it before any file is opened.
#[expect(unsafe_code)]
pub fn join_jobserver() {
    // SAFETY: the crate takes the descriptors that MAKEFLAGS names to be the jobserver's. It is
    // asked to check that they are open pipes, and the caller has opened none of its own yet.
    JOBSERVER.get_or_init(|| unsafe { jobserver::Client::from_env_ext(true) }.client.ok());
}

/// One piece of work, which compiles once or several times.
pub struct Job<T> {
    name: String,
    /// A guess at its time, in no unit.
    cost: u64,
    input: T,
}

impl<T> Job<T> {
    /// The size of the last PTX tells more of the time than that of the source does.
    pub fn new(name: &str, root: &Path, source: &RelPath, ptx: &RelPath, input: T) -> Self {
        const PTX_BYTES_PER_SOURCE_BYTE: u64 = 4;
        let size = |path: &RelPath| path.under(root).metadata().map(|file| file.len());
        let cost =
            size(ptx).unwrap_or_else(|_| size(source).unwrap_or(0) * PTX_BYTES_PER_SOURCE_BYTE);
        Self::with_ptx_size(name.to_owned(), cost, input)
    }

    pub fn with_ptx_size(name: String, bytes: u64, input: T) -> Self {
        Self { name, cost: bytes, input }
    }

    pub fn for_output(root: &Path, output: &Output, input: T) -> Self {
        Self::new(&output.name, root, &output.source, &output.path, input)
    }
}

pub struct Scheduler<'a> {
    pub(super) machine: &'a Machine<'a>,
    /// How many jobs may run at once.
    width: usize,
    unfinished: AtomicUsize,
}

impl<'a> Scheduler<'a> {
    pub fn new(machine: &'a Machine<'a>, limit: Option<NonZero<usize>>) -> Self {
        let width = limit.map_or_else(capacity::parallel_compiles, NonZero::get);
        Self { machine, width, unfinished: AtomicUsize::new(0) }
    }

    /// The cores for which no job is left.
    pub fn idle_cores(&self) -> usize {
        // Under a jobserver, a core that we leave is another program's.
        if jobserver().is_some() {
            return 0;
        }
        self.width.saturating_sub(self.unfinished.load(Ordering::Relaxed))
    }

    /// Does `work` for every job, and returns the results in the jobs' order. An error stops the rest.
    pub fn run<J: Sync, T: Send + 'static>(
        &self,
        jobs: &[Job<J>],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut order: Vec<usize> = (0..jobs.len()).collect();
        order.sort_by_key(|&index| Reverse(jobs[index].cost));
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let running = Mutex::new(Vec::new());
        let show = |index: usize, is_done: bool| {
            let mut running = running.lock().unwrap_or_else(PoisonError::into_inner);
            running.retain(|other| *other != index);
            running.extend((!is_done).then_some(index));
            let names = text::join(running.iter().map(|&index| &jobs[index].name), ", ");
            self.machine.progress.advance(is_done.into(), &names);
        };
        let worker = || {
            let mut done = Vec::new();
            while !failed.load(Ordering::Relaxed)
                && let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed))
            {
                show(index, false);
                let result = work(&jobs[index].input);
                failed.fetch_or(result.is_err(), Ordering::Relaxed);
                self.unfinished.fetch_sub(1, Ordering::Relaxed);
                show(index, true);
                done.push((index, result));
            }
            done
        };
        self.unfinished.store(jobs.len(), Ordering::Relaxed);
        self.machine.progress.begin("Compiling", jobs.len() as u64);
        let mut results = run_workers(self.width.min(jobs.len()).max(1), worker);
        self.machine.progress.end();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

fn jobserver() -> Option<jobserver::Client> {
    JOBSERVER.get().cloned().flatten()
}

enum Event<T> {
    Slot(Option<jobserver::Acquired>),
    WorkerDone(Vec<T>),
}

/// Starts `worker` once for each slot that it gets, up to `workers`, and joins their results.
fn run_workers<T: Send + 'static>(workers: usize, worker: impl Fn() -> Vec<T> + Sync) -> Vec<T> {
    let (sender, events) = mpsc::channel();
    let _requests = request_slots(workers, &sender);
    let mut results = Vec::new();
    thread::scope(|scope| {
        let mut running = 0;
        // Ends when the workers have, since a jobserver may never grant the other slots.
        for event in &events {
            match event {
                Event::Slot(token) => {
                    running += 1;
                    let (notice, worker) =
                        (ExitNotice { sender: sender.clone(), done: Vec::new() }, &worker);
                    scope.spawn(move || {
                        let (mut notice, _token) = (notice, token);
                        notice.done.extend(worker());
                    });
                }
                Event::WorkerDone(done) => {
                    results.extend(done);
                    running -= 1;
                    if running == 0 {
                        break;
                    }
                }
            }
        }
    });
    results
}

/// Tells the scheduler when it is dropped, so that even a worker that panics is not waited for.
struct ExitNotice<T> {
    sender: mpsc::Sender<Event<T>>,
    done: Vec<T>,
}

impl<T> Drop for ExitNotice<T> {
    fn drop(&mut self) {
        let _ = self.sender.send(Event::WorkerDone(std::mem::take(&mut self.done)));
    }
}

/// Sends a slot for each worker: the first at once, and under a jobserver the others as it grants them.
fn request_slots<T: Send + 'static>(
    workers: usize,
    sender: &mpsc::Sender<Event<T>>,
) -> Option<jobserver::HelperThread> {
    let forward = sender.clone();
    let granted = move |token: std::io::Result<_>| {
        drop(token.map(|token| forward.send(Event::Slot(Some(token)))))
    };
    let helper = jobserver().and_then(|client| client.into_helper_thread(granted).ok());
    for worker in 0..workers {
        match &helper {
            Some(helper) if worker > 0 => helper.request_token(),
            _ => drop(sender.send(Event::Slot(None))),
        }
    }
    helper
}
