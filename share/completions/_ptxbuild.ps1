
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'ptxbuild' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'ptxbuild'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'ptxbuild' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('init', 'init', [CompletionResultType]::ParameterValue, 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX')
            [CompletionResult]::new('rebuild', 'rebuild', [CompletionResultType]::ParameterValue, 'Compile what is stale, refuse silent changes, and write the rest')
            [CompletionResult]::new('build', 'build', [CompletionResultType]::ParameterValue, 'Compile into a build folder, for a project that commits no PTX')
            [CompletionResult]::new('check', 'check', [CompletionResultType]::ParameterValue, 'Prove, with no CUDA, that committed PTX is portable and matches its source')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Compile from scratch, past every cache, and compare with what is committed')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Show what changed in PTX, kernel by kernel')
            [CompletionResult]::new('log', 'log', [CompletionResultType]::ParameterValue, 'Show the commits that changed device code, or forgot to; needs no CUDA')
            [CompletionResult]::new('upgrade', 'upgrade', [CompletionResultType]::ParameterValue, 'Move to another CUDA version, and say first what that costs')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong')
            [CompletionResult]::new('audit', 'audit', [CompletionResultType]::ParameterValue, 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA')
            [CompletionResult]::new('toolchain', 'toolchain', [CompletionResultType]::ParameterValue, 'List or install toolkits')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show the cache''s place and size, or prune it')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what a finding''s code or a driver''s error means, and how to fix it')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a completion script for a shell')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;init' {
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'Leave out these files or folders')
            [CompletionResult]::new('-I', '-I ', [CompletionResultType]::ParameterName, 'A header folder for every kernel; one outside the project becomes a variable')
            [CompletionResult]::new('--include', '--include', [CompletionResultType]::ParameterName, 'A header folder for every kernel; one outside the project becomes a variable')
            [CompletionResult]::new('--flag', '--flag', [CompletionResultType]::ParameterName, 'An nvcc flag for every kernel')
            [CompletionResult]::new('--commands', '--commands', [CompletionResultType]::ParameterName, 'Take sources, flags and architectures from nvcc''s command lines in a build''s log or a compile_commands.json')
            [CompletionResult]::new('--cuda', '--cuda', [CompletionResultType]::ParameterName, 'The CUDA version to use [default: the oldest in use that can be had and builds every architecture]')
            [CompletionResult]::new('--compiler', '--compiler', [CompletionResultType]::ParameterName, 'nvcc or nvrtc [default: nvcc, unless only NVRTC reproduces the PTX, or no host compiler works]')
            [CompletionResult]::new('--max-ptx-version', '--max-ptx-version', [CompletionResultType]::ParameterName, 'The newest ISA to allow [default: what that version emits]')
            [CompletionResult]::new('--min-driver', '--min-driver', [CompletionResultType]::ParameterName, 'The same, by the oldest driver to support')
            [CompletionResult]::new('--arch', '--arch', [CompletionResultType]::ParameterName, 'The architecture of kernels that have no PTX yet, and of files whose own that version cannot build [default: a script''s or sm_75; such files are frozen]')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--build-time', '--build-time', [CompletionResultType]::ParameterName, 'Compile in the build, on each user''s machine, and commit no PTX')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Replace kernels.toml and toolchains.toml')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print both files, and write nothing')
            [CompletionResult]::new('--install', '--install', [CompletionResultType]::ParameterName, 'Install the toolkits that made the PTX, and the chosen one, where they are missing')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;rebuild' {
            [CompletionResult]::new('--accept', '--accept', [CompletionResultType]::ParameterName, 'Allow one kind of change; repeat it, or use commas')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--nvcc', '--nvcc', [CompletionResultType]::ParameterName, 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Compile even what is fresh or cached')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Compile and compare, but write nothing')
            [CompletionResult]::new('--accept-changes', '--accept-changes', [CompletionResultType]::ParameterName, 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Never install a toolkit')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;build' {
            [CompletionResult]::new('--out-dir', '--out-dir', [CompletionResultType]::ParameterName, 'The folder that {out} stands for')
            [CompletionResult]::new('--arch', '--arch', [CompletionResultType]::ParameterName, 'Replaces the top-level `arch`, and each `native`: an architecture, several with commas, native, all or all-major')
            [CompletionResult]::new('--flag', '--flag', [CompletionResultType]::ParameterName, 'One more nvcc flag for all that goes to {out}; repeat it for more')
            [CompletionResult]::new('-I', '-I ', [CompletionResultType]::ParameterName, 'One more header folder for the same')
            [CompletionResult]::new('--include', '--include', [CompletionResultType]::ParameterName, 'One more header folder for the same')
            [CompletionResult]::new('--depfile', '--depfile', [CompletionResultType]::ParameterName, 'Write there a rule that has make, Ninja or Meson run this every time')
            [CompletionResult]::new('--stamp', '--stamp', [CompletionResultType]::ParameterName, 'Write this file after a build that passes, and make it the depfile''s only target')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--nvcc', '--nvcc', [CompletionResultType]::ParameterName, 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--list', '--list', [CompletionResultType]::ParameterName, 'Print the files that the build would make, and make none')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Compile even what is fresh or cached')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Never install a toolkit')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;check' {
            [CompletionResult]::new('--max-ptx-version', '--max-ptx-version', [CompletionResultType]::ParameterName, 'The newest ISA to allow, in place of the policy''s; with paths, no project is needed')
            [CompletionResult]::new('--min-driver', '--min-driver', [CompletionResultType]::ParameterName, 'The same, by the oldest driver to support')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;verify' {
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--nvcc', '--nvcc', [CompletionResultType]::ParameterName, 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Never install a toolkit')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;diff' {
            [CompletionResult]::new('--base', '--base', [CompletionResultType]::ParameterName, 'Compare the working tree with this git revision')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--exit-code', '--exit-code', [CompletionResultType]::ParameterName, 'Exit with 1 for what `rebuild` would refuse without --accept-changes')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;log' {
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Show only the commits that this revision does not have')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;upgrade' {
            [CompletionResult]::new('--compiler', '--compiler', [CompletionResultType]::ParameterName, 'The compiler to move to: nvcc or nvrtc')
            [CompletionResult]::new('--toolchain', '--toolchain', [CompletionResultType]::ParameterName, 'The toolchain of toolchains.toml to move [default: the default one]')
            [CompletionResult]::new('--gpu', '--gpu', [CompletionResultType]::ParameterName, 'Compare registers and spills on this GPU [default: those of `resources`, or each kernel''s `arch`]')
            [CompletionResult]::new('--max-ptx-version', '--max-ptx-version', [CompletionResultType]::ParameterName, 'Set the newest PTX ISA that the policy allows')
            [CompletionResult]::new('--min-driver', '--min-driver', [CompletionResultType]::ParameterName, 'The same, by the oldest driver to support')
            [CompletionResult]::new('--accept', '--accept', [CompletionResultType]::ParameterName, 'Allow one kind of change; repeat it, or use commas')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Compiles to run at once [default: what the cores and memory allow]')
            [CompletionResult]::new('--nvcc', '--nvcc', [CompletionResultType]::ParameterName, 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Compile even what is fresh or cached')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Compile and compare, but write nothing')
            [CompletionResult]::new('--accept-changes', '--accept-changes', [CompletionResultType]::ParameterName, 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Never install a toolkit')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;doctor' {
            [CompletionResult]::new('--nvcc', '--nvcc', [CompletionResultType]::ParameterName, 'Judge this nvcc and no other')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;audit' {
            [CompletionResult]::new('--gpu', '--gpu', [CompletionResultType]::ParameterName, 'A GPU that the files must run on: sm_80, 8.0, A100, "RTX 4090". Repeat it, or list several with commas; or give what nvidia-smi prints, with - for standard input [default: `gpus` in the project''s policy]')
            [CompletionResult]::new('--driver', '--driver', [CompletionResultType]::ParameterName, 'The driver that they must run with: 580, 580.65.06, 32.0.15.8088, or a CUDA version such as 13.0')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--require-native', '--require-native', [CompletionResultType]::ParameterName, 'Fail where the driver would have to compile PTX')
            [CompletionResult]::new('--allow-partial', '--allow-partial', [CompletionResultType]::ParameterName, 'Only warn where some of a file runs, as in a library that picks kernels by GPU')
            [CompletionResult]::new('--embedded', '--embedded', [CompletionResultType]::ParameterName, 'Also judge the PTX that text files hold, such as scripts and manuals')
            [CompletionResult]::new('--load', '--load', [CompletionResultType]::ParameterName, 'Also load the files with this machine''s driver, and look up each kernel')
            [CompletionResult]::new('--list', '--list', [CompletionResultType]::ParameterName, 'List every image')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;toolchain' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List every toolkit on this machine')
            [CompletionResult]::new('install', 'install', [CompletionResultType]::ParameterValue, 'Install a toolkit into PTXBUILD_HOME')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;toolchain;list' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;toolchain;install' {
            [CompletionResult]::new('--compiler', '--compiler', [CompletionResultType]::ParameterName, 'nvcc or nvrtc [default: what toolchains.toml asks for, or else nvcc]')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Fetch nothing; say what to do instead')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;toolchain;help' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List every toolkit on this machine')
            [CompletionResult]::new('install', 'install', [CompletionResultType]::ParameterValue, 'Install a toolkit into PTXBUILD_HOME')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;toolchain;help;list' {
            break
        }
        'ptxbuild;toolchain;help;install' {
            break
        }
        'ptxbuild;toolchain;help;help' {
            break
        }
        'ptxbuild;cache' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove the least recently used compiles until the rest fit')
            [CompletionResult]::new('clear', 'clear', [CompletionResultType]::ParameterValue, 'Remove every cached compile; installed toolkits stay')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;cache;prune' {
            [CompletionResult]::new('--max-size', '--max-size', [CompletionResultType]::ParameterName, 'The size to shrink to, such as 200M [default: PTXBUILD_CACHE_SIZE, or 1G]')
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;cache;clear' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;cache;help' {
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove the least recently used compiles until the rest fit')
            [CompletionResult]::new('clear', 'clear', [CompletionResultType]::ParameterValue, 'Remove every cached compile; installed toolkits stay')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;cache;help;prune' {
            break
        }
        'ptxbuild;cache;help;clear' {
            break
        }
        'ptxbuild;cache;help;help' {
            break
        }
        'ptxbuild;explain' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;completions' {
            [CompletionResult]::new('-C', '-C ', [CompletionResultType]::ParameterName, 'Run as if started in DIR')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'How to print the result')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print findings only')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print more, such as each compiler command')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'ptxbuild;help' {
            [CompletionResult]::new('init', 'init', [CompletionResultType]::ParameterValue, 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX')
            [CompletionResult]::new('rebuild', 'rebuild', [CompletionResultType]::ParameterValue, 'Compile what is stale, refuse silent changes, and write the rest')
            [CompletionResult]::new('build', 'build', [CompletionResultType]::ParameterValue, 'Compile into a build folder, for a project that commits no PTX')
            [CompletionResult]::new('check', 'check', [CompletionResultType]::ParameterValue, 'Prove, with no CUDA, that committed PTX is portable and matches its source')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Compile from scratch, past every cache, and compare with what is committed')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Show what changed in PTX, kernel by kernel')
            [CompletionResult]::new('log', 'log', [CompletionResultType]::ParameterValue, 'Show the commits that changed device code, or forgot to; needs no CUDA')
            [CompletionResult]::new('upgrade', 'upgrade', [CompletionResultType]::ParameterValue, 'Move to another CUDA version, and say first what that costs')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong')
            [CompletionResult]::new('audit', 'audit', [CompletionResultType]::ParameterValue, 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA')
            [CompletionResult]::new('toolchain', 'toolchain', [CompletionResultType]::ParameterValue, 'List or install toolkits')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show the cache''s place and size, or prune it')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what a finding''s code or a driver''s error means, and how to fix it')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a completion script for a shell')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'ptxbuild;help;init' {
            break
        }
        'ptxbuild;help;rebuild' {
            break
        }
        'ptxbuild;help;build' {
            break
        }
        'ptxbuild;help;check' {
            break
        }
        'ptxbuild;help;verify' {
            break
        }
        'ptxbuild;help;diff' {
            break
        }
        'ptxbuild;help;log' {
            break
        }
        'ptxbuild;help;upgrade' {
            break
        }
        'ptxbuild;help;doctor' {
            break
        }
        'ptxbuild;help;audit' {
            break
        }
        'ptxbuild;help;toolchain' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List every toolkit on this machine')
            [CompletionResult]::new('install', 'install', [CompletionResultType]::ParameterValue, 'Install a toolkit into PTXBUILD_HOME')
            break
        }
        'ptxbuild;help;toolchain;list' {
            break
        }
        'ptxbuild;help;toolchain;install' {
            break
        }
        'ptxbuild;help;cache' {
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove the least recently used compiles until the rest fit')
            [CompletionResult]::new('clear', 'clear', [CompletionResultType]::ParameterValue, 'Remove every cached compile; installed toolkits stay')
            break
        }
        'ptxbuild;help;cache;prune' {
            break
        }
        'ptxbuild;help;cache;clear' {
            break
        }
        'ptxbuild;help;explain' {
            break
        }
        'ptxbuild;help;completions' {
            break
        }
        'ptxbuild;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
