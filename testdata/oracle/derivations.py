"""Record thresholds derived with NumPy and Python's round.

python testdata/oracle/derivations.py testdata/derivations
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import yaml


def main() -> None:
    rng = np.random.default_rng(0)
    floors: dict[str, dict[str, Any]] = {}
    for i in range(40):
        values = rng.normal(rng.normal(), 10.0 ** rng.integers(-3, 3), 5)
        floor = {"mean": float(values.mean()), "sd": float(values.std(ddof=1))}
        floors[f"drawn_{i}"] = floor | {"values": values.tolist()}
    # Exact ties, and decimal ties that are not ties in binary floating point.
    for i, mean in enumerate([0.5, 1.5, 2.5, 0.125, 0.375, 2.675, 1.005, -0.285, 25, 35]):
        floors[f"tie_{i}"] = {"mean": mean, "sd": 0.0}

    thresholds, rules = {}, {}
    for key, floor in floors.items():
        for digits in (-1, 0, 2, 4):
            k = round(float(rng.normal(0, 3)), 1)
            thresholds[f"{key}@{digits}"] = round(floor["mean"] + k * floor["sd"], digits)
            rules[f"{key}@{digits}"] = {"key": key, "k": k, "rounding": digits}
    derivations = {"floor_run": "floor.json", "rules": rules}
    gate = {"locked": True, "limits": thresholds, "derivations": derivations}

    output_directory = Path(sys.argv[1])
    (output_directory / "floor.json").write_text(json.dumps(floors) + "\n")
    (output_directory / "gates.yaml").write_text(
        yaml.safe_dump({"g": gate}, default_flow_style=None)
    )


if __name__ == "__main__":
    main()
