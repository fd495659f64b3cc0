"""Compare Gatekeeper's values with a peer's, or its report with a baseline binary's.

A peer prints {metric: {label: value}}. The label is the group's values, in the order
of their columns' names and joined by "/", or else the seed, or else empty.
"""

import json
from collections.abc import Iterator
from typing import Any

Values = dict[str, dict[str, float | None]]

# Report keys whose values are message texts or the program version.
IGNORED_KEYS = {"message", "reason", "version"}


def get_tolerance(metric: str) -> float:
    """Return the absolute tolerance. With tied distances, Python's PRDC depends on its build."""
    return 1e-12 if "c2st" in metric else 0.01 if "prdc" in metric else 1e-9


def is_close(a: float | None, b: float | None, tolerance: float) -> bool:
    return a is b if a is None or b is None else abs(a - b) <= tolerance


def format_label(value: dict[str, Any]) -> str:
    group = "/".join(str(member) for _, member in sorted(value["group"].items()))
    return group or ("" if value["seed"] is None else str(value["seed"]))


def parse_values(output: bytes) -> Values:
    """Parse output, which is a Gatekeeper report or a peer's JSON."""
    document = json.loads(output)
    if "runs" not in document:
        return dict(document)
    values: Values = {}
    for value in (value for run in document["runs"] for value in run["values"]):
        values.setdefault(value["metric"], {})[format_label(value)] = value["recomputed"]
    return values


def find_mismatches(gatekeeper_output: bytes, peer_output: bytes) -> list[str]:
    actual_values, peer_values = parse_values(gatekeeper_output), parse_values(peer_output)
    errors = [] if peer_values else ["the peer printed no values"]
    for metric, by_label in peer_values.items():
        for name, expected in by_label.items():
            value = actual_values.get(metric, {}).get(name)
            if not is_close(value, expected, get_tolerance(metric)):
                errors.append(
                    f"{metric} [{name}] is {expected} in the peer and {value} in Gatekeeper"
                )
    return errors


def find_differing_paths(actual: Any, expected: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each differing JSON value outside IGNORED_KEYS, with * for list indices."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        yield from (f"{path}/{key}" for key in actual.keys() ^ expected.keys())
        for key in (actual.keys() & expected.keys()) - IGNORED_KEYS:
            yield from find_differing_paths(actual[key], expected[key], f"{path}/{key}")
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            yield from find_differing_paths(actual_item, expected_item, f"{path}/*")
    elif "/chance/" in path and isinstance(actual, float) and isinstance(expected, float):
        if abs(actual - expected) > 1e-9:  # Distribution functions are rounded to 12 digits.
            yield path
    elif actual != expected:
        yield path
