"""Runs inside Blender: imports a .bvh, and saves where each bone starts in each frame."""

import json
import sys

import bpy
from io_anim_bvh import import_bvh

source, target = sys.argv[-2:]
# Debian 12's Blender opens the file in a mode that its own Python no longer has.
import_bvh.open = lambda path, mode: open(path)  # noqa: SIM115
bpy.ops.import_anim.bvh(filepath=source)
rig = bpy.context.object
first, last = map(int, rig.animation_data.action.frame_range)
frames = []
for frame in range(first, last + 1):
    bpy.context.scene.frame_set(frame)
    frames.append({bone.name: list(rig.matrix_world @ bone.head) for bone in rig.pose.bones})
with open(target, "w") as file:
    json.dump(frames, file)
