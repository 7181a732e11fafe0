using System;
using System.Linq;
using Gpu;

// Each argument is an entry, blocks, a block's width and height, shared bytes, and a cluster's size or 0.
var kernels = new AModule.Kernels(_ => 1);
var others = new BModule.Kernels(_ => 1);
foreach (string[] launch in args.Select(it => it.Split(' ')))
{
    uint[] n = launch.Skip(1).Select(uint.Parse).ToArray();
    var config = new LaunchConfig(n[0], new Dim3(n[1], n[2]), SharedBytes: n[3]) { Cluster = n[4] > 0 ? n[4] : null };
    try
    {
        if (launch[0] == "exact") others.Exact.Launch(new Driver(), config, default);
        else if (launch[0] == "counted") others.Counted.Launch(new Driver(), config, default);
        else if (launch[0] == "grouped") others.Grouped.Launch(new Driver(), config, default);
        else Choose(launch[0]).Launch(new Driver(), config, n: 1);
    }
    catch (ArgumentException refusal)
    {
        Console.WriteLine(refusal.Message);
    }
}

TiledKernel Choose(string name) => name switch
{
    "unbounded" => kernels.Unbounded,
    "bounded" => kernels.Bounded,
    "tiled" => kernels.Tiled,
    "paired" => kernels.Paired,
    _ => default,
};

internal struct Driver : ILauncher
{
    public readonly void Launch(nint function, LaunchConfig config, ReadOnlySpan<nint> arguments) =>
        Console.WriteLine("launched");
}
