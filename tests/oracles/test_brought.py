"""Real files of the kinds that people bring, against ONNX Runtime, LiteRT, coremltools and COCO's labels."""

import json
import os
import re
import subprocess

import cv2
import flatbuffers
import mil
import numpy as np
import onnx
import onnxruntime
import pytest
import score
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from conftest import BUNDLED, PROGRAM, infer, is_ready, posescope, require, slow
from onnx import helper, numpy_helper
from test_coreml import checked
from test_quantized import as_written, rms

HALF, END_TO_END = "yolo11n-pose-half.onnx", "yolo26n-pose-end2end.onnx"
COARSE, FRACTIONS = "yolo11n-pose-int8.onnx", "yolo26n-pose-256-qdq-st.onnx"
WEIGHTS_ONLY, MOVENET = "yolo26n-pose-int8.tflite", "movenet-lightning-int8.tflite"
SIMPLE_POSE = "ultralight-simplepose.onnx"
# These are the APs in ONNX Runtime or LiteRT, with poses above 0.25: as the file is, and made float.
PUBLISHED_AP = {
    HALF: (0.47, 0.47),
    END_TO_END: (0.54, 0.54),
    COARSE: (0, 0.47),
    FRACTIONS: (0.23, 0.29),
    WEIGHTS_ONLY: (0.53, 0.53),
    MOVENET: (0.35, 0.38),
    SIMPLE_POSE: (0.47, 0.47),
}


def said_by_run(model, *arguments):
    command = [PROGRAM, "run", "demo", "--frames", "1", "-m", str(model), "-o", "-", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stderr, [json.loads(line) for line in done.stdout.splitlines()]


def ap_in_labelled_boxes(model, data):
    arguments = ["--labels", data / "coco/keypoints.json", "--labelled-boxes", "--json"]
    return json.loads(posescope("eval", data / "coco/images", "-m", model, *arguments))["lanes"][0]["ap"]


@pytest.mark.parametrize("name", PUBLISHED_AP)
def test_each_file_is_as_accurate_as_in_its_own_runtime(name, data, tmp_path):
    for settings, wanted in zip(("", ":precision=float"), PUBLISHED_AP[name]):
        model = f"{data}/brought/{name}{settings}"
        if name in (MOVENET, SIMPLE_POSE):
            ap = ap_in_labelled_boxes(model, data)
        else:
            posescope("run", data / "coco/images", "-m", model, "-o", tmp_path / "r.jsonl")
            frames = score.read(tmp_path / "r.jsonl")
            found = any(frame["people"] for frame in frames)
            ap = score.coco(frames, data / "coco/keypoints.json")["ap"] if found else 0
        print(name, settings, ap)
        # Made float, a file also gets its exact anchors back, which can make it better than its rounded self.
        assert wanted - 0.03 <= ap <= (1 if settings else wanted + 0.03)


@pytest.mark.parametrize("backend", ["cpu-int8", "cpu-bf16"])
@pytest.mark.parametrize("name", [HALF, END_TO_END])
def test_reduced_precision_keeps_a_yolo_models_accuracy(name, backend, data):
    require(backend)
    if backend == "cpu-bf16" and "AMX" in posescope("backends"):
        pytest.skip("AMX has no kernels for convolutions")
    arguments = ["--labels", data / "coco/keypoints.json", "-b", f"cpu,{backend}", "--max-loss", 0.01, "--json"]
    exact, reduced = json.loads(posescope("eval", data / "coco/images", "-m", data / "brought" / name, *arguments))[
        "lanes"
    ]
    assert reduced["reduced_share"] > 0.4
    assert reduced["ap"] >= exact["ap"] - 0.01


def test_what_fails_on_the_known_picture_says_so(data):
    for settings in ("", ":order=bgr:mean=0:std=255:padding=1:grid=udp:skeleton=none"):
        said, lines = said_by_run(f"{data}/brought/fastestdet.onnx{settings}")
        assert "can't be trusted" in said and "may be a detector" in lines[0]["lanes"][0]["warning"]
    assert "works in float" in said_by_run(data / "brought" / COARSE)[0]


@pytest.mark.parametrize("scaling", ["imagenet", "levels", "fractions", "signed"])
@pytest.mark.parametrize("order", ["rgb", "bgr"])
def test_the_proof_sets_a_changed_input_right(order, scaling, data, tmp_path):
    """TinyPose gets layers before its input that undo another order and scaling."""
    imagenet = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]])
    mean, deviation = {"imagenet": imagenet, "levels": (0, 1), "fractions": (0, 255), "signed": (127.5, 127.5)}[scaling]
    model = onnx.load(data / "models/tinypose.onnx")
    graph, given = model.graph, model.graph.input[0].name
    for node in graph.node:
        node.input[:] = ["as_trained" if name == given else name for name in node.input]
    for name, values in (("scale", deviation / imagenet[1]), ("shift", (mean - imagenet[0]) / imagenet[1])):
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32).reshape(3, 1, 1), name))
    graph.initializer.append(numpy_helper.from_array(np.array([0, 1, 2] if order == "rgb" else [2, 1, 0]), "order"))
    graph.node.extend(
        [
            helper.make_node("Gather", [given, "order"], ["rgb"], axis=1),
            helper.make_node("Mul", ["rgb", "scale"], ["scaled"]),
            helper.make_node("Add", ["scaled", "shift"], ["as_trained"]),
        ]
    )
    onnx.save(model, tmp_path / "changed.onnx")

    box = "--box=560,60,200,420"
    (said, ours), wanted = said_by_run(tmp_path / "changed.onnx", box), said_by_run(data / "models/tinypose.onnx", box)
    assert ("a known picture shows" in said) == ((order, scaling) != ("rgb", "imagenet"))
    np.testing.assert_allclose(*(lines[1]["people"][0]["keypoints"] for lines in (ours, wanted[1])), atol=0.01)


