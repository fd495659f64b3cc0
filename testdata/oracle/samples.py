"""Records the Python reference's and NumPy's results for the kinds that read a view.

    python testdata/oracle/samples.py

Requires scikit-learn 1.9, and writes testdata/samples/.
"""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fixtures import ROOT, Case, create_fixture, write_fixtures

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "benchmarks/reference"))
panels, score = importlib.import_module("panels"), importlib.import_module("score")

PANEL = {"id": "person_id", "period": "year", "step": 2, "weight": "weight"}
PAIRS = PANEL | {"window": 2, "values": ["earnings"], "covariates": ["age"]}
PENSION = {
    "average": "sum(top(min(earnings, cap) * index[year], 4)) / 4",
    "pension": "brackets(average, bends, rates)",
    "born": "first(year - age)",
}
CONSTANTS: dict[str, Any] = {
    "cap": 90000,
    "index": {str(year): round(1.03 ** (2022 - year), 4) for year in range(1998, 2023, 2)},
    "bends": [12000, 50000],
    "rates": [0.9, 0.32, 0.15],
}
SEED = 3


def generate_panels(persons: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng = np.random.default_rng([17, persons])
    frame = panels.people(rng, persons)
    frame["sex"] = np.where(frame["person_id"] % 3 == 0, "f", "m")
    real, candidate = (panels.with_earnings(rng, frame, persons, "faithful") for _ in range(2))
    return real, candidate


def generate_tables() -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    real, candidate = generate_panels(40)
    rng = np.random.default_rng(1)

    def transform_both(
        transform: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        return transform(real), transform(candidate)

    return {
        "resampled": generate_panels(600),  # over 2,048 windows
        "unsorted": transform_both(
            lambda t: t.iloc[rng.permutation(len(t))].assign(
                person_id=lambda t: "p" + t["person_id"].astype(str)
            )
        ),
        "tied": transform_both(
            lambda t: t.assign(earnings=(t["earnings"] / 30000).round(), weight=1.0)
        ),
        "signed": transform_both(
            lambda t: t.assign(earnings=t["earnings"].where(t["age"] % 5 > 0, -t["earnings"]))
        ),
        "zero_weights": transform_both(
            lambda t: t.assign(weight=t["weight"].where(t["person_id"] % 7 > 0, 0))
        ),
        "one_age": transform_both(lambda t: t.assign(age=40)),
    }


def join_pairs(panel: pd.DataFrame, column: str, lag: int) -> pd.DataFrame:
    later = panel[["person_id", "year", column]].assign(year=panel["year"] - 2 * lag)
    return panel.merge(later, on=["person_id", "year"], suffixes=("", "_later"))


def list_pair_values(panel: pd.DataFrame, lag: int, log: bool) -> tuple[Any, Any, Any]:
    pairs = join_pairs(panel, "earnings", lag)
    if log:
        pairs = pairs[(pairs["earnings"] > 0) & (pairs["earnings_later"] > 0)]
    a, b, w = (pairs[c].to_numpy(float) for c in ("earnings", "earnings_later", "weight"))
    return (np.log(a), np.log(b), w) if log else (a, b, w)


def compute_change_moments(panel: pd.DataFrame, lag: int, log: bool) -> dict[str, float]:
    a, b, w = list_pair_values(panel, lag, log)
    mean = np.average(b - a, weights=w)
    m2, m3, m4 = (np.average((b - a - mean) ** k, weights=w) for k in (2, 3, 4))
    return {"mean": mean, "sd": m2**0.5, "skew": m3 / m2**1.5, "kurtosis": m4 / m2**2 - 3}


def compute_level_correlation(panel: pd.DataFrame) -> float:
    a, b, w = list_pair_values(panel, 1, log=False)
    cov = np.cov(a, b, aweights=w)
    return float(cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1]))


def compute_transition_matrix(panel: pd.DataFrame, states: list[Any], lag: int) -> dict[str, float]:
    pairs = join_pairs(panel, "state", lag)
    transitions = pd.crosstab(pairs["state"], pairs["state_later"], pairs["weight"], aggfunc="sum")
    transitions = transitions.reindex(index=states, columns=states).fillna(0)
    probabilities = transitions.div(transitions.sum(axis=1), axis=0)
    return {
        f"probability origin={a} destination={b}": probabilities.loc[a, b]
        for a in states
        for b in states
    }


