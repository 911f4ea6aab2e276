"""The installed C++ library, from a folder that has been moved."""

import re
import subprocess

import numpy as np
import pytest
from conftest import BUILD, examples, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--component", "library", "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


def test_the_manuals_example_builds_and_gives_the_poses_of_run(prefix, clip, frames, tmp_path, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    (tmp_path / "CMakeLists.txt").write_text(examples("cmake")[0])
    (tmp_path / "main.cpp").write_text(examples("cpp")[0])
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
    subprocess.run(["cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", flags], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "build/noses"], input=np.stack(frames).tobytes())
    expected = [[person["id"], *person["keypoints"][0][:2]] for people in run(clip) for person in people]
    assert len(expected) > len(frames)
    np.testing.assert_allclose(np.loadtxt(printed.splitlines()), expected, atol=1e-3, rtol=0)


def test_it_shows_and_needs_nothing_of_the_application(prefix):
    (header,) = (prefix / "include").rglob("*.h")
    assert all(name.isalpha() for name in re.findall('#include [<"](.*)[>"]', header.read_text()))
    library = prefix / "lib/libposescope.so"
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True)
    assert set(re.findall(r" T posescope::(\w+)", symbols)) == {"Network", "Tracker"}
    assert not re.search("libQt|libav(codec|format)|libsw|liblo", subprocess.check_output(["ldd", library], text=True))
