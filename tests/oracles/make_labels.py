#!/usr/bin/env python3
"""Write the labels of 8 COCO pictures in the shapes that labelling tools export. Needs: pillow

Usage: make_labels.py PICTURES KEYPOINTS.json OUT
Every file in OUT should score as plain.json does. exif.json goes with OUT/exif, and the others with OUT/images.
OUT/labels is YOLO's format, which has no areas, so it should score as no_area.json does.
"""

import copy
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from PIL import Image


def renamed(spell: Callable[[int, str], str]) -> Callable[[dict], None]:
    return lambda labels: labels["categories"][0].update(
        keypoints=[spell(*joint) for joint in enumerate(labels["categories"][0]["keypoints"])]
    )


def prefixed(prefix: str) -> Callable[[dict], None]:
    def change(labels: dict) -> None:
        for image in labels["images"]:
            image["file_name"] = prefix + image["file_name"]

    return change


def in_classes(*names: str) -> Callable[[dict], None]:
    def change(labels: dict) -> None:
        labels["categories"] = [labels["categories"][0] | {"id": i, "name": name} for i, name in enumerate(names, 1)]
        for i, person in enumerate(labels["annotations"]):
            person["category_id"] = 1 + i % len(names)

    return change


def text_ids(labels: dict) -> None:
    for person in labels["annotations"][::2]:
        person["image_id"] = str(person["image_id"])


def no_area(labels: dict) -> None:
    for person in labels["annotations"]:
        del person["area"]


def sizes_before_turning(labels: dict) -> None:
    for image in labels["images"]:
        image["width"], image["height"] = image["height"], image["width"]


SHAPES: dict[str, Callable[[dict], None]] = {
    "plain": lambda labels: None,
    "camel": renamed(lambda _, name: name[0] + name.title().replace("_", "")[1:]),
    "short": renamed(lambda _, name: name.title().replace("Left_", "L").replace("Right_", "R")),
    "suffix": renamed(lambda _, name: "_".join(reversed(name.split("_")))),
    "numbered": renamed(lambda i, _: str(i + 1)),
    "storage_paths": prefixed("../../media/upload/1/"),
    "in_folder": prefixed("images/"),
    "person_and_child": in_classes("person", "child"),
    "player_and_referee": in_classes("player", "referee"),
    "text_ids": text_ids,
    "no_area": no_area,
    "exif": sizes_before_turning,
}

if __name__ == "__main__":
    pictures, source, out = map(Path, sys.argv[1:])
    plain = json.loads(source.read_text())
    ids = sorted({person["image_id"] for person in plain["annotations"] if person["num_keypoints"] >= 10})[:8]
    plain["images"] = [image for image in plain["images"] if image["id"] in ids]
    plain["annotations"] = [
        person for person in plain["annotations"] if person["image_id"] in ids and person["num_keypoints"]
    ]
    for folder in "images", "exif", "labels":
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name, change in SHAPES.items():
        labels = copy.deepcopy(plain)
        change(labels)
        (out / f"{name}.json").write_text(json.dumps(labels))
    turned = Image.Exif()
    turned[0x112] = 6
    for image in plain["images"]:
        name, size = image["file_name"], (image["width"], image["height"], 1)
        shutil.copyfile(pictures / name, out / "images" / name)
        Image.open(pictures / name).transpose(Image.Transpose.ROTATE_90).save(
            out / "exif" / name, exif=turned, quality=97
        )
        with (out / "labels" / name).with_suffix(".txt").open("w") as file:
            for person in plain["annotations"]:
                if person["image_id"] == image["id"]:
                    x, y, w, h = (value / size[i % 2] for i, value in enumerate(person["bbox"]))
                    print(
                        0,
                        x + w / 2,
                        y + h / 2,
                        w,
                        h,
                        *(value / size[i % 3] for i, value in enumerate(person["keypoints"])),
                        file=file,
                    )
