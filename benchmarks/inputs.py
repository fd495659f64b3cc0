"""Write one kind of input for the benchmark. reference/panels.py writes the panels."""

import argparse
import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from reference.score import windows


def write_windows(directory: Path, seed_count: int, _: np.random.Generator) -> None:
    """Write the window samples of the panels in directory, for classifier/main.go."""
    tests = []
    for seed in range(seed_count):
        panels = [
            pd.read_csv(directory / f"{sample}-{seed}.csv", float_precision="round_trip")
            for sample in ("real", "candidate")
        ]
        for metric, length in (("pairs_c2st", 2), ("runs_c2st", 3)):
            real, candidate = (
                {"Columns": s.x.T.tolist(), "Weights": s.w.tolist()}
                for s in (windows(p, length) for p in panels)
            )
            tests.append({"Metric": metric, "Seed": seed, "Real": real, "Candidate": candidate})
    (directory / "windows.json").write_text(json.dumps(tests))


def write_predictions(
    directory: Path, row_count: int, rng: np.random.Generator, extension: str
) -> None:
    probability = 1 / (1 + np.exp(-rng.normal(-1, 2, row_count)))
    frame = pl.DataFrame(
        {
            "id": np.arange(row_count),
            "y": (rng.random(row_count) < probability).astype(int),
            "p": probability,
        }
    )
    if extension == "csv":
        frame.write_csv(directory / "predictions.csv")
    else:
        frame.write_parquet(
            directory / "predictions.parquet", use_pyarrow=True, compression="snappy"
        )  # as pandas does


def write_episodes(directory: Path, pair_count: int, rng: np.random.Generator) -> None:
    arm, fit, episode = np.indices((9, 5, pair_count)).reshape(3, -1)
    reward = rng.normal(50, 10, pair_count)[episode] + 5 * (arm == 0) + rng.normal(0, 4, len(arm))
    pl.DataFrame({"arm": arm, "fit": fit, "episode": episode, "reward": reward}).write_csv(
        directory / "episodes.csv"
    )


def write_embeddings(directory: Path, item_count: int, rng: np.random.Generator) -> None:
    (directory / "items.txt").write_text("".join(f"w{item}\n" for item in range(item_count)))
    base_vectors = rng.standard_normal((item_count, 768), np.float32)
    for year in range(2018, 2022):
        counts = rng.integers(30, 5000, item_count)
        counts[:3] = 1000  # the items that the gate names
        noise = (
            rng.standard_normal(base_vectors.shape, np.float32)
            / np.sqrt(counts, dtype=np.float32)[:, None]
        )
        np.save(directory / f"vectors-{year}.npy", base_vectors + noise)
        np.save(directory / f"counts-{year}.npy", counts)
        np.save(directory / f"dispersion-{year}.npy", rng.uniform(700, 830, item_count))


def write_weights(directory: Path, file_count: int, rng: np.random.Generator) -> None:
    """Write file_count incompressible files of 10 MB and their manifest."""
    with (directory / "SHA256SUMS").open("w") as manifest:
        for index in range(file_count):
            content = rng.bytes(10_000_000)
            (directory / f"{index}.bin").write_bytes(content)
            print(f"{hashlib.sha256(content).hexdigest()}  {index}.bin", file=manifest)


WRITERS: dict[str, Callable[[Path, int, np.random.Generator], None]] = {
    "windows": write_windows,
    "csv": partial(write_predictions, extension="csv"),
    "parquet": partial(write_predictions, extension="parquet"),
    "episodes": write_episodes,
    "embeddings": write_embeddings,
    "weights": write_weights,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=WRITERS)
    parser.add_argument("directory", type=Path)
    parser.add_argument("size", type=int)
    parser.add_argument("--draw", type=int, required=True)
    args = parser.parse_args()
    args.directory.mkdir(parents=True, exist_ok=True)
    WRITERS[args.kind](args.directory, args.size, np.random.default_rng(args.draw))
