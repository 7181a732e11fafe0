using System;
using System.Runtime.InteropServices;
using Hard.@event;
using Half = System.Half;

var all = new Everything { Id = 0x0102, Flag = true, Mode = Mode.Top, Letter = (sbyte)'x', Huge = 0x13, Wide = Wide.Minus };
all.Vector = new Float4 { X = 1.1f, Y = 2.2f, Z = 3.3f, W = 4.4f };
all.Packed = new Packed { Tag = (sbyte)'p', Value = 0x03040506 };
all.Grid[0][2] = 5.5;
all.Grid[1][0] = 6.6;
all.Raised = new Raised { First = (sbyte)'r', Second = 0x0708090a };
all.Flags.ABits[0] = 5;
all.Flags.Whole = 0x0b0c0d0e;
all.Flags.CBits[0] = 1;
all.Either.Real = 7.7f;
all.Many[1] = 0x0f101112;

var kernels = new HardModule.Kernels(name => name.Length);
int[] sizes = Array.ConvertAll(args, int.Parse);
byte[][] copies = Array.ConvertAll(sizes, size => new byte[size]);

var copier = new Copier(copies);
var config = new LaunchConfig(1, 1);

long Allocated()
{
    long before = GC.GetAllocatedBytesForCurrentThread();
    kernels.Hard.Launch(
        copier, config, count: 7, yes: true, b: new(0x4049), h: (Half)1.5, data: new(0x1122334455667788UL), all: all, small: -2);
    return GC.GetAllocatedBytesForCurrentThread() - before;
}

Allocated();
if (Allocated() != 0) throw new InvalidOperationException("the launch allocated");
if (!Layouts.Match) throw new InvalidOperationException("a struct has another size");
kernels.None.Launch(new Copier([]), config);
kernels.One.Launch(new Copier([new byte[8]]), config, new DevicePointer<Node>(8UL));
if (new Leaf { Parent = new(8UL) }.Parent.Address != 8) throw new InvalidOperationException("a pointer was lost");
_ = (kernels.OverloadedFloatPtr, kernels.OverloadedHalfPtr, kernels.NsScaleFloat, HardModule.NsPath);

foreach (byte[] copy in copies) Console.WriteLine(string.Join(' ', copy));
Console.WriteLine($"{HardModule.Bounded.MaxThreads} {(HardModule.Bounded.NeedsDynamicShared ? 1 : 0)} {HardModule.Table.Size}");
Console.Out.Flush();
using var output = Console.OpenStandardOutput();
output.Write(System.Text.Encoding.UTF8.GetBytes(OddModule.Path + "\n"));
output.Write(OddModule.Ptx);
output.Write(HardModule.Ptx);

internal readonly struct Copier(byte[][] copies) : ILauncher
{
    public void Launch(nint function, LaunchConfig config, ReadOnlySpan<nint> arguments)
    {
        if (arguments.Length != copies.Length) throw new InvalidOperationException("another number of arguments");
        GC.Collect();
        for (int i = 0; i < copies.Length; i++) Marshal.Copy(arguments[i], copies[i], 0, copies[i].Length);
    }
}
