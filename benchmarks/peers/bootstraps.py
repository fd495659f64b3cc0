"""Arm 0 against eight others: bootstraps.py FILE DRAWS indexing|products."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

FILE, DRAWS, METHOD = sys.argv[1], int(sys.argv[2]), sys.argv[3]
ARMS, REPLICATES, PAIRS = 9, 5, 96

arm, fit, episode, reward = np.loadtxt(FILE, delimiter=",", skiprows=1, unpack=True)
rewards = reward[np.lexsort((episode, fit, arm))].reshape(ARMS, REPLICATES, PAIRS)
differences = rewards[0] - rewards[1:]
rng = np.random.default_rng(1)
pairs = rng.integers(0, PAIRS, (DRAWS, PAIRS))
replicates = rng.integers(0, REPLICATES, (DRAWS, REPLICATES))


def compute_means_by_indexing(grid: np.ndarray) -> np.ndarray:
    """Compute the bootstrap means of grid as docs/metrics.md defines them."""
    return np.asarray(grid[replicates[:, :, None], pairs[:, None, :]].mean(axis=(1, 2)))


def compute_frequencies(indices: np.ndarray) -> np.ndarray:
    """Return the relative frequency of each index in each row of indices."""
    size = indices.shape[1]
    cells = indices + size * np.arange(DRAWS)[:, None]
    return np.asarray(
        np.bincount(cells.ravel(), minlength=indices.size).reshape(indices.shape) / size
    )


if METHOD == "indexing":
    with ThreadPoolExecutor(2) as pool:
        means = np.array(list(pool.map(compute_means_by_indexing, differences)))
else:
    by_replicate = (compute_frequencies(pairs) @ differences.reshape(-1, PAIRS).T).reshape(
        DRAWS, -1, REPLICATES
    )
    means = np.einsum("dcr,dr->cd", by_replicate, compute_frequencies(replicates))
tail = (1 - 0.95) / (2 * 8)
low, high = np.quantile(means, [tail, 1 - tail], axis=1)
fields = {"gain.mean": differences.mean(axis=(1, 2)), "gain.low": low, "gain.high": high}
print(
    json.dumps(
        {
            name: {f"{i + 1}/0": value for i, value in enumerate(values)}
            for name, values in fields.items()
        }
    )
)
