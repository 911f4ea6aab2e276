"""Print the peak memory of `eval` on a labelled set, and on ten copies of it.

Usage: eval_memory.py PICTURES LABELS [OPTIONS OF EVAL]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).parents[2] / "build/release/posescope"


def peak_mb(pictures: str, labels: str, options: list[str], copies: int) -> float:
    data = json.loads(Path(labels).read_text())
    for key, id_key in (("images", "id"), ("annotations", "image_id")):
        data[key] = [entry | {id_key: copies * entry[id_key] + copy} for entry in data[key] for copy in range(copies)]
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(data, file)
        file.flush()
        process = subprocess.Popen(
            [PROGRAM, "eval", pictures, "--labels", file.name, *options], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("eval failed")
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    once, tenfold = (peak_mb(sys.argv[1], sys.argv[2], sys.argv[3:], copies) for copies in (1, 10))
    print(f"{once:.0f} MB; with ten times the pictures, {tenfold:.0f} MB, which is {tenfold / once:.2f} times as much")
