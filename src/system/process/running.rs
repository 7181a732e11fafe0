//! A child that has started: it runs to its end, or serves one request after another.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::ExitStatus;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::finished::{Exit, Finished};
use super::interrupt;
use super::tree::ProcessTree;

/// What a server prints when it is ready for the next request.
pub const END_OF_ANSWER: u8 = 0;
/// How long a child's leftovers may keep its pipes open once it has ended.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub struct Running {
    watched: interrupt::Watched,
    events: mpsc::Receiver<Event>,
    /// A server's standard input, for as long as it lives.
    requests: Option<PipeWriter>,
}

enum Event {
    Printed { stream: usize, bytes: Vec<u8> },
    Ended(io::Result<ExitStatus>),
}

impl Running {
    /// With an `input` it is a server. That prints to one pipe, so that nothing comes after its answer's end.
    pub(super) fn start(
        expression: &duct::Expression,
        input: Option<(PipeReader, PipeWriter)>,
    ) -> io::Result<Self> {
        let (stderr, stderr_end) = io::pipe()?;
        let (expression, stdout, requests) = match input {
            Some((end, requests)) => {
                (expression.stdin_file(end).stdout_to_stderr(), None, Some(requests))
            }
            None => {
                let (stdout, end) = io::pipe()?;
                (expression.stdin_null().stdout_file(end), Some(stdout), None)
            }
        };
        let watched = interrupt::watch(|| ProcessTree::start(&expression.stderr_file(stderr_end)))?;
        let (sender, events) = mpsc::sync_channel(16);
        for (stream, pipe) in [stdout, Some(stderr)].into_iter().enumerate() {
            let (sender, Some(pipe)) = (sender.clone(), pipe) else { continue };
            thread::Builder::new().spawn(move || forward(pipe, stream, &sender))?;
        }
        let tree = Arc::clone(&watched.0);
        thread::Builder::new().spawn(move || sender.send(Event::Ended(tree.wait())).is_ok())?;
        Ok(Self { watched, events, requests })
    }

    pub(super) fn is_serving(&self) -> bool {
        self.requests.is_some()
    }

    pub(super) fn send(&mut self, request: &[u8]) {
        // It fails if the server has died, and `finish` then says how.
        let _ = self.requests.as_mut().map(|pipe| pipe.write_all(&[request, b"\n"].concat()));
    }

    /// Waits for its end, or for that of its answer.
    pub(super) fn finish(
        &mut self,
        time_limit: Option<Duration>,
        output_limit: usize,
    ) -> io::Result<Finished> {
        let (mut streams, mut exit) = ([Vec::new(), Vec::new()], None);
        let mut deadline = time_limit.map(|limit| Instant::now() + limit);
        while let Some(event) = self.receive(deadline) {
            match event {
                Event::Printed { stream, bytes } => {
                    streams[stream].extend(bytes);
                    if self.is_serving()
                        && streams[stream].pop_if(|it| *it == END_OF_ANSWER).is_some()
                    {
                        let [stdout, stderr] = streams;
                        return Ok(Finished {
                            exit: Exit::Status(ExitStatus::default()),
                            stdout,
                            stderr,
                        });
                    }
                    if streams[stream].len() > output_limit {
                        exit = Some(Exit::Flooded);
                        break;
                    }
                }
                Event::Ended(status) => {
                    self.requests = None;
                    exit = Some(Exit::Status(status?));
                    deadline = Some(Instant::now() + DRAIN_TIME);
                }
            }
        }
        let exit = exit.unwrap_or(Exit::TimedOut(time_limit.unwrap_or_default()));
        // After a success, what is left may be a launcher's server, which is not ours to stop.
        if !exit.is_success() {
            self.watched.0.kill();
        }
        self.requests = None;
        let [stdout, stderr] = streams;
        Ok(Finished { exit, stdout, stderr })
    }

    /// The next event, or `None` at the deadline or when the child and its pipes have all ended.
    fn receive(&self, deadline: Option<Instant>) -> Option<Event> {
        let Some(deadline) = deadline else { return self.events.recv().ok() };
        self.events.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()
    }
}

impl Drop for Running {
    /// Windows keeps a server's libraries from being moved until it has gone.
    fn drop(&mut self) {
        if self.requests.take().is_some() {
            self.watched.0.kill();
            #[cfg(windows)]
            let _ = self.watched.0.wait();
        }
    }
}

fn forward(mut pipe: PipeReader, stream: usize, sender: &mpsc::SyncSender<Event>) {
    let mut buffer = [0; 16 << 10];
    loop {
        let bytes = match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(length) => buffer[..length].to_vec(),
        };
        if sender.send(Event::Printed { stream, bytes }).is_err() {
            return;
        }
    }
}
