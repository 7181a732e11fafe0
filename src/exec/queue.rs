//! Runs whatever is ready, the longest path first, within the machine's and a jobserver's limits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{mem, thread};

use super::jobserver::Slots;
use crate::config::RelPath;
use crate::diagnostic::Result;
use crate::system::{Progress, capacity};
use crate::util::text;

/// Other jobs go by their places in the list.
pub struct Job<T> {
    pub name: String,
    /// The file that it is for. Progress is counted in those.
    pub file: RelPath,
    /// A guess at its time, in no unit.
    pub cost: u64,
    /// The jobs that must end before it starts.
    pub after: Vec<usize>,
    /// Once that job has ended, this one goes before all others.
    pub follows: Option<usize>,
    pub input: T,
}

impl<T> Job<T> {
    pub fn new(name: String, file: &RelPath, cost: u64, input: T) -> Self {
        Self { name, file: file.clone(), cost, after: Vec::new(), follows: None, input }
    }
}

pub struct Queue<'a> {
    progress: &'a dyn Progress,
    /// How many jobs may run at once.
    width: usize,
    idle: AtomicUsize,
}

enum Event<T> {
    Token(jobserver::Acquired),
    Ended(usize, thread::Result<Result<T>>),
}

impl<'a> Queue<'a> {
    pub fn new(progress: &'a dyn Progress, limit: Option<NonZero<usize>>) -> Self {
        let width = limit.map_or_else(capacity::parallel_compiles, NonZero::get);
        Self { progress, width, idle: AtomicUsize::new(0) }
    }

    /// The cores for which no job is ready.
    pub fn idle_cores(&self) -> usize {
        self.idle.load(Ordering::Relaxed)
    }

    /// Does `work` for every job, and returns the results in the jobs' order. An error stops the rest.
    pub fn run<J: Sync, T: Send + 'static>(
        &self,
        jobs: &[Job<J>],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let (sender, events) = mpsc::channel();
        let tokens = sender.clone();
        let mut slots = Slots::new(move |token| drop(tokens.send(Event::Token(token))));
        let (mut agenda, mut running, mut results) =
            (Agenda::new(jobs), Vec::new(), BTreeMap::new());
        let mut left: HashMap<&RelPath, usize> = HashMap::new();
        jobs.iter().for_each(|job| *left.entry(&job.file).or_default() += 1);
        self.progress.begin("Compiling", left.len() as u64);
        thread::scope(|scope| {
            loop {
                let wanted = self.width.min(running.len() + agenda.ready.len());
                // Under a jobserver, a core that we leave is another program's.
                let idle = if slots.are_shared() { 0 } else { self.width - wanted };
                self.idle.store(idle, Ordering::Relaxed);
                for index in (running.len()..slots.keep(wanted)).map_while(|_| agenda.start_next())
                {
                    let (sender, work) = (sender.clone(), &work);
                    running.push(index);
                    scope.spawn(move || {
                        let result =
                            panic::catch_unwind(AssertUnwindSafe(|| work(&jobs[index].input)));
                        let _ = sender.send(Event::Ended(index, result));
                    });
                }
                if running.is_empty() {
                    break;
                }
                let names = text::join(running.iter().map(|&index| &jobs[index].name), ", ");
                self.progress.advance(0, &names);
                match events.recv() {
                    Ok(Event::Token(token)) => slots.add(token),
                    Ok(Event::Ended(index, result)) => {
                        let result = result.unwrap_or_else(|panic| panic::resume_unwind(panic));
                        running.retain(|other| *other != index);
                        if result.is_ok() {
                            agenda.end(index)
                        } else {
                            agenda.give_up()
                        }
                        results.insert(index, result);
                        let left = left
                            .entry(&jobs[index].file)
                            .and_modify(|left| *left -= 1)
                            .or_default();
                        self.progress.advance((*left == 0).into(), &names);
                    }
                    Err(_) => break,
                }
            }
        });
        self.progress.end();
        results.into_values().collect()
    }
}

/// The jobs that have not started.
struct Agenda {
    /// The last is the next to start.
    ready: BTreeSet<(u64, Reverse<usize>)>,
    /// For each job: the cost of the longest path that starts with it, and how many jobs it waits for.
    priorities: Vec<u64>,
    waiting: Vec<usize>,
    dependents: Vec<Vec<usize>>,
    followers: HashMap<usize, usize>,
}

impl Agenda {
    fn new<J>(jobs: &[Job<J>]) -> Self {
        let mut dependents = vec![Vec::new(); jobs.len()];
        for (index, job) in jobs.iter().enumerate() {
            job.after.iter().for_each(|&earlier| dependents[earlier].push(index));
        }
        // No path has more than a few jobs.
        fn longest_path<J>(jobs: &[Job<J>], dependents: &[Vec<usize>], index: usize) -> u64 {
            let rest = dependents[index].iter().map(|&next| longest_path(jobs, dependents, next));
            jobs[index].cost + rest.max().unwrap_or(0)
        }
        let all = 0..jobs.len();
        let priorities: Vec<u64> =
            all.clone().map(|it| longest_path(jobs, &dependents, it)).collect();
        let ready = all.clone().filter(|&index| jobs[index].after.is_empty());
        Self {
            ready: ready.map(|index| (priorities[index], Reverse(index))).collect(),
            waiting: jobs.iter().map(|job| job.after.len()).collect(),
            followers: all.filter_map(|index| Some((jobs[index].follows?, index))).collect(),
            priorities,
            dependents,
        }
    }

    fn start_next(&mut self) -> Option<usize> {
        self.ready.pop_last().map(|(_, Reverse(index))| index)
    }

    fn end(&mut self, index: usize) {
        if let Some(&next) = self.followers.get(&index) {
            let before = mem::replace(&mut self.priorities[next], u64::MAX);
            if self.ready.remove(&(before, Reverse(next))) {
                self.ready.insert((u64::MAX, Reverse(next)));
            }
        }
        for next in mem::take(&mut self.dependents[index]) {
            self.waiting[next] -= 1;
            if self.waiting[next] == 0 {
                self.ready.insert((self.priorities[next], Reverse(next)));
            }
        }
    }

    fn give_up(&mut self) {
        self.ready.clear();
        self.dependents.fill(Vec::new());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(cost: u64, after: &[usize], follows: Option<usize>) -> Job<()> {
        Job {
            after: after.to_vec(),
            follows,
            ..Job::new(String::new(), &RelPath::root(), cost, ())
        }
    }

    fn order_on_one_core(jobs: &[Job<()>]) -> Vec<usize> {
        let mut agenda = Agenda::new(jobs);
        std::iter::from_fn(|| agenda.start_next().inspect(|&index| agenda.end(index))).collect()
    }

    #[test]
    fn the_longest_path_starts_first_and_no_job_waits_for_a_wave() {
        let jobs = [job(5, &[], None), job(1, &[], None), job(9, &[1], None), job(2, &[0], None)];
        assert_eq!(order_on_one_core(&jobs), [1, 2, 0, 3]);
    }

    #[test]
    fn a_follower_goes_next_however_short_it_is() {
        let jobs = [job(9, &[], None), job(8, &[], None), job(1, &[], Some(0))];
        assert_eq!(order_on_one_core(&jobs), [0, 2, 1]);
    }

    #[test]
    fn nothing_starts_after_an_error() {
        let mut agenda = Agenda::new(&[job(9, &[], None), job(1, &[], None), job(1, &[0], None)]);
        let first = agenda.start_next().unwrap();
        agenda.give_up();
        agenda.end(first);
        assert_eq!(agenda.start_next(), None);
    }
}
