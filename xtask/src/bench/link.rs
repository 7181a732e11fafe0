//! Twenty sources linked for three architectures, beside Ninja running `nvcc -dc` and `nvcc -dlink`.

use std::fs;

use anyhow::Result;

use super::contender::Contender;
use super::measure::Table;
use super::peers::Peers;
use super::workload;

const SOURCES: usize = 20;
const ARCHS: [&str; 3] = ["sm_80", "sm_86", "sm_90"];

pub fn run(it: &Contender, cuda: &str, rounds: u32, table: &mut Table) -> Result<()> {
    workload::even(&it.root, cuda, SOURCES)?;
    // Each calls a function of the next.
    let write = |index: usize, factor: u32| {
        let (path, next) = (format!("gpu/k{index:03}.cu"), (index + 1) % SOURCES);
        let text = fs::read_to_string(it.root.join(&path))?;
        let own = text.split("// linked").next().unwrap_or_default();
        let functions = format!(
            "__device__ int f{next}(int); __device__ int f{index}(int x) {{ return x * {factor}; }}"
        );
        it.write(path, &format!("{own}// linked\n{functions}\n__global__ void call{index}(int* x) {{ *x = f{next}(*x); }}\n"))
    };
    (0..SOURCES).try_for_each(|index| write(index, 2))?;
    let archs = ARCHS.to_vec();
    workload::configure(
        &it.root,
        "binary",
        vec![toml::toml! { output = "all.fatbin" arch = archs link = true }].into(),
    )?;
    it.set_types(true)?;
    it.time(&["rebuild"])?;
    let peers = Peers::new(it.tools, &it.root)?;
    for round in 0..rounds {
        fs::remove_file(it.root.join("all.fatbin"))?;
        table.add("a link, cold", it.cold(&peers)?, "Ninja", peers.linked(&ARCHS, true)?);
        write(7, 3 + round)?;
        table.add(
            "a link, one source changed",
            it.time(&["rebuild"])?,
            "Ninja",
            peers.linked(&ARCHS, false)?,
        );
    }
    Ok(())
}
