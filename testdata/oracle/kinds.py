"""Records NumPy's and scikit-learn's results for the kinds that read no view, in testdata/kinds/.

python testdata/oracle/kinds.py
"""

import math
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from fixtures import Case, Json, create_fixture, write_fixtures
from sklearn import metrics

Columns = dict[str, Any]  # of NumPy arrays

# Kinds whose scikit-learn function has the signature (label, score, sample_weight).
SKLEARN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "roc_auc": metrics.roc_auc_score,
    "log_loss": lambda *arrays, **weight: metrics.log_loss(*arrays, **weight, labels=[0, 1]),
    "rmse": metrics.root_mean_squared_error,
}


def generate_prediction_tables() -> dict[str, Columns]:
    rng = np.random.default_rng(11)

    def generate_table(row_count: int) -> Columns:
        truth = rng.beta(2, 3, row_count).round(6)
        return {
            "y": (rng.random(row_count) < truth).astype(int),
            "p": np.clip(truth + rng.normal(0, 0.15, row_count), 0, 1).round(6),
            "truth": truth,
            "w": rng.integers(0, 40, row_count) / 8,
            "split": np.arange(row_count) % 2,
        }

    tied, constant, one_class = generate_table(120), generate_table(40), generate_table(40)
    tied["p"] = tied["p"].round(1)
    constant["p"] = np.full(40, 0.5)
    one_class["y"] = np.ones(40, int)
    return {
        "continuous": generate_table(150),
        "ties": tied,
        "constant": constant,
        "one class": one_class,
        "one row": generate_table(1) | {"w": np.array([2.0])},
    }


def compute_bins(y: Any, p: Any, w: Any, bin_count: int) -> tuple[Any, Any, Any]:
    """Return the weight fraction, mean score and event rate of each bin with weight > 0."""
    bins = np.minimum((p * bin_count).astype(int), bin_count - 1)
    masks = [bins == b for b in range(bin_count) if w[bins == b].sum() > 0]
    fraction = np.array([w[mask].sum() / w.sum() for mask in masks])
    score, rate = (np.array([np.average(v[m], weights=w[m]) for m in masks]) for v in (p, y))
    return fraction, score, rate


def compute_conformal(table: Columns, w: Any, alpha: str) -> Json:
    nonconformity = 1 - np.column_stack([1 - table["p"], table["p"]])
    rows, is_scored = np.arange(len(w)), table["split"] == 1
    calibration = np.sort(nonconformity[rows, table["y"]][~is_scored])
    rank = math.ceil((len(calibration) + 1) * (1 - Fraction(alpha)))
    if rank > len(calibration) or not is_scored.any():
        return dict.fromkeys(["coverage", "set_size", "ambiguous", "empty"], np.nan)
    sets = nonconformity <= calibration[rank - 1]
    size = sets.sum(axis=1)
    terms = {
        "coverage": sets[rows, table["y"]],
        "set_size": size,
        "ambiguous": size == 2,
        "empty": size == 0,
    }
    return {k: np.average(term[is_scored], weights=w[is_scored]) for k, term in terms.items()}


def compute_summary(x: Any, w: Any, weighted: bool) -> Json:
    def compute_quantile(level: float) -> Any:
        if weighted:
            return np.quantile(x, level, weights=w, method="inverted_cdf")
        return np.quantile(x, level)

    return {
        "n": len(x),
        "mean": np.average(x, weights=w),
        "sd": np.sqrt(np.cov(x, aweights=w)),
        "se": np.sqrt(np.cov(x, aweights=w) * (w**2).sum()) / w.sum(),
        "min": x[w > 0].min(),
        "max": x[w > 0].max(),
        "median": compute_quantile(0.5),
        "q25": compute_quantile(0.25),
        "q97_5": compute_quantile(0.975),
    }


