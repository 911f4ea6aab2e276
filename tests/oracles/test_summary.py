"""Repetitions, angles and metres in real and made clips. The counts are model-labelled, from the frames."""

import json
import math
import subprocess

import cv2
import numpy as np
import pytest
from conftest import posescope, slow


def people_in(results, *options):
    return {person["id"]: person for person in json.loads(posescope("summary", results, "--json", *options))["people"]}


def tracked(folder, *ffmpeg, options=()):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, ffmpeg), folder / "clip.mp4"], check=True)
    posescope("run", folder / "clip.mp4", "-o", folder / "clip.jsonl", *options)
    return folder / "clip.jsonl"


def repetitions(folder, *ffmpeg):
    people = people_in(tracked(folder, *ffmpeg))
    assert people
    return [one for person in people.values() for one in person["reps"]]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    results = tmp_path_factory.mktemp("demo") / "demo.jsonl"
    posescope("run", "demo", "-o", results)
    return results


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


@pytest.mark.parametrize("start", [1.0, 1.2])
def test_a_range_that_begins_in_a_squat_leaves_it_unfinished(data, tmp_path, start):
    posescope("run", data / "squats.mp4", "-o", tmp_path / "a.jsonl")
    person = people_in(tmp_path / "a.jsonl", "--start", start)[1]
    assert [one["unfinished"] for one in person["reps"]] == [True, False, True]
    flat = people_in(tmp_path / "a.jsonl", "--start", start, "--picture-angles")[1]["angles"]
    assert flat["left_knee"]["oblique"] and flat["right_knee"]["oblique"]


@pytest.mark.parametrize(
    ("track", "person", "joint", "whole", "times"),
    [
        ("push-ups", 1, "elbow", 5, [3.3, 5.9, 8.6, 12.4, 16.0]),
        ("curls", 1, "right_elbow", 3, [2.7, 5.0, 7.2]),
        ("raises", 1, "shoulder", 4, [1.2, 4.7, 8.2, 11.6, 15.0]),
        ("sit-ups", 1, "hip", 1, [6.2]),
        ("cycling", 2, "knee", 17, []),
        ("jumping-jacks", 1, "shoulder", 10, []),
    ],
)
def test_the_efforts_of_an_exercise(data, track, person, joint, whole, times):
    found = people_in(data / f"exercises/{track}.jsonl")[person]["reps"]
    assert found[0]["angle"].endswith(joint)
    assert sum(not one["unfinished"] for one in found) == whole
    for time in times:
        (one,) = (one for one in found if one["start"] <= time <= one["end"])
        assert one["time"] == pytest.approx(time, abs=0.3)


def test_a_cyclists_rate_is_of_whole_turns(data):
    """17 turns of the pedals take about 14 s."""
    cyclist = people_in(data / "exercises/cycling.jsonl")[2]
    assert (cyclist["rate"], cyclist["rate_of"]) == (pytest.approx(72, abs=3), "repetitions")


@pytest.mark.parametrize(
    ("change", "crf"), [("fps=60", 23), slow("null", 23), slow("fps=36", 23), slow("fps=36", 0), slow("fps=50", 0)]
)
@pytest.mark.parametrize("mode", ["--zero-lag", slow("--causal")])
def test_a_swing_has_its_top_speed_also_with_repeated_frames(data, tmp_path, change, crf, mode):
    """Compression shakes her toes, with or without repeats, so an uneven filling checks them only lossless."""
    swing = "scale=400:-2,pad=800:ih:200:0,format=rgb24,crop=600:ih:'100+100*cos(2*PI*t)':0,format=yuv420p"
    picture = ["-loop", 1, "-framerate", 30, "-i", data / "warrior.jpg", "-t", 3]
    results = tracked(tmp_path, *picture, "-vf", f"{swing},{change}", "-crf", crf, options=[mode])
    paths = people_in(results, "--scale", "0,0,0,100,1")[1]["paths"]
    if (change, crf) == ("fps=36", 23):
        del paths["left_foot_index"], paths["right_foot_index"]
    for path in paths.values():
        assert path["top_speed"] == pytest.approx(2 * math.pi, rel=0.05)
    frames = [json.loads(line) for line in results.read_text().splitlines()[1:]]
    assert sum(frame["ms"]["network"] > 0 for frame in frames) == pytest.approx(90, abs=3)


