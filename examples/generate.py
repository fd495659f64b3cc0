"""Write the examples' data. Run it from the repository's root, with NumPy installed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path("examples")


def write_csv(path: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    file = ROOT / path
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    file.write_text("\n".join(lines) + "\n", newline="\n")


def simulate_earnings(
    seed: int, person_count: int = 300, year_count: int = 5
) -> list[tuple[int, int, int]]:
    """Log earnings follow an AR(1) process with coefficient 0.8."""
    rng = np.random.default_rng(seed)
    level = rng.normal(size=person_count)
    rows = []
    for year in range(2020, 2020 + year_count):
        rows += [(i, year, round(40_000 * np.exp(0.5 * x))) for i, x in enumerate(level)]
        level = 0.8 * level + 0.6 * rng.normal(size=person_count)
    return sorted(rows)


def write_panel() -> None:
    header = "person,year,earnings"
    write_csv("panel/real.csv", header, simulate_earnings(1))
    write_csv("panel/runs/ar1/candidate.csv", header, simulate_earnings(2))


def write_predictions(patient_count: int = 1000) -> None:
    rng = np.random.default_rng(3)
    log_odds = rng.normal(-1.2, 1.6, patient_count)
    missed = rng.random(patient_count) < 1 / (1 + np.exp(-log_odds))
    scores = 1 / (1 + np.exp(-log_odds - rng.normal(0, 0.4, patient_count)))
    splits = np.where(np.arange(patient_count) < 300, "calibration", "test")
    write_csv(
        "predictions/labels.csv",
        "id,split,missed",
        zip(range(patient_count), splits, missed.astype(int), strict=True),
    )
    write_csv("predictions/predictions.csv", "id,p", enumerate(scores.round(3)))


def simulate_episodes(
    first_episode: int, gains: dict[str, float]
) -> list[tuple[str, str, int, float]]:
    """Evaluate every policy on the same episodes, whose variance exceeds the values of gains."""
    rng = np.random.default_rng(first_episode)
    rows = []
    for level, scale in {"easy": 1.0, "hard": 0.7}.items():
        for episode in range(first_episode, first_episode + 30):
            difficulty = rng.normal(100, 20)
            for policy, gain in gains.items():
                rows.append(
                    (policy, level, episode, round(difficulty + scale * gain + rng.normal(0, 3), 1))
                )
    return rows


def write_experiment() -> None:
    header = "policy,level,episode,reward"
    development = simulate_episodes(0, {"baseline": 0, "cautious": 4, "planner": 9})
    write_csv("experiment/runs/development/first/episodes.csv", header, development)
    write_csv(
        "experiment/runs/confirmation/first/episodes.csv",
        header,
        simulate_episodes(100, {"baseline": 0, "planner": 9}),
    )


def write_embeddings(items: int = 60, dimension_count: int = 16) -> None:
    """Each vector is the mean over a word's occurrences. Only the vector of "cloud" drifts."""
    rng = np.random.default_rng(5)
    words = ["cloud", "table", *(f"word{i}" for i in range(2, items))]
    write_csv("embeddings/words.txt", words[0], ([word] for word in words[1:]))
    base_vectors = rng.normal(size=(items, dimension_count))
    counts = np.concatenate([[2000, 2000], rng.integers(50, 2000, items - 2)])
    directory = ROOT / "embeddings/runs/first"
    directory.mkdir(parents=True, exist_ok=True)
    for year in (2010, 2015, 2020):
        noise = 2 * rng.normal(size=base_vectors.shape) / np.sqrt(counts)[:, None]
        arrays: dict[str, NDArray[np.generic]] = {
            "vectors": (base_vectors + noise).astype(np.float32),
            "counts": counts,
            "dispersion": np.full(items, 4.0 * dimension_count, np.float32),
        }
        for name, array in arrays.items():
            np.save(directory / f"{name}-{year}.npy", array)
        base_vectors[0] += rng.normal(0, 0.5, dimension_count)


if __name__ == "__main__":
    write_panel()
    write_predictions()
    write_experiment()
    write_embeddings()
