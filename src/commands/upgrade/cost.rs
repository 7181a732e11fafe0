//! How the new PTX differs from what is committed.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::commit::Update;
use crate::commit::resources::{self, Move};
use crate::config::{FileKind, RelPath};
use crate::cuda::{Arch, Isa, compat};
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::{CacheUse, Executor, Goal, MakeOptions, Outcomes, ToolkitOptions, Toolkits};
use crate::graph::{Action, Artifact, Output, Project};
use crate::lock::Record;
use crate::ptx::diff::{Comparison, ItemKind, Program};
use crate::system::Machine;
use crate::toolchain::install;
use crate::tools::Product;
use crate::util::parallel;

#[derive(Default)]
pub struct Cost {
    /// The newest before, and the newest after.
    pub isas: [Option<Isa>; 2],
    /// How many entries the toolchain builds.
    pub kernels: usize,
    /// The most changed first.
    pub changed: Vec<ChangedKernel>,
    pub moves: Vec<Move>,
    /// The GPUs on which resources were compared.
    pub gpus: Vec<Arch>,
    pub findings: Vec<Finding>,
}

#[derive(serde::Serialize)]
pub struct ChangedKernel {
    pub path: RelPath,
    pub entry: String,
    pub old_instructions: usize,
    pub new_instructions: usize,
    /// How many of them came or went.
    #[serde(skip)]
    pub distance: usize,
}

/// One output's PTX before and after.
struct Pair<'a> {
    output: &'a Output,
    ptx: [Vec<u8>; 2],
}

impl Cost {
    /// With no `gpus`, each output is judged on those of its `resources`, or else on its own target.
    pub fn of(
        machine: &Machine,
        old: &Project,
        update: &Update,
        toolchain: &str,
        gpus: &[Arch],
        options: &MakeOptions,
    ) -> Result<Self> {
        let new = update.survey.project;
        let moving = |path: &RelPath| {
            new.artifact(path)?.output().filter(|output| output.toolchain.name == toolchain)
        };
        let newest = |records: &mut dyn Iterator<Item = &Record>| {
            let moved = records.filter(|it| moving(&it.path).is_some());
            moved.filter_map(|it| Some(it.interface()?.version)).max()
        };
        let isas = [newest(&mut old.records()), newest(&mut update.records())];

        let changed =
            Vec::from_iter(update.contents().filter_map(|(path, new)| Some((moving(path)?, new))));
        let unkept = changed.iter().filter_map(|(it, _)| old.artifact(&it.path)?.output());
        let unkept = Vec::from_iter(unkept.filter(|output| output.path.is_unkept()));
        let (mut pairs, mut findings) = (Vec::new(), Vec::new());
        let mut compiled = compile_again(machine, old, &unkept, options).or_else(|error| {
            match error.finding() {
                missing if missing.code == Code::ToolchainNotFound => {
                    let cause = "no PTX is kept, and the toolkit that made it is not here";
                    findings.push(not_compared(cause, &missing.help));
                    Ok(HashMap::new())
                }
                _ => Err(error),
            }
        })?;
        for (output, content) in changed {
            if let Some(was) =
                compiled.remove(&output.path).or(FileKind::Ptx.read(&old.roots, &output.path)?)
            {
                pairs.push(Pair { output, ptx: [was, content.bytes()?.into_owned()] });
            }
        }

        let moved = update.records().filter(|it| moving(&it.path).is_some());
        let kernels = moved.filter_map(Record::interface).map(|it| it.entries.len()).sum();
        let mut cost = Self { isas, kernels, findings, ..Self::default() };
        let threads = parallel::threads_for_files(pairs.len());
        cost.changed =
            parallel::map(&pairs, threads, Pair::changed_kernels).into_iter().flatten().collect();
        cost.changed.sort_by_key(|kernel| {
            let size = kernel.old_instructions.max(kernel.new_instructions).max(1);
            Reverse(kernel.distance * 1000 / size)
        });
        // Only the newer ptxas reads both sides.
        let judge = if isas[0] > isas[1] { old } else { new };
        cost.add_moves(machine, judge, &pairs, gpus, options)?;
        Ok(cost)
    }

