import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from conftest import BUNDLED, PART_NETWORKS, detector_input, infer, part_input, real_crops, run_exported


@pytest.mark.parametrize("backend", ["cpu", "reference", "export"])
@pytest.mark.parametrize("network", ["pose_landmark_full", "pose_detection", *PART_NETWORKS])
def test_networks_agree_with_litert(network, backend, tmp_path):
    path = BUNDLED / f"{network}.tflite"
    if network in PART_NETWORKS:
        real = part_input(network)
    else:
        real = detector_input(tmp_path) if network == "pose_detection" else real_crops("blazepose", tmp_path)[0]
    oracle = Interpreter(str(path))
    oracle.allocate_tensors()
    worst = 0
    for crop in (real, np.random.default_rng(0).random(real.shape, dtype=np.float32)):
        oracle.set_tensor(oracle.get_input_details()[0]["index"], crop)
        oracle.invoke()
        ours = run_exported(path, crop, tmp_path) if backend == "export" else infer(path, crop, backend, tmp_path)
        assert len(ours) == len(oracle.get_output_details())
        for port in oracle.get_output_details():
            expected = oracle.get_tensor(port["index"])
            assert ours[port["name"]].shape == expected.shape
            error = np.abs(ours[port["name"]] - expected).max() / max(1, np.abs(expected).max())
            is_mask = (network, port["name"]) == ("pose_landmark_full", "Identity_2")
            assert error < (1e-2 if is_mask else 1e-3), port["name"]
            worst = max(worst, error)
    print(f"largest error over largest magnitude: {worst:.1e}")


def test_blazepose_is_exported_with_its_detector(tmp_path):
    crop, tile = real_crops("blazepose", tmp_path)[0], detector_input(tmp_path)
    for network, x, file in (("landmark_full", crop, "exported"), ("detection", tile, "exported-detector")):
        oracle = Interpreter(str(BUNDLED / f"pose_{network}.tflite"))
        oracle.allocate_tensors()
        oracle.set_tensor(oracle.get_input_details()[0]["index"], x)
        oracle.invoke()
        expected = {port["name"]: oracle.get_tensor(port["index"]) for port in oracle.get_output_details()}
        got = run_exported("blazepose", x, tmp_path, f"{file}.onnx")
        assert got.keys() >= {"Identity", "Identity_1"}
        for name in got.keys() - {"Identity_2"}:  # the mask, which is checked above
            assert np.abs(got[name] - expected[name]).max() < 1e-3 * max(1, np.abs(expected[name]).max()), name
