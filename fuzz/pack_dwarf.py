"""Writes small seeds for `dwarf` beside a PTX file: one for each entry, with the DWARF sections as bytes."""
import re
import sys

ptx = open(sys.argv[1]).read()
sections = b""
for name in "abbrev", "info":
    sections += b"--section--"
    block = re.search(rf"\.section\s+\.debug_{name}\s*\{{(.*?)\}}", ptx, re.S)[1]
    for bits, values in re.findall(r"^\s*\.b(\d+) ([^/\n]*)", block, re.M):
        for value in values.strip().split(","):
            sections += (int(value) if value.strip().isdigit() else 0).to_bytes(int(bits) // 8, "little")
head = ".version 8.0\n.target sm_75\n" + "\n".join(re.findall(r"^\.(?:global|const) [^=\n]*;", ptx, re.M))
for index, entry in enumerate(re.findall(r"\.entry [^)]*\)", ptx)):
    open(f"{sys.argv[1]}.{index}", "wb").write(f"{head}\n{entry} {{}}".encode() + sections)
