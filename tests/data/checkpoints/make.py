"""Write the small random ViTPose checkpoints here, with what transformers makes of them.

Usage: make.py     Needs: tests/oracles/requirements.txt
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import VitPoseConfig, VitPoseForPoseEstimation, VitPoseImageProcessor

HERE = Path(__file__).parent
BOX = [-6.5, 10.25, 50, 61]  # partly outside the picture
PARTS = ["Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"]
COCO = ["Nose"] + [f"{side}_{part}" for part in PARTS for side in "LR"]

# Each kind's weight type, joints, settings and backbone settings.
KINDS: dict[str, tuple[torch.dtype, list[str], dict[str, Any], dict[str, Any]]] = {
    "simple": (torch.float32, COCO, {"edges": [[5, 7], [7, 9], [5, 6]]}, {"out_indices": [2]}),
    "classic": (torch.float16, COCO[:5], {"use_simple_decoder": False}, {"out_indices": [1], "qkv_bias": False}),
    "plus": (
        torch.bfloat16,
        ["Snout", "L_Paw", '=tail, "tip"'],
        {"scale_factor": 3},
        {"out_indices": [-1], "num_experts": 3, "part_features": 12, "patch_size": [8, 8]},
    ),
}


def randomise(model: torch.nn.Module, dtype: torch.dtype) -> None:
    """No parameter keeps a default such as 0 or 1, behind which a mistake could hide."""
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        inputs = 4 * tensor.shape[0] if "deconv" in name else tensor[0].numel()
        noise = torch.randn_like(tensor)
        if tensor.ndim > 1 and "position" not in name:
            noise *= 1.5 / inputs**0.5
        elif name.endswith(("weight", "running_var")):
            noise = 0.6 + noise.abs() / 2
        else:
            noise /= 3
        tensor.copy_(noise.to(dtype))


def peaked(shape: torch.Size) -> torch.Tensor:
    """Slanted bumps like a trained model's, the first in a corner."""
    y, x = torch.meshgrid(torch.arange(shape[2]), torch.arange(shape[3]), indexing="ij")
    places = torch.rand(shape[1], 2) * torch.tensor([shape[3] - 1, shape[2] - 1])
    places[0] = 0.3
    bumps = [torch.exp(-((x - u) ** 2 + (y - v) ** 2 + 0.5 * (x - u) * (y - v)) / 6) for u, v in places]
    return 0.9 * torch.stack(bumps)[None]


def write(kind: str, picture: Image.Image) -> None:
    dtype, joints, settings, backbone = KINDS[kind]
    small = {
        "image_size": [64, 48],
        "hidden_size": 40,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "mlp_ratio": 2,
    }
    config = {
        "model_type": "vitpose",
        "backbone_config": {"model_type": "vitpose_backbone"} | small | backbone,
        "id2label": dict(enumerate(joints)),
    } | settings
    folder = HERE / kind
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config, indent=1) + "\n")
    model = VitPoseForPoseEstimation(VitPoseConfig.from_pretrained(folder)).eval()
    randomise(model, dtype)
    weights = {name: t.to(dtype) if t.is_floating_point() else t for name, t in model.state_dict().items()}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    processor = VitPoseImageProcessor(size={"height": 64, "width": 48}, image_mean=[0.5, 0.45, 0.4])
    processor.save_pretrained(folder)

    pixels = processor(picture, boxes=[[BOX]], return_tensors="pt").pixel_values
    heatmaps = VitPoseForPoseEstimation.from_pretrained(folder, dtype=torch.float32)(pixels, torch.tensor([0])).heatmaps
    bumps = peaked(heatmaps.shape)
    pose = processor.post_process_pose_estimation(SimpleNamespace(heatmaps=bumps), boxes=[[BOX]])[0][0]
    keypoints = torch.cat([pose["keypoints"], pose["scores"][:, None]], dim=1).float()
    expected = {"pixel_values": pixels, "heatmaps": heatmaps, "peaked_heatmaps": bumps, "keypoints": keypoints}
    save_file({name: tensor.contiguous() for name, tensor in expected.items()}, folder / "expected.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    blotches = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 10, 3), dtype=np.uint8))
    blotches.resize((70, 84), Image.Resampling.BICUBIC).save(HERE / "picture.png")
    for name in KINDS:
        write(name, Image.open(HERE / "picture.png"))
