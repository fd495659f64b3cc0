"""Writes the oracle files that package metrictest decodes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

ROOT = Path(__file__).parents[2]

Json = dict[str, Any]
# A metric's definition, and its expected value: one number, or one per "field column=value".
Case = tuple[Json, Any]


def encode_case(definition: Json, expected: Any) -> Json:
    """Encode a non-finite expected value as null, which means undefined."""
    values = expected if isinstance(expected, dict) else {"": expected}
    return {
        "metric": definition,
        "expected": {k: float(v) if np.isfinite(v) else None for k, v in values.items()},
    }


def create_fixture(name: str, cases: Iterable[Case], **inputs: Any) -> Json:
    """The keys of inputs are the JSON fields of metrictest.Fixture."""
    return {"name": name, **inputs, "cases": [encode_case(*case) for case in cases]}


def write_fixtures(path: str, fixtures: Iterable[Json]) -> None:
    """Write one fixture per line to path, which is relative to testdata/."""
    lines = ",\n".join(
        json.dumps(fixture, separators=(",", ":"), default=np.ndarray.tolist)
        for fixture in fixtures
    )
    versions = f'"numpy":"{np.__version__}","sklearn":"{sklearn.__version__}"'
    (ROOT / "testdata" / path).write_text(f'{{{versions},"fixtures":[\n{lines}\n]}}\n')
