"""Measure how often the gate that `init` writes blocks an equally good model, and whether it blocks bad ones.

python benchmarks/default_gate.py PATH_TO_GATEKEEPER
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

Array = NDArray[Any]
MODEL_COUNT = 12


class Repository:
    """A repository whose gate was locked on the given predictions."""

    def __init__(self, directory: str, labels: Array, predictions: Array, flag: str) -> None:
        self.directory, self.labels = Path(directory), labels
        self.run_git("init", "--quiet", "--initial-branch=main")
        self.write_predictions(predictions)
        command = [sys.argv[1], "init", "--from", "predictions.csv", "--label", "y", flag, "p"]
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        self.merge_change()

    def run_git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.directory, check=True)

    def write_predictions(self, predictions: Array) -> None:
        rows = enumerate(zip(self.labels.tolist(), predictions.tolist(), strict=True))
        (self.directory / "predictions.csv").write_text(
            "id,y,p\n" + "".join(f"{i},{y},{p}\n" for i, (y, p) in rows)
        )

    def merge_change(self) -> None:
        self.run_git("add", "--all")
        self.run_git("commit", "--quiet", "--allow-empty", "--message", "Change")

    def is_blocked(self, predictions: Array) -> bool:
        self.write_predictions(predictions)
        result = subprocess.run(
            [sys.argv[1], "check"], cwd=self.directory, capture_output=True, text=True, check=False
        )
        if result.returncode != 0 and "gate.failed" not in result.stdout:
            raise RuntimeError(result.stdout + result.stderr)
        return result.returncode != 0

    def count_merged_steps(self, steps: list[Array]) -> int:
        """Merge each step until one is blocked."""
        for count, predictions in enumerate(steps):
            if self.is_blocked(predictions):
                return count
            self.merge_change()
        return len(steps)


def train_model(
    task: str, seed: int, features: Array, labels: Array, test_features: Array
) -> Array:
    estimator = RandomForestRegressor if task == "regression" else RandomForestClassifier
    model = estimator(40, max_features="sqrt", random_state=seed).fit(features, labels)
    return np.asarray(
        model.predict_proba(test_features)[:, 1]
        if task == "binary"
        else model.predict(test_features)
    )


def list_datasets() -> list[tuple[str, str, Array, Array]]:
    digits, digit_labels = datasets.load_digits(return_X_y=True)
    return [
        ("breast cancer", "binary", *datasets.load_breast_cancer(return_X_y=True)),
        ("digits, odd or even", "binary", digits, digit_labels % 2),
        ("digits", "multiclass", digits, digit_labels),
        ("diabetes", "regression", *datasets.load_diabetes(return_X_y=True)),
        (
            "generated classes",
            "binary",
            *datasets.make_classification(6000, flip_y=0.25, random_state=0),
        ),
        ("Friedman 1", "regression", *datasets.make_friedman1(4000, noise=1, random_state=0)),
    ]


def measure_false_blocks() -> None:
    outcomes: list[bool] = []
    for name, task, features, labels in list_datasets():
        train, test, train_labels, test_labels = train_test_split(
            features, labels, test_size=0.5, random_state=0
        )
        models = [train_model(task, seed, train, train_labels, test) for seed in range(MODEL_COUNT)]
        flag, blocked = "--prediction" if task == "multiclass" else "--score", []
        for index, baseline in enumerate(models):
            with tempfile.TemporaryDirectory() as directory:
                repository = Repository(directory, test_labels, baseline, flag)
                blocked += [
                    repository.is_blocked(model) for model in models[:index] + models[index + 1 :]
                ]
                if index == 0:
                    copied = repository.is_blocked(test_labels)
                    leaked = repository.is_blocked(train_model(task, 0, features, labels, test))
                    weaker = repository.is_blocked(
                        train_model(task, 0, train[:, :3], train_labels, test[:, :3])
                    )
        print(f"{name}: {sum(blocked)} of {len(blocked)} reseeded models blocked; ", end="")
        print(f"copied labels {copied}, trained on the test rows {leaked}, three features {weaker}")
        outcomes += blocked
    print(f"pooled: {np.mean(outcomes):.1%} of {len(outcomes)}")


def measure_sequences() -> None:
    generator = np.random.default_rng(0)
    labels, noise = generator.integers(0, 2, 5000), generator.normal(size=5000)
    sequences = {
        "small losses": [labels * (1.5 - 0.012 * step) + noise for step in range(1, 51)],
        "labels copied in steps": [
            np.where(np.arange(5000) < 100 * step, 8 * labels - 3, labels * 1.5 + noise)
            for step in range(1, 51)
        ],
    }
    for name, steps in sequences.items():
        with tempfile.TemporaryDirectory() as directory:
            count = Repository(
                directory, labels, labels * 1.5 + noise, "--score"
            ).count_merged_steps(steps)
        scores = [roc_auc_score(labels, step) for step in itertools.islice(steps, count + 1)]
        print(
            f"{name}: {count} of {len(steps)} steps merged, from an AUC of {scores[0]:.4f}; blocked at {scores[-1]:.4f}"
        )
    with tempfile.TemporaryDirectory() as directory:
        worse = noise + 1.5 * generator.normal(size=5000)
        worse[0] = 1e9
        print(
            "regression behind an outlier:",
            Repository(directory, noise, noise + generator.normal(size=5000), "--score").is_blocked(
                worse
            ),
        )


if __name__ == "__main__":
    measure_false_blocks()
    measure_sequences()
