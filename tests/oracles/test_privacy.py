"""--privacy faces, against the faces that COCO's labels and a person detector's boxes give."""

import json

import cv2
import numpy as np
import pytest
import score
from conftest import BUNDLED, posescope


def is_sharp(original, shown, centre, reach):
    """Whether over half of the square is the picture's own."""
    place = tuple(slice(max(0, int(c - reach)), int(c + reach) + 1) for c in centre[::-1])
    return (original[place] == shown[place]).all(axis=2).mean() > 0.5


def labelled_faces(labels):
    names = {image["id"]: image["file_name"] for image in labels["images"]}
    for person in labels["annotations"]:
        head = np.reshape(person["keypoints"][:15], (5, 3))
        seen = head[head[:, 2] > 0, :2]
        if head[0, 2] == 2 and (width := np.ptp(seen, axis=0).max()) >= 16:
            yield names[person["image_id"]], head[:3][head[:3, 2] == 2, :2].mean(axis=0), width


@pytest.mark.parametrize("options", [(), ("--max-people", 1)])
def test_no_labelled_face_stays_sharp(options, data, tmp_path):
    faces = list(labelled_faces(json.loads((data / "coco/keypoints.json").read_text())))
    names = sorted({name for name, _, _ in faces})
    pictures = [data / "coco/images" / name for name in names]
    posescope("run", *pictures, *options, "--privacy", "faces", "--confidence", 1, "-o", tmp_path / "{name}.png")
    assert len(faces) >= 29
    for name, centre, width in faces:
        shown = cv2.imread(str((tmp_path / name).with_suffix(".png")))
        assert not is_sharp(cv2.imread(str(data / "coco/images" / name)), shown, centre, width / 3), name


def test_no_frame_of_the_demo_shows_a_face(data, tmp_path):
    """The faces are model-labelled, by TinyPose after YOLOX-nano."""
    models = ["-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx"]
    posescope("run", "demo", *models, "-o", tmp_path / "faces.jsonl")
    posescope("run", "demo", "--privacy", "faces", "--confidence", 1, "-o", tmp_path / "private.mkv")
    videos = [cv2.VideoCapture(str(path)) for path in (BUNDLED / "demo.mp4", tmp_path / "private.mkv")]
    kept = []
    for frame in score.read(tmp_path / "faces.jsonl"):
        pictures = [video.read()[1][..., 1].astype(np.float32) for video in videos]
        for person in frame["people"]:
            if person["keypoints"][0][2] > 0.5:
                patches = [cv2.getRectSubPix(picture, (21, 21), tuple(person["xy"][0])) for picture in pictures]
                detail = [(patch - cv2.GaussianBlur(patch, (0, 0), 2)).ravel() for patch in patches]
                kept.append((np.corrcoef(detail)[0, 1], frame["frame"]))
    # A sharp face's detail is the original's. What is left of a blurred one, and the joints drawn on it, are not.
    print(sorted(kept)[-12:])
    assert len(kept) > 200 and max(kept)[0] < 0.7
