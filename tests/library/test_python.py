"""The installed Python module, against the commands. tests/library/run installs it."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import posescope
import pytest
from conftest import ROOT, command, examples, run

DATA = ROOT / "tests/data"
FREE_SIZE = DATA / "networks/yolo-pose.onnx"


@pytest.fixture(scope="module")
def tracker():
    return posescope.Tracker()


def track(frames, **options):
    tracker = posescope.Tracker(**options)
    return [tracker(frame, time=number / 30) for number, frame in enumerate(frames)]


def assert_same(tracked, saved):
    assert [[person.id for person in people] for people in tracked] == [[p["id"] for p in people] for people in saved]
    assert any(saved)
    for person, expected in zip(sum(tracked, []), sum(saved, [])):
        expected = expected | {f"{side}_hand": points for side, points in expected.get("hands", {}).items()}
        for name in ("score", "box", "keypoints", "world", "left_hand", "right_hand", "face"):
            values = np.float32(expected[name]) if name in expected else None
            np.testing.assert_array_equal(getattr(person, name), values, name)
        assert [ring.tolist() for ring in person.mask] == [np.float32(r).tolist() for r in expected.get("mask", [])]


def python(code, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | variables
    return subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)


def test_the_manuals_examples(clip, frames, tmp_path):
    shutil.copy(clip, tmp_path)
    cv2.imwrite(str(tmp_path / "photo.png"), frames[-1])
    shutil.copy(FREE_SIZE, tmp_path / "net.onnx")
    video, picture = (python(example, tmp_path) for example in examples("python"))
    assert video.stderr + picture.stderr == ""
    expected = [[person["id"], *person["keypoints"][0]] for people in run(clip) for person in people]
    np.testing.assert_array_equal(np.loadtxt(video.stdout.splitlines(), np.float32), np.float32(expected))
    assert picture.stdout.startswith(f"{len(run(tmp_path / 'photo.png')[0])} people\n{{'")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"smooth": False, "max_people": 1, "threads": 1}, ["--no-smooth", "--max-people", 1, "--threads", 1]),
        ({"backend": "ane-sim"}, ["--backend", "ane-sim"]),
        ({"model": DATA / "checkpoints/simple"}, ["--model", DATA / "checkpoints/simple"]),
    ],
)
def test_each_option_gives_the_poses_of_run(clip, frames, options, flags):
    assert_same(track(frames[:6], **options), run(clip, "--frames", 6, *flags))


@pytest.mark.parametrize(
    ("model", "detector"),
    [("models/tinypose.onnx", "models/yolox-nano.onnx"), ("brought/yolo11n-pose-half.onnx", None)],
)
def test_files_that_people_bring_give_the_poses_of_run(clip, frames, model, detector):
    data = Path(os.environ.get("POSESCOPE_TEST_DATA", "unset"))
    if not data.is_dir():
        pytest.skip("POSESCOPE_TEST_DATA does not name the data that docs/testing.md lists")
    flags = ["--model", data / model, *(["--detector", data / detector] if detector else [])]
    assert_same(
        track(frames[:6], model=data / model, detector=detector and data / detector), run(clip, "--frames", 6, *flags)
    )


def test_parts_and_pictures_are_those_of_run(tmp_path):
    video = cv2.VideoCapture(str(ROOT / "build/release/data/demo.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, 100)
    near = video.read()[1][490:994, 850:1260]
    cv2.imwrite(str(tmp_path / "near.png"), near)
    people = posescope.Tracker(parts=["world", "hands", "face", "mask"]).picture(near)
    assert_same([people], run(tmp_path / "near.png", "--parts", "world,hands,face,mask"))
    assert people[0].mask and people[0].world.shape == (33, 3)
    assert people[0].left_hand is not None or people[0].right_hand is not None


def test_a_picture_and_the_clocks_start_leave_a_video_alone(clip, frames):
    tracker, tracked = posescope.Tracker(), []
    for number, frame in enumerate(frames[:4]):
        tracked.append(tracker(frame, time=number / 30 - 2))
        tracker.picture(frames[-1][:, ::-1])
    assert_same(tracked, run(clip, "--frames", 4))


@pytest.mark.parametrize(
    "view_of",
    [
        lambda frame: frame[10:-3, 101:-90],
        lambda frame: frame[:, ::-1],
        lambda frame: frame[::-1].copy()[::-1],
        lambda frame: frame[..., ::-1].copy()[..., ::-1],
        lambda frame: np.asfortranarray(frame),
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA)[..., :3],
        lambda frame: np.broadcast_to(frame[..., 1:2], frame.shape),
    ],
)
def test_a_view_is_read_as_its_copy(tracker, frames, view_of):
    view = view_of(frames[0])
    assert not view.flags.c_contiguous
    seen, expected = (np.stack([person.keypoints for person in tracker.picture(x)]) for x in (view, view.copy()))
    np.testing.assert_array_equal(seen, expected)


@pytest.mark.parametrize(
    ("frame", "kind", "cause"),
    [
        (np.zeros((9, 9, 3), np.float32), ValueError, "uint8.* float32"),
        (np.zeros((9, 9, 3), np.uint16), ValueError, "uint8.* uint16"),
        (np.zeros((9, 9, 3), bool), ValueError, "uint8.* bool"),
        (np.zeros((9, 9), np.uint8), ValueError, "grey"),
        (np.zeros((9, 9, 1), np.uint8), ValueError, "grey"),
        (np.zeros((9, 9, 4), np.uint8), ValueError, "height, width, 3"),
        (np.zeros((3, 9, 9), np.uint8), ValueError, "height, width, 3"),
        (np.zeros((0, 9, 3), np.uint8), ValueError, "empty"),
        (np.broadcast_to(np.uint8(0), (12000, 12000, 3)), ValueError, "past the limit"),
        (np.zeros((9, 9, 3), object), TypeError, "object"),
        (None, TypeError, "NoneType, which OpenCV gives"),
        ("photo.png", TypeError, "str"),
    ],
)
def test_a_wrong_frame_is_refused_with_its_cause(tracker, frame, kind, cause):
    for call in (tracker.picture, lambda x: tracker(x, time=0)):
        with pytest.raises(kind, match=cause):
            call(frame)


def test_frames_of_any_size_are_taken():
    sizes = [(1, 1), (1, 500), (500, 1), (2, 3), (31, 17), (9, 4000)]
    assert track([np.full((*size, 3), 128, np.uint8) for size in sizes]) == [[]] * len(sizes)


def test_a_wrong_time_is_refused_and_changes_nothing(clip, frames):
    tracker = posescope.Tracker()
    tracked = [tracker(frames[0], time=0)]
    for time, cause in [(-0.1, "backwards"), (float("nan"), "number"), (float("inf"), "number")]:
        with pytest.raises(ValueError, match=cause):
            tracker(frames[1], time=time)
    with pytest.raises(TypeError):
        tracker(frames[1])
    assert_same([*tracked, tracker(frames[1], time=1 / 30)], run(clip, "--frames", 2))
    with pytest.raises(ValueError, match="has stood at 1 "):
        for _ in range(31):
            tracker(frames[0][:8, :8], time=1)


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"backend": "gpu"}, ValueError, "unknown backend"),
        ({"detector": "eyes"}, ValueError, "unknown detector"),
        ({"parts": ["tail"]}, ValueError, "tail"),
        ({"threads": -1}, ValueError, "threads"),
        ({"max_people": -1}, ValueError, "max_people"),
        ({"model": "lost.onnx"}, RuntimeError, "no file"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(options, kind, cause):
    with pytest.raises(kind, match=cause):
        posescope.Tracker(**options)


def test_what_cannot_be_trusted_warns():
    with pytest.warns(RuntimeWarning, match="can't be trusted"):
        posescope.Tracker(DATA / "known/scattered.onnx")
    with pytest.warns(RuntimeWarning, match="simulated"):
        posescope.Tracker(backend="ane-sim")


def test_two_trackers_run_on_two_threads(clip, frames):
    with ThreadPoolExecutor(2) as pool:
        for tracked in pool.map(track, [frames[:8]] * 2):
            assert_same(tracked, run(clip, "--frames", 8))


def test_other_threads_run_while_it_works(tracker, frames):
    """With so long an interval, Python changes threads only where one gives the GIL up."""
    interval, working, seen = sys.getswitchinterval(), [], []
    gate = threading.Lock()
    gate.acquire()
    watcher = threading.Thread(target=lambda: gate.acquire() and seen.extend(working))
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        working.append(True)
        gate.release()
        tracker.picture(frames[0])
        working.clear()
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen


def test_a_forked_process_is_told_to_make_its_own(tmp_path):
    code = """if True:
        import os, numpy, posescope
        tracker, frame = posescope.Tracker(), numpy.zeros((64, 64, 3), numpy.uint8)
        if os.fork() == 0:
            print(posescope.Tracker().picture(frame))
            tracker.picture(frame)
        os.wait()"""
    done = python(code, tmp_path)
    assert done.stdout == "[]\n" and "make one in each process" in done.stderr


@pytest.mark.parametrize(("model", "shape"), [(FREE_SIZE, (1, 3, 96, 64)), ("blazepose", (1, 256, 256, 3))])
def test_a_network_gives_what_infer_writes(model, shape, tmp_path):
    x = np.random.default_rng(0).random(shape)[:, ::-1]
    np.save(tmp_path / "x.npy", x)
    command("infer", model, "--input", tmp_path / "x.npy", "--output", tmp_path / "out")
    network = posescope.Network(model)
    outputs = network(x)
    network(np.zeros(shape, np.float16))  # This must not change the arrays that were returned.
    assert set(outputs) == {path.stem for path in (tmp_path / "out").iterdir()}
    for name, array in outputs.items():
        np.testing.assert_array_equal(array, np.load(tmp_path / f"out/{name}.npy"), strict=True)
    for wrong, cause in [(x[0], "expects shape"), (x.astype(np.uint8), "expects type")]:
        with pytest.raises(ValueError, match=cause):
            network(wrong)
    with pytest.raises(TypeError):
        network(x, x)


def test_a_missing_library_is_named_with_its_command(tmp_path):
    shutil.copytree(Path(posescope.__file__).parent, tmp_path / "posescope", ignore=shutil.ignore_patterns("lib*.so*"))
    errors = python("import posescope", tmp_path).stderr
    assert "libposescope.so" in errors and "apt-get install" in errors and "libhwy-dev" in errors


def test_the_stubs_fit_the_module_and_the_manual(tmp_path):
    for name in ("Network", "Person", "Tracker"):
        stub = (
            Path(posescope.__file__).with_name("_native.pyi").read_text().split(f"class {name}")[1].split("class ")[0]
        )
        assert all(f"def {member}(" in stub for member in vars(getattr(posescope, name)) if member[0] != "_")
    (tmp_path / "example.py").write_text("import posescope\nposescope.Tracker().picture()\n" + examples("python")[0])
    checked = python("import mypy.api; print(mypy.api.run(['example.py'])[0])", tmp_path).stdout
    assert 'Missing positional argument "frame"' in checked and "Found 1 error" in checked, checked


def test_a_large_model_leaves_the_hosts_signals_alone(tmp_path):
    networks = DATA / "networks"
    for name in ("heatmaps.onnx", "heatmaps.data"):
        (tmp_path / name).write_bytes((networks / name).read_bytes())
    os.truncate(tmp_path / "heatmaps.data", 64 << 20)

    def handler():
        action = ctypes.create_string_buffer(256)
        assert ctypes.CDLL(None).sigaction(signal.SIGBUS, None, action) == 0
        return action.raw[:8]

    before = handler()
    posescope.Network(str(tmp_path / "heatmaps.onnx"), backend="reference")
    assert handler() == before