def generate_weightable_cases(table: Columns, weighted: bool) -> Iterator[Case]:
    y, p = table["y"], table["p"]
    w, weight = (table["w"], {"weight": "w"}) if weighted else (np.ones(len(y)), {})
    keys = {"label": "y", "score": "p", **weight}
    for kind, function in SKLEARN_FUNCTIONS.items():
        yield {"compute": kind, **keys}, function(y, p, sample_weight=w)
    yield {"compute": "accuracy", **keys}, metrics.accuracy_score(y, p >= 0.5, sample_weight=w)
    yield (
        {"compute": "accuracy", "threshold": 0.3, **keys},
        metrics.accuracy_score(y, p >= 0.3, sample_weight=w),
    )
    yield (
        {"compute": "accuracy", "label": "y", "prediction": "split", **weight},
        metrics.accuracy_score(y, table["split"], sample_weight=w),
    )
    fraction, score, rate = compute_bins(y, p, w, 10)
    base_rate = np.average(y, weights=w)
    yield (
        {"compute": "brier", **keys},
        {
            "score": metrics.brier_score_loss(y, p, sample_weight=w, pos_label=1),
            "reliability": fraction @ (score - rate) ** 2,
            "resolution": fraction @ (rate - base_rate) ** 2,
            "uncertainty": base_rate * (1 - base_rate),
        },
    )
    fraction, score, rate = compute_bins(y, p, w, 7)
    yield {"compute": "ece", "bins": 7, **keys}, fraction @ abs(score - rate)
    for alpha in ("0.1", "0.7", "0.01"):
        yield (
            {"compute": "conformal", "alpha": float(alpha), "calibration": {"split": 0}, **keys},
            compute_conformal(table, w, alpha),
        )
    yield (
        {"compute": "summary", "value": "p", "quantiles": [0.25, 0.975], **weight},
        compute_summary(p, w, weighted),
    )


def generate_top_k_cases(table: Columns) -> Iterator[Case]:
    n = len(table["y"])
    keys = {"label": "y", "score": "p", "oracle": "truth", "benefit": 3, "cost": 0.5}
    for capacity, k in (({"k": 17}, min(17, n)), ({"fraction": 0.15}, round(0.15 * n))):
        value, oracle_value = (
            (3 * table["y"][np.argsort(-table[column], kind="stable")[:k]] - 0.5).sum()
            for column in ("p", "truth")
        )
        yield (
            {"compute": "top_k", **keys, **capacity},
            {"value": value, "regret": oracle_value - value, "selected": k},
        )


def create_prediction_fixture(name: str, table: Columns) -> Json:
    cases = [
        *generate_weightable_cases(table, weighted=False),
        *generate_weightable_cases(table, weighted=True),
        *generate_top_k_cases(table),
    ]
    return create_fixture(name, cases, candidate=table)


def compute_paired_difference(differences: Any, bootstrap: Json | None) -> Json:
    """differences has shape (replicates, pairs)."""
    replicate_count, n = differences.shape
    pair_means = differences.mean(axis=0)
    mean, sd = pair_means.mean(), pair_means.std(ddof=1)
    se = sd / np.sqrt(n)
    low, high = mean - 1.96 * se, mean + 1.96 * se
    replicate_fields = {}
    if bootstrap:
        if replicate_count > 1:
            replicate_sd = differences.mean(axis=1).std()
            replicate_fields["replicate_se"] = replicate_sd / np.sqrt(replicate_count)
        rng = np.random.default_rng(bootstrap["seed"])
        pairs = rng.integers(0, n, (bootstrap["draws"], n))
        replicates = rng.integers(0, replicate_count, (bootstrap["draws"], replicate_count))
        tail = (1 - bootstrap["level"]) / (2 * bootstrap["family"])
        means = differences[replicates[:, :, None], pairs[:, None, :]].mean(axis=(1, 2))
        low, high = np.quantile(means, [tail, 1 - tail])
    relative_se = abs(se / mean) if sd != 0 else 0
    return {
        "n": n,
        "mean": mean,
        "sd": sd,
        "se": se,
        "relative_se": relative_se,
        "low": low,
        "high": high,
        "max_abs": np.abs(differences).max(),
        "n_different": np.count_nonzero(differences),
        **replicate_fields,
    }


