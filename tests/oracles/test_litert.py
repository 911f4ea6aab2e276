import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from conftest import BUNDLED, detector_input, infer, real_crops


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("network", ["pose_landmark_full", "pose_detection"])
def test_networks_agree_with_litert(network, backend, tmp_path):
    path = BUNDLED / f"{network}.tflite"
    real = detector_input(tmp_path) if network == "pose_detection" else real_crops("blazepose", tmp_path)[0]
    oracle = Interpreter(str(path))
    oracle.allocate_tensors()
    worst = 0
    for crop in (real, np.random.default_rng(0).random(real.shape, dtype=np.float32)):
        oracle.set_tensor(oracle.get_input_details()[0]["index"], crop)
        oracle.invoke()
        ours = infer(path, crop, backend, tmp_path)
        assert len(ours) == len(oracle.get_output_details())
        for port in oracle.get_output_details():
            expected = oracle.get_tensor(port["index"])
            assert ours[port["name"]].shape == expected.shape
            error = np.abs(ours[port["name"]] - expected).max() / max(1, np.abs(expected).max())
            assert error < (1e-2 if port["name"] == "Identity_2" else 1e-3), port["name"]
            worst = max(worst, error)
    print(f"largest error over largest magnitude: {worst:.1e}")