def test_a_runners_ankle_and_cadence_also_with_each_frame_twice(data, tmp_path):
    """The clip's source gives 4.1 m/s from RTMPose, and 170 steps a minute."""
    posescope("run", data / "hard/treadmill.mp4", "-o", tmp_path / "once.jsonl")
    doubled = tracked(tmp_path, "-i", data / "hard/treadmill.mp4", "-vf", "fps=60")
    once, twice = (people_in(results, "--scale", "0,0,0,200,1")[1] for results in (tmp_path / "once.jsonl", doubled))
    for ankle in ("left_ankle", "right_ankle"):
        assert once["paths"][ankle]["top_speed"] == pytest.approx(4.1, rel=0.2)
        assert twice["paths"][ankle]["top_speed"] == pytest.approx(once["paths"][ankle]["top_speed"], rel=0.1)
    for runner in (once, twice):
        assert (runner["rate"], runner["rate_of"], runner["jumps"]) == (pytest.approx(170, abs=4), "steps", [])
    side_on = people_in(tmp_path / "once.jsonl", "--picture-angles")[1]["angles"]
    for knee in ("left_knee", "right_knee"):
        assert once["angles"][knee]["min"] == pytest.approx(side_on[knee]["min"], abs=2)


def test_a_figure_is_of_whoever_moves(data, tmp_path):
    posescope("run", data / "exercises/cycling.jsonl", "-o", tmp_path / "a.pdf")
    assert subprocess.check_output(["pdftotext", "-l", "1", tmp_path / "a.pdf", "-"], text=True).startswith("#2 in")


def test_a_leg_that_jumps_for_a_frame_adds_no_stride(demo):
    assert len([one for one in people_in(demo)[2]["reps"] if 3.2 <= one["time"] <= 3.87]) == 1


def test_a_flip_is_not_counted_with_arm_raises(demo):
    assert [one["time"] for one in people_in(demo)[1]["reps"]] == pytest.approx([0.8, 2.0], abs=0.2)


def test_a_walkers_range_takes_in_her_extension(demo):
    angles = people_in(demo, "--start", 2, "--end", 6)[2]["angles"]
    right = {"left_hip": 51, "right_hip": 54, "left_shoulder": 75, "right_shoulder": 83}
    assert {name: angles[name]["range"] for name in right} == pytest.approx(right, abs=3)
    assert not angles["left_hip"]["oblique"]


@pytest.mark.parametrize("mirror", ["null", slow("hflip")])
def test_a_trunk_that_sways_by_20_degrees_each_way(data, tmp_path, mirror):
    still = "trim=end_frame=1,scale=360:640,pad=640:640:140:0:gray,loop=89:1,setpts=N/30/TB"
    sway = f"{still},rotate=20*PI/180*sin(2*PI*t/1.5):c=gray,{mirror}"
    results = tracked(tmp_path, "-i", data / "squats.mp4", "-vf", sway, "-r", 30)
    assert people_in(results, "--picture-angles")[1]["angles"]["trunk_lean"]["range"] == pytest.approx(40, abs=3)


@pytest.mark.parametrize(("fps", "seconds"), [(30, 1), slow(30, 3), slow(120, 0.5)])
def test_a_person_who_is_moved_along_a_known_path(data, tmp_path, fps, seconds):
    """She goes 2 m across and 0.3 m up, starting and stopping smoothly. In the clip she stands 836 pixels tall."""
    picture = cv2.resize(cv2.VideoCapture(str(data / "squats.mp4")).read()[1], (360, 640), interpolation=cv2.INTER_AREA)
    per_metre = 418 / 1.7
    for frame in range(round((seconds + 1) * fps)):
        share = (1 - math.cos(math.pi * np.clip((frame / fps - 0.5) / seconds, 0, 1))) / 2
        move = np.array([[1, 0, 40 + 2 * per_metre * share], [0, 1, 80 - 0.3 * per_metre * share]])
        cv2.imwrite(str(tmp_path / f"{frame}.bmp"), cv2.warpAffine(picture, move, (960, 720), borderValue=(170,) * 3))
    results = tracked(tmp_path, "-r", fps, "-i", tmp_path / "%d.bmp", "-pix_fmt", "yuv420p")
    distance = math.hypot(2, 0.3)
    for scale in (["--height", 1.7], ["--scale", f"0,0,{per_metre},0,1"]):
        for joint in ("nose", "left_hip", "right_ankle"):
            path = people_in(results, *scale)[1]["paths"][joint]
            assert path["distance"] == pytest.approx(distance, rel=0.02)
            assert path["top_speed"] == pytest.approx(distance * math.pi / 2 / seconds, rel=0.05)
