// Each name here is reserved, so that no macro of the source has it.

// A private member has a type all the same.
#pragma nv_diag_suppress 265, 269, 308, 410

namespace __ptxbuild {
// What lies below the pointers, references, arrays and qualifiers of a type. `const volatile` is on every `_T`.
template <class _T> struct _Strip;
template <class _T> struct _Strip<const volatile _T> { typedef _T _Type; };
template <class _T> struct _Strip<_T* const volatile> : _Strip<const volatile _T> {};
template <class _T> struct _Strip<_T* const volatile __restrict__> : _Strip<const volatile _T> {};
template <class _T> struct _Strip<_T&> : _Strip<const volatile _T> {};
template <class _T> struct _Strip<_T&&> : _Strip<const volatile _T> {};
template <class _T> struct _Strip<const volatile _T[]> : _Strip<const volatile _T> {};
template <class _T, size_t _N> struct _Strip<const volatile _T[_N]> : _Strip<const volatile _T> {};
template <class _T> using _Inner = typename _Strip<const volatile _T>::_Type;

template <int _N, class _F> struct _Nth;
template <class _R, class _T, class... _Ts> struct _Nth<0, _R(_T, _Ts...)> { typedef _T _Type; };
template <int _N, class _R, class _T, class... _Ts> struct _Nth<_N, _R(_T, _Ts...)> : _Nth<_N - 1, _R(_Ts...)> {};
template <int _N, class _F> using _Parameter = typename _Nth<_N, _F>::_Type;

template <class _T, bool = __is_enum(_T)> struct _Sign { enum { _Unsigned = 0 }; };
template <class _T> struct _Sign<_T, true> { enum { _Unsigned = (__underlying_type(_T))-1 > 0 }; };

template <int _Question, int _Align, int _Unsigned, class _T> __device__ __noinline__ void __answer() {}
}

#define __PTXBUILD_ASK(number, ...)                                                                          \
    extern "C" __global__ void ptxbuild_##number() {                                                       \
        __ptxbuild::__answer<number, alignof(__VA_ARGS__), __ptxbuild::_Sign<__VA_ARGS__>::_Unsigned, __VA_ARGS__>(); \
    }
