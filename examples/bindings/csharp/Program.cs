// Launches kernels through their bindings, and checks what they compute.
// To try another machine, give its driver's version and its compute capability: 11080 8 6

using System;
using System.Linq;
using Example;
using Example.Cuda;

var driver = new Driver();
var (version, major, minor) = args.Select(int.Parse).ToArray() is [var a, var b, var c] ? (a, b, c) : driver.Machine;

ModuleFile file;
try
{
    file = ImageModule.Files.Choose(version, major, minor);
}
catch (NotSupportedException why)
{
    Console.WriteLine(why.Message);
    return 3;
}
nint module = Driver.LoadModule(file.Bytes);
var kernels = new ImageModule.Kernels(name => Driver.GetFunction(module, name));
var source = Driver.Allocate<float>(64);
var target = Driver.Allocate<float>(6);

// These two have the same parameters, so one variable can hold either.
foreach (var kernel in new[] { kernels.Ramp, kernels.Square })
{
    kernel.Launch(driver, new LaunchConfig(Grid: 1, Block: 64), source, count: 64);
}

var levels = ImageModule.Levels.Resolve(name => Driver.GetGlobal(module, name));
Driver.Write(levels, new Levels { Gain = 2, Offset = 0.5f });

var window = new Window { Corner = new Int2 { X = 1, Y = 2 }, Width = 3, Height = 2, Mirror = true };
kernels.Crop.Launch(driver, new LaunchConfig(Grid: 1, Block: 256), source, pitch: 8, window, target);

// These two differ in what `source` points to.
bool holdsBytes = false;
var copy = holdsBytes ? kernels.CopyU8.Untyped : kernels.CopyF32.Untyped;
copy.Launch(driver, new LaunchConfig(Grid: 1, Block: 6), target, source);

float[] pixels = Driver.Read(source, 6);
bool isRight = pixels.SequenceEqual([722.5f, 648.5f, 578.5f, 1458.5f, 1352.5f, 1250.5f]);
Console.WriteLine($"{string.Join(' ', pixels)} from {file.Name}: {(isRight ? "right" : "WRONG")}");
return isRight ? 0 : 1;
