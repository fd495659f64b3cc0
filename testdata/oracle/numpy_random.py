"""Record draws from NumPy's generators in testdata/random/numpy.json.

    python testdata/oracle/numpy_random.py

Each seed's draws come from one generator in the order listed, so they also test its state between calls.
"""

import json
from pathlib import Path

import numpy as np

PROBABILITIES = np.array([0, 1, 5, 0, 0, 2, 8, 0]) / 16


def sample_generator(seeds: list[int]) -> dict[str, object]:
    rng = np.random.default_rng(seeds)
    return {
        "seeds": seeds,
        "odd": rng.integers(0, 96, 5).tolist(),
        "floats": rng.random(3).tolist(),
        "single": rng.integers(0, 1, 2).tolist(),
        "rejecting": rng.integers(0, 1_500_000_000, 20).tolist(),
        "choice": rng.choice(len(PROBABILITIES), 20, p=PROBABILITIES).tolist(),
        "permutation": rng.permutation(17).tolist(),
        "long": rng.permutation(5000)[:5].tolist(),
        "last": rng.random(),
    }


def sample_random_state(seed: int) -> dict[str, object]:
    rng = np.random.RandomState(seed)
    return {
        "seeds": [seed],
        "odd": rng.randint(96, size=5).tolist(),
        "floats": rng.random_sample(3).tolist(),
        "single": rng.randint(1, size=2).tolist(),
        "rejecting": rng.randint(1_500_000_000, size=20).tolist(),
        "choice": rng.choice(len(PROBABILITIES), 20, p=PROBABILITIES).tolist(),
        "permutation": rng.permutation(17).tolist(),
        "long": rng.permutation(5000)[:5].tolist(),
        "last": rng.random_sample(),
    }


if __name__ == "__main__":
    seed_sequences = [[0], [7], [2**32], [2**64 - 1], [3, 4], [1, 2**40, 3, 4, 5]]
    records = {
        "generator": [sample_generator(s) for s in seed_sequences],
        "legacy": [sample_random_state(s) for s in (0, 42, 2**32 - 1)],
    }
    (Path(__file__).parents[1] / "random" / "numpy.json").write_text(json.dumps(records) + "\n")
