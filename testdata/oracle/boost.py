"""Record scikit-learn's classifier two-sample test on generated samples.

    OMP_NUM_THREADS=1 python testdata/oracle/boost.py

Run it once with each supported scikit-learn; it writes testdata/boost/sklearn-VERSION.json.
The Go test draws the same samples from each spec, so they use only exact arithmetic.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import sklearn
from sklearn import ensemble, metrics, model_selection


@dataclass
class SampleSpec:
    name: str
    rows: tuple[int, int]
    # A letter for each column: smooth, heaped, few values, constant.
    columns: str
    # Added to the candidate's draws.
    shift: float = 0.0625
    weights: str = "uneven"
    units: int = 0
    seed: int = 0


SAMPLE_SPECS = [
    SampleSpec("smooth", (700, 650), "sss"),
    SampleSpec("heaped first column", (1500, 1500), "hhf", seed=1),
    SampleSpec("equal weights", (510, 510), "shf", weights="equal", seed=2),
    SampleSpec("equal weights and equal gains", (600, 600), "ff", weights="equal", seed=3),
    SampleSpec("unequal sides", (150, 1400), "shfs", weights="equal", seed=4),
    SampleSpec("zero weights", (900, 800), "sh", weights="zeros", seed=5),
    SampleSpec("extreme weights", (900, 900), "shf", weights="extreme", seed=6),
    SampleSpec("constant first column", (400, 400), "csf", seed=7),
    SampleSpec("only a constant column", (100, 120), "c", seed=8),
    SampleSpec("one column", (500, 500), "s", seed=9),
    SampleSpec("many columns", (250, 250), "shfc" * 5 + "s", seed=10),
    SampleSpec("separable", (300, 300), "sf", shift=2, seed=11),
    SampleSpec("fewest rows", (25, 25), "sf", shift=0.5, seed=12),
    SampleSpec("five candidate rows", (200, 5), "ss", shift=0.5, seed=13),
    SampleSpec("about 255 distinct values", (160, 159), "ss", seed=14),
    SampleSpec("largest seed", (300, 300), "sh", seed=2**32 - 1),
    SampleSpec("folds either side of early stopping", (6251, 6250), "sf", shift=0, seed=15),
    SampleSpec("early stopping", (9000, 7003), "hhf", shift=0.015625, seed=16),
    SampleSpec(
        "early stopping with tied remainders", (6265, 6265), "sh", shift=0, weights="equal", seed=17
    ),
    SampleSpec(
        "early stopping with zero weights", (7000, 7000), "sh", shift=0, weights="zeros", seed=18
    ),
    SampleSpec("subsampled cuts", (140_000, 140_000), "sh", shift=0, seed=19),
    SampleSpec("units", (900, 800), "shf", units=150, seed=20),
    SampleSpec("six units", (200, 200), "sh", units=6, seed=21),
    SampleSpec("units with early stopping", (7000, 7000), "sh", shift=0, units=1500, seed=22),
]


def generate_column(kind: str, u: np.ndarray) -> np.ndarray:
    distributions = {
        "s": u - 0.5,
        "h": np.floor(u * u * u * 600),
        "f": np.floor(u * 7),
        "c": np.full(len(u), 3.0),
    }
    return np.asarray(distributions[kind])


def generate_weights(kind: str, u: np.ndarray) -> np.ndarray:
    distributions = {
        "equal": np.ones(len(u)),
        "uneven": u + 0.125,
        "zeros": np.floor(u * 3),
        "extreme": 1 / (u * u),
    }
    return np.asarray(distributions[kind])


def generate_samples(spec: SampleSpec) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the values, labels, weights and units of spec."""
    rng = np.random.default_rng(spec.seed)
    x, w, units = [], [], []
    for label, n in enumerate(spec.rows):
        x.append(
            np.column_stack(
                [generate_column(kind, rng.random(n) + label * spec.shift) for kind in spec.columns]
            )
        )
        raw = generate_weights(spec.weights, rng.random(n))
        w.append(raw / raw.sum())
        units.append(3 * np.floor(rng.random(n) * spec.units) - 10)
    return (
        np.concatenate(x),
        np.repeat([0.0, 1.0], spec.rows),
        np.concatenate(w),
        np.concatenate(units),
    )


def compute_expected(spec: SampleSpec) -> dict[str, object]:
    x, y, w, units = generate_samples(spec)

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        model = ensemble.HistGradientBoostingClassifier(random_state=spec.seed)
        model.fit(x[train], y[train], sample_weight=w[train])
        return np.asarray(model.predict_proba(x[test])[:, 1])

    if spec.units:
        folds = model_selection.StratifiedGroupKFold(5, shuffle=True, random_state=spec.seed).split(
            x, y, units
        )
    else:
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=spec.seed).split(x, y)
    auc = np.mean(
        [
            metrics.roc_auc_score(y[test], predict(train, test), sample_weight=w[test])
            for train, test in folds
        ]
    )
    # Predicted probabilities of 6 evenly spaced rows, from one fit on all rows.
    probabilities = predict(np.arange(len(y)), np.arange(6) * (len(y) - 1) // 5)
    return {"recipe": asdict(spec), "auc": float(auc), "probabilities": probabilities.tolist()}


if __name__ == "__main__":
    version = ".".join(sklearn.__version__.split(".")[:2])
    lines = ",\n".join(json.dumps(compute_expected(spec)) for spec in SAMPLE_SPECS)
    (Path(__file__).parents[1] / "boost" / f"sklearn-{version}.json").write_text(f"[\n{lines}\n]\n")
