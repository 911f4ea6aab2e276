"""PP-TinyPose through rtmlib, as an oracle for heatmap networks."""

from pathlib import Path

import numpy as np
import rtmlib


def crop_pixels(box: np.ndarray) -> float:
    """How many pixels of a 192×256 crop go to one of the frame, for a box given by its corners."""
    return 256 / (1.25 * max(box[3] - box[1], (box[2] - box[0]) / 0.75))


class TinyPose:
    """rtmlib reads every heatmap network as a ViTPose, whose last cell lies on the crop's edge. So its joints are moved
    to TinyPose's grid, on which cell i lies at pixel 4i."""

    def __init__(self, model: Path) -> None:
        self.network = rtmlib.ViTPose(str(model), model_input_size=(192, 256))

    def __call__(self, bgr: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joints of the person in a box, and their scores."""
        joints, scores = self.network(bgr[..., ::-1].copy(), [box])
        origin = (box[:2] + box[2:]) / 2 - np.array([96, 128]) / crop_pixels(box)
        return origin + (joints[0] - origin) * [47 / 48, 63 / 64], scores[0]
