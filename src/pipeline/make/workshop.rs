//! What the stages share.

use super::tasks::{Done, Finished, Task};
use super::toolkits::{Reuse, Toolkits};
use crate::compile::schedule::{Job, Scheduler};
use crate::compile::{Cache, Compiler, Product, Provenance, Wanted};
use crate::diagnostic::Result;
use crate::graph::Project;
use crate::pipeline::spool::Spool;

pub struct Workshop<'a> {
    pub project: &'a Project,
    pub scheduler: &'a Scheduler<'a>,
    pub compiler: &'a Compiler<'a>,
    pub cache: &'a Cache,
    pub spool: &'a Spool<'a>,
    pub toolkits: Toolkits<'a>,
    pub reuse: Reuse,
    /// Whether any program has.
    pub has_run: bool,
}

impl Workshop<'_> {
    /// Fills each gap in `results` with the result of a job, in order.
    pub fn fill<J: Sync, T: Send + 'static>(
        &mut self,
        results: Vec<Option<T>>,
        jobs: &[Job<J>],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut rest = Vec::new().into_iter();
        if !jobs.is_empty() {
            self.has_run = true;
            rest = self.scheduler.run(jobs, work)?.into_iter();
        }
        Ok(results.into_iter().filter_map(|result| result.or_else(|| rest.next())).collect())
    }

    /// One result for each task, in order.
    pub fn run(&mut self, tasks: &[Task]) -> Result<Vec<Done>> {
        let Self { compiler, cache, spool, reuse, .. } = *self;
        let keep = |product: Product, provenance, maker: Wanted| -> Result<Done> {
            Ok(Ok(Finished {
                content: spool.put(product.bytes)?,
                messages: product.messages,
                provenance,
                build: maker.build(),
            }))
        };
        let restore = |task: &Task, maker: Option<Wanted>| {
            let maker = maker.filter(|_| reuse == Reuse::All)?;
            Some(keep(cache.product(task.cache_key()?, maker)?, Provenance::Cached, maker))
        };
        let (mut results, mut jobs) = (Vec::new(), Vec::new());
        for task in tasks {
            let mut result = restore(task, self.toolkits.cached(&task.output.toolchain));
            if result.is_none() {
                let toolkit = self.toolkits.get(task.output, task.path, task.build)?;
                let maker = Wanted::MadeBy(compiler.maker(&toolkit));
                result = restore(task, Some(maker));
                if result.is_none() {
                    jobs.push(Job::with_ptx_size(task.name(), task.size, (task, toolkit, maker)));
                }
            }
            results.push(result.transpose()?);
        }
        self.fill(results, &jobs, |(task, toolkit, maker)| match task.run(compiler, toolkit)? {
            Ok(product) => {
                if let Some(key) = task.cache_key().filter(|_| reuse != Reuse::Distrust) {
                    cache.put_product(key, *maker, &product);
                }
                keep(product, Provenance::Compiled, *maker)
            }
            Err(lines) => Ok(Err(lines)),
        })
    }
}
