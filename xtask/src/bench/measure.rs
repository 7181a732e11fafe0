//! Timing a command, and the table of ratios.

use std::fmt;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wait4::Wait4;

/// How often a command of a few milliseconds runs for one median.
pub const QUICK_REPEATS: usize = 21;

#[derive(Clone, Copy)]
pub struct Sample {
    pub wall: Duration,
    pub cpu: Duration,
    /// Of the largest process among the command and its children.
    pub peak_bytes: u64,
}

pub fn time(command: &mut Command) -> Result<Sample> {
    Ok(time_watching(command, |_| ())?.0)
}

/// Also returns what `watch` makes of the process id while the command runs.
pub fn time_watching<T>(
    command: &mut Command,
    watch: impl FnOnce(u32) -> T,
) -> Result<(Sample, T)> {
    time_until_exit(command, 0, watch)
}

/// Times a command that must end with findings.
pub fn time_refusal(command: &mut Command) -> Result<Sample> {
    Ok(time_until_exit(command, 1, |_| ())?.0)
}

fn time_until_exit<T>(
    command: &mut Command,
    code: i32,
    watch: impl FnOnce(u32) -> T,
) -> Result<(Sample, T)> {
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let started = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let watched = watch(child.id());
    let ended = child.wait4()?;
    let sample = Sample {
        wall: started.elapsed(),
        cpu: ended.rusage.utime + ended.rusage.stime,
        peak_bytes: ended.rusage.maxrss,
    };
    if ended.status.code() != Some(code) {
        let mut said = String::new();
        log.rewind().and_then(|()| log.read_to_string(&mut said))?;
        bail!("{command:?} ended with {}, not {code}:\n{said}", ended.status);
    }
    Ok((sample, watched))
}

/// The peak memory of one process, without its children, sampled until it ends.
pub fn own_peak_bytes(pid: u32) -> u64 {
    let peak = || {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let kibibytes =
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()?;
        std::thread::sleep(Duration::from_millis(2));
        Some(kibibytes << 10)
    };
    std::iter::from_fn(peak).last().unwrap_or(0)
}

/// Times quick commands in turn, many times over, and returns the median sample of each.
pub fn interleaved<const N: usize>(
    mut runs: [&mut dyn FnMut() -> Result<Sample>; N],
) -> Result<[Sample; N]> {
    let medians = medians(QUICK_REPEATS, || runs.iter_mut().map(|run| run()).collect())?;
    Ok(std::array::from_fn(|index| medians[index]))
}

/// Repeats a turn that times several commands, and returns the median sample of each.
pub fn medians(
    repeats: usize,
    mut turn: impl FnMut() -> Result<Vec<Sample>>,
) -> Result<Vec<Sample>> {
    let mut turns = (0..repeats).map(|_| turn()).collect::<Result<Vec<_>>>()?;
    let medians = (0..turns[0].len()).map(|command| {
        turns.sort_by_key(|turn| turn[command].wall);
        turns[repeats / 2][command]
    });
    Ok(medians.collect())
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.0} MiB", bytes as f64 / f64::from(1 << 20))
}

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    growths: Vec<Growth>,
    notes: Vec<String>,
}

struct Row {
    case: &'static str,
    peer: &'static str,
    /// Ours and the peer's, for each round.
    pairs: Vec<[Sample; 2]>,
}

struct Growth {
    case: &'static str,
    sizes: [usize; 2],
    /// With the small input and the large, for each round.
    pairs: Vec<[Sample; 2]>,
}

impl Table {
    pub fn add_growth(&mut self, case: &'static str, sizes: [usize; 2], pair: [Sample; 2]) {
        match self.growths.iter_mut().find(|growth| growth.case == case) {
            Some(growth) => growth.pairs.push(pair),
            None => self.growths.push(Growth { case, sizes, pairs: vec![pair] }),
        }
    }

    pub fn add(&mut self, case: &'static str, ours: Sample, peer: &'static str, theirs: Sample) {
        match self.rows.iter_mut().find(|row| (row.case, row.peer) == (case, peer)) {
            Some(row) => row.pairs.push([ours, theirs]),
            None => self.rows.push(Row { case, peer, pairs: vec![[ours, theirs]] }),
        }
    }

    /// A row for each peer. A second of `ours` is the baseline's, which counts as one more peer.
    pub fn add_all(
        &mut self,
        case: &'static str,
        ours: &[Sample],
        peers: &[(&'static str, Sample)],
    ) {
        let baseline = ours.get(1).map(|sample| ("baseline ptxbuild", *sample));
        for &(peer, theirs) in peers.iter().chain(&baseline) {
            self.add(case, ours[0], peer, theirs);
        }
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]]
}

/// The median time of each side, the second's over the first's with its range, and the peak memory of both.
fn cells(pairs: &[[Sample; 2]]) -> [String; 4] {
    let [first, second] = [0, 1].map(|side| {
        match spread(pairs.iter().map(|pair| pair[side].wall.as_secs_f64()))[1] {
            seconds @ ..1.0 => format!("{:.1} ms", seconds * 1000.0),
            seconds => format!("{seconds:.2} s"),
        }
    });
    let ratios =
        spread(pairs.iter().map(|[first, second]| second.wall.div_duration_f64(first.wall)));
    let [low, ratio, high] =
        ratios.map(|ratio| format!("{ratio:.0$}", if ratio < 100.0 { 2 } else { 0 }));
    let peaks = [0, 1]
        .map(|side| mebibytes(pairs.iter().map(|pair| pair[side].peak_bytes).max().unwrap_or(0)));
    [first, second, format!("{ratio} ({low} to {high})"), peaks.join(", ")]
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.rows.is_empty() {
            writeln!(
                f,
                "| case | ptxbuild | peer | peer's time | peer / ptxbuild (range) | peak memory, ptxbuild and peer |"
            )?;
            writeln!(f, "|---|---|---|---|---|---|")?;
        }
        for Row { case, peer, pairs } in &self.rows {
            let [ours, theirs, ratio, peaks] = cells(pairs);
            writeln!(f, "| {case} | {ours} | {peer} | {theirs} | {ratio} | {peaks} |")?;
        }
        if !self.growths.is_empty() {
            writeln!(f, "\n| case | inputs | times | growth (range) | peak memory |")?;
            writeln!(f, "|---|---|---|---|---|")?;
        }
        for Growth { case, sizes: [few, many], pairs } in &self.growths {
            let [short, long, ratio, peaks] = cells(pairs);
            writeln!(f, "| {case} | {few}, {many} | {short}, {long} | {ratio} | {peaks} |")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}\n"))
    }
}
