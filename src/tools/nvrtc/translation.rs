//! nvcc's flags, as options of NVRTC, ptxas and fatbinary. A flag means what it does for nvcc, or is refused.

use crate::config::flags::Flag;
use crate::diagnostic::{Code, Finding};
use crate::graph::Output;
use crate::tools::options::Options;
use crate::util::text::is_among;

/// NVRTC has these under the same names, and only it needs them. It also takes `--restrict`, and then ignores it.
const SAME: &str = "use_fast_math ftz prec-div prec-sqrt extra-device-vectorization jump-table-density jtd \
    diag-error diag-suppress diag-warn optimization-info opt-info no-display-error-number no-err-no";
/// These are about host code, linking or nvcc's own run.
const IDLE: &str = "O O0 O1 O2 O3 optimize g debug m64 cudart l library L library-path Wno-deprecated-gpu-targets \
    forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts Xnvlink nvlink-options";
/// The starts of the host compiler's options that leave its preprocessor's work as it is.
const IDLE_FOR_THE_HOST: [&str; 11] = [
    "fPIC",
    "fpic",
    "fvisibility",
    "W",
    "O",
    "MD",
    "MT",
    "EH",
    "bigobj",
    "nologo",
    "Zc:preprocessor",
];

#[derive(Default)]
pub struct Translation {
    pub nvrtc: Vec<String>,
    /// ptxas's options, in nvcc's three groups: before its target, those passed on, and those that follow from others.
    leading: Vec<String>,
    passed: Vec<String>,
    derived: Vec<String>,
    fatbinary: Vec<String>,
}

impl Translation {
    pub fn of<'a>(
        output: &Output,
        flags: impl IntoIterator<Item = &'a Flag>,
    ) -> Result<Self, Finding> {
        let mut all = Self::default();
        for flag in flags {
            if all.add(flag).is_none() {
                let cause = format!("NVRTC cannot obey `{}`", flag.arguments().join(" "));
                let help =
                    "remove that flag, or give this kernel a `toolchain` whose `compiler` is nvcc";
                let finding =
                    Finding::about(Code::CompileFailed, &output.path, "could not be compiled");
                return Err(finding.of_compiling(&output.source).detail(cause).help(help));
            }
        }
        Ok(all)
    }

    pub fn options(self) -> Options {
        let Self { leading, passed, derived, mut fatbinary, .. } = self;
        // A driver that compiles the PTX of a fat binary takes these from there.
        let recorded = [passed.join(" "), derived.join(" ")]
            .map(|it| if it.is_empty() { it } else { it + " " });
        fatbinary.insert(0, "-64".to_owned());
        fatbinary
            .extend((recorded != ["", ""]).then(|| format!("--cmdline={}", recorded.join(" "))));
        let ptxas = [leading, owned("-arch= -m64"), passed, derived].concat();
        Options { ptxas, fatbinary }
    }

    /// `None` for a flag that cannot be obeyed.
    fn add(&mut self, flag: &Flag) -> Option<()> {
        let (name, value) = flag.parts();
        let each =
            |option: &str| Vec::from_iter(values(value).iter().map(|it| format!("{option}{it}")));
        let words = || owned(&value.unwrap_or_default().replace(',', " "));
        let same = || value.map_or(format!("-{name}"), |value| format!("-{name}={value}"));
        match name {
            "D" | "define-macro" => self.nvrtc.extend(each("-D").iter().map(|it| definition(it))),
            "U" | "undefine-macro" => self.nvrtc.extend(each("-U")),
            "isystem" | "system-include" => self.nvrtc.extend(each("-I")),
            "include" | "pre-include" => self.nvrtc.extend(each("--pre-include=")),
            "Xcudafe" => self.nvrtc.extend(words().iter().map(|word| format!("-Xcudafe={word}"))),
            "extended-lambda" | "expt-extended-lambda" => {
                self.nvrtc.extend(owned("-Xcudafe=--extended-lambda -D__CUDACC_EXTENDED_LAMBDA__"))
            }
            "expt-relaxed-constexpr" => self
                .nvrtc
                .extend(owned("-Xcudafe=--relaxed_constexpr -D__CUDACC_RELAXED_CONSTEXPR__")),
            "Xptxas" | "ptxas-options" => self.passed.extend(words()),
            "Xfatbin" | "fatbin-options" => self.fatbinary.extend(words()),
            "no-compress" => self.fatbinary.push("-compress=false".to_owned()),
            "compress-mode" => self.fatbinary.push(format!("--compress-mode={}", value?)),
            "res-usage" | "resource-usage" => self.passed.push("-v".to_owned()),
            "fmad" if value == Some("false") => self.both("--fmad=false", "--fmad false"),
            "fmad" => self.nvrtc.push(same()),
            "maxrregcount" => self.both(&same(), &same()),
            "lineinfo" | "generate-line-info" => self.both("-lineinfo", "--generate-line-info"),
            "G" | "device-debug" => {
                self.both("-G", "-g --dont-merge-basicblocks --return-at-end");
                self.fatbinary.push("-g".to_owned());
            }
            "rdc" | "relocatable-device-code" if value == Some("false") => {}
            _ if flag.makes_relocatable() => {
                let is_whole = value.is_none();
                self.nvrtc.push(if is_whole { "-ewp" } else { "-rdc=true" }.to_owned());
                self.passed.push(if is_whole { "-ewp" } else { "--compile-only" }.to_owned());
                self.fatbinary.push("--device-c".to_owned());
            }
            "w" | "disable-warnings" => {
                self.nvrtc.push("-w".to_owned());
                self.leading.push("-w".to_owned());
            }
            "Werror" if value == Some("all-warnings") => {
                self.nvrtc.push("-Xcudafe=--promote_warnings".to_owned());
                self.leading.push("--warning-as-error".to_owned());
            }
            "default-stream" if value == Some("per-thread") => {
                self.nvrtc.push("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1".to_owned());
            }
            "Xcompiler" | "compiler-options" => {
                let is_idle = |word: &String| {
                    let word = word.trim_start_matches(['-', '/']);
                    IDLE_FOR_THE_HOST.iter().any(|it| word.starts_with(it))
                        && !word.starts_with("Wp")
                };
                words().iter().all(is_idle).then_some(())?;
            }
            _ if is_among(name, SAME) => self.nvrtc.push(same()),
            _ => (is_among(name, IDLE) || flag.sets_threads()).then_some(())?,
        }
        Some(())
    }

    fn both(&mut self, for_nvrtc: &str, for_ptxas: &str) {
        self.nvrtc.push(for_nvrtc.to_owned());
        self.derived.extend(owned(for_ptxas));
    }
}

fn owned(words: &str) -> Vec<String> {
    words.split_whitespace().map(str::to_owned).collect()
}

/// nvcc parts a value at each comma that no backslash protects.
fn values(list: Option<&str>) -> Vec<String> {
    let list = list.unwrap_or_default().replace("\\,", "\0");
    list.split(',').filter(|it| !it.is_empty()).map(|it| it.replace('\0', ",")).collect()
}

fn definition(option: &str) -> String {
    let option = option.replace("\\\"", "\"");
    String::from_utf8_lossy(&super::repeatable::without_clock(option.as_bytes())).into_owned()
}
