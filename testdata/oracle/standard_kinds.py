"""Records the results of scikit-learn and SciPy for the standard metrics, in testdata/kinds/.

The ranking measures follow trec_eval's definitions, and the text measures follow SQuAD's.

python testdata/oracle/standard_kinds.py
"""

import math
import re
import string
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np
from fixtures import Case, Json, create_fixture, write_fixtures
from kinds import Columns, generate_prediction_tables
from scipy import stats
from sklearn import metrics

CLASSES = ["ant", "bee", "cat", "dog"]
AVERAGED_FUNCTIONS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
}
AGREEMENT_FUNCTIONS = {
    "accuracy": metrics.accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "cohen_kappa": metrics.cohen_kappa_score,
}
REGRESSION_FUNCTIONS = {
    "mae": metrics.mean_absolute_error,
    "mse": metrics.mean_squared_error,
    "r2": metrics.r2_score,
    "mape": metrics.mean_absolute_percentage_error,
    "pinball_loss": metrics.mean_pinball_loss,
}


def list_weightings(table: Columns) -> list[tuple[Any, Json]]:
    """Return the weights and the `weight` key, without and with the column w."""
    return [(np.ones(len(table["w"])), {}), (table["w"], {"weight": "w"})]


def generate_confusion_cases(
    y: Any, predicted: Any, w: Any, keys: Json, averages: list[str]
) -> Iterator[Case]:
    for average in averages:
        options = {"average": average, "sample_weight": w}
        for kind, function in AVERAGED_FUNCTIONS.items():
            yield {"compute": kind, "average": average, **keys}, function(y, predicted, **options)
        yield (
            {"compute": "fbeta", "beta": 2, "average": average, **keys},
            metrics.fbeta_score(y, predicted, beta=2, **options),
        )
    for kind, function in AGREEMENT_FUNCTIONS.items():
        yield {"compute": kind, **keys}, function(y, predicted, sample_weight=w)


def generate_binary_cases(table: Columns) -> Iterator[Case]:
    y, p = table["y"], table["p"]
    for w, weight in list_weightings(table):
        keys = {"label": "y", "score": "p", **weight}
        predicted = (p >= 0.5).astype(int)
        yield from generate_confusion_cases(y, predicted, w, keys, ["binary", "macro"])
        yield (
            {"compute": "f1", "threshold": 0.3, **keys},
            metrics.f1_score(y, p >= 0.3, sample_weight=w),
        )
        yield (
            {"compute": "f1", "label": "y", "prediction": "split", "positive": 0, **weight},
            metrics.f1_score(y, table["split"], pos_label=0, sample_weight=w),
        )
        matrix = metrics.confusion_matrix(y, predicted, labels=[0, 1], sample_weight=w)
        yield (
            {"compute": "confusion_matrix", **keys},
            dict(zip(("tn", "fp", "fn", "tp"), matrix.ravel(), strict=True)),
        )
        yield (
            {"compute": "average_precision", **keys},
            metrics.average_precision_score(y, p, sample_weight=w),
        )
        fpr, tpr, _ = metrics.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
        yield (
            {"compute": "recall_at_fpr", "fpr": 0.25, **keys},
            tpr[fpr <= 0.25].max() if len(set(y)) == 2 else np.nan,
        )
        precision, recall, _ = metrics.precision_recall_curve(y, p, sample_weight=w)
        yield (
            {"compute": "precision_at_recall", "recall": 0.5, **keys},
            precision[recall >= 0.5].max() if y.any() else np.nan,
        )


def generate_multiclass_tables() -> dict[str, Columns]:
    rng = np.random.default_rng(12)

    def generate_table(row_count: int, class_count: int, resolution: int) -> Columns:
        """The labels have the first class_count classes; scores are multiples of 1/resolution."""
        labels = rng.integers(0, class_count, row_count)
        probabilities = [rng.dirichlet(1 + 1.5 * np.eye(4)[label]) for label in labels]
        scores = rng.multinomial(resolution, probabilities) / resolution
        return {
            "y": np.array(CLASSES)[labels],
            "predicted": np.array(CLASSES)[scores.argmax(axis=1)],
            "w": rng.integers(0, 40, row_count) / 8,
            **dict(zip(CLASSES, scores.T, strict=True)),
        }

    never_predicted = generate_table(30, 4, 100)
    never_predicted["predicted"][never_predicted["predicted"] == "bee"] = "ant"
    return {
        "four classes": generate_table(60, 4, 10_000),
        "four classes with ties": generate_table(50, 4, 4),
        "a class without labels": generate_table(30, 3, 100),
        "a class without predictions": never_predicted,
        "one row of four classes": generate_table(1, 4, 100) | {"w": np.array([2.0])},
    }