def create_experiment_fixture(pair_count: int, replicate_count: int) -> Json:
    rng = np.random.default_rng(pair_count)
    arms = {
        name: rng.normal(shift, 2, (count, pair_count)).round(2)
        for name, shift, count in (
            ("new", 1, replicate_count),
            ("old", 0, replicate_count),
            ("rule", 0, 1),
        )
    }
    arms["same"] = arms["new"]
    rows = [
        (arm, replicate if len(x) > 1 else None, 100 + pair, x[replicate, pair])
        for arm, x in arms.items()
        for replicate, pair in np.ndindex(x.shape)
    ]
    shuffled = [rows[i] for i in rng.permutation(len(rows))]
    columns = dict(zip(("arm", "fit", "seed", "x"), zip(*shuffled, strict=True), strict=True))
    definition: Json = {
        "compute": "paired_difference",
        "value": "x",
        "arm": "arm",
        "treatment": "new",
        "control": ["old", "rule", "same"],
        "pair": {"seed": f"100..{99 + pair_count}"},
    }
    if replicate_count > 1:
        definition["replicate"] = {"fit": f"0..{replicate_count - 1}"}
    cases = []
    for bootstrap in (None, {"draws": 3000, "seed": 77, "level": 0.9, "family": 3}):
        expected = {
            f"{field} treatment=new control={arm}": value
            for arm in definition["control"]
            for field, value in compute_paired_difference(
                arms["new"] - arms[arm], bootstrap
            ).items()
        }
        cases.append((definition | ({"bootstrap": bootstrap} if bootstrap else {}), expected))
    name = f"{pair_count} pairs, {replicate_count} replicates"
    return create_fixture(name, cases, candidate=columns)


def compute_drift(x: Any, counts: Any, dispersions: Any, included: Any, years: list[int]) -> Json:
    """Index 0 of x, counts and dispersions is the anchor. The result covers the first four items."""
    distance = np.where(
        included,
        [metrics.pairwise.cosine_distances(x[0], later).diagonal() for later in x[1:]],
        np.nan,
    )
    variance = dispersions[0] / counts[0] + dispersions[1:] / counts[1:]
    z = np.where(included, np.linalg.norm(x[1:] - x[0], axis=2) / np.sqrt(variance), np.nan)
    has_period = included.any(axis=0)
    total, total_z = (np.where(has_period, np.nansum(v, axis=0), np.nan) for v in (distance, z))
    noise_floor = np.nanmedian(total)
    peak = np.array(years)[np.nan_to_num(distance, nan=-1).argmax(axis=0)]
    per_item = {
        "total": total,
        "total_z": total_z,
        "max_z": np.nanmax(z, axis=0),
        "peak": np.where(has_period, peak, np.nan),
        "dispersion": np.nanmean(np.where(included, dispersions[1:], np.nan), axis=0),
        "snr": total / noise_floor,
    }
    expected = {"noise_floor": noise_floor}
    for i in range(4):
        expected |= {f"{field} item=w{i}": v[i] for field, v in per_item.items()}
        expected |= {
            f"{field} year={year} item=w{i}": v[t, i]
            for field, v in (("distance", distance), ("z", z))
            for t, year in enumerate(years)
        }
    return expected