def woman(height, width):
    video = cv2.VideoCapture(str(BUNDLED / "demo.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, 100)
    return cv2.resize(video.read()[1][480:980, 780:1280, ::-1], (width, height))[None]


def input_for(path):
    if path.name == MOVENET:
        return woman(192, 192)
    if path.name == SIMPLE_POSE:
        return ((woman(256, 192) - np.float32(115)) / 58).transpose(0, 3, 1, 2).copy()
    side = 256 if path.name == FRACTIONS else 640
    pixels = woman(side, side) / np.float32(255)
    return pixels if path.suffix == ".tflite" else pixels.transpose(0, 3, 1, 2).copy()


def onnx_runtime_at(path, x, name):
    model = onnx.load(path)
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "spatial":
                attribute.i = 1  # MXNet writes 0 with one scale for each channel, which only the optimiser lets pass.
    del model.graph.output[:]
    model.graph.output.append(helper.make_empty_tensor_value_info(name))
    return as_written(model.SerializeToString(), x)


def litert_at(content, x, names, resolver):
    oracle = Interpreter(
        model_content=content, experimental_preserve_all_tensors=True, experimental_op_resolver_type=resolver
    )
    oracle.allocate_tensors()
    oracle.set_tensor(oracle.get_input_details()[0]["index"], x)
    oracle.invoke()
    found = {}
    for tensor in oracle.get_tensor_details():
        # A layer whose bias has taken its name gets its index too.
        first = tensor["name"].split(";")[0].replace("/", "_")
        for name in {first, f"{first}#{tensor['index']}"} & set(names):
            scale, zero = tensor["quantization"]
            found[name] = (oracle.get_tensor(tensor["index"]).astype(np.float32) - zero) * (scale or 1)
    return found


def with_float_weights(path):
    """LiteRT would also round the inputs of these weights, which the file does not ask for."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    for tensor in model.subgraphs[0].tensors:
        if tensor.type == schema.TensorType.INT8:
            buffer, axes = model.buffers[tensor.buffer], [1] * len(tensor.shape)
            axes[tensor.quantization.quantizedDimension] = -1
            real = buffer.data.view(np.int8).reshape(tensor.shape) * tensor.quantization.scale.reshape(axes)
            buffer.data, tensor.type, tensor.quantization = real.ravel().view(np.uint8), schema.TensorType.FLOAT32, None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def relative(got, expected):
    assert got.shape == expected.shape
    return np.abs(got - expected).max() / np.abs(expected).max()


def output_name(model):
    """The name that `inspect` gives for the one output, which `infer` makes a file's name of."""
    rows = [line.split("|") for line in posescope("inspect", model).splitlines()]
    (name,) = (row[1].strip() for row in rows if len(row) > 5 and row[5].strip() == "output")
    return name


@pytest.mark.parametrize("name", [HALF, END_TO_END, SIMPLE_POSE, WEIGHTS_ONLY])
def test_float_networks_agree(name, data, tmp_path):
    path = data / "brought" / name
    x = input_for(path)
    ((key, got),) = infer(path, x, "cpu", tmp_path).items()
    if name == WEIGHTS_ONLY:
        expected = litert_at(with_float_weights(path), x, [key], OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)[key]
    else:
        expected = onnx_runtime_at(path, x, output_name(path))
    print(name, relative(got, expected))
    # ONNX Runtime rounds the half file's layers to float16, and the CPU backend does not.
    assert relative(got, expected) < (1e-2 if name == HALF else 1e-3)


def with_two_kinds_of_kernel(path, x, names):
    """What the file's own runtime gives at these tensors with its plain kernels, and with its fast ones."""
    if path.suffix == ".tflite":
        resolvers = OpResolverType.BUILTIN_REF, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        return [litert_at(path.read_bytes(), x, names, resolver) for resolver in resolvers]
    return {"output0": as_written(path, x)}, {"output0": onnxruntime.InferenceSession(path).run(None, {"images": x})[0]}


@pytest.mark.parametrize("name", [COARSE, FRACTIONS, MOVENET])
def test_networks_that_round_agree(name, data, tmp_path):
    """A near tie may round either way, and a hundred layers spread that. So the outputs must be about as near to the
    oracle as its own two kinds of kernel are to each other, and the first convolution must give the very same steps."""
    path = data / "brought" / name
    x = input_for(path)
    ours = infer(path, x, "cpu", tmp_path)
    expected, other = with_two_kinds_of_kernel(path, x, ours)
    for key, got in ours.items():
        share = rms(got - expected[key]) / rms(other[key] - expected[key])
        print(name, key, share)
        assert share < 1.5
    if is_ready("cpu-int8"):
        for key, got in infer(path, x, "cpu-int8", tmp_path).items():
            share = rms(got - expected[key]) / rms(other[key] - expected[key])
            print(name, key, "in integers", share)
            # Without a dot product the weights are rounded once more.
            assert share < 1.5 or not re.search("VNNI|AMX|dot product", posescope("backends"))

    rows = [[cell.strip() for cell in line.split("|")] for line in posescope("inspect", path).splitlines()]
    first = next(i for i, row in enumerate(rows) if row[2:3] == ["conv"])
    layer = next(row[1] for row in rows[first:] if row[2] == "quantize")
    key, folder = layer.replace("/", "_"), tmp_path / "layer"
    posescope("infer", path, "-i", tmp_path / "input.npy", "-o", folder, "--tensor", layer)
    if name == MOVENET:
        wanted = with_two_kinds_of_kernel(path, x, [key])[0][key]
    else:
        wanted = onnx_runtime_at(path, x, layer.replace("_QuantizeLinear_", "_DequantizeLinear_")).transpose(0, 2, 3, 1)
    same = np.isclose(np.load(folder / f"{key}.npy"), wanted, rtol=1e-5, atol=1e-6).mean()
    print(name, "the same in the first layer:", same)
    assert same > 0.99


@pytest.mark.parametrize(
    "name", [MOVENET, SIMPLE_POSE, *map(slow, [HALF, END_TO_END, COARSE, FRACTIONS, WEIGHTS_ONLY])]
)
def test_packages(name, data, tmp_path):
    """A package has float16 weights and steps, so one that rounds may be twice as far off as another kernel."""
    path, package = data / "brought" / name, tmp_path / "m.mlpackage"
    x = input_for(path)
    posescope("export", path, "-o", package)
    planar = x.transpose(0, 3, 1, 2) if path.suffix == ".tflite" else x
    got, ours = mil.evaluate(checked(package), planar.astype(np.float32), half=False), infer(path, x, "cpu", tmp_path)
    limits = {key: 1e-2 * rms(values) for key, values in ours.items()}
    if name in (COARSE, FRACTIONS, MOVENET):
        expected, other = with_two_kinds_of_kernel(path, x, ours)
        limits = {key: 2 * rms(other[key] - expected[key]) for key in ours}
    else:
        expected = ours
    assert len(got) == len(ours)
    for index, (output, values) in enumerate(got.items()):
        (key,) = (key for key in ours if re.sub(r"[\W_]", "", output).endswith(re.sub(r"[\W_]", "", key)))
        apart = rms(values.transpose(np.argsort(mil.output_order(package, index))) - expected[key])
        print(name, key, apart / limits[key])
        assert apart < limits[key]


@pytest.mark.slow
@pytest.mark.parametrize(
    "design, options",
    [
        ("yolo11n-pose", {"nms": True}),
        ("yolo11n-pose", {"nms": True, "dynamic": True}),
        ("yolo11n-pose", {"batch": 2}),
        ("yolo11n-pose", {"batch": 2, "nms": True}),
        ("yolo26n-pose", {"batch": 3, "nms": False}),
        ("yolo26n", {"nms": False}),
    ],
)
def test_however_ultralytics_exports_it(design, options, tmp_path, monkeypatch):
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(tmp_path))
    import torch
    from ultralytics import YOLO

    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    model, x = YOLO(f"{design}.yaml"), (woman(160, 224) / np.float32(255)).transpose(0, 3, 1, 2).copy()
    with torch.no_grad():  # Left as made, the network gives nearly the same for any picture.
        for layer in model.model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
                layer.weight.fill_(0.3)
        model.model.train()(torch.from_numpy(x))
    path = tmp_path / model.export(format="onnx", simplify=False, imgsz=(160, 224), **options)

    batch = np.concatenate([x] + [x[..., ::-1]] * (options.get("batch", 1) - 1))
    expected = onnx_runtime_at(path, batch, output_name(path))
    (got,) = infer(path, x, "cpu", tmp_path).values()
    assert got.shape[2] == 735 and relative(got, expected[:1]) < 1e-3
    if len(batch) > 1:
        assert relative(got, expected[1:2]) > 5e-3, "it must see the picture"


def test_a_free_batch_before_an_unrolled_selection_is_cut_at_the_head(data, tmp_path):
    path, x = data / "brought/yolo-pose-nms-dynamic-batch8.onnx", np.random.default_rng(0).random((1, 3, 256, 256), "f")
    ((name, ours),) = infer(path, x, "cpu", tmp_path).items()
    model = onnx.load(path)
    (head,) = (node.output[0] for node in model.graph.node if node.output[0].replace("/", "_") == name)
    model.graph.output.append(helper.make_empty_tensor_value_info(head))
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run([head], {"images": x})
    assert expected.shape == (1, 56, 1344)
    np.testing.assert_allclose(ours, expected, atol=1e-3, strict=True)
