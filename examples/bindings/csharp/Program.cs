using System;
using System.Linq;
using Example;
using Example.Cuda;

nint module = Driver.LoadModule(ImageModule.Ptx);
var kernels = new ImageModule.Kernels(name => Driver.GetFunction(module, name));
var source = Driver.Allocate<float>(64);
var target = Driver.Allocate<float>(6);

// These two have the same parameter types, so one variable can hold either.
foreach (var kernel in new[] { kernels.Ramp, kernels.Square })
{
    var arguments = new ImageModule.RampArguments { Pixels = source, Count = 64 };
    Driver.Launch(kernel.Handle, blocks: 1, threads: 64, arguments.For(kernel));
}

var levels = ImageModule.Levels.Resolve(name => Driver.GetGlobal(module, name));
Driver.Write(levels, new Levels { Gain = 2, Offset = 0.5f });

var window = new Window { Corner = new Int2 { X = 1, Y = 2 }, Width = 3, Height = 2, Mirror = true };
var crop = new ImageModule.CropArguments { Source = source, Pitch = 8, Window = window, Target = target };
Driver.Launch(kernels.Crop.Handle, blocks: 1, ImageModule.Crop.MaxThreads ?? 1024, crop.For(kernels.Crop));

float[] pixels = Driver.Read(target, 6);
bool isRight = pixels.SequenceEqual([722.5f, 648.5f, 578.5f, 1458.5f, 1352.5f, 1250.5f]);
Console.WriteLine($"{string.Join(' ', pixels)}: {(isRight ? "right" : "WRONG")}");
return isRight ? 0 : 1;
