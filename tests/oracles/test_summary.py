"""Repetitions in real clips. The counts are what the clips show: squats.mp4 ends during its third squat."""

import json
import subprocess

import pytest
from conftest import posescope


def repetitions(folder, *ffmpeg):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, ffmpeg), folder / "clip.mp4"], check=True)
    posescope("run", folder / "clip.mp4", "-o", folder / "clip.jsonl")
    people = json.loads(posescope("summary", folder / "clip.jsonl", "--json"))["people"]
    assert people
    return [one for person in people for one in person["reps"]]


@pytest.mark.parametrize(
    "change", ["null", "hflip", "setpts=PTS/2", "setpts=PTS/3,fps=30", "setpts=2*PTS", "scale=iw/2:-2"]
)
def test_three_squats_of_which_the_last_is_unfinished(data, tmp_path, change):
    found = repetitions(tmp_path, "-i", data / "squats.mp4", "-vf", change)
    assert [one["unfinished"] for one in found] == [False, False, True]
    assert all(one["angle"].endswith("_knee") for one in found)


def test_a_looped_clip_has_them_each_time(data, tmp_path):
    assert len(repetitions(tmp_path, "-stream_loop", 2, "-i", data / "squats.mp4")) == 9


def test_someone_who_stands_still_has_none(data, tmp_path):
    shaky = "scale=640:-2,crop=iw-20:ih-20:10+8*sin(3*t):10+8*cos(5*t),noise=alls=20:allf=t,format=yuv420p"
    assert repetitions(tmp_path, "-loop", 1, "-t", 4, "-i", data / "warrior.jpg", "-vf", shaky) == []
