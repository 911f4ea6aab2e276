"""Norms and softmaxes in each spelling, at sizes whose squares and powers overflow float16, against ONNX Runtime."""

import cv2
import half_precision
import mil
import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import BUNDLED, SMALL, infer, is_ready, posescope, run_exported, slow
from onnx import numpy_helper
from respell_rtmpose import respell
from test_coreml import checked
from test_onnx import crop_pixels, error, people
from test_onnx_operators import TOKENS, X, f, i, network, op

SQUARE, MEAN = op("Mul", "x", "x"), op("ReduceMean", "x", i(1))
CENTRED, POWERS = op("Sub", "x", MEAN), op("Exp", "x")


def over_root(top, radicand):
    return op("Div", top, op("Sqrt", radicand))


def scale_norm(length):
    return op("Div", TOKENS, op("Clip", op("Mul", length, f(0.5)), np.float32(1e-5)))


IDIOMS = {
    "ScaleNorm by ReduceL2": scale_norm(op("ReduceL2", TOKENS, i(-1))),
    "ScaleNorm by Mul": scale_norm(op("Sqrt", op("ReduceSum", op("Mul", TOKENS, TOKENS), i(-1)))),
    "ScaleNorm by Abs": scale_norm(op("Pow", op("ReduceSum", op("Pow", op("Abs", TOKENS), f(2)), i(-1)), f(0.5))),
    "ScaleNorm by ReduceSumSquare": scale_norm(op("Sqrt", op("ReduceSumSquare", TOKENS, i(-1)))),
    "PyTorch's normalize": op("Div", "x", op("Expand", op("Max", op("ReduceL2", "x", i(1)), f(1e-12)), i(*X.shape))),
    "TensorFlow's l2_normalize": over_root("x", op("Max", op("ReduceSum", SQUARE, i(3)), f(1e-12))),
    "RMSNorm": op("Mul", "x", op("Pow", op("Add", op("ReduceMean", SQUARE, i(3)), f(1e-6)), f(-0.5))),
    "a norm with a large epsilon": over_root("x", op("Add", op("ReduceSum", SQUARE, i(2)), f(1e5))),
    "layer norm by a reciprocal": op(
        "Mul",
        CENTRED,
        op(
            "Reciprocal",
            op("Sqrt", op("Add", f(1e-6), op("Div", op("ReduceSum", op("Pow", CENTRED, f(2)), i(1)), f(4)))),
        ),
    ),
    "layer norm by moments": over_root(
        CENTRED, op("Add", op("Max", f(0), op("Sub", op("ReduceMean", SQUARE, i(1)), op("Mul", MEAN, MEAN))), f(1e-6))
    ),
    "a norm over height and width": over_root("x", op("Add", op("ReduceMean", SQUARE, i(2, 3)), f(1e-5))),
    "softmax over channels": op("Div", POWERS, op("ReduceSum", POWERS, i(1))),
    "softmax over height and width": op("Div", POWERS, op("ReduceSum", POWERS, i(2, 3))),
    "sigmoid": op("Reciprocal", op("Add", op("Exp", op("Neg", "x")), f(1))),
}


def in_the_networks_order(package, function, x):
    (got,) = mil.evaluate(function, x, half=True).values()
    return got.transpose(np.argsort(mil.output_order(package)))


@pytest.mark.parametrize("idiom", IDIOMS)
def test_idiom(idiom, tmp_path):
    path, package = tmp_path / "case.onnx", tmp_path / "m.mlpackage"
    onnx.save(network(IDIOMS[idiom]), path)
    x = (X * (15 if idiom.startswith(("softmax", "sigmoid")) else 300)).astype(np.float16).astype(np.float32)
    x[:, :, 0, 0] = x[:, 0, 1] = 0  # a vector of zeros along the channels, and one along the width
    expected = onnxruntime.InferenceSession(path).run(None, {"x": x})[0]
    assert np.isfinite(expected).all()

    (exact,) = infer(path, x, "cpu", tmp_path).values()
    (exported,) = run_exported(path, x, tmp_path).values()
    assert max(error(exact, expected), error(exported, expected)) < 1e-5
    (simulated,) = infer(path, x, "ane-sim", tmp_path).values()
    (rounded,), not_finite = half_precision.evaluate(tmp_path / "exported.onnx", x)
    posescope("export", path, "-o", package)
    packaged = in_the_networks_order(package, checked(package), x)
    (halved,) = run_exported(path, x, tmp_path, precision="float16").values()
    assert not_finite == []
    assert all(error(got, expected) < 1e-2 for got in (simulated, rounded, packaged, halved))


