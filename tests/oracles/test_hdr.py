"""HDR's ordinary colours, against FFmpeg's zscale and tonemap."""

import subprocess

import numpy as np
import pytest
from conftest import posescope
from PIL import Image

TONE_MAPPING = (
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:param=0.75:desat=0,zscale=t=bt709,"
    "format=gbrp,format=rgb24"
)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)], check=True)


@pytest.mark.parametrize(
    ("curve", "primaries", "layout", "span"),
    [
        ("arib-std-b67", "bt2020", "yuv422p10le", "tv"),
        ("arib-std-b67", "bt2020", "yuv422p", "tv"),
        ("smpte2084", "bt2020", "yuv422p10le", "pc"),
        ("smpte2084", "smpte432", "yuv422p10le", "tv"),
    ],
)
def test_every_colour_is_within_three_levels(curve, primaries, layout, span, tmp_path):
    if "zscale" not in subprocess.run(["ffmpeg", "-filters"], capture_output=True, text=True).stdout:
        pytest.skip("this FFmpeg has no zscale")
    # Each row has one colour, so it doesn't matter how colours are spread over the pixels.
    rows = np.random.default_rng(0).integers(0, 65536, (4096, 1, 3)).astype("<u2")
    rows.repeat(2, axis=1).tofile(tmp_path / "rows.raw")
    coding = (
        f"scale=out_color_matrix=bt2020:out_range={span},format={layout},split=32,hstack=32,"
        f"setparams=color_trc={curve}:color_primaries={primaries}:colorspace=bt2020nc:range={span}"
    )
    raw = ["-f", "rawvideo", "-s", "2x4096", "-pix_fmt", "rgb48le", "-i", tmp_path / "rows.raw"]
    ffmpeg(*raw, "-vf", coding, "-c:v", "ffv1", tmp_path / "hdr.mkv")
    ffmpeg("-i", tmp_path / "hdr.mkv", "-vf", TONE_MAPPING, tmp_path / "theirs.png")
    posescope("run", tmp_path / "hdr.mkv", "-o", tmp_path / "ours_%d.png")
    ours, theirs = (np.asarray(Image.open(next(tmp_path.glob(name))), int) for name in ("ours*", "theirs*"))
    assert np.abs(ours - theirs).max() <= 3
