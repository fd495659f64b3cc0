"""Record NumPy and scikit-learn reference values for the floor and explain commands.

    python testdata/oracle/diagnose.py

Needs scikit-learn 1.9, and writes testdata/diagnose/.
"""

import importlib
import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

ROOT = Path(__file__).parents[2]
OUTPUT_DIRECTORY = ROOT / "testdata/diagnose"
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "benchmarks/reference"))
panels, score = importlib.import_module("panels"), importlib.import_module("score")

COLUMN_NAMES = ["earnings_t0", "earnings_t1", "age"]
SEEDS, FRACTION = [3, 4, 5], 0.3


def write_panel(name: str, person_count: int, kind: str) -> pd.DataFrame:
    rng = np.random.default_rng([23, person_count])
    table: pd.DataFrame = panels.with_earnings(
        rng, panels.people(rng, person_count), person_count, kind
    )
    table["weight"] = table["weight"].round(1)
    table.to_csv(
        OUTPUT_DIRECTORY / f"{name}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0}
    )
    return table


def split_halves(
    table: pd.DataFrame, by: str, fraction: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    pool = score.holdout(table, by, 2 * fraction, 1000 + seed)
    half = score.holdout(pool, by, 0.5, seed)
    return half, pool.drop(half.index)


def summarize_values(values: list[float]) -> dict[str, Any]:
    return {"mean": np.mean(values), "sd": np.std(values, ddof=1), "values": values}


def compute_panel_floor(real: pd.DataFrame, fraction: float) -> dict[str, Any]:
    metric_names = ["pairs_c2st", "pairs_energy", "pairs_tail", "autocorr_2y"]
    rows = [
        score.score(*split_halves(real, "person_id", fraction, seed), seed, metric_names)
        for seed in SEEDS
    ]
    rows = [row | {"doubled": 2 * row["autocorr_2y"]} for row in rows]
    return {name: summarize_values([row[name] for row in rows]) for name in rows[0]}


def compute_row_floor(real: pd.DataFrame) -> dict[str, Any]:
    def compute_energy(seed: int) -> float:
        samples = split_halves(real.assign(row=np.arange(len(real))), "row", 0.5, seed)
        return float(
            score.energy_distance(
                *(score.Sample(s[["earnings"]].to_numpy(float), np.ones(len(s))) for s in samples),
                seed,
            )
        )

    return {"energy": summarize_values([compute_energy(seed) for seed in SEEDS])}


def compute_profile(x: np.ndarray, w: np.ndarray) -> dict[str, float]:
    both_positive = (x[:, 0] > 0) & (x[:, 1] > 0)
    cov = np.cov(np.log(x[both_positive, :2].T), aweights=w[both_positive])
    median = score.quantiles(score.Sample(x[:, 1], w), np.array([0.5]))[0]
    return {
        "rows": len(x),
        "median": float(f"{median:.3g}"),
        "positive": float(np.average(both_positive, weights=w)),
        "persistence": cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1]),
    }


def compute_explanation(
    reference: pd.DataFrame, first: pd.DataFrame, other: pd.DataFrame, seed: int
) -> dict[str, Any]:
    real, candidate, other_candidate = (
        score.windows(table, 2) for table in (reference, first, other)
    )
    aucs = {
        "all": score.c2st_auc(real, candidate, seed),
        "other": score.c2st_auc(real, other_candidate, seed),
        "between": score.c2st_auc(candidate, other_candidate, seed),
    }
    for columns in [*itertools.combinations(range(3), 1), *itertools.combinations(range(3), 2)]:
        samples = (score.Sample(s.x[:, list(columns)], s.w) for s in (real, candidate))
        aucs[" ".join(COLUMN_NAMES[c] for c in columns)] = score.c2st_auc(*samples, seed)
    for step in (100, 1000, 5000):
        rounded = np.column_stack([np.round(candidate.x[:, :2] / step) * step, candidate.x[:, 2]])
        aucs[str(step)] = score.c2st_auc(real, score.Sample(rounded, candidate.w), seed)

    label = np.repeat([0, 1], [len(real.x), len(candidate.x)])
    weight = np.concatenate([s.w / s.w.sum() for s in (real, candidate)])
    model = HistGradientBoostingClassifier(random_state=seed).fit(
        np.concatenate([real.x, candidate.x]), label, sample_weight=weight
    )
    order = np.argsort(model.predict_proba(candidate.x)[:, 1], kind="stable")
    rest, top_decile = np.split(order, [len(order) - len(order) // 10])
    last = candidate.x[:, 1]
    return {
        "aucs": aucs,
        "profiles": [
            compute_profile(candidate.x[top_decile], candidate.w[top_decile]),
            compute_profile(candidate.x[rest], candidate.w[rest]),
            compute_profile(*real),
        ],
        "round": np.average(last[last != 0] % 1000 == 0, weights=candidate.w[last != 0]),
        "distinct": len(np.unique(last)) / len(last),
    }


def main() -> None:
    real, first, other = (
        write_panel("real", 240, "faithful"),
        write_panel("forgetful", 280, "forgetful"),
        write_panel("heavy-tail", 100, "heavy-tail"),
    )
    training = real.drop(score.holdout(real, "person_id", FRACTION, SEEDS[0]).index)
    expected = {
        "floors": {
            "holdout": compute_panel_floor(real, FRACTION),
            "halves": compute_panel_floor(real, 0.5),
            "rows": compute_row_floor(real),
        },
        "explanation": compute_explanation(training, first, other, SEEDS[0]),
    }
    (OUTPUT_DIRECTORY / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
