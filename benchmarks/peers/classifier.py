"""The classifier test alone: classifier.py sklearn|lightgbm DIR SEEDS.

The fits run in two processes. Their duration in seconds is printed to standard error.
"""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from reference.score import windows

LIBRARY, DIRECTORY, SEEDS = sys.argv[1], Path(sys.argv[2]), range(int(sys.argv[3]))
if LIBRARY == "lightgbm":
    import lightgbm

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def predict_with_sklearn(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, x_test: np.ndarray, seed: int
) -> np.ndarray:
    model = HistGradientBoostingClassifier(random_state=seed).fit(x, y, sample_weight=w)
    return np.asarray(model.predict_proba(x_test)[:, 1])


def predict_with_lightgbm(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, x_test: np.ndarray, seed: int
) -> np.ndarray:
    """LightGBM's defaults equal scikit-learn's, except for early stopping. Its bins and scores differ."""
    settings = {
        "objective": "binary",
        "num_threads": 1,
        "force_col_wise": True,
        "seed": seed,
        "verbose": -1,
    }
    validation = []
    if len(x) > 10_000:
        x, x_validation, y, y_validation, w, w_validation = train_test_split(
            x, y, w, test_size=0.1, stratify=y, random_state=seed
        )
        validation = [lightgbm.Dataset(x_validation, y_validation, weight=w_validation)]
        settings |= {"early_stopping_round": 10, "early_stopping_min_delta": 1e-7}
    model = lightgbm.train(settings, lightgbm.Dataset(x, y, weight=w), 100, valid_sets=validation)
    return np.asarray(model.predict(x_test, num_threads=1))


def load_samples(seed: int) -> dict[tuple[str, int], Rows]:
    panels = [
        pd.read_csv(DIRECTORY / f"{sample}-{seed}.csv", float_precision="round_trip")
        for sample in ("real", "candidate")
    ]
    tests = {}
    for metric, length in (("pairs_c2st", 2), ("runs_c2st", 3)):
        a, b = (windows(panel, length) for panel in panels)
        labels = np.repeat([0.0, 1.0], [len(a.x), len(b.x)])
        tests[metric, seed] = (
            np.concatenate([a.x, b.x]),
            labels,
            np.concatenate([a.w / a.w.sum(), b.w / b.w.sum()]),
        )
    return tests


def compute_fold_auc(test: tuple[str, int], fold: int) -> float:
    (x, y, w), seed = TESTS[test], test[1]
    train, test_rows = FOLDS[test][fold]
    predict = predict_with_lightgbm if LIBRARY == "lightgbm" else predict_with_sklearn
    return float(
        roc_auc_score(
            y[test_rows],
            predict(x[train], y[train], w[train], x[test_rows], seed),
            sample_weight=w[test_rows],
        )
    )


TESTS = {test: rows for seed in SEEDS for test, rows in load_samples(seed).items()}
start = time.perf_counter()
FOLDS = {
    test: list(StratifiedKFold(5, shuffle=True, random_state=test[1]).split(x, y))
    for test, (x, y, _) in TESTS.items()
}
values: dict[str, dict[int, float]] = {}
with ProcessPoolExecutor(2, get_context("fork")) as pool:
    pending = {
        test: [pool.submit(compute_fold_auc, test, fold) for fold in range(5)] for test in TESTS
    }
    for (metric, seed), folds in pending.items():
        values.setdefault(metric, {})[seed] = float(np.mean([fold.result() for fold in folds]))
    print(time.perf_counter() - start, file=sys.stderr)
print(json.dumps(values))
