build/app: c/main.c build/kernels/kernels.h
	$(CC) -Ibuild/kernels -o $@ c/main.c

# An output with the same bytes keeps its time, so a stamp says when ptxbuild last ran.
build/kernels/kernels.h: build/kernels.stamp ;
build/kernels.stamp:
	+ptxbuild build --out-dir build/kernels --stamp $@ --depfile build/kernels.d
-include build/kernels.d