def create_embedding_fixture(dtypes: tuple[str, ...]) -> Json:
    rng = np.random.default_rng(5)
    items, years = [f"w{i}" for i in range(9)], [2001, 2002, 2003]
    centers = rng.normal(0.5, 1, (9, 7))
    x = np.array(
        [(centers + rng.normal(0, 0.3, centers.shape)).round(3).astype(dtype) for dtype in dtypes],
        float,
    )
    counts = rng.integers(50, 400, (4, 9)).astype(float)
    dispersions = rng.uniform(1, 3, (4, 9)).round(3)
    counts[0, 1], counts[2, 2], counts[1, 3] = 49, 3, 50
    included = (counts[1:] >= 50) & (counts[0] >= 50)
    mean_cosines = {}
    for t, year in enumerate(years):
        cosines = metrics.pairwise.cosine_similarity(x[t + 1][included[t]])
        mean_cosines[f" year={year}"] = cosines[np.triu_indices(len(cosines), 1)].mean()
    keys = {
        "vectors": "{year}.npy",
        "counts": "{year}_n.npy",
        "items": "items",
        "anchor": {"year": 2000},
    }
    arrays = {
        f"{2000 + t}{suffix}.npy": {"Shape": v[t].shape, dtype.capitalize(): v[t].ravel()}
        for t in range(4)
        for suffix, v, dtype in (
            ("", x, dtypes[t]),
            ("_n", counts, "float64"),
            ("_d", dispersions, "float64"),
        )
    }
    drift_keys = {"dispersion": "{year}_d.npy", "by": {"year": years, "item": items[:4]}}
    cases: list[Case] = [
        (
            {"compute": "drift", **drift_keys, **keys},
            compute_drift(x, counts, dispersions, included, years),
        ),
        ({"compute": "anisotropy", "by": {"year": years}, **keys}, mean_cosines),
    ]
    return create_fixture(" ".join(dtypes), cases, arrays=arrays, items=items)


def create_formula_fixture() -> Json:
    rng = np.random.default_rng(7)
    a, b, c = rng.uniform(0.5, 2, 3), rng.uniform(0.5, 2, (3, 2)), rng.uniform(0.5, 2)
    values = {
        "a": [{"group": {"row": i}, "number": a[i]} for i in range(3)],
        "b.x": [{"group": {"row": i, "k": j}, "number": b[i, j]} for i, j in np.ndindex(b.shape)],
        "c": [{"number": c}],
    }
    broadcast = np.abs(np.log(a[:, None] / b)) + 2.5 * c
    cases: list[Case] = [
        (
            {"compute": "formula", "expression": "abs(log(a / b.x)) + scale * c"},
            {f" row={i} k={j}": broadcast[i, j] for i, j in np.ndindex(b.shape)},
        ),
        (
            {"compute": "formula", "expression": "max(a, c) ** 2 - row", "by": {"row": [0, 2]}},
            {f" row={i}": np.maximum(a[i], c) ** 2 - i for i in (0, 2)},
        ),
    ]
    statistics = {
        "mean": b.mean(axis=0),
        "sum": b.sum(axis=0),
        "min": b.min(axis=0),
        "max": b.max(axis=0),
        "range": np.ptp(b, axis=0),
        "ratio": b.min(axis=0) / b.max(axis=0),
    }
    aggregate = {"compute": "aggregate", "metric": "b.x"}
    cases.append((aggregate, {"": b.mean()}))
    for name, by_k in statistics.items():
        expected = {f" k={j}": value for j, value in enumerate(by_k)}
        cases.append(({**aggregate, "over": ["row"], "statistic": name}, expected))
    return create_fixture("operands", cases, constants={"scale": 2.5}, values=values)


def main() -> None:
    warnings.simplefilter("ignore")
    write_fixtures(
        "kinds/predictions.json",
        (create_prediction_fixture(*item) for item in generate_prediction_tables().items()),
    )
    write_fixtures(
        "kinds/experiments.json",
        (create_experiment_fixture(*size) for size in ((12, 1), (9, 3), (6, 11), (1, 1))),
    )
    dtypes = (("float32",) * 4, ("float64", "float64", "float32", "float64"))
    write_fixtures("kinds/embeddings.json", map(create_embedding_fixture, dtypes))
    write_fixtures("kinds/formulas.json", [create_formula_fixture()])


if __name__ == "__main__":
    main()
