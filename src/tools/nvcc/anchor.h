// Pre-included in every compile.

// nvcc names a file's private symbols after its first external definition. A file with none gets
// nvcc's process id instead. This one is for the host, so it adds nothing to the PTX.
extern "C" void ptxbuild_anchor() {}

#ifdef __GNUC__
// SOURCE_DATE_EPOCH fixes __DATE__ and __TIME__, but this one is the source's modification time.
#pragma GCC system_header
#undef __TIMESTAMP__
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"
#endif
