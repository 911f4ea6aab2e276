"""Clips on which trackers go wrong, with the default model and with a heatmap model behind a person detector."""

import json
import subprocess

import numpy as np
import pytest
import score
from conftest import posescope

STILL = "loop={}:1,setpts=N/30/TB"


@pytest.fixture(params=["blazepose", "tinypose"])
def run(request, data, tmp_path):
    def run(source, *options):
        if request.param == "tinypose":
            options += ("-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx")
        posescope("run", source, *options, "-o", tmp_path / "r.jsonl")
        return score.read(tmp_path / "r.jsonl")

    return run


@pytest.fixture
def edit(data, tmp_path):
    def edit(graph, *clips):
        inputs = [word for clip in clips for word in ("-i", data / clip)]
        command = ["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, "-r", "30", tmp_path / "clip.mp4"]
        subprocess.run(command, check=True)
        return tmp_path / "clip.mp4"

    return edit


def ids(frames):
    return {person["id"] for frame in frames for person in frame["people"]}


def test_a_head_at_a_laptop(run, edit):
    graph = f"trim=end_frame=1,crop=200:150:230:145,scale=640:480,{STILL.format(59)},noise=alls=4:allf=t"
    frames = run(edit(graph, "squats.mp4"))
    assert sum(bool(frame["people"]) for frame in frames) >= 57 and ids(frames) == {1}


def test_a_scene_cut(run, edit):
    second = f"trim=end_frame=1,scale=200:356,pad=576:576:195:135:gray,setsar=1,{STILL.format(29)}"
    frames = run(edit(f"[0]trim=end_frame=30,setsar=1[a];[1]{second}[b];[a][b]concat", "yoga.mp4", "squats.mp4"))
    assert (ids(frames[:30]), ids(frames[30:])) == ({1}, {2})


def test_a_covered_face(run, edit, data):
    frames = run(edit("drawbox=x=260:y=175:w=56:h=58:c=gray:t=fill", "yoga.mp4"))
    scores = score.subject(frames, data / "yoga.joints.json")
    assert scores["found"] >= 0.95 and scores["mirrored"] <= 5, scores


ATHLETE = "487,499,300,808"  # His box in the first frame of crossing.mp4.


def test_a_crossing_never_gives_a_boxs_id_to_someone_else(run, data):
    frames = run(data / "crossing.mp4", "--box", ATHLETE)
    scores = score.subject(frames, data / "crossing.joints.json")
    assert scores["stolen"] <= 5 and ids(frames) == {1}, scores
    assert all(frame["people"] for frame in frames[:35]), "he is in plain view until their heads meet"


@pytest.mark.parametrize("run", ["blazepose"], indirect=True)
@pytest.mark.parametrize("options", [[], ["--causal"], ["--box", ATHLETE], ["--box", ATHLETE, "--causal"]])
def test_someone_has_their_id_again_once_their_head_is_clear(run, data, options):
    """BlazePose sees nobody whose head is hidden. His is out again from frame 84."""
    frames = run(data / "crossing.mp4", *options)
    clear = frames[:35] + frames[84:]
    scores = score.subject(clear, data / "crossing.joints.json")
    assert scores["found"] * len(frames) >= 35 + 0.8 * len(frames[84:]), scores


@pytest.mark.parametrize("run", ["tinypose"], indirect=True)
def test_someone_in_a_box_is_kept_through_the_whole_crossing(run, data):
    scores = score.subject(run(data / "crossing.mp4", "--box", ATHLETE), data / "crossing.joints.json")
    assert scores["found"] >= 0.9, scores


@pytest.mark.parametrize("run", ["tinypose"], indirect=True)
def test_a_crossing_without_a_box(run, data):
    assert score.subject(run(data / "crossing.mp4"), data / "crossing.joints.json")["found"] >= 0.9


def test_a_bystander(run, data):
    scores = score.subject(run(data / "bystander.mp4", "--max-people", 1), data / "bystander.joints.json")
    assert scores["found"] >= 0.9 and scores["mirrored"] <= 5, scores


@pytest.mark.parametrize("run", ["blazepose"], indirect=True)
@pytest.mark.parametrize("clip, people", [("trio.mp4", 3), ("classroom.gif", 4)])
def test_everyone_in_a_group_has_their_own_skeleton(run, data, clip, people):
    scores = score.group(run(data / clip), (data / clip).with_suffix(".group.json"))
    assert scores["found"] >= 0.95 and scores["wrong_per_frame"] <= 0.05 and scores["ids"] == people, scores


def test_someone_who_turns_to_lying_and_upside_down(run, edit, data):
    clip = edit(f"trim=end_frame=1,{STILL.format(119)},rotate='min(t,2.5)*PI/2.5':c=gray", "yoga.mp4")
    frames = run(clip, "--causal")
    assert all(frame["people"] for frame in frames) and ids(frames) == {1}
    label = json.loads((data / "yoga.joints.json").read_text())[0]
    inverted = 575 - np.array([label[name] for name in score.COCO])
    assert score.apart(frames[-1]["people"][0]["xy"], inverted, score.LIMBS) < 0.05 * np.ptp(inverted, axis=0).max()


def test_an_empty_room(run, edit):
    for part in ("crop=230:400:0:100", "crop=200:400:376:100"):
        clip = edit(f"{part},noise=alls=4:allf=t", "yoga.mp4")
        assert not ids(run(clip, "--frames", 60))
        clip.unlink()


@pytest.mark.parametrize("run", ["blazepose"], indirect=True)
def test_zero_lag_is_nearer_the_truth_and_no_shakier(run, data):
    live, both = (
        score.joints(run(data / "yoga.mp4", flag), data / "yoga.joints.json") for flag in ("--causal", "--zero-lag")
    )
    assert both["error"] < live["error"] and both["shake"] <= live["shake"], (live, both)