def add_bins(panel: pd.DataFrame, bins: int) -> pd.DataFrame:
    positive = panel[panel["earnings"] > 0].sort_values("earnings", kind="stable")
    cumulative = positive.groupby("year")["weight"].transform(lambda w: np.cumsum(w.to_numpy()))
    level = (cumulative - positive["weight"] / 2) / cumulative.groupby(positive["year"]).transform(
        "last"
    )
    state = (np.floor(level * bins) + 1).clip(upper=bins)
    return panel.assign(state=state.reindex(panel.index).fillna(0).astype(int))


def compute_pensions(panel: pd.DataFrame) -> pd.DataFrame:
    panel = panel.sort_values(["person_id", "year"])
    indexed = panel["earnings"].clip(upper=CONSTANTS["cap"]) * panel["year"].astype(str).map(
        CONSTANTS["index"]
    )
    average = indexed.groupby(panel["person_id"]).apply(lambda e: e.nlargest(4).sum() / 4)
    pension = (
        0.9 * average.clip(0, 12000)
        + 0.32 * (average.clip(12000, 50000) - 12000)
        + 0.15 * (average - 50000).clip(lower=0)
    )
    first = panel.groupby("person_id").first()
    return first.assign(pension=pension, born=first["year"] - first["age"])


def compute_distribution_gap(
    tables: list[pd.DataFrame], column: str, group: str = ""
) -> dict[str, float]:
    values = score.distribution_gap(
        *(score.Sample(t[column].to_numpy(float), t["weight"].to_numpy(float)) for t in tables)
    )
    return {
        field + group: value
        for field, value in (
            dict.fromkeys((f"d{d}_pct" for d in range(1, 10)), np.nan) | values
        ).items()
    }