def generate_multiclass_cases(table: Columns) -> Iterator[Case]:
    y, scores = table["y"], np.column_stack([table[name] for name in CLASSES])
    indicators = y[:, None] == np.array(CLASSES)
    averages = ["macro", "micro", "weighted"]
    for w, weight in list_weightings(table):
        keys: Json = {"label": "y", "prediction": "predicted", **weight}
        yield from generate_confusion_cases(y, table["predicted"], w, keys, averages)
        options = {"labels": CLASSES, "sample_weight": w}
        matrix = metrics.confusion_matrix(y, table["predicted"], **options)
        cells = (f"count label={a} prediction={b}" for a, b in product(CLASSES, repeat=2))
        yield (
            {"compute": "confusion_matrix", "classes": CLASSES, **keys},
            dict(zip(cells, matrix.ravel(), strict=True)),
        )
        keys = {"label": "y", "scores": {name: name for name in CLASSES}, **weight}
        argmax = np.array(CLASSES)[scores.argmax(axis=1)]
        yield from generate_confusion_cases(y, argmax, w, keys, ["macro"])
        yield {"compute": "log_loss", **keys}, metrics.log_loss(y, scores, **options)
        for k in (1, 2, 3):
            yield (
                {"compute": "top_k_accuracy", "k": k, **keys},
                metrics.top_k_accuracy_score(y, scores, k=k, **options),
            )
        for average in averages:
            yield (
                {"compute": "roc_auc", "average": average, **keys},
                metrics.roc_auc_score(y, scores, multi_class="ovr", average=average, **options),
            )
            yield (
                {"compute": "average_precision", "average": average, **keys},
                metrics.average_precision_score(
                    indicators, scores, average=average, sample_weight=w
                ),
            )


def generate_regression_tables() -> dict[str, Columns]:
    rng = np.random.default_rng(13)

    def generate_table(row_count: int, decimals: int) -> Columns:
        y = rng.normal(3, 4, row_count).round(decimals)
        p = (y + rng.normal(0.5, 2, row_count)).round(decimals)
        w = rng.integers(row_count == 1, 6, row_count)
        return {"y": y, "p": p, "low": p - 2, "high": p + 1, "w": w}

    return {
        "continuous values": generate_table(60, 5),
        "tied values": generate_table(60, 0),
        "constant labels": generate_table(8, 2) | {"y": np.full(8, 2.5)},
        "constant predictions": generate_table(8, 2) | {"p": np.full(8, 0.1)},
        "exact constant": generate_table(8, 2) | {"y": np.zeros(8), "p": np.zeros(8)},
        "one value": generate_table(1, 2),
    }


def generate_regression_cases(table: Columns) -> Iterator[Case]:
    y, p = table["y"], table["p"]
    for w, weight in list_weightings(table):
        keys = {"label": "y", "score": "p", **weight}
        for kind, function in REGRESSION_FUNCTIONS.items():
            yield {"compute": kind, **keys}, function(y, p, sample_weight=w)
        yield (
            {"compute": "pinball_loss", "quantile": 0.9, **keys},
            metrics.mean_pinball_loss(y, p, alpha=0.9, sample_weight=w),
        )
        yield {"compute": "wape", **keys}, (w @ abs(y - p)) / (w @ abs(y))
        bounds = {"label": "y", "lower": "low", "upper": "high", **weight}
        yield (
            {"compute": "interval_coverage", **bounds},
            np.average((table["low"] <= y) & (y <= table["high"]), weights=w),
        )
        # SciPy has no weights, so an integer weight repeats its row.
        repeated = np.repeat([y, p], w.astype(int), axis=1)
        for kind, correlate in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
            yield {"compute": kind, **keys}, correlate(*repeated)[0] if len(y) > 1 else np.nan


