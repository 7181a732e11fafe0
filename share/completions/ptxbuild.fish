# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_ptxbuild_global_optspecs
    string join \n C= format= q/quiet v/verbose h/help V/version
end

function __fish_ptxbuild_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_ptxbuild_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_ptxbuild_using_subcommand
    set -l cmd (__fish_ptxbuild_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -s V -l version -d 'Print version'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "init" -d 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "rebuild" -d 'Compile what is stale, refuse silent changes, and write the rest'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "build" -d 'Compile into a build folder, for a project that commits no PTX'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "check" -d 'Prove, with no CUDA, that committed PTX is portable and matches its source'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "verify" -d 'Compile from scratch, past every cache, and compare with what is committed'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "diff" -d 'Show what changed in PTX, kernel by kernel'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "log" -d 'Show the commits that changed device code, or forgot to; needs no CUDA'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "upgrade" -d 'Move to another CUDA version, and say first what that costs'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "doctor" -d 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "audit" -d 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "toolchain" -d 'List or install toolkits'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "cache" -d 'Show the cache\'s place and size, or prune it'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "explain" -d 'Say what a finding\'s code or a driver\'s error means, and how to fix it'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "completions" -d 'Print a completion script for a shell'
complete -c ptxbuild -n "__fish_ptxbuild_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l exclude -d 'Leave out these files or folders' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s I -l include -d 'A header folder for every kernel; one outside the project becomes a variable' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l flag -d 'An nvcc flag for every kernel' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l commands -d 'Take sources, flags and architectures from nvcc\'s command lines in a build\'s log or a compile_commands.json' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l cuda -d 'The CUDA version to use [default: the oldest in use that can be had and builds every architecture]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l compiler -d 'nvcc or nvrtc [default: nvcc, unless only NVRTC reproduces the PTX, or no host compiler works]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l max-ptx-version -d 'The newest ISA to allow [default: what that version emits]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l min-driver -d 'The same, by the oldest driver to support' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l arch -d 'The architecture of kernels that have no PTX yet, and of files whose own that version cannot build [default: a script\'s or sm_75; such files are frozen]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s j -l jobs -d 'Compiles to run at once [default: what the cores and memory allow]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l build-time -d 'Compile in the build, on each user\'s machine, and commit no PTX'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l force -d 'Replace kernels.toml and toolchains.toml'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l dry-run -d 'Print both files, and write nothing'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -l install -d 'Install the toolkits that made the PTX, and the chosen one, where they are missing'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand init" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l accept -d 'Allow one kind of change; repeat it, or use commas' -r -f -a "entry-added\t''
entry-removed\t''
signature-changed\t''
variable-changed\t''
target-mismatch\t''
isa-too-new\t''
no-types\t''
edited\t''
unlocked\t''
stale\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -s j -l jobs -d 'Compiles to run at once [default: what the cores and memory allow]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l nvcc -d 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l force -d 'Compile even what is fresh or cached'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l dry-run -d 'Compile and compare, but write nothing'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l accept-changes -d 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -l offline -d 'Never install a toolkit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand rebuild" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l out-dir -d 'The folder that {out} stands for' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l arch -d 'Replaces the top-level `arch`, and each `native`: an architecture, several with commas, native, all or all-major' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l flag -d 'One more nvcc flag for all that goes to {out}; repeat it for more' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s I -l include -d 'One more header folder for the same' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l depfile -d 'Write there a rule that has make, Ninja or Meson run this every time' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l stamp -d 'Write this file after a build that passes, and make it the depfile\'s only target' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s j -l jobs -d 'Compiles to run at once [default: what the cores and memory allow]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l nvcc -d 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l list -d 'Print the files that the build would make, and make none'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l force -d 'Compile even what is fresh or cached'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -l offline -d 'Never install a toolkit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand build" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -l max-ptx-version -d 'The newest ISA to allow, in place of the policy\'s; with paths, no project is needed' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -l min-driver -d 'The same, by the oldest driver to support' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand check" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -s j -l jobs -d 'Compiles to run at once [default: what the cores and memory allow]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -l nvcc -d 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -l offline -d 'Never install a toolkit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand verify" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -l base -d 'Compare the working tree with this git revision' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -l exit-code -d 'Exit with 1 for what `rebuild` would refuse without --accept-changes'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand diff" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -l since -d 'Show only the commits that this revision does not have' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand log" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l compiler -d 'The compiler to move to: nvcc or nvrtc' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l toolchain -d 'The toolchain of toolchains.toml to move [default: the default one]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l gpu -d 'Compare registers and spills on this GPU [default: those of `resources`, or each kernel\'s `arch`]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l max-ptx-version -d 'Set the newest PTX ISA that the policy allows' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l min-driver -d 'The same, by the oldest driver to support' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l accept -d 'Allow one kind of change; repeat it, or use commas' -r -f -a "entry-added\t''
entry-removed\t''
signature-changed\t''
variable-changed\t''
target-mismatch\t''
isa-too-new\t''
no-types\t''
edited\t''
unlocked\t''
stale\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -s j -l jobs -d 'Compiles to run at once [default: what the cores and memory allow]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l nvcc -d 'Use this nvcc and no other; it must still be the version that toolchains.toml asks for' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l force -d 'Compile even what is fresh or cached'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l dry-run -d 'Compile and compare, but write nothing'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l accept-changes -d 'Allow every kind: entry points, signatures, variables and targets may change, the ISA may rise, and outputs may go'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -l offline -d 'Never install a toolkit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand upgrade" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -l nvcc -d 'Judge this nvcc and no other' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l gpu -d 'A GPU that the files must run on: sm_80, 8.0, A100, "RTX 4090". Repeat it, or list several with commas; or give what nvidia-smi prints, with - for standard input [default: `gpus` in the project\'s policy]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l driver -d 'The driver that they must run with: 580, 580.65.06, 32.0.15.8088, or a CUDA version such as 13.0' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l require-native -d 'Fail where the driver would have to compile PTX'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l allow-partial -d 'Only warn where some of a file runs, as in a library that picks kernels by GPU'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l embedded -d 'Also judge the PTX that text files hold, such as scripts and manuals'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l load -d 'Also load the files with this machine\'s driver, and look up each kernel'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -l list -d 'List every image'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand audit" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -f -a "list" -d 'List every toolkit on this machine'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -f -a "install" -d 'Install a toolkit into PTXBUILD_HOME'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and not __fish_seen_subcommand_from list install help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from list" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from list" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -l compiler -d 'nvcc or nvrtc [default: what toolchains.toml asks for, or else nvcc]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -l offline -d 'Fetch nothing; say what to do instead'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from install" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from help" -f -a "list" -d 'List every toolkit on this machine'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from help" -f -a "install" -d 'Install a toolkit into PTXBUILD_HOME'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand toolchain; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -f -a "prune" -d 'Remove the least recently used compiles until the rest fit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -f -a "clear" -d 'Remove every cached compile; installed toolkits stay'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and not __fish_seen_subcommand_from prune clear help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -l max-size -d 'The size to shrink to, such as 200M [default: PTXBUILD_CACHE_SIZE, or 1G]' -r
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from clear" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from clear" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from clear" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from clear" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from clear" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "prune" -d 'Remove the least recently used compiles until the rest fit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "clear" -d 'Remove every cached compile; installed toolkits stay'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand explain" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand explain" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand explain" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand explain" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand explain" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand completions" -s C -d 'Run as if started in DIR' -r -F
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand completions" -l format -d 'How to print the result' -r -f -a "human\t''
json\t''
github\t''
markdown\t''
msbuild\t''"
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand completions" -s q -l quiet -d 'Print findings only'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand completions" -s v -l verbose -d 'Print more, such as each compiler command'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand completions" -s h -l help -d 'Print help'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "init" -d 'Write kernels.toml and toolchains.toml for this folder, by reproducing its PTX'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "rebuild" -d 'Compile what is stale, refuse silent changes, and write the rest'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "build" -d 'Compile into a build folder, for a project that commits no PTX'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "check" -d 'Prove, with no CUDA, that committed PTX is portable and matches its source'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "verify" -d 'Compile from scratch, past every cache, and compare with what is committed'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "diff" -d 'Show what changed in PTX, kernel by kernel'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "log" -d 'Show the commits that changed device code, or forgot to; needs no CUDA'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "upgrade" -d 'Move to another CUDA version, and say first what that costs'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "doctor" -d 'Show every toolkit and host compiler, which is selected, and how to fix what is wrong'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "audit" -d 'Say whether PTX, a library or a program will run on a GPU and driver; needs no CUDA'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "toolchain" -d 'List or install toolkits'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "cache" -d 'Show the cache\'s place and size, or prune it'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "explain" -d 'Say what a finding\'s code or a driver\'s error means, and how to fix it'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "completions" -d 'Print a completion script for a shell'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and not __fish_seen_subcommand_from init rebuild build check verify diff log upgrade doctor audit toolchain cache explain completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and __fish_seen_subcommand_from toolchain" -f -a "list" -d 'List every toolkit on this machine'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and __fish_seen_subcommand_from toolchain" -f -a "install" -d 'Install a toolkit into PTXBUILD_HOME'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "prune" -d 'Remove the least recently used compiles until the rest fit'
complete -c ptxbuild -n "__fish_ptxbuild_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "clear" -d 'Remove every cached compile; installed toolkits stay'
