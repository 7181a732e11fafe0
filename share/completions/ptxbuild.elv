
use builtin;
use str;

set edit:completion:arg-completer[ptxbuild] = {|@words|
    fn spaces {|n|
        builtin:repeat $n ' ' | str:join ''
    }
    fn cand {|text desc|
        edit:complex-candidate $text &display=$text' '(spaces (- 14 (wcswidth $text)))$desc
    }
    var command = 'ptxbuild'
    for word $words[1..-1] {
        if (str:has-prefix $word '-') {
            break
        }
        set command = $command';'$word
    }
    var completions = [
        &'ptxbuild'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
            cand -V 'Print version'
            cand --version 'Print version'
            cand init 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX'
            cand rebuild 'Compile what is stale, refuse silent changes, and write the rest'
            cand build 'Compile into a build folder, for a project that commits no PTX'
            cand check 'Prove, with no CUDA, that committed PTX is portable and matches its source'
            cand verify 'Compile from scratch, past every cache, and compare with what is committed'
            cand diff 'Show what changed in PTX, kernel by kernel'
            cand log 'Show the commits that changed device code, or forgot to; needs no CUDA'
            cand upgrade 'Move to another CUDA version, and say first what that costs'
            cand doctor 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong'
            cand audit 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA'
            cand toolchain 'List or install toolkits'
            cand cache 'Show the cache''s place and size, or prune it'
            cand explain 'Say what a finding''s code or a driver''s error means, and how to fix it'
            cand completions 'Print a completion script for a shell'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;init'= {
            cand --exclude 'Leave out these files or folders'
            cand -I 'A header folder for every kernel; one outside the project becomes a variable'
            cand --include 'A header folder for every kernel; one outside the project becomes a variable'
            cand --flag 'An nvcc flag for every kernel'
            cand --commands 'Take sources, flags and architectures from nvcc''s command lines in a build''s log or a compile_commands.json'
            cand --cuda 'The CUDA version to use [default: the oldest in use that can be had and builds every architecture]'
            cand --compiler 'nvcc or nvrtc [default: nvcc, unless only NVRTC reproduces the PTX, or no host compiler works]'
            cand --max-ptx-version 'The newest ISA to allow [default: what that version emits]'
            cand --min-driver 'The same, by the oldest driver to support'
            cand --arch 'The architecture of kernels that have no PTX yet, and of files whose own that version cannot build [default: a script''s or sm_75; such files are frozen]'
            cand -j 'Compiles to run at once [default: what the cores and memory allow]'
            cand --jobs 'Compiles to run at once [default: what the cores and memory allow]'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --build-time 'Compile in the build, on each user''s machine, and commit no PTX'
            cand --force 'Replace kernels.toml and toolchains.toml'
            cand --dry-run 'Print both files, and write nothing'
            cand --install 'Install the toolkits that made the PTX, and the chosen one, where they are missing'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;rebuild'= {
            cand --accept 'Allow one kind of change; repeat it, or use commas'
            cand -j 'Compiles to run at once [default: what the cores and memory allow]'
            cand --jobs 'Compiles to run at once [default: what the cores and memory allow]'
            cand --nvcc 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --force 'Compile even what is fresh or cached'
            cand --dry-run 'Compile and compare, but write nothing'
            cand --accept-changes 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go'
            cand --offline 'Never install a toolkit'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;build'= {
            cand --out-dir 'The folder that {out} stands for'
            cand --arch 'Replaces the top-level `arch`, and each `native`: an architecture, several with commas, native, all or all-major'
            cand --flag 'One more nvcc flag for all that goes to {out}; repeat it for more'
            cand -I 'One more header folder for the same'
            cand --include 'One more header folder for the same'
            cand --depfile 'Write there a rule that has make, Ninja or Meson run this every time'
            cand --stamp 'Write this file after a build that passes, and make it the depfile''s only target'
            cand -j 'Compiles to run at once [default: what the cores and memory allow]'
            cand --jobs 'Compiles to run at once [default: what the cores and memory allow]'
            cand --nvcc 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --list 'Print the files that the build would make, and make none'
            cand --force 'Compile even what is fresh or cached'
            cand --offline 'Never install a toolkit'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;check'= {
            cand --max-ptx-version 'The newest ISA to allow, in place of the policy''s; with paths, no project is needed'
            cand --min-driver 'The same, by the oldest driver to support'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;verify'= {
            cand -j 'Compiles to run at once [default: what the cores and memory allow]'
            cand --jobs 'Compiles to run at once [default: what the cores and memory allow]'
            cand --nvcc 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --offline 'Never install a toolkit'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;diff'= {
            cand --base 'Compare the working tree with this git revision'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --exit-code 'Exit with 1 for what `rebuild` would refuse without --accept-changes'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;log'= {
            cand --since 'Show only the commits that this revision does not have'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;upgrade'= {
            cand --compiler 'The compiler to move to: nvcc or nvrtc'
            cand --toolchain 'The toolchain of toolchains.toml to move [default: the default one]'
            cand --gpu 'Compare registers and spills on this GPU [default: those of `resources`, or each kernel''s `arch`]'
            cand --max-ptx-version 'Set the newest PTX ISA that the policy allows'
            cand --min-driver 'The same, by the oldest driver to support'
            cand --accept 'Allow one kind of change; repeat it, or use commas'
            cand -j 'Compiles to run at once [default: what the cores and memory allow]'
            cand --jobs 'Compiles to run at once [default: what the cores and memory allow]'
            cand --nvcc 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --force 'Compile even what is fresh or cached'
            cand --dry-run 'Compile and compare, but write nothing'
            cand --accept-changes 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go'
            cand --offline 'Never install a toolkit'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;doctor'= {
            cand --nvcc 'Judge this nvcc and no other'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;audit'= {
            cand --gpu 'A GPU that the files must run on: sm_80, 8.0, A100, "RTX 4090". Repeat it, or list several with commas; or give what nvidia-smi prints, with - for standard input [default: `gpus` in the project''s policy]'
            cand --driver 'The driver that they must run with: 580, 580.65.06, 32.0.15.8088, or a CUDA version such as 13.0'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --require-native 'Fail where the driver would have to compile PTX'
            cand --allow-partial 'Only warn where some of a file runs, as in a library that picks kernels by GPU'
            cand --embedded 'Also judge the PTX that text files hold, such as scripts and manuals'
            cand --load 'Also load the files with this machine''s driver, and look up each kernel'
            cand --list 'List every image'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;toolchain'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
            cand list 'List every toolkit on this machine'
            cand install 'Install a toolkit into PTXBUILD_HOME'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;toolchain;list'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;toolchain;install'= {
            cand --compiler 'nvcc or nvrtc [default: what toolchains.toml asks for, or else nvcc]'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand --offline 'Fetch nothing; say what to do instead'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;toolchain;help'= {
            cand list 'List every toolkit on this machine'
            cand install 'Install a toolkit into PTXBUILD_HOME'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;toolchain;help;list'= {
        }
        &'ptxbuild;toolchain;help;install'= {
        }
        &'ptxbuild;toolchain;help;help'= {
        }
        &'ptxbuild;cache'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
            cand prune 'Remove the least recently used compiles until the rest fit'
            cand clear 'Remove every cached compile; installed toolkits stay'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;cache;prune'= {
            cand --max-size 'The size to shrink to, such as 200M [default: PTXBUILD_CACHE_SIZE, or 1G]'
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;cache;clear'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;cache;help'= {
            cand prune 'Remove the least recently used compiles until the rest fit'
            cand clear 'Remove every cached compile; installed toolkits stay'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;cache;help;prune'= {
        }
        &'ptxbuild;cache;help;clear'= {
        }
        &'ptxbuild;cache;help;help'= {
        }
        &'ptxbuild;explain'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;completions'= {
            cand -C 'Run as if started in DIR'
            cand --format 'How to print the result'
            cand -q 'Print findings only'
            cand --quiet 'Print findings only'
            cand -v 'Print more, such as each compiler command'
            cand --verbose 'Print more, such as each compiler command'
            cand -h 'Print help'
            cand --help 'Print help'
        }
        &'ptxbuild;help'= {
            cand init 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX'
            cand rebuild 'Compile what is stale, refuse silent changes, and write the rest'
            cand build 'Compile into a build folder, for a project that commits no PTX'
            cand check 'Prove, with no CUDA, that committed PTX is portable and matches its source'
            cand verify 'Compile from scratch, past every cache, and compare with what is committed'
            cand diff 'Show what changed in PTX, kernel by kernel'
            cand log 'Show the commits that changed device code, or forgot to; needs no CUDA'
            cand upgrade 'Move to another CUDA version, and say first what that costs'
            cand doctor 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong'
            cand audit 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA'
            cand toolchain 'List or install toolkits'
            cand cache 'Show the cache''s place and size, or prune it'
            cand explain 'Say what a finding''s code or a driver''s error means, and how to fix it'
            cand completions 'Print a completion script for a shell'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'ptxbuild;help;init'= {
        }
        &'ptxbuild;help;rebuild'= {
        }
        &'ptxbuild;help;build'= {
        }
        &'ptxbuild;help;check'= {
        }
        &'ptxbuild;help;verify'= {
        }
        &'ptxbuild;help;diff'= {
        }
        &'ptxbuild;help;log'= {
        }
        &'ptxbuild;help;upgrade'= {
        }
        &'ptxbuild;help;doctor'= {
        }
        &'ptxbuild;help;audit'= {
        }
        &'ptxbuild;help;toolchain'= {
            cand list 'List every toolkit on this machine'
            cand install 'Install a toolkit into PTXBUILD_HOME'
        }
        &'ptxbuild;help;toolchain;list'= {
        }
        &'ptxbuild;help;toolchain;install'= {
        }
        &'ptxbuild;help;cache'= {
            cand prune 'Remove the least recently used compiles until the rest fit'
            cand clear 'Remove every cached compile; installed toolkits stay'
        }
        &'ptxbuild;help;cache;prune'= {
        }
        &'ptxbuild;help;cache;clear'= {
        }
        &'ptxbuild;help;explain'= {
        }
        &'ptxbuild;help;completions'= {
        }
        &'ptxbuild;help;help'= {
        }
    ]
    $completions[$command]
}
