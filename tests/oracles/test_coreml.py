import re
import struct

import mil
import numpy as np
import pytest
from conftest import BUNDLED, PART_NETWORKS, SMALL, detector_input, infer, part_input, posescope, real_crops, slow
from coremltools.converters.mil.backend.mil.passes.sanitize_name_strings import NameSanitizer
from scipy.special import expit


def check_protobuf(package, spec, function):
    """What Apple's compiler insists on, and its Python loader lets pass."""
    main = spec.mlProgram.functions["main"]
    assert (spec.specificationVersion, main.opset) == (7, "CoreML6")
    block = main.block_specializations["CoreML6"]
    values = list(main.inputs) + [output for op in block.operations for output in op.outputs]
    shapes = {v.name: [d.constant.size for d in v.type.tensorType.dimensions] for v in values}
    assert len(shapes) == len(values)
    for name, shape in shapes.items():
        assert re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) and NameSanitizer("var_").sanitize_name(name) == name
        assert len(shape) <= 5

    for features, names in (
        (spec.description.input, [v.name for v in main.inputs]),
        (spec.description.output, block.outputs),
    ):
        assert [(f.name, list(f.type.multiArrayType.shape)) for f in features] == [(n, shapes[n]) for n in names]
        assert {f.type.multiArrayType.dataType for f in features} == {65552}

    rebuilt = {op.outputs[0].name: op for op in function.operations}
    weights = (package / "Data/com.apple.CoreML/weights/weight.bin").read_bytes()
    blobs = 0
    for op in block.operations:
        twin = rebuilt[op.outputs[0].name]
        assert (twin.op_type, list(twin.outputs[0].shape)) == (op.type, shapes[op.outputs[0].name])
        if op.type != "const":
            assert set(op.inputs) == set(twin.input_spec.input_types), f"{op.type} leaves out a parameter"
        elif op.attributes["val"].HasField("blobFileValue"):
            blob = op.attributes["val"].blobFileValue
            mark, kind, size, start = struct.unpack_from("<IIQQ", weights, blob.offset)
            assert (blob.fileName, mark, kind) == ("@model_path/weights/weight.bin", 0xDEADBEEF, 1)
            assert (blob.offset % 64, start % 64, size) == (0, 0, 2 * np.prod(shapes[op.outputs[0].name]))
            blobs += 1
    assert struct.unpack_from("<II", weights) == (blobs, 2)


def checked(package):
    spec, function = mil.rebuild(package)
    check_protobuf(package, spec, function)
    widest = max((op.weight.shape[3] for op in function.operations if op.op_type == "conv"), default=0)
    assert widest <= 13, "M1 is reported to leave a wider kernel to the CPU"
    return function


def test_blazepose_packages(tmp_path):
    posescope("export", "blazepose", "-o", tmp_path / "b.mlpackage")
    landmarks, detector = checked(tmp_path / "b.mlpackage"), checked(tmp_path / "b-detector.mlpackage")
    cases = [(landmarks, "blazepose", crop) for crop in real_crops("blazepose", tmp_path)]
    for number, (function, model, crop) in enumerate(
        [*cases, (detector, BUNDLED / "pose_detection.tflite", detector_input(tmp_path))]
    ):
        (tmp_path / str(number)).mkdir()
        expected = infer(model, crop, "reference", tmp_path / str(number))
        heat = "Identity_3" if function is landmarks else "Identity_1"
        for half, limit in ((False, 0.05), (True, 0.1)):
            got = mil.evaluate(function, crop.transpose(0, 3, 1, 2), half)
            got = {name: x.transpose(0, 2, 3, 1) if x.ndim == 4 else x for name, x in got.items()}
            error = np.abs(expit(got[heat]) - expit(expected[heat])).max()
            print(f"{heat}, float{16 if half else 32}: {error:.1e}")
            assert error < limit and expit(expected[heat]).max() > 0.5
            assert got.keys() == expected.keys()
            for name in [] if half else got:
                assert np.abs(got[name] - expected[name]).max() < 1e-2 * max(1, np.abs(expected[name]).max()), name


@pytest.mark.parametrize("network", PART_NETWORKS)
def test_hand_and_face_packages(network, tmp_path):
    path, crop = BUNDLED / f"{network}.tflite", part_input(network)
    posescope("export", path, "-o", tmp_path / "p.mlpackage")
    function, expected = checked(tmp_path / "p.mlpackage"), infer(path, crop, "reference", tmp_path)
    for half in (False, True):
        got = mil.evaluate(function, crop.transpose(0, 3, 1, 2), half)
        for (name, x), wanted in zip(sorted(got.items()), (expected[key] for key in sorted(expected)), strict=True):
            if (network, x.size) == ("face_landmark", 1):  # the logit of its presence
                x, wanted = expit(x), expit(wanted)
            error = np.abs(x.ravel() - wanted.ravel()).max() / max(1, np.abs(wanted).max())
            print(f"{name}, float{16 if half else 32}: {error:.1e}")
            assert error < 1e-2, name


@pytest.mark.parametrize("model", [*SMALL, slow("standin")], ids=lambda model: str(model).rsplit("/")[-1])
def test_vitpose_packages(model, request, tmp_path):
    full_size = model == "standin"
    model = request.getfixturevalue("standin") if full_size else model
    posescope("export", model, "-o", tmp_path / "v.mlpackage")
    function = checked(tmp_path / "v.mlpackage")
    crop = real_crops(model, tmp_path)[0]
    expected = infer(model, crop, "reference", tmp_path)["heatmaps"]

    def error(**how):
        found = np.abs(mil.evaluate(function, crop, **how)["heatmaps"] - expected).max()
        print(f"{how}: {found:.1e}")
        return found

    assert error(half=False) < 0.05
    assert error(half=True) < 0.1
    if full_size:
        assert not error(half=True, unscale_norms=True) < 0.1
