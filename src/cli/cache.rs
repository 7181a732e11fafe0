//! `ptxbuild cache`

use serde::Serialize;

use super::context::Context;
use super::render::{Report, row};
use crate::diagnostic::Result;
use crate::exec::Cache;
use crate::system::Size;
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct CacheArgs {
    #[command(subcommand)]
    action: Option<CacheAction>,
}

#[derive(Debug, clap::Subcommand)]
enum CacheAction {
    /// Remove the least recently used compiles until the rest fit
    Prune {
        /// The size to shrink to, such as 200M [default: PTXBUILD_CACHE_SIZE, or 1G]
        #[arg(long, value_name = "SIZE")]
        max_size: Option<Size>,
    },
    /// Remove every cached compile; installed toolkits stay
    Clear,
}

#[derive(Serialize)]
struct CacheJson {
    path: String,
    bytes: u64,
    entries: usize,
    limit: u64,
}

pub fn run(args: &CacheArgs, context: &Context) -> Result<Report> {
    let machine = context.machine();
    let cache = Cache::open(&machine)?;
    let removed = args.action.as_ref().map(|action| match action {
        CacheAction::Prune { max_size } => cache.prune(max_size.unwrap_or(cache.limit)),
        CacheAction::Clear => cache.prune(Size(0)),
    });
    let usage = cache.usage();
    let mut report = Report::default();
    let path = cache.folder.display().to_string();
    let rows = [
        row!["home", machine.home.path().display()],
        row!["cache", path],
        row!["size", format!("{} in {}", usage.size, text::count(usage.entries, "entry"))],
        row!["limit", cache.limit],
    ];
    report.table(&[], rows);
    report.summary.extend(removed.map(|removed| {
        format!("removed {}, {}", text::count(removed.entries, "entry"), removed.size)
    }));
    let (bytes, entries, limit) = (usage.size.0, usage.entries, cache.limit.0);
    report.field("cache", CacheJson { path, bytes, entries, limit });
    Ok(report)
}