@pytest.mark.parametrize("model", ["blazepose", SMALL[0], slow("models/tinypose.onnx"), slow("standin")], ids=str)
def test_a_float16_export_has_half_the_size_and_the_same_joints(model, request, tmp_path):
    if model == "standin":
        model = request.getfixturevalue("standin")
    elif str(model).startswith("models"):
        model = request.getfixturevalue("data") / model
    sizes, found = [], []
    for precision in ("float32", "float16"):
        path = tmp_path / f"{precision}.onnx"
        posescope("export", model, "-o", path, "--precision", precision)
        sizes.append(sum(numpy_helper.to_array(constant).nbytes for constant in onnx.load(path).graph.initializer))
        backend = "onnxruntime-cpu" if is_ready("onnxruntime-cpu") else "cpu"
        (frame,) = people("demo", "--frames", 1, "--box", "590,80,130,370", "-m", path, "-b", backend)
        found.append(np.array(frame[0]["keypoints"]))
    assert sizes[1] / sizes[0] == pytest.approx(0.5, abs=0.01)
    assert np.median(np.linalg.norm((found[0] - found[1])[:, :2], axis=1)) < 0.5


def test_a_weight_past_float16_is_named_and_a_mask_is_kept(tmp_path):
    path = tmp_path / "case.onnx"
    onnx.save(network(op("Add", "x", f(1e5))), path)
    posescope("export", path, "-o", tmp_path / "half.onnx", "--precision", "float16", status=2)
    assert not (tmp_path / "half.onnx").exists()
    onnx.save(network(op("Softmax", op("Add", "x", f(*[0, -1e9] * 5)))), path)
    (got,) = run_exported(path, X, tmp_path, precision="float16").values()
    assert error(got, onnxruntime.InferenceSession(path).run(None, {"x": X})[0]) < 1e-2


def test_a_sum_that_broadcasts_across_another_axis_is_no_softmax(tmp_path):
    powers = op("Exp", op("Slice", "x", i(0), i(6), i(3)))
    onnx.save(
        network(op("Div", powers, op("Unsqueeze", op("ReduceSum", powers, i(3), keepdims=0), i(2)))),
        tmp_path / "a.onnx",
    )
    (got,) = infer(tmp_path / "a.onnx", X, "cpu", tmp_path).values()
    assert error(got, onnxruntime.InferenceSession(tmp_path / "a.onnx").run(None, {"x": X})[0]) < 1e-5


@pytest.fixture(params=["published", "abs"])
def rtmpose(request, data, tmp_path):
    respell(data / "models/rtmpose-t-standin.onnx", tmp_path / "rtmpose.onnx", request.param)
    return tmp_path / "rtmpose.onnx"


def test_rtmpose_tracks_on_the_simulator(rtmpose):
    exact, simulated = (people("demo", "--frames", 30, "-m", rtmpose, "-b", backend) for backend in ("cpu", "ane-sim"))
    ids = [[[person["id"] for person in frame] for frame in frames] for frames in (exact, simulated)]
    assert ids[0] == ids[1] and all(ids[0])
    x, y, width, height = box = (590, 80, 130, 370)
    limit = 0.01 * 256 / crop_pixels([x, y, x + width, y + height])
    options = ["--box", ",".join(map(str, box)), "--max-px", limit, "--no-layers"]
    posescope("validate", "demo", "-m", rtmpose, "-b", "cpu,ane-sim", *options)


def test_rtmposes_exports_stay_finite(rtmpose, tmp_path):
    man = cv2.VideoCapture(str(BUNDLED / "demo.mp4")).read()[1][34:496, 482:828, ::-1]
    x = (cv2.resize(man, (192, 256)).transpose(2, 0, 1)[None].astype(np.float32) - 115) / 58
    expected = onnxruntime.InferenceSession(rtmpose).run(None, {"input": x})
    assert half_precision.evaluate(rtmpose, x)[1], "the file itself overflows"
    for name in ("m.onnx", "m.mlpackage"):
        posescope("export", rtmpose, "-o", tmp_path / name)
    exported, not_finite = half_precision.evaluate(tmp_path / "m.onnx", x)
    packaged = list(mil.evaluate(checked(tmp_path / "m.mlpackage"), x, half=True).values())
    halved = list(run_exported(rtmpose, x, tmp_path, precision="float16").values())
    assert not_finite == []
    assert all(error(got, wanted) < 0.1 for got, wanted in zip(exported + packaged + halved, 3 * expected, strict=True))
