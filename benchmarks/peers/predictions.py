"""Prediction metrics: predictions.py Polars|pyarrow FILE THREADS."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn import metrics

READER, FILE, THREADS = sys.argv[1], sys.argv[2], int(sys.argv[3])
COLUMNS = ["y", "p"]


def read_columns() -> list[np.ndarray]:
    if READER == "Polars":
        import polars as pl

        frame = (
            pl.read_csv(FILE, columns=COLUMNS)
            if FILE.endswith(".csv")
            else pl.read_parquet(FILE, columns=COLUMNS)
        )
        return [frame[name].to_numpy() for name in COLUMNS]
    from pyarrow import csv, parquet

    if FILE.endswith(".csv"):
        table = csv.read_csv(FILE, convert_options=csv.ConvertOptions(include_columns=COLUMNS))
    else:
        table = parquet.read_table(FILE, columns=COLUMNS)
    return [table[name].to_numpy() for name in COLUMNS]


y, p = read_columns()
metric_functions: dict[str, Callable[[], float]] = {
    "auc": lambda: metrics.roc_auc_score(y, p),
    "log_loss": lambda: metrics.log_loss(y, p),
    "brier.score": lambda: metrics.brier_score_loss(y, p),
    "accuracy": lambda: metrics.accuracy_score(y, p >= 0.5),
}
with ThreadPoolExecutor(THREADS) as pool:
    futures = {name: pool.submit(compute) for name, compute in metric_functions.items()}
print(json.dumps({name: {"": value.result()} for name, value in futures.items()}))
