// A private member has a type all the same.
#pragma nv_diag_suppress 265, 269, 308, 410

namespace ptxbuild {
// What lies below the pointers, references, arrays and qualifiers of a type. `const volatile` is on every `_T`.
template <class _T> struct Strip;
template <class _T> struct Strip<const volatile _T> { typedef _T _Type; };
template <class _T> struct Strip<_T* const volatile> : Strip<const volatile _T> {};
template <class _T> struct Strip<_T* const volatile __restrict__> : Strip<const volatile _T> {};
template <class _T> struct Strip<_T&> : Strip<const volatile _T> {};
template <class _T> struct Strip<_T&&> : Strip<const volatile _T> {};
template <class _T> struct Strip<const volatile _T[]> : Strip<const volatile _T> {};
template <class _T, size_t _N> struct Strip<const volatile _T[_N]> : Strip<const volatile _T> {};
template <class _T> using Inner = typename Strip<const volatile _T>::_Type;

template <int _N, class _F> struct Nth;
template <class _R, class _T, class... _Ts> struct Nth<0, _R(_T, _Ts...)> { typedef _T _Type; };
template <int _N, class _R, class _T, class... _Ts> struct Nth<_N, _R(_T, _Ts...)> : Nth<_N - 1, _R(_Ts...)> {};
template <int _N, class _F> using Parameter = typename Nth<_N, _F>::_Type;

template <class _T, bool = __is_enum(_T)> struct Sign { enum { _Unsigned = 0 }; };
template <class _T> struct Sign<_T, true> { enum { _Unsigned = (__underlying_type(_T))-1 > 0 }; };

template <int _Question, int _Align, int _Unsigned, class _T> __device__ __noinline__ void answer() {}
}

#define PTXBUILD_ASK(number, ...)                                                                          \
    extern "C" __global__ void ptxbuild_##number() {                                                       \
        ptxbuild::answer<number, alignof(__VA_ARGS__), ptxbuild::Sign<__VA_ARGS__>::_Unsigned, __VA_ARGS__>(); \
    }