def compute_dcg(relevances: list[int], gain: str) -> float:
    gains = (max(r if gain == "linear" else 2**r - 1, 0) for r in relevances)
    return sum(g / math.log2(rank + 1) for rank, g in enumerate(gains, 1))


def score_query(grades: dict[str, int], retrieved: dict[str, float], keys: Json) -> float:
    k, minimum = keys.get("k"), keys.get("min_relevance", 1)
    order = sorted(retrieved, key=lambda item: (retrieved[item], item), reverse=True)
    relevances = [grades.get(item, 0) for item in order[:k]]
    ranks = [rank for rank, r in enumerate(relevances, 1) if r >= minimum]
    relevant_count: int = sum(r >= minimum for r in grades.values())
    match keys["compute"]:
        case "ndcg":
            gain = keys.get("gain", "linear")
            ideal = compute_dcg(sorted(grades.values(), reverse=True)[:k], gain)
            return ideal and compute_dcg(relevances, gain) / ideal
        case "map":
            return sum(i / r for i, r in enumerate(ranks, 1)) / max(relevant_count, 1)
        case "mrr":
            return 1 / ranks[0] if ranks else 0
        case "precision_at_k":
            return len(ranks) / int(keys["k"])
    return len(ranks) / max(relevant_count, 1)


def create_ranking_fixture(name: str, qrels: dict[Any, Any], run: dict[Any, Any]) -> Json:
    """qrels and run map each query to its items' relevances and scores."""

    def flatten(queries: dict[Any, Any], column: str) -> Columns:
        rows = [(query, *entry) for query, items in queries.items() for entry in items.items()]
        return dict(zip(("query", "item", column), zip(*rows, strict=True), strict=True))

    def convert_ids(items: Json) -> Json:
        return {str(item): value for item, value in items.items()}

    definitions: list[Json] = [
        *({"compute": kind} for kind in ("ndcg", "map", "mrr")),
        {"compute": "ndcg", "k": 5, "gain": "exponential"},
        *(
            {"compute": kind, **keys}
            for kind in ("ndcg", "map", "mrr", "precision_at_k", "recall_at_k")
            for keys in ({"k": 3}, {"k": 20, "min_relevance": 2})
        ),
    ]
    pairs = [(convert_ids(qrels[query]), convert_ids(run.get(query, {}))) for query in qrels]
    cases = [(keys, np.mean([score_query(*pair, keys) for pair in pairs])) for keys in definitions]
    return create_fixture(name, cases, real=flatten(qrels, "relevance"), run=flatten(run, "score"))


def generate_ranking_fixtures() -> Iterator[Json]:
    rng = np.random.default_rng(14)
    for name, convert, score_count in (("text ids", "d{}".format, 1000), ("tied numbers", int, 3)):
        qrels, run = (
            {
                convert(query): {
                    convert(item): int(rng.integers(*limits))
                    for item in rng.choice(20, rng.integers(2, 16), replace=False)
                }
                for query in queries
            }
            # The run omits query 0, and query 8 has no judgements.
            for queries, limits in ((range(8), (-1, 4)), (range(1, 9), (0, score_count)))
        )
        qrels[convert(3)] = dict.fromkeys(qrels[convert(3)], 0)
        yield create_ranking_fixture(name, qrels, run)
    yield create_ranking_fixture("one judgement", {"q": {"d": 2}}, {"q": {"d": 0.5}})


