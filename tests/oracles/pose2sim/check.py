"""Runs Pose2Sim on the trial in the current folder, and checks that a whole person comes out."""

import logging
import re
from pathlib import Path

import numpy as np
from Pose2Sim import Pose2Sim
from Pose2Sim.common import read_mot, read_trc

SETTINGS = {
    "project": {"project_dir": str(Path.cwd())},
    "pose": {"pose_model": "BODY_25"},
    "triangulation": {"fill_large_gaps_with": "nan"},
    "filtering": {"display_figures": False, "save_filt_plots": False},
    "kinematics": {"use_augmentation": False, "use_simple_model": True},
}


def main() -> None:
    logging.basicConfig(filename="steps.log", level=logging.INFO, force=True)
    for step in ("calibration", "personAssociation", "triangulation", "filtering", "kinematics"):
        getattr(Pose2Sim, step)(SETTINGS)

    (pixels,) = map(float, re.findall(r"error for all points .* is ([\d.]+) px", Path("steps.log").read_text()))
    markers = read_trc(next(Path("pose-3d").glob("*_filt_*.trc")))[0]
    thigh = np.linalg.norm(markers["LHip"].to_numpy() - markers["LKnee"].to_numpy(), axis=1)
    fit = read_mot("kinematics/_ik_marker_errors.sto")[0]["marker_error_RMS"].mean()
    print(f"{len(markers)} frames, {pixels} px, a thigh of {np.median(thigh):.2f} m, OpenSim's fit {100 * fit:.1f} cm")
    assert len(markers) >= 95  # of 100
    assert pixels < 12
    assert 0.35 < np.median(thigh) < 0.5  # an adult's
    assert fit < 0.04  # small toes left at the origin make it about 0.19


if __name__ == "__main__":
    main()
