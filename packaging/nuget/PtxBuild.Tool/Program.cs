// A .NET tool must be a managed program. This one starts the binary for its machine.

using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Runtime.InteropServices;

// Windows on Arm runs programs for x64.
string system = OperatingSystem.IsWindows() ? "win-x64"
    : OperatingSystem.IsLinux() && !RuntimeInformation.RuntimeIdentifier.Contains("musl")
        ? $"linux-{RuntimeInformation.OSArchitecture}".ToLowerInvariant()
        : RuntimeInformation.RuntimeIdentifier;
string program = Path.Combine(AppContext.BaseDirectory, "native", system, OperatingSystem.IsWindows() ? "ptxbuild.exe" : "ptxbuild");
if (!File.Exists(program))
{
    Console.Error.WriteLine($"error: PtxBuild.Tool has no binary for {system}; install ptxbuild with Cargo");
    return 2;
}

// NuGet lets only the user who installed it run it.
Process child;
try
{
    child = Process.Start(program, args);
}
catch (Win32Exception cause)
{
    Console.Error.WriteLine($"error: {cause.Message}\n  help: if another user installed it, have them run `chmod a+x {program}`");
    return 2;
}

// Ctrl-C reaches the binary too, which first stops its compilers. A `kill` reaches only this process.
Console.CancelKeyPress += (_, key) => key.Cancel = true;
using var termination = OperatingSystem.IsWindows() ? null : PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal =>
{
    signal.Cancel = true;
    Process.Start("/bin/sh", ["-c", "kill $0", child.Id.ToString(CultureInfo.InvariantCulture)]).Dispose();
});
child.WaitForExit();
return child.ExitCode;