def create_sample_fixture(unit_count: int, trial_count: int) -> Json:
    rng = np.random.default_rng(15)
    shape = (unit_count, trial_count)
    x = rng.random(shape).round(3)
    passed = (x < rng.random((unit_count, 1))).astype(int)
    is_missing, w = rng.random(shape) < 0.2, rng.integers(1, 9, unit_count)
    table = {
        "task": np.repeat(np.arange(unit_count), trial_count),
        "w": np.repeat(w, trial_count),
        "x": x.ravel(),
        "passed": passed.ravel(),
        "sparse": np.where(is_missing, np.array(None), x).ravel(),
    }
    drop = {"missing": "drop", "max_missing": 0.5, "range": [0, 1]}
    cases: list[Case] = [
        ({"compute": "mean", "value": "x"}, x.mean()),
        ({"compute": "mean", "value": "x", "weight": "w"}, np.average(x.mean(axis=1), weights=w)),
        ({"compute": "mean", "value": "sparse", "missing": "zero"}, (x * ~is_missing).mean()),
        ({"compute": "mean", "value": "sparse", **drop}, x[~is_missing].mean()),
    ]
    for reduce in ("mean", "min", "max"):
        keys: Json = {"compute": "mean", "value": "x", "unit": ["task"], "reduce": reduce}
        cases.append((keys, getattr(x, reduce)(axis=1).mean()))
        cases.append((keys | {"weight": "w"}, np.average(getattr(x, reduce)(axis=1), weights=w)))
    for k, (kind, combine) in product(
        range(1, trial_count + 1), (("pass_at_k", any), ("pass_hat_k", all))
    ):
        # Every subset of k trials is enumerated, instead of using the closed form.
        rates = [np.mean([combine(subset) for subset in combinations(row, k)]) for row in passed]
        keys = {"compute": kind, "value": "passed", "unit": ["task"], "k": k, "trials": trial_count}
        cases.append((keys, np.mean(rates)))
        cases.append((keys | {"weight": "w"}, np.average(rates, weights=w)))
    return create_fixture(f"{unit_count} units of {trial_count} trials", cases, candidate=table)


def score_reply(label: str, reply: str, keys: Json) -> float:
    if extract := keys.get("extract"):
        matches = re.findall(extract["regex"], reply) or [""]
        reply = matches[-1 if extract.get("match") == "last" else 0]
    if "normalize" in keys:
        label, reply = (
            re.sub(r"\b(?:a|the)\b", "", text.lower()).translate(
                str.maketrans("", "", string.punctuation)
            )
            for text in (label, reply)
        )
    if keys["compute"] == "exact_match":
        return label.strip() == reply.strip()
    common_count = (Counter(label.split()) & Counter(reply.split())).total()
    if common_count == 0:
        return 0
    precision, recall = common_count / len(reply.split()), common_count / len(label.split())
    return 2 * precision * recall / (precision + recall)


def create_text_fixture() -> Json:
    rows = [
        ("Paris", " Paris "),
        ("Paris", "paris."),
        ("the Eiffel Tower", "Eiffel Tower!"),
        ("New York", "York New New"),
        ("blue", ""),
        ("42", "Answer: 41\nAnswer: 42"),
        ("7", "Answer: 7\nAnswer: 8 or 7"),
        ("red fox", "Answer: A Red fox"),
        ("3.10", "3.1"),
    ]
    labels, replies = zip(*rows, strict=True)
    table = {"answer": labels, "reply": replies, "w": np.arange(1, len(rows) + 1)}
    normalize = {"ignore_case": True, "ignore_punctuation": True, "remove": [r"(?i)\b(?:a|the)\b"]}
    variants: list[Json] = [
        {},
        {"normalize": normalize},
        {"extract": {"regex": "Answer: (.*)"}},
        {"extract": {"regex": "Answer: (.*)", "match": "last"}, "normalize": normalize},
        {"extract": {"regex": r"\d+", "match": "last"}},
    ]
    cases = []
    for kind, variant, (w, weight) in product(
        ("exact_match", "token_f1"), variants, list_weightings(table)
    ):
        keys = {"compute": kind, "label": "answer", "prediction": "reply", **variant, **weight}
        cases.append((keys, np.average([score_reply(*row, keys) for row in rows], weights=w)))
    return create_fixture("replies", cases, candidate=table)


def main() -> None:
    warnings.simplefilter("ignore")
    binary_tables = generate_prediction_tables()
    binary_tables["no positives"] = binary_tables["one class"] | {"y": np.zeros(40, int)}
    for path, tables, generate_cases in (
        ("binary", binary_tables, generate_binary_cases),
        ("multiclass", generate_multiclass_tables(), generate_multiclass_cases),
        ("regression", generate_regression_tables(), generate_regression_cases),
    ):
        write_fixtures(
            f"kinds/{path}.json",
            (create_fixture(name, generate_cases(t), candidate=t) for name, t in tables.items()),
        )
    write_fixtures("kinds/rankings.json", generate_ranking_fixtures())
    write_fixtures("kinds/scores.json", (create_sample_fixture(*s) for s in ((12, 4), (1, 1))))
    write_fixtures("kinds/texts.json", [create_text_fixture()])


if __name__ == "__main__":
    main()
