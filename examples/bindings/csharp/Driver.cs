using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using Example.Cuda;

namespace Example;

/// <summary>As much of the CUDA driver as the example needs. Any wrapper would do.</summary>
internal sealed class Driver : ILauncher
{
    private const string Library = "libcuda.so.1"; // On Windows it is "nvcuda.dll".

    public Driver()
    {
        Check(cuInit(0));
        Check(cuDeviceGet(out int device, 0));
        Check(cuDevicePrimaryCtxRetain(out nint context, device));
        Check(cuCtxSetCurrent(context));
        Check(cuDriverGetVersion(out int version));
        Check(cuDeviceGetAttribute(out int major, 75, device));
        Check(cuDeviceGetAttribute(out int minor, 76, device));
        Machine = (version, major, minor);
    }

    public (int Version, int Major, int Minor) Machine { get; }

    public void Launch(nint function, LaunchConfig config, ReadOnlySpan<nint> arguments) =>
        Check(cuLaunchKernel(
            function, config.Grid.X, config.Grid.Y, config.Grid.Z, config.Block.X, config.Block.Y, config.Block.Z,
            config.SharedBytes, config.Stream, in MemoryMarshal.GetReference(arguments), 0));

    public static nint LoadModule(ReadOnlySpan<byte> image)
    {
        Check(cuModuleLoadData(out nint module, in image[0]));
        return module;
    }

    public static nint GetFunction(nint module, string name)
    {
        Check(cuModuleGetFunction(out nint function, module, Encoding.UTF8.GetBytes(name + '\0')));
        return function;
    }

    public static ulong GetGlobal(nint module, string name)
    {
        Check(cuModuleGetGlobal_v2(out ulong address, out _, module, Encoding.UTF8.GetBytes(name + '\0')));
        return address;
    }

    public static DevicePointer<T> Allocate<T>(int count) where T : unmanaged
    {
        Check(cuMemAlloc_v2(out ulong address, (nuint)(count * Unsafe.SizeOf<T>())));
        return new(address);
    }

    public static void Write<T>(DevicePointer<T> target, T value) where T : unmanaged =>
        Check(cuMemcpyHtoD_v2(target.Address, in Unsafe.As<T, byte>(ref value), (nuint)Unsafe.SizeOf<T>()));

    public static T[] Read<T>(DevicePointer<T> source, int count) where T : unmanaged
    {
        var values = new T[count];
        var bytes = MemoryMarshal.AsBytes(values.AsSpan());
        Check(cuMemcpyDtoH_v2(ref bytes[0], source.Address, (nuint)bytes.Length));
        return values;
    }

    private static void Check(int result, [CallerArgumentExpression(nameof(result))] string call = "")
    {
        if (result != 0) throw new InvalidOperationException($"{call} failed with error {result}");
    }

    [DllImport(Library)] private static extern int cuInit(uint flags);
    [DllImport(Library)] private static extern int cuDeviceGet(out int device, int ordinal);
    [DllImport(Library)] private static extern int cuDriverGetVersion(out int version);
    [DllImport(Library)] private static extern int cuDeviceGetAttribute(out int value, int attribute, int device);
    [DllImport(Library)] private static extern int cuDevicePrimaryCtxRetain(out nint context, int device);
    [DllImport(Library)] private static extern int cuCtxSetCurrent(nint context);
    [DllImport(Library)] private static extern int cuModuleLoadData(out nint module, in byte image);
    [DllImport(Library)] private static extern int cuModuleGetFunction(out nint function, nint module, byte[] name);
    [DllImport(Library)] private static extern int cuModuleGetGlobal_v2(out ulong address, out nuint size, nint module, byte[] name);
    [DllImport(Library)] private static extern int cuMemAlloc_v2(out ulong address, nuint size);
    [DllImport(Library)] private static extern int cuMemcpyHtoD_v2(ulong target, in byte source, nuint size);
    [DllImport(Library)] private static extern int cuMemcpyDtoH_v2(ref byte target, ulong source, nuint size);

    [DllImport(Library)]
    private static extern int cuLaunchKernel(
        nint function, uint gridX, uint gridY, uint gridZ, uint blockX, uint blockY, uint blockZ,
        uint sharedBytes, nint stream, in nint arguments, nint extra);
}
