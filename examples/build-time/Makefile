build/app: c/main.c build/kernels/kernels.h
	$(CC) -Ibuild/kernels -o $@ c/main.c

# The depfile makes this run every time. An output with the same bytes keeps its time.
build/kernels/kernels.h: build/kernels.stamp ;
build/kernels.stamp:
	+ptxbuild build --out-dir build/kernels --stamp $@ --depfile build/kernels.d
-include build/kernels.d
