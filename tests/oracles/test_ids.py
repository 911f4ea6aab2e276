"""People and their ids in three clips of MOTChallenge, and in clips that are hard on single rules."""

import numpy as np
import pytest
import score
from conftest import posescope, slow

CLIPS = ("campus", "kitti", "street")


def model_options(model, data):
    return {
        "blazepose": [],
        "tinypose": ["-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx"],
        "yolo": ["-m", data / "brought/yolo26n-pose-end2end.onnx"],
    }[model]


@pytest.fixture
def run(data, tmp_path):
    def run(clip, model, *options):
        posescope("run", data / clip, *model_options(model, data), *options, "-o", tmp_path / "r.jsonl")
        return score.read(tmp_path / "r.jsonl")

    return run


@pytest.fixture
def means(run, data):
    def means(model, *options):
        each = [score.tracks(run(f"tracks/{c}.mp4", model, *options), data / f"tracks/{c}.gt.txt") for c in CLIPS]
        print(each)
        return {name: np.mean([scores[name] for scores in each]) for name in each[0]}

    return means


def test_the_default_finds_most_people_and_hardly_any_ghost(means):
    """Merely joining the tracks of a clip with those of its reverse gives an IDF1 of 0.83, and finds 76%."""
    scores = means("blazepose")
    assert scores["idf1"] >= 0.83 and scores["found"] >= 0.76 and scores["precision"] >= 0.97, scores


@pytest.mark.slow
def test_a_body_detector_gives_few_ids_and_few_ghosts(means):
    """The clips have 33 people."""
    scores = means("tinypose")
    assert scores["idf1"] >= 0.87 and scores["precision"] >= 0.94 and len(CLIPS) * scores["ids"] <= 42, scores


@pytest.mark.slow
def test_hindsight_helps_a_one_stage_model(means):
    assert means("yolo")["idf1"] > means("yolo", "--causal")["idf1"]


@pytest.mark.parametrize("mode", ["--causal", slow("--zero-lag")])
def test_a_reflection_never_takes_the_subjects_place(run, mode):
    frames = run("hard/mirror-flip-max1.mp4", "blazepose", "--max-people", 1, mode)
    assert [[person["id"] for person in frame["people"]] for frame in frames] == [[1]] * 215


@pytest.mark.parametrize("mode", ["--causal", slow("--zero-lag")])
def test_an_athlete_keeps_his_id_through_a_backflip(run, mode):
    """He is the largest person before and after it. The other is his image in a mirror."""
    frames = run("hard/mirror-flip.mp4", "tinypose", mode)
    first, last = (max(frame["people"], key=lambda person: person["box"][3]) for frame in (frames[0], frames[-1]))
    assert first["id"] == last["id"]
