"""Record NumPy's and scikit-learn's arithmetic in testdata/numeric/numpy.json.

    python testdata/oracle/numeric.py

The Go test draws the same values from the size, which is also the seed.
"""

import json
from decimal import Decimal, getcontext
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score


def compute_statistics(size: int) -> dict[str, object]:
    rng = np.random.default_rng(size)
    values, weights = 1 / rng.random(size) - 3, np.floor(4 * rng.random(size))
    labels, scores = np.arange(size) % 2, np.floor(values * 4)
    return {
        "size": size,
        "sum": values.sum(),
        "mean": values.mean(),
        "sd": [values.std(), values.std(ddof=1)],
        "quantiles": np.quantile(values, [0, 0.025, 0.5, 0.9, 1]).tolist(),
        "auc": roc_auc_score(labels, scores),
        "weighted_auc": roc_auc_score(labels, scores, sample_weight=weights),
    }


if __name__ == "__main__":
    getcontext().prec = 60
    exponents = [
        -745.0,
        -740.5,
        -708.5,
        -700.0,
        -37.0,
        -1.0,
        -1e-9,
        0.0,
        1e-300,
        0.3,
        1.0,
        36.7,
        699.9,
        709.78,
    ]
    positives = [
        5e-324,
        1e-310,
        1e-15,
        0.1,
        0.7071,
        0.999999,
        1.0,
        1.0000001,
        1.4143,
        2.0,
        52000.0,
        1.79e308,
    ]
    records = {
        "statistics": [compute_statistics(size) for size in (7, 8, 9, 127, 128, 129, 1000, 20_001)],
        # Correctly rounded, from 60 digits.
        "exp": [[x, float(Decimal(x).exp())] for x in exponents],
        "log": [[x, float(Decimal(x).ln())] for x in positives],
        "log1p": [
            [x, float((1 + Decimal(x)).ln())]
            for x in (-0.9, -0.3, -1e-9, 0.0, 1e-20, 1e-3, 0.3, 1e9)
        ],
    }
    (Path(__file__).parents[1] / "numeric" / "numpy.json").write_text(json.dumps(records) + "\n")
