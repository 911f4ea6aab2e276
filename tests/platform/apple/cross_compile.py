"""Compile the product's C++ with Clang and libc++, as a Mac would, against the libraries of .ci/current.

Zig brings both, and macOS's C headers, but no frameworks. Nothing is linked or run.
Usage: cross_compile.py LIBRARIES newest|oldest [units]
The oldest toolchain, which is left to the slower checks, also compiles the tests that run on a Mac.
With "units", each library's sources are compiled together. That is quicker, but can hide a missing include.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[3]
TOOLCHAINS = {
    # Clang 22. With modules on, this Zig's <math.h> leaves <cfloat> empty, in any program.
    "newest": ("0.17.1", ["-target", "aarch64-macos.15.0", "-fno-cxx-modules"]),
    # Clang 17, the generation of Xcode 16.
    "oldest": ("0.12.1", ["-target", "aarch64-macos.15.0"]),
}


def zig(version: str) -> Path:
    folder = ROOT / "build/zig" / version
    if not folder.exists():
        install = ["install", "--quiet", "--no-compile", "--target", str(folder), f"ziglang=={version}"]
        subprocess.check_call([sys.executable, "-m", "pip", *install])
    return folder / "ziglang/zig"


def project_flags(command: str) -> list[str]:
    """The definitions and the header folders."""
    words = shlex.split(command)
    pairs = zip(["", *words], words)
    return [word for before, word in pairs if word[:2] in ("-D", "-I") or "-isystem" in (before, word)]


def sources_in(unit: Path) -> list[Path]:
    """A Mac compiles them one by one."""
    if "Unity" not in unit.parts:
        return [unit]
    return [Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())]


def main(libraries: Path, toolchain: str, in_units: bool) -> int:
    entries = json.loads((ROOT / "build/current/compile_commands.json").read_text())
    common = ["-std=c++20", "-O0", "-g0", "-fno-sanitize=all", "-fopenmp-simd", "-Wall", "-Wextra", "-Werror"]
    common += ["-Wno-missing-field-initializers", "-isystem", str(libraries / "include")]
    common += ["-isystem", str(ROOT / "tests/platform/apple/include")]
    version, target = TOOLCHAINS[toolchain]
    compiler = [str(zig(version)), "c++", *target, *common]
    folders = ["app", "core", "ui"]
    if toolchain == "oldest":
        folders += [f"tests/{name}" for name in ("app", "benchmarks", "core", "platform/fuzz", "support", "ui")]
    jobs = []
    for entry in entries:
        unit = Path(entry["file"])
        sources = [path.relative_to(ROOT) for path in sources_in(unit)]
        wanted = [path for path in sources if any(map(path.is_relative_to, folders)) and "linux" not in path.parts]
        for source in [unit.relative_to(ROOT)] if in_units and wanted == sources else wanted:
            output = ROOT / "build/zig" / f"{'-'.join(source.parts)}.o"
            warnings = ["-w"] if source.parts[0] == "tests" else []
            jobs.append([*compiler, *warnings, *project_flags(entry["command"]), "-c", str(source), "-o", str(output)])
    caches = {f"ZIG_{kind}_CACHE_DIR": str(ROOT / "build/zig/cache") for kind in ("LOCAL", "GLOBAL")}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        statuses = list(pool.map(lambda job: subprocess.call(job, cwd=ROOT, env=os.environ | caches), jobs))
    print(f"{statuses.count(0)} of {len(jobs)} compilations for macOS succeeded.")
    return 0 if jobs and not any(statuses) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:] == ["units"]))
