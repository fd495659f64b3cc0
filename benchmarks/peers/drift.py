"""Drift from 2018, in float64: drift.py DIR. Two threads process cache-sized row blocks."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

DIRECTORY, YEARS, BLOCK_ROWS = Path(sys.argv[1]), range(2018, 2022), 128

row_by_item = {item: row for row, item in enumerate((DIRECTORY / "items.txt").read_text().split())}
vectors = [np.asarray(np.load(DIRECTORY / f"vectors-{year}.npy", mmap_mode="r")) for year in YEARS]
counts, dispersion = (
    np.array([np.load(DIRECTORY / f"{name}-{year}.npy") for year in YEARS])
    for name in ("counts", "dispersion")
)
distance, length = np.empty((2, len(YEARS) - 1, len(row_by_item)))


def compute_block(start: int) -> None:
    rows = slice(start, start + BLOCK_ROWS)
    anchor, *others = (period[rows].astype(float) for period in vectors)
    anchor_square = np.vecdot(anchor, anchor)
    for i, other in enumerate(others):
        distance[i, rows] = 1 - np.vecdot(anchor, other) / np.sqrt(
            anchor_square * np.vecdot(other, other)
        )
        other -= anchor
        length[i, rows] = np.sqrt(np.vecdot(other, other))


with ThreadPoolExecutor(2) as pool:
    list(pool.map(compute_block, range(0, len(row_by_item), BLOCK_ROWS)))
noise = dispersion / counts
is_included = (counts[0] >= 50) & (counts[1:] >= 50)
total, total_z = (
    (values * is_included).sum(axis=0)
    for values in (distance, length / np.sqrt(noise[0] + noise[1:]))
)
floor = np.median(total[is_included.any(axis=0)])
fields = {"shift.total": total, "shift.total_z": total_z, "shift.snr": total / floor}
values_by_item = {
    name: {item: values[row_by_item[item]] for item in ("w0", "w1", "w2")}
    for name, values in fields.items()
}
print(json.dumps(values_by_item | {"shift.noise_floor": {"": floor}}))