    fn add_moves<'p>(
        &mut self,
        machine: &Machine,
        judge: &'p Project,
        pairs: &[Pair],
        gpus: &[Arch],
        options: &MakeOptions,
    ) -> Result<()> {
        let is_the_old_one = self.isas[0] > self.isas[1];
        let mut subjects = Vec::new();
        for Pair { output, ptx } in pairs.iter().filter(|pair| pair.output.assemble) {
            let Some(output) = judge.artifact(&output.path).and_then(Artifact::output) else {
                continue;
            };
            let own = [output.arch];
            let lists = [gpus, &output.resources, &own];
            let wanted = lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default();
            let runs = |gpu: &&Arch| compat::nearest_ptx(own.into_iter(), **gpu).is_some();
            subjects.extend(
                wanted.iter().filter(runs).map(|&gpu| (Action::resources(output, gpu), ptx)),
            );
        }
        let Some((first, ..)) = subjects.first() else {
            self.findings.extend((!gpus.is_empty() && !pairs.is_empty()).then(|| {
                not_compared("no output runs on the GPU that --gpu names", "name another")
            }));
            return Ok(());
        };
        // `--nvcc` names the new toolkit, and the old one is not worth a download.
        let nvcc = if is_the_old_one { None } else { options.toolkits.nvcc.clone() };
        let (supply, toolchain) =
            (ToolkitOptions { nvcc, offline: true }, &first.output().toolchain);
        let mut toolkits = Toolkits::new(machine, judge, &supply)?;
        if is_the_old_one && toolkits.at_hand(toolchain).is_none() {
            let pin = toolchain.pin;
            self.findings.push(not_compared(
                &format!("only the ptxas of CUDA {pin} reads both sides, and it is not here"),
                &format!("run `{}` first", install::command(pin, toolchain.compiler)),
            ));
            return Ok(());
        }
        let executor =
            Executor::new(machine, &judge.roots, options.jobs, &[], CacheUse::ReadAndWrite)?;
        let mut measure = |side: usize| -> Result<Outcomes> {
            let (outcomes, mut goals) = (Outcomes::default(), Vec::new());
            for &(action, ptx) in &subjects {
                let product = Product { bytes: ptx[side].clone(), ..Product::default() };
                executor.take_as_done(Action::Compile(action.output()), product, &outcomes)?;
                goals.push(Goal { action, file: &action.output().path });
            }
            executor.run(&goals, &outcomes, &mut toolkits, |_| false).map(|()| outcomes)
        };
        let sides = [measure(0)?, measure(1)?];
        for &(action, _) in &subjects {
            let (output, gpu) = (action.output(), action.arch());
            let usage =
                |side: &Outcomes<'p>| Some([(gpu, side.get(action)?.ok()?.json().ok()?)].into());
            let [Some(old), Some(new)] = sides.each_ref().map(usage) else {
                let problem = format!("does not assemble for {gpu} on both sides");
                let problem = problem + ", so its registers were not compared";
                let finding = Finding::about(Code::Skipped, &output.path, problem);
                self.findings.push(finding.help("name another GPU with --gpu").warning());
                continue;
            };
            let moves = resources::moves(&output.path, &old, &new);
            self.findings.extend(resources::more_spills(&moves));
            self.moves.extend(moves);
            self.gpus.push(gpu);
        }
        self.gpus.sort();
        self.gpus.dedup();
        Ok(())
    }
}

/// The PTX of outputs that keep none, from the cache or the old toolkit.
fn compile_again<'a>(
    machine: &Machine,
    old: &'a Project,
    outputs: &[&'a Output],
    options: &MakeOptions,
) -> Result<HashMap<&'a RelPath, Vec<u8>>> {
    let (outcomes, mut all) = (Outcomes::default(), HashMap::new());
    if outputs.is_empty() {
        return Ok(all);
    }
    let goals = Vec::from_iter(
        outputs.iter().map(|it| Goal { action: Action::Compile(it), file: &it.path }),
    );
    let executor =
        Executor::new(machine, &old.roots, options.jobs, &old.launcher, CacheUse::ReadAndWrite)?;
    let supply = ToolkitOptions { nvcc: None, offline: true };
    executor.run(&goals, &outcomes, &mut Toolkits::new(machine, old, &supply)?, |_| false)?;
    for Goal { action, file } in goals {
        if let Some(Ok(done)) = outcomes.get(action) {
            all.insert(file, done.content.bytes()?.into_owned());
        }
    }
    Ok(all)
}

fn not_compared(cause: &str, help: &str) -> Finding {
    Finding::statement(Code::Skipped, format!("registers and spills were not compared: {cause}"))
        .help(help)
        .warning()
}

impl Pair<'_> {
    fn changed_kernels(&self) -> Vec<ChangedKernel> {
        let [Ok(old), Ok(new)] = self.ptx.each_ref().map(|ptx| Program::read(ptx)) else {
            return Vec::new();
        };
        let comparison = Comparison::of(&old, &new);
        let edits = comparison.edits.iter().filter(|edit| edit.kind == ItemKind::Kernel);
        let changed = edits.map(|edit| ChangedKernel {
            path: self.output.path.clone(),
            entry: edit.name.to_owned(),
            old_instructions: edit.old.as_ref().map_or(0, |old| old.instructions),
            new_instructions: edit.new.as_ref().map_or(0, |new| new.instructions),
            distance: edit.distance,
        });
        changed.collect()
    }
}
