"""The Mac's scripts on Linux: build.sh among stand-ins for its commands, and the bundle's on real Mach-O files."""

import os
import plistlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cross_compile import TOOLCHAINS, zig

ROOT = Path(__file__).parents[3]
PROGRAM = ROOT / "build/release/posescope"
TOOLS = ("otool", "install_name_tool")
COMMANDS = {
    "uname": 'if [ "$1" = -m ]; then echo "$MACHINE"; else echo Darwin; fi',
    "sw_vers": 'echo "$SYSTEM"',
    "xcrun": 'echo "$SDK"',
    "brew": 'case "$*" in --prefix) echo /brew ;; list*) echo "qtbase $QT"; exit 1 ;; *--cask*) exit 1 ;; esac',
    "cmake": "",
    "ctest": "exit 1",
    "open": 'printf "$SAYS" >"$6"',
}


@pytest.fixture
def mac(tmp_path):
    for name, body in COMMANDS.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"$HOME/calls"\n{body}\n')
        (tmp_path / name).chmod(0o755)

    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "cmake", clone / "cmake")
    shutil.copy(ROOT / "build.sh", clone)
    (clone / "build/release").mkdir(parents=True)
    (clone / "build/release/posescope").symlink_to(PROGRAM)

    def build(*arguments, system="15.3.1", sdk="15.2", machine="arm64", says="", qt="6.12"):
        (tmp_path / "calls").write_text("")
        variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": tmp_path}
        variables |= {"SYSTEM": system, "SDK": sdk, "MACHINE": machine, "SAYS": says, "QT": qt}
        done = subprocess.run(
            [clone / "build.sh", *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        return done.returncode, done.stderr, (tmp_path / "calls").read_text()

    return build


def test_set_up_takes_qtbase_and_survives_the_font(mac, tmp_path):
    status, errors, calls = mac()
    formulae = re.search("brew install (cmake.*)", calls)[1].split()
    assert status == 0 and "qtbase" in formulae and "qt" not in formulae
    assert "Inter was not installed" in errors and "cmake --build" in calls
    (tmp_path / "Library/Fonts").mkdir(parents=True)
    (tmp_path / "Library/Fonts/Inter-Regular.otf").touch()
    assert "font-inter" not in mac()[2]


def test_versions(mac):
    for system, target in (("15.0", "15.0"), ("15.7.2", "15.0"), ("26.1", "26.0")):
        assert f"-DCMAKE_OSX_DEPLOYMENT_TARGET={target} " in mac(system=system)[2]
    for unfit, need in (
        ({"system": "13.7"}, "macOS 15 or later"),
        ({"system": "14.8.1"}, "macOS 15 or later"),
        ({"sdk": "14.5"}, "SDK of macOS 15"),
        ({"machine": "x86_64"}, "Apple silicon"),
    ):
        status, errors, calls = mac(**unfit)
        assert status == 2 and need in errors and "brew" not in calls


def test_an_upgrade_of_a_library_cleans_the_build(mac):
    assert ["--target clean" in mac(qt=qt)[2] for qt in ("6.12", "6.12", "6.13", "6.13")] == [False, False, True, False]


def test_configuring_again_finds_a_library_that_has_moved(tmp_path):
    """Homebrew's .pc files name a folder of the version's own."""
    project = "cmake_minimum_required(VERSION 3.25)\nproject(moved CXX)\n"
    project += "".join(f"include({ROOT}/cmake/{name}.cmake)\n" for name in ("system_packages", "dependencies"))
    (tmp_path / "CMakeLists.txt").write_text(project + 'message("${highway_LINK_LIBRARIES} ${highway_INCLUDE_DIRS}")')
    for version in ("1.0", "1.1"):
        keg = tmp_path / "Cellar/highway" / version
        shutil.rmtree(tmp_path / "Cellar", ignore_errors=True)
        keg.mkdir(parents=True)
        (keg / "libmoved.so").touch()
        (tmp_path / "libhwy.pc").write_text(
            f"Name: a\nDescription: a\nVersion: 1\nLibs: -L{keg} -lmoved\nCflags: -I{keg}"
        )
        variables = os.environ | {"PKG_CONFIG_PATH": str(tmp_path)}
        done = subprocess.run(["cmake", "-B", "build"], cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert f"{keg}/libmoved.so {keg}" in done.stderr


def test_set_up_installs_the_programs_that_the_tests_may_call(mac):
    listed = re.search("# From the formulas (.*)\\.", (ROOT / "tests/platform/apple/mac-tools.txt").read_text())[1]
    installed = re.search("brew install (cmake.*)", mac("test")[2])[1].split()
    assert set(re.split(", | and ", listed)) <= set(installed)


def test_the_plist_explains_each_permission():
    keys = plistlib.loads((ROOT / "resources/Info.plist.in").read_bytes())
    assert keys["NSCameraUsageDescription"] and keys["NSLocalNetworkUsageDescription"]
    assert keys["NSCameraUseContinuityCameraDeviceType"] is True


def test_only_the_window_goes_through_open(mac, tmp_path):
    for arguments in ([], ["my clip.mp4", "-b", "ane"]):
        status, _, calls = mac("run", *arguments)
        assert status == 0 and " ".join(["--args --directory", str(tmp_path), *arguments]) + "\n" in calls
    assert mac("run", says="posescope: warning: odd\\n")[0] == 0
    assert mac("run", "-b", "x", says="posescope: unknown backend\\n")[0] == 2
    listed = subprocess.check_output([PROGRAM, "--help"], text=True).split("Subcommands:")[1]
    commands = re.findall(r"^  ([a-z]+) ", listed, re.MULTILINE)
    assert "run" in commands
    for arguments in [*([command, "--bad"] for command in commands), ["--version"], ["--screenshot=s.png", "--bad"]]:
        assert "open -n" not in mac("run", *arguments)[2]


class Bundle:
    """An app of one plugin, which is a real Mach-O file, beside a pretend Homebrew."""

    def __init__(self, folder):
        self.folder, self.app, self.brew = folder, folder / "an app.app", folder / "brew"
        self.plugin = self.app / "Contents/PlugIns/platforms/libqoffscreen.dylib"
        (self.app / "Contents/MacOS").mkdir(parents=True)
        plist = (ROOT / "resources/Info.plist.in").read_text().replace("@CMAKE_OSX_DEPLOYMENT_TARGET@", "15.0")
        (self.app / "Contents/Info.plist").write_text(plist)
        self.made = 0

    def link(self, path, name="plugin", uses=None, system="15.0"):
        """Gives what `uses` takes."""
        self.made += 1
        body = f"int f{uses[1]}(void); return f{uses[1]}();" if uses else "return 1;"
        (self.folder / "a.c").write_text(f"int f{self.made}(void) {{ {body} }}")
        path.parent.mkdir(parents=True, exist_ok=True)
        command = [zig(TOOLCHAINS["oldest"][0]), "cc", "-shared", "-target", f"aarch64-macos.{system}", "a.c"]
        command += ["-Wl,-headerpad_max_install_names", "-install_name", name, "-o", "out.dylib"]
        subprocess.check_call(command + ([uses[0]] if uses else []), cwd=self.folder)
        shutil.copy(self.folder / "out.dylib", path)
        return (self.folder / "out.dylib").rename(self.folder / f"lib{self.made}.dylib"), self.made

    def run(self, script, *arguments):
        tools = {name.upper(): next(Path("/usr/bin").glob(f"llvm-{name.replace('_', '-')}*")) for name in TOOLS}
        done = subprocess.run(
            [ROOT / "cmake" / script, self.app, *arguments], env=os.environ | tools, capture_output=True, text=True
        )
        assert done.returncode == bool(done.stderr)
        return done.stderr


def test_check_bundle(tmp_path):
    bundle = Bundle(tmp_path)
    assert "offscreen plugin is missing" in bundle.run("check-bundle")

    def faults(name, system="15.0"):
        library = bundle.link(bundle.app / "Contents/Frameworks/liba.dylib", name)
        bundle.link(bundle.plugin, uses=library, system=system)
        return bundle.run("check-bundle")

    assert faults("@executable_path/../Frameworks/liba.dylib") == ""
    assert faults("@loader_path/../../Frameworks/liba.dylib") == ""
    for name in (
        "/opt/homebrew/lib/liba.dylib",
        "@rpath/libsharpyuv.0.dylib",
        "@executable_path/../Frameworks/libgone.dylib",
        "@loader_path/../../../../lib1.dylib",
    ):
        assert f"links {name}, which is no file in the bundle" in faults(name)
    assert "needs macOS 26.0, not 15.0" in faults("/usr/lib/libz.1.dylib", "26.0")


def test_complete_bundle_brings_indirect_libraries(tmp_path):
    bundle = Bundle(tmp_path)
    brew, library = bundle.brew, None
    for place, name in (
        ("opt/gcc/lib/gcc/current/libgcc_s.1.1.dylib", "@rpath/libgcc_s.1.1.dylib"),
        ("opt/webp/lib/libsharpyuv.0.1.dylib", "@rpath/libsharpyuv.0.dylib"),
        ("lib/libbrotlicommon.1.dylib", "@loader_path/libbrotlicommon.1.dylib"),
        ("lib/QtDBus.framework/Versions/A/QtDBus", "@rpath/QtDBus.framework/Versions/A/QtDBus"),
        ("Cellar/icu/lib/libicu.dylib", f"{brew}/Cellar/icu/lib/libicu.dylib"),
    ):
        library = bundle.link(brew / place, name, library)
        (brew / place).chmod(0o444)
    bundle.link(bundle.plugin, uses=library)
    assert "libicu.dylib" in bundle.run("check-bundle")
    assert "@rpath/libsharpyuv.0.dylib is not in" in bundle.run("complete-bundle", brew)

    (brew / "opt/webp/lib/libsharpyuv.0.dylib").symlink_to("libsharpyuv.0.1.dylib")
    assert bundle.run("complete-bundle", brew) == ""
    shutil.rmtree(brew)
    assert bundle.run("check-bundle") == ""
    assert len(list((bundle.app / "Contents/Frameworks").iterdir())) == 5
