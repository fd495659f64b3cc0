"""Record edge cases of a fit that end-to-end AUC tests rarely cover, in testdata/boost/parts.json.

python testdata/oracle/boost_parts.py
"""

import heapq
import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn._loss.loss import HalfBinomialLoss


def compute_gradient(raw: float, label: float) -> dict[str, float]:
    gradient, hessian = np.empty(1, np.float32), np.empty(1, np.float32)
    HalfBinomialLoss().gradient_hessian(
        np.array([label]), np.array([raw]), np.array([0.3]), gradient, hessian
    )
    return {
        "raw": raw,
        "label": label,
        "weight": 0.3,
        "slope": float(gradient[0]),
        "hessian": float(hessian[0]),
    }


@dataclass(order=True)
class Leaf:
    loss: int
    index: int = field(compare=False)


def compute_pop_order(gains: list[int]) -> list[int]:
    """Push one leaf per gain, pop after every second push, then drain the heap."""
    heap: list[Leaf] = []
    order = []
    for index, gain in enumerate(gains):
        heapq.heappush(heap, Leaf(-gain, index))
        if index % 2:
            order.append(heapq.heappop(heap).index)
    return order + [heapq.heappop(heap).index for _ in range(len(heap))]


if __name__ == "__main__":
    gains = np.random.default_rng(0).integers(1, 4, 40).tolist()
    raw_scores = [-800.0, -400.0, -50.0, -37.0, -36.9, -2.5, 0.0, 0.1, 40.0, 800.0]
    records = {
        "gradients": [compute_gradient(r, y) for r in raw_scores for y in (0.0, 1.0)],
        "gains": gains,
        "popped": compute_pop_order(gains),
    }
    (Path(__file__).parents[1] / "boost" / "parts.json").write_text(json.dumps(records) + "\n")
