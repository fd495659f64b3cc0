"""Writes the expected results of `interval` and `difference`, from inference.py and scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fixtures import Case, Json, create_fixture, write_fixtures
from inference import (
    Array,
    Result,
    compare_proportions,
    estimate_auc,
    estimate_mean,
    estimate_proportion,
    run_bootstrap,
)
from scipy import stats
from sklearn import metrics

ROW_COUNT, DRAWS, SEED = 90, 199, 3
# A metric of one table under the given number of copies of each row.
Scorer = Callable[[pd.DataFrame, Array], float]
Expected = dict[str, float]

rng = np.random.default_rng(14)
REAL = pd.DataFrame(
    {
        "y": (rng.random(ROW_COUNT) < 0.35).astype(int),
        "c": rng.integers(0, 3, ROW_COUNT),
        "t": rng.normal(size=ROW_COUNT).round(2),
        "w": rng.uniform(0.5, 2, ROW_COUNT).round(2),
        "user": [f"u{i}" for i in rng.integers(0, 25, ROW_COUNT)],
        "task": rng.permutation(np.arange(ROW_COUNT) // 3),
        "g": rng.choice(["a", "b"], ROW_COUNT),
    }
)
REAL["suite"] = REAL.task % 7


def create_model(noise: float) -> pd.DataFrame:
    logits = 2 * REAL.y - 1 + noise * rng.normal(size=ROW_COUNT)
    counts = np.array(
        [rng.multinomial(50, p) for p in (np.eye(3)[REAL.c] + 9 * noise) / (1 + 27 * noise)]
    )
    return pd.DataFrame(
        {
            "p": (1 / (1 + np.exp(-logits))).round(2).clip(0.01, 0.99),
            "k": np.where(rng.random(ROW_COUNT) < noise / 4, rng.integers(0, 3, ROW_COUNT), REAL.c),
            "f": (REAL.t + noise / 2 * rng.normal(size=ROW_COUNT)).round(2),
            **{f"s{i}": counts[:, i] / 50 for i in range(3)},
        }
    )


MODELS = create_model(1.0), create_model(2.0)
CANDIDATE, BASELINE = (REAL.join(model) for model in MODELS)


def describe_interval(result: Result, unit_count: int) -> Expected:
    return {key: result[key] for key in ("value", "se", "low", "high")} | {"n": unit_count}


def describe_difference(
    result: Result, baseline: Result, unit_count: int, perfect: float, alpha: float
) -> Expected:
    """Higher is better if perfect is 1, and lower if it is 0."""
    is_significant = (
        result["p_value"] <= alpha or abs(result["value"]) > baseline["high"] - baseline["low"]
    )
    gain = (1 if perfect else -1) * result["value"] * is_significant
    return describe_interval(result, unit_count) | {
        "candidate": baseline["value"] + result["value"],
        "baseline": baseline["value"],
        "p_value": result["p_value"],
        "mde": (stats.norm.isf(alpha / 2) + stats.norm.ppf(0.8)) * result["se"],
        "significant_drop": max(0, -gain),
        "error_reduction": max(0, gain) / abs(perfect - baseline["value"]),
    }


def count_changes(gains: Array) -> Expected:
    return {"wins": (gains > 0).sum(), "losses": (gains < 0).sum(), "ties": (gains == 0).sum()}


def create_cases(
    operands: Json, options: Json, interval: Expected, difference: Expected
) -> Iterator[Case]:
    keys = {"metric": "m", "operands": operands} | options
    yield {"compute": "interval"} | keys, interval
    yield {"compute": "difference", "baseline": "baseline"} | keys, difference


def compute_alpha(options: Json) -> float:
    return float((1 - options.get("level", 0.95)) / options.get("family", 1))


def create_mean_cases(
    definition: Json,
    compute_values: Callable[[pd.DataFrame], Any],
    perfect: float,
    clusters: Any = None,
    **options: Any,
) -> Iterator[Case]:
    alpha = compute_alpha(options)
    candidate, baseline = (
        np.asarray(compute_values(rows), float) for rows in (CANDIDATE, BASELINE)
    )
    if clusters is None and np.isin([candidate, baseline], [0, 1]).all():
        results = [estimate_proportion(values, alpha) for values in (candidate, baseline)]
        paired = compare_proportions(candidate, baseline, alpha)
    else:
        results = [estimate_mean(values, clusters, alpha) for values in (candidate, baseline)]
        paired = estimate_mean(candidate - baseline, clusters, alpha)
    difference = describe_difference(paired, results[1], len(candidate), perfect, alpha)
    difference |= count_changes((1 if perfect else -1) * (candidate - baseline))
    return create_cases(
        {"m": definition}, options, describe_interval(results[0], len(candidate)), difference
    )


def create_delong_cases(**options: Any) -> Iterator[Case]:
    """The metric has the groups of g, and `family: auto`."""
    interval: Expected = {}
    difference: Expected = {}
    alpha = 0.05 / 2
    for group in "ab":
        labels, candidate, baseline = (
            column[REAL.g == group].to_numpy() for column in (REAL.y, CANDIDATE.p, BASELINE.p)
        )
        results = [estimate_auc(labels, scores, alpha=alpha) for scores in (candidate, baseline)]
        for result in results:
            result["low"], result["high"] = max(result["low"], 0), min(result["high"], 1)
        paired = estimate_auc(labels, candidate, baseline, alpha)
        interval |= {
            f"{k} g={group}": v for k, v in describe_interval(results[0], len(labels)).items()
        }
        difference |= {
            f"{k} g={group}": v
            for k, v in describe_difference(paired, results[1], len(labels), 1, alpha).items()
        }
    return create_cases(
        {"m": BINARY | {"compute": "roc_auc", "by": {"g": ["a", "b"]}}},
        options,
        interval,
        difference,
    )


def create_bootstrap_cases(
    operands: Json, score: Scorer, perfect: float, query: str = "y == y", **options: Any
) -> Iterator[Case]:
    candidate, baseline = CANDIDATE.query(query), BASELINE.query(query)
    units = (
        pd.factorize(candidate[options["cluster"]])[0]
        if "cluster" in options
        else np.arange(len(candidate))
    )
    alpha = compute_alpha(options)
    resample = partial(
        run_bootstrap,
        unit_count=units.max() + 1,
        draws=DRAWS,
        seed=options.get("seed", SEED),
        alpha=alpha,
    )
    paired = resample(
        lambda counts: score(candidate, counts[units]) - score(baseline, counts[units])
    )
    return create_cases(
        operands,
        options | {"draws": DRAWS},
        describe_interval(resample(lambda counts: score(candidate, counts[units])), len(units)),
        describe_difference(
            paired,
            resample(lambda counts: score(baseline, counts[units])),
            len(units),
            perfect,
            alpha,
        ),
    )


def create_scorer(
    function: Callable[..., float],
    label: str,
    column: Any,
    is_weighted: bool = False,
    **options: Any,
) -> Scorer:
    return lambda rows, counts: function(
        rows[label], rows[column], sample_weight=counts * (rows.w if is_weighted else 1), **options
    )


def compute_recall_gap(rows: pd.DataFrame, counts: Array) -> float:
    recalls = [
        metrics.recall_score(rows.y, rows.p >= 0.5, sample_weight=counts * (rows.g == group))
        for group in "ab"
    ]
    return float(abs(recalls[0] - recalls[1]))


def compute_spearman(rows: pd.DataFrame, counts: Array) -> float:
    return float(
        stats.spearmanr(
            np.repeat(rows.t, counts.astype(int)), np.repeat(rows.f, counts.astype(int))
        ).statistic
    )


BINARY = {"label": "y", "score": "p"}
NUMERIC = {"label": "t", "score": "f"}
CLASS_COLUMNS = ["s0", "s1", "s2"]
MULTICLASS = {"label": "c", "scores": {str(i): column for i, column in enumerate(CLASS_COLUMNS)}}


def list_conformance_cases() -> Iterator[Case]:
    yield from create_mean_cases(
        BINARY | {"compute": "accuracy"}, lambda rows: (rows.p >= 0.5) == rows.y, 1
    )
    yield from create_mean_cases(
        NUMERIC | {"compute": "mae"}, lambda rows: abs(rows.f - rows.t), 0, level=0.9
    )
    # In one of the two directions, the change is a drop.
    for perfect, direction in enumerate(["lower", "higher"]):
        definition = {
            "compute": "mean",
            "value": "p",
            "where": {"y": 1},
            "range": [0, 1],
            "direction": direction,
        }
        yield from create_mean_cases(
            definition, lambda rows: rows.p[rows.y == 1], perfect, level=0.5
        )
    operands = {"m": BINARY | {"compute": "average_precision"}}
    yield from create_bootstrap_cases(
        operands, create_scorer(metrics.average_precision_score, "y", "p"), 1
    )


def list_other_cases() -> Iterator[Case]:
    yield from create_delong_cases(family="auto")
    yield from create_mean_cases(
        BINARY | {"compute": "accuracy"},
        lambda rows: (rows.p >= 0.5) == rows.y,
        1,
        REAL.user,
        cluster="user",
    )
    yield from create_mean_cases(
        BINARY | {"compute": "brier"},
        lambda rows: (rows.p - rows.y) ** 2,
        0,
        metric="m.score",
        family=3,
    )
    per_task = {
        "compute": "mean",
        "value": "p",
        "unit": ["task"],
        "range": [0, 1],
        "direction": "higher",
    }
    yield from create_mean_cases(per_task, lambda rows: rows.groupby("task").p.mean(), 1)
    yield from create_mean_cases(
        per_task,
        lambda rows: rows.groupby("task").p.mean(),
        1,
        np.arange(ROW_COUNT // 3) % 7,
        cluster="suite",
    )
    auc, precision = metrics.roc_auc_score, metrics.average_precision_score
    cases: list[tuple[Json, Scorer, float, Json]] = [
        (BINARY | {"compute": "roc_auc"}, create_scorer(auc, "y", "p"), 1, {"cluster": "user"}),
        (
            BINARY | {"compute": "roc_auc"},
            create_scorer(auc, "y", "p"),
            1,
            {"method": "bootstrap", "seed": 7},
        ),
        (
            BINARY | {"compute": "roc_auc", "weight": "w"},
            create_scorer(auc, "y", "p", True),
            1,
            {"level": 0.9},
        ),
        (
            BINARY | {"compute": "average_precision", "weight": "w", "where": {"g": "b"}},
            create_scorer(precision, "y", "p", True),
            1,
            {"query": "g == 'b'"},
        ),
        (
            MULTICLASS | {"compute": "roc_auc", "average": "weighted"},
            create_scorer(auc, "c", CLASS_COLUMNS, multi_class="ovr", average="weighted"),
            1,
            {},
        ),
        (
            MULTICLASS | {"compute": "average_precision", "average": "micro"},
            create_scorer(precision, "c", CLASS_COLUMNS, average="micro"),
            1,
            {},
        ),
        (
            {"compute": "f1", "label": "c", "prediction": "k", "average": "macro"},
            create_scorer(metrics.f1_score, "c", "k", average="macro"),
            1,
            {},
        ),
        (
            {"compute": "mcc", "label": "c", "prediction": "k", "weight": "w"},
            create_scorer(metrics.matthews_corrcoef, "c", "k", True),
            1,
            {"cluster": "user"},
        ),
        (
            NUMERIC | {"compute": "rmse"},
            create_scorer(metrics.root_mean_squared_error, "t", "f"),
            0,
            {"cluster": "user"},
        ),
        (
            NUMERIC | {"compute": "r2", "weight": "w"},
            create_scorer(metrics.r2_score, "t", "f", True),
            1,
            {},
        ),
        (NUMERIC | {"compute": "spearman"}, compute_spearman, 1, {}),
    ]
    for definition, score, perfect, options in cases:
        yield from create_bootstrap_cases({"m": definition}, score, perfect, **options)
    operands = {group: BINARY | {"compute": "recall", "where": {"g": group}} for group in "ab"} | {
        "m": {
            "compute": "formula",
            "expression": "abs(a - b)",
            "direction": "lower",
            "range": [0, 1],
        }
    }
    yield from create_bootstrap_cases(operands, compute_recall_gap, 0)
    yield from create_bootstrap_cases(operands, compute_recall_gap, 0, cluster="user")


def write_cases(path: str, cases: Iterator[Case]) -> None:
    real, candidate, baseline = (table.to_dict("list") for table in (REAL, *MODELS))
    write_fixtures(
        path,
        [
            create_fixture(
                "two models", cases, seed=SEED, real=real, candidate=candidate, baseline=baseline
            )
        ],
    )


if __name__ == "__main__":
    write_cases("kinds/uncertainty.json", list_conformance_cases())
    write_cases("uncertainty.json", list_other_cases())