def compute_closeness(real: pd.DataFrame, candidate: pd.DataFrame) -> dict[str, float]:
    """Compute the estimator of docs/panels.md by exhaustive search, for at most 4,096 units."""
    mean = np.average(real["earnings"], weights=real["weight"])
    sd = np.sqrt(np.average((real["earnings"] - mean) ** 2, weights=real["weight"]))
    real_units, candidate_units = (
        [
            ((unit["earnings"].to_numpy() - mean) / sd, unit["weight"].sum() / t["weight"].sum())
            for _, unit in t.sort_values("year").groupby("person_id")
        ]
        for t in (real, candidate)
    )
    max_length = sorted(len(x) for x, _ in real_units)[-max(len(real_units) // 10, 3)]

    def find_neighbors(units: list[Any]) -> tuple[Any, Any]:
        """Return each unit's distances to the three nearest real units, and its weight."""
        records = [x[:max_length] for x, _ in units]
        distances = [
            sorted(np.linalg.norm(x - y[: len(x)]) for y, _ in real_units if len(y) >= len(x))[:3]
            for x in records
        ]
        return np.array(distances).T, np.array([weight for _, weight in units])

    (nearest, second, _), weights = find_neighbors(candidate_units)
    (_, real_nearest, real_second), real_weights = find_neighbors(real_units)
    unique_fraction = real_weights @ (real_nearest > 0)
    result = {}
    for field, max_distance in (("copied", np.inf), ("exact", 0)):
        observed = weights @ ((3 * nearest < second) & (nearest <= max_distance))
        baseline = real_weights @ (
            (3 * real_nearest < real_second) & (real_nearest <= max_distance)
        )
        result[field] = np.clip((observed - baseline) / (unique_fraction - baseline), 0, 1)
    return result


def create_closeness_fixture(period: int) -> dict[str, Any]:
    """Of every `period` candidate units, one is an exact copy and one a noisy copy."""
    real, candidate = generate_panels(60)
    noisy = (real["earnings"] * np.random.default_rng(2).normal(1, 0.02, len(real))).round()
    remainder = real["person_id"] % period
    earnings = np.select(
        [remainder == 0, remainder == 1], [real["earnings"], noisy], candidate["earnings"]
    )
    expected = compute_closeness(real, candidate.assign(earnings=earnings))
    return create_fixture(
        f"copies of 2 in {period}",
        [({"compute": "closeness", "view": PAIRS}, expected)],
        real=real.drop(columns="sex").to_dict("list"),
        candidate={"earnings": earnings},
    )


def generate_cases(real: pd.DataFrame, candidate: pd.DataFrame) -> list[Case]:
    def create_case(kind: str, expected: Any, view: dict[str, Any] = PAIRS, **keys: Any) -> Case:
        return {"compute": kind, "view": view, **keys}, expected

    tables = [real, candidate]
    pairs, triples = ([score.windows(t, length) for t in tables] for length in (2, 3))
    rows = [score.Sample(t[["earnings", "age"]].to_numpy(float), np.ones(len(t))) for t in tables]
    last = [pd.DataFrame({"x": s.x[:, 1], "weight": s.w}) for s in pairs]
    units = [compute_pensions(t) for t in tables]
    by_unit = PANEL | {"values": ["pension"], "per_unit": PENSION}
    return [
        create_case("c2st_auc", score.c2st_auc(*pairs, SEED)),
        create_case("energy_distance", score.energy_distance(*pairs, SEED)),
        create_case(
            "energy_distance",
            score.energy_distance(*rows, SEED),
            {"values": ["earnings"], "covariates": ["age"]},
        ),
        create_case("prdc", score.prdc(*pairs, SEED)),
        create_case("prdc", score.prdc(*triples, SEED, k=3), PAIRS | {"window": 3}, k=3),
        create_case("tail", score.tail(*(score.Sample(s.x[:, 1], s.w) for s in pairs))),
        create_case("distribution_gap", compute_distribution_gap(last, "x")),
        create_case("autocorrelation", score.autocorrelation(candidate, 1)),
        create_case("autocorrelation", score.autocorrelation(candidate, 5), lag=5),
        create_case(
            "autocorrelation",
            score.autocorrelation(candidate[candidate["age"] <= 45], 1),
            where={"age": {"max": 45}},
        ),
        create_case("autocorrelation", compute_level_correlation(candidate), log=False),
        create_case("change_moments", compute_change_moments(candidate, 1, log=True)),
        create_case(
            "change_moments",
            compute_change_moments(candidate, 2, log=False),
            lag=2,
            log=False,
        ),
        create_case(
            "mobility",
            score.mobility(candidate)
            | compute_transition_matrix(add_bins(candidate, 5), list(range(6)), 1),
        ),
        create_case(
            "mobility",
            score.mobility(candidate, 2)
            | compute_transition_matrix(add_bins(candidate, 2), [0, 1, 2], 1),
            bins=2,
        ),
        create_case(
            "transition_rates",
            compute_transition_matrix(
                candidate.assign(state=candidate["status"]), ["idle", "low", "high", "retired"], 2
            ),
            PANEL,
            state="status",
            states=["idle", "low", "high", "retired"],
            lag=2,
        ),
        create_case("zero_spells", score.zero_spells(candidate)),
        create_case("distribution_gap", compute_distribution_gap(units, "pension"), by_unit),
        create_case(
            "distribution_gap",
            compute_distribution_gap([u[u["born"] >= 1970] for u in units], "pension"),
            by_unit,
            where={"born": {"min": 1970}},
        ),
        create_case(
            "distribution_gap",
            {
                k: v
                for sex in "fm"
                for k, v in compute_distribution_gap(
                    [u[u["sex"] == sex] for u in units], "pension", f" sex={sex}"
                ).items()
            },
            by_unit,
            by={"sex": ["f", "m"]},
        ),
    ]


def add_status(panel: pd.DataFrame) -> pd.DataFrame:
    earnings = panel["earnings"]
    return panel.assign(
        status=np.select(
            [earnings == 0, earnings < earnings.quantile(0.6)], ["idle", "low"], "high"
        )
    )


def main() -> None:
    np.seterr(all="ignore")
    for name, tables in generate_tables().items():
        real, candidate = (add_status(t.reset_index(drop=True)) for t in tables)
        changed_columns = [c for c in candidate if not candidate[c].equals(real[c])]
        fixture = create_fixture(
            name,
            generate_cases(real, candidate),
            seed=SEED,
            constants=CONSTANTS,
            real=real.drop(columns="status").to_dict("list"),
            candidate=candidate[changed_columns].to_dict("list"),
        )
        write_fixtures(f"samples/{name}.json", [fixture])
    write_fixtures("samples/copies.json", map(create_closeness_fixture, (3, 7)))


if __name__ == "__main__":
    main()
