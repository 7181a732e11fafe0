using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using Example.Cuda;

namespace Example;

/// <summary>As much of the CUDA driver as the example needs. Any wrapper would do.</summary>
internal static class Driver
{
    private const string Library = "libcuda.so.1"; // On Windows it is "nvcuda.dll".

    public static nint LoadModule(ReadOnlySpan<byte> image)
    {
        Check(cuInit(0));
        Check(cuDeviceGet(out int device, 0));
        Check(cuDevicePrimaryCtxRetain(out nint context, device));
        Check(cuCtxSetCurrent(context));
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

    public static void Launch(nint function, uint blocks, uint threads, nint arguments) =>
        Check(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, 0, arguments, 0));

    private static void Check(int result, [CallerArgumentExpression(nameof(result))] string call = "")
    {
        if (result != 0) throw new InvalidOperationException($"{call} failed with error {result}");
    }

    [DllImport(Library)] private static extern int cuInit(uint flags);
    [DllImport(Library)] private static extern int cuDeviceGet(out int device, int ordinal);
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
        uint sharedBytes, nint stream, nint arguments, nint extra);
}
