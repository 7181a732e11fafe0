// Launches as often as it is told, through the bindings or "by-hand".

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Gpu;

var crop = ImageModule.Crop.Resolve(_ => 8);
var driver = new Driver();
bool isByHand = args[0] == "by-hand";
for (int i = int.Parse(args[1]); i > 0; i--)
{
    if (isByHand) driver.ByHand(crop, (uint)(1 + (i & 255)), new(8UL), i, default);
    else driver.Bound(crop, (uint)(1 + (i & 255)), new(8UL), i, default);
}

internal sealed unsafe class Driver : ILauncher
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Bound(in CropKernel crop, uint threads, DevicePointer<float> data, int pitch, Window window) =>
        crop.Launch(this, new LaunchConfig(1, threads), data, pitch, window, data);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void ByHand(in CropKernel crop, uint threads, DevicePointer<float> data, int pitch, Window window)
    {
        nint* arguments = stackalloc nint[] { (nint)(&data), (nint)(&pitch), (nint)(&window), (nint)(&data) };
        Check(cuLaunchKernel(crop.Handle, 1, 1, 1, threads, 1, 1, 0, 0, arguments, 0));
    }

    public void Launch(nint function, LaunchConfig config, ReadOnlySpan<nint> arguments)
    {
        fixed (nint* pointers = arguments)
        {
            Check(cuLaunchKernel(
                function, config.Grid.X, config.Grid.Y, config.Grid.Z, config.Block.X, config.Block.Y, config.Block.Z,
                config.SharedBytes, config.Stream, pointers, 0));
        }
    }

    private static void Check(int result)
    {
        if (result != 0) throw new InvalidOperationException("the launch failed");
    }

    [DllImport("driver")]
    private static extern int cuLaunchKernel(
        nint function, uint gridX, uint gridY, uint gridZ, uint blockX, uint blockY, uint blockZ,
        uint sharedBytes, nint stream, nint* arguments, nint extra);
}
