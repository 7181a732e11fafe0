#!/bin/sh
# Fills corpus/ from seeds/. Binaries are not committed: the nvcc in $1 makes them.
set -eu
nvcc=${1:-nvcc}
cd "$(dirname "$0")"
mkdir -p corpus/ptx corpus/binary corpus/dwarf
cp seeds/*.txt corpus/ptx
cp seeds/module.txt corpus/binary
for name in kernel types; do
    "$nvcc" -ptx -G --extended-lambda -arch=sm_75 -w seeds/$name.cu -o corpus/dwarf/$name.ptx
    python3 pack_dwarf.py corpus/dwarf/$name.ptx
done
rm corpus/dwarf/types.ptx
mkdir -p corpus/lookups
cp seeds/lookups/* corpus/lookups
cd corpus/binary
source=../../seeds/kernel.cu
"$nvcc" -ptx -lineinfo $source -o ../ptx/kernel.ptx
"$nvcc" -cubin -arch=sm_90a $source -o kernel.cubin
for mode in none speed size; do
    "$nvcc" -fatbin -arch=sm_80 -Xfatbin -compress-all --compress-mode=$mode $source -o $mode.fatbin
done
"$nvcc" -dc -dlto -arch=sm_80 $source -o input.o
"$nvcc" -dlink -dlto -arch=sm_80 input.o -o link.o
ar rc linked.a input.o link.o
objcopy -O pe-x86-64 -j .nv_fatbin --strip-all link.o link.obj
python3 -m zipfile -c kernel.whl speed.fatbin
# Code held as data: bare, as UTF-16, and in an object beside a device section.
{ printf '\1\0'; cat ../../seeds/strings.txt ../ptx/kernel.ptx; } > text.data
{ printf '\0\0'; iconv -t UTF-16LE ../../seeds/strings.txt; } > utf16.data
{ printf '\1\0'; cat none.fatbin kernel.cubin size.fatbin; } > images.data
objcopy --add-section .held=text.data link.o held.o
python3 -m zipfile -c held.whl text.data
