use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// What the script says of `blur`, `scan` and `sum`. A `?` marks a command that was not fully followed.
fn said(name: &str, text: &str) -> [String; 3] {
    let kernels = ["blur", "scan", "sum"];
    let claims = Script::new(name.parse().unwrap(), text).claims(&kernels.into());
    kernels.map(|kernel| {
        let source = format!("gpu/{kernel}.cu").parse().unwrap();
        let own =
            claims.iter().filter(|(name, claim)| *name == kernel && claim.covers(&source, None));
        crate::util::text::join(
            own.map(|(_, claim)| {
                format!("{}{}", claim.flags, if claim.is_complete { "" } else { "?" })
            }),
            " | ",
        )
    })
}

const MIXED: [&str; 3] = ["--use_fast_math", "-fmad=false", "no flags"];

#[test]
fn commands_that_name_their_source_apply_to_it_alone() {
    let text = "HERE=$(dirname $0)\n# nvcc -ptx -G gpu/sum.cu\nnvcc -ptx \\\n  -use_fast_math gpu/blur.cu\n\
                nvcc --ptx --fmad false -O3 \"$HERE/gpu/scan.cu\"\nnvcc -ptx $HERE/gpu/sum.cu\nnvcc -c -G gpu/sum.cu";
    assert_eq!(said("make.sh", text), MIXED);
}

#[test]
fn a_shell_scripts_lists_are_followed_through_functions_and_cases() {
    let text = r#"
QUICK="blur other"
is_quick() {
  for q in $QUICK; do [ "$q" = "$1" ] && return 0; done
}
for file in gpu/*.cu; do
  case "$file" in
    *sc*.cu) extra="-fmad=false" ;;
    *) extra="" ;;
  esac
  if is_quick "$file"; then
    "${NVCC:-nvcc}" -ptx --use_fast_math -o "$out" "$file"
  else
    nvcc -ptx $extra -o "$out" "$file"
  fi
done"#;
    assert_eq!(said("build_ptx", text), MIXED);
}

#[test]
fn a_batch_files_lists_are_followed() {
    let text = r#"
set "QUICK=blur"
for %%K in (gpu\*.cu) do (
  set "EXTRA="
  for %%Q in (%QUICK%) do (
    if /I "%%~nK"=="%%Q" set "EXTRA=--use_fast_math"
  )
  if "%%~nK"=="scan" set EXTRA=-fmad=false
  nvcc.exe -ptx !EXTRA! ^
    -o "ptx\%%~nK.ptx" "%%K"
)"#;
    assert_eq!(said("make.bat", text), MIXED);
}

#[test]
fn powershells_branches_are_followed() {
    let text = r#"
$exact = @('scan',
           'other')
$here = Split-Path -Parent $MyInvocation.MyCommand.Path
foreach ($file in Get-ChildItem *.cu) {
  if ($exact -contains $file.BaseName) {
    nvcc -ptx `
      -fmad=false $file
  } elseif ($file.BaseName -ne 'sum') {
    nvcc -ptx --use_fast_math -o "$here\$name.ptx" $file
  } else {
    nvcc -ptx $file
  }
}"#;
    assert_eq!(said("make.ps1", text), MIXED);
}

#[test]
fn a_makefiles_target_variables_apply_wherever_they_stand() {
    let text = "NVCC ?= nvcc\nFLAGS := -O3\nptx/%.ptx: gpu/%.cu\n\t$(NVCC) -ptx $(FLAGS) $< -o $@\n\
                ptx/blur.ptx: FLAGS += --use_fast_math\nptx/scan.ptx: FLAGS += -fmad=false\n";
    assert_eq!(said("Makefile", text), MIXED);
}

#[test]
fn a_command_with_flags_that_cannot_be_known_is_marked() {
    for text in [
        "nvcc -ptx $FROM_OUTSIDE gpu/blur.cu",
        "F=\nif [ -n \"$QUICK\" ]; then\n  F=--use_fast_math\nfi\nnvcc -ptx $F gpu/blur.cu",
    ] {
        assert_eq!(said("make.sh", text)[0], "no flags?", "{text}");
    }
    let wrapped = "compile() {\n  nvcc -ptx \"$@\"\n}\ncompile scan -fmad=false";
    assert!(said("make.sh", wrapped)[1].ends_with("| -fmad=false?"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_follows_a_command_it_makes_a_claim_only_if_it_asks_for_ptx(
        soup in r#"(nvcc |-I|-D|a=|\$a|%a%|set\(|if |else|blur|f\(\)|İ|[(){}\[\]"'\\`^*;# \né]){0,32}"#,
    ) {
        for name in ["a.sh", "a.bat"] {
            let script = |mode: &str| format!("nvcc {mode} -fmad=false gpu/blur.cu\n{soup}");
            prop_assert_eq!(said(name, &script("-ptx")), ["-fmad=false", "", ""]);
            prop_assert_eq!(said(name, &script("-c")), ["", "", ""]);
        }
    }
}

#[test]
fn a_block_comment_goes_only_if_it_is_closed() {
    assert_eq!(super::without_blocks("a<#x\ny#>b<#", "<#", "#>"), "a \nb<#");
}
