"""Define the benchmark jobs: their inputs, commands, peers and targets."""

import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fixture import BENCHMARK_DIRECTORY, Config, Fixture
from measure import Command

# Two single-threaded processes are the fastest way to give scikit-learn and LightGBM two cores.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PASS_OR_BLOCK = (0, 1)
EARNINGS_RUN = "runs/earnings/a"


class Peer(NamedTuple):
    name: str
    command: Command
    target_speedup: float | None = None
    compares_values: bool = True


class Job(NamedTuple):
    title: str
    fixture: Fixture
    build: Callable[[Fixture], None]
    command: Command
    peers: list[Peer]
    max_megabytes: int | None = None
    requires_half_memory: bool = False
    expected_fields: dict[str, object] | None = None
    """Report fields that prove that the command performed the computation."""

    def prepare(self) -> None:
        if not self.fixture.is_ready:
            with self.fixture.initialize():
                self.build(self.fixture)

    def validate_report(self, output: bytes) -> list[str]:
        report = json.loads(output)
        return [
            f"{key} is {report[key]}, not {value}"
            for key, value in (self.expected_fields or {}).items()
            if report[key] != value
        ]


def make_peer_command(python: str, script: str, *arguments: object) -> Command:
    return Command(
        [python, BENCHMARK_DIRECTORY / script, *arguments],
        ONE_THREAD | {"PYTHONPATH": str(BENCHMARK_DIRECTORY)},
    )


def read_gate(name: str) -> str:
    return (BENCHMARK_DIRECTORY / "gates" / f"{name}.yaml").read_text()


def build_panels(
    fixture: Fixture, contract: str, kind: str, person_count: int, seed_count: int
) -> None:
    fixture.generate_inputs(
        "reference/panels.py",
        fixture.data,
        "--kind",
        kind,
        "--persons",
        person_count,
        "--seeds",
        seed_count,
    )
    for seed in range(seed_count):
        fixture.write_file(
            f"data/real-{seed}.csv", (fixture.data / f"real-{seed}.csv").read_bytes()
        )
    fixture.commit_base(re.sub(r"seeds: .*", f"seeds: {list(range(seed_count))}", contract))
    for seed in range(seed_count):
        fixture.write_file(
            f"{EARNINGS_RUN}/candidate-{seed}.csv",
            (fixture.data / f"candidate-{seed}.csv").read_bytes(),
        )
    fixture.write_file(f"{EARNINGS_RUN}/run.json", "{}")
    fixture.commit("Add a run")


def make_earnings_fixture(
    config: Config, kind: str, release: str
) -> tuple[Fixture, Callable[[Fixture], None]]:
    person_count = config.scale_size(4400)
    contract = (
        (BENCHMARK_DIRECTORY / "reference/earnings.yaml")
        .read_text()
        .replace('"1.9"', f'"{release}"')
    )
    build = partial(
        build_panels, contract=contract, kind=kind, person_count=person_count, seed_count=5
    )
    return config.get_fixture("earnings", kind, person_count, release), build


def list_earnings_jobs(config: Config) -> Iterator[Job]:
    for release, python, target_speedup in (
        ("1.9", config.python, 25),
        ("1.8", config.python18, 10),
    ):
        for kind in ("faithful", "forgetful", "heavy-tail"):
            fixture, build = make_earnings_fixture(config, kind, release)
            score = make_peer_command(python, "reference/score.py", fixture.data, "--jobs", 2)
            yield Job(
                f"Earnings gate as {release}, {config.scale_size(4400):,} persons, {kind}",
                fixture,
                build,
                fixture.make_check_command(PASS_OR_BLOCK),
                [Peer(f"`score.py`, scikit-learn {release}", score, target_speedup)],
                max_megabytes=150,
                expected_fields=None if kind == "faithful" else {"verdict": "blocked"},
            )


def build_classifier(fixture: Fixture, kind: str, person_count: int, seed_count: int) -> None:
    build_panels(fixture, read_gate("classifier"), kind, person_count, seed_count)
    fixture.generate_inputs("inputs.py", "windows", fixture.data, seed_count)


def list_classifier_jobs(config: Config, computation_only: bool = False) -> Iterator[Job]:
    for size, seed_count, kind in (
        (600, 3, "faithful"),
        (4400, 5, "faithful"),
        (4400, 5, "forgetful"),
        (44000, 1, "faithful"),
    ):
        person_count = config.scale_size(size)
        fixture = config.get_fixture("classifier", kind, person_count, seed_count)
        peers = []
        for name, library in (("scikit-learn 1.8", "sklearn"), ("LightGBM", "lightgbm")):
            command = replace(
                make_peer_command(
                    config.python18, "peers/classifier.py", library, fixture.data, seed_count
                ),
                reports_duration=computation_only,
            )
            peers.append(
                Peer(
                    name,
                    command,
                    None if computation_only else 4,
                    compares_values=library == "sklearn",
                )
            )
        classifier_command = Command(
            [config.directory / "bin/classifier", fixture.data / "windows.json"],
            reports_duration=True,
        )
        yield Job(
            f"Classifier{', computation only' * computation_only}, {person_count:,} persons, {kind}, {2 * seed_count} tests",
            fixture,
            partial(build_classifier, kind=kind, person_count=person_count, seed_count=seed_count),
            classifier_command if computation_only else fixture.make_check_command(PASS_OR_BLOCK),
            peers,
        )


def build_external_inputs(fixture: Fixture, inputs: str, size: int, contract: str) -> None:
    fixture.commit_base(contract)
    fixture.generate_inputs("inputs.py", inputs, fixture.data / "runs/a", size)
    fixture.write_file("runs/a/run.json", "{}")
    fixture.commit("Add a run")


def list_prediction_jobs(config: Config) -> Iterator[Job]:
    rows = config.scale_size(10_000_000)
    for name, extension in (("CSV", "csv"), ("Parquet", "parquet")):
        fixture = config.get_fixture("predictions", extension, rows)
        contract = read_gate("predictions").replace(".csv", f".{extension}")
        file = fixture.data / f"runs/a/predictions.{extension}"
        yield Job(
            f"Prediction metrics, {rows:,} rows, {name}",
            fixture,
            partial(build_external_inputs, inputs=extension, size=rows, contract=contract),
            fixture.make_check_command(),
            [
                Peer(
                    f"{reader} and scikit-learn, {label}",
                    Command(
                        [
                            config.python,
                            BENCHMARK_DIRECTORY / "peers/predictions.py",
                            reader,
                            file,
                            threads,
                        ]
                    ),
                    2,
                )
                for reader, threads, label in (
                    ("Polars", 2, "two metrics at once"),
                    ("pyarrow", 1, "one at a time"),
                )
            ],
            requires_half_memory=True,
        )


def build_bootstraps(fixture: Fixture, draw_count: int) -> None:
    fixture.commit_base(read_gate("bootstraps").replace("20000", str(draw_count)))
    fixture.generate_inputs("inputs.py", "episodes", fixture.repository / "runs/a", 96)
    fixture.write_file("runs/a/run.json", "{}")
    fixture.commit("Add a run")


def list_bootstrap_jobs(config: Config) -> Iterator[Job]:
    draw_count = config.scale_size(20_000)
    fixture = config.get_fixture("bootstraps", draw_count)
    numpy = partial(
        make_peer_command,
        config.python,
        "peers/bootstraps.py",
        fixture.repository / "runs/a/episodes.csv",
        draw_count,
    )
    yield Job(
        f"Eight bootstraps, {draw_count:,} draws, 96 pairs, 5 replicates",
        fixture,
        partial(build_bootstraps, draw_count=draw_count),
        fixture.make_check_command(),
        [
            Peer("NumPy, by indexing", numpy("indexing"), 10),
            Peer("NumPy, rewritten as matrix products", numpy("products"), 10),
        ],
    )


def list_drift_jobs(config: Config) -> Iterator[Job]:
    item_count = config.scale_size(50_000)
    fixture = config.get_fixture("drift", item_count)
    yield Job(
        f"Drift, {item_count:,} × 768, 4 periods",
        fixture,
        partial(
            build_external_inputs, inputs="embeddings", size=item_count, contract=read_gate("drift")
        ),
        fixture.make_check_command(),
        [
            Peer(
                "NumPy",
                make_peer_command(config.python, "peers/drift.py", fixture.data / "runs/a"),
                2,
            )
        ],
    )


def build_large_contract(fixture: Fixture, gate_count: int, file_count: int) -> None:
    """Build gate_count gates of 316 lines and 10 derivations each. The change edits one source file."""
    rng = random.Random(fixture.config.seed)
    lines = ["gates:"]
    for index in range(gate_count):
        floor = {
            f"metric_{i}": {"mean": rng.uniform(0.4, 0.6), "sd": rng.uniform(0.001, 0.02)}
            for i in range(10)
        }
        fixture.write_file(f"floors/{index}.json", json.dumps(floor, indent=1))
        lines += [
            f"  gate_{index}:",
            "    locked: true",
            f"    runs: runs/{index}/*/run.json",
            "    notes:",
        ]
        for note in range(67):
            lines += [
                f"      - id: note-{note}",
                f"        estimate: {rng.random():.4f}",
                "        text: >-",
            ]
            lines += [
                f"          The estimate rests on {rng.randrange(9999)} persons, seen in {rng.randrange(20)} waves."
            ]
        lines += [
            "    metrics:",
            *(f"      {name}: {{}}" for name in floor),
            "    rules:",
            "      realism:",
            "        bounds:",
        ]
        lines += [
            f"          {name}: {{max: {round(s['mean'] + 4 * s['sd'], 3)}}}"
            for name, s in floor.items()
        ]
        lines += [
            "        derivations:",
            f"          floor_run: floors/{index}.json",
            "          rules:",
        ]
        lines += [f"            {name}: {{key: {name}, k: 4, rounding: 3}}" for name in floor]
        lines += ["    # Thresholds lie four standard deviations above the floor."] * 7
    for index in range(file_count):
        directory = "runs/archive" if index % 2 else "src"
        fixture.write_file(f"{directory}/{index // 100}/{index}.txt", f"{rng.random()}\n" * 20)
    fixture.commit_base("\n".join(lines) + "\n")
    fixture.write_file("src/0/0.txt", "Edited.\n")
    fixture.commit("Edit a source file")


def list_no_run_jobs(config: Config) -> Iterator[Job]:
    gate_count, file_count = config.scale_size(19), config.scale_size(10_000)
    fixture = config.get_fixture("no-run", gate_count, file_count)
    pyyaml = make_peer_command(
        config.python, "peers/contract.py", fixture.repository / "gates.yaml"
    )
    for head, command, target_speedup in (
        ("", fixture.make_check_command(), 2),
        (", working tree", fixture.make_command("check", "--base", "main"), None),
    ):
        yield Job(
            f"No run added, {316 * gate_count + 1:,} lines, {10 * gate_count} derivations, {file_count:,} files{head}",
            fixture,
            partial(build_large_contract, gate_count=gate_count, file_count=file_count),
            command,
            [
                Peer(
                    "PyYAML with libyaml, loading twice",
                    pyyaml,
                    target_speedup,
                    compares_values=False,
                )
            ],
            expected_fields={"derivations": {"checked": 10 * gate_count, "failed": 0}},
        )


def build_digests(fixture: Fixture, file_count: int) -> None:
    fixture.commit_base("gates:\n  protocol:\n    locked: true\n")
    fixture.write_file(
        ".gitattributes", "*.bin -delta\n"
    )  # searching for deltas would take minutes
    fixture.generate_inputs("inputs.py", "weights", fixture.repository, file_count)
    fixture.commit("Add weights")


def list_digest_jobs(config: Config) -> Iterator[Job]:
    file_count = config.scale_size(100)
    fixture = config.get_fixture("digests", file_count)
    yield Job(
        f"Digests, {file_count / 100:g} GB in {file_count} files",
        fixture,
        partial(build_digests, file_count=file_count),
        fixture.make_check_command(),
        [
            Peer(
                "`git cat-file` into `sha256sum`, two at once",
                Command(["sh", BENCHMARK_DIRECTORY / "peers/digests.sh", fixture.repository]),
                1.5,
                compares_values=False,
            )
        ],
        expected_fields={"digests": {"checked": file_count, "failed": 0}},
    )


def list_command_jobs(config: Config) -> Iterator[Job]:
    run = f"{EARNINGS_RUN}/run.json"
    fixture, build = make_earnings_fixture(config, "forgetful", "1.9")
    for arguments in (
        ["check", "--base", "main"],
        ["score", run],
        ["floor", "earnings", "--out", fixture.directory / "floor.json"],
        ["explain", run, "--holdout"],
        ["rerun-seed", "0", "--base", "main"],
    ):
        command = fixture.make_command(*arguments, exit_codes=PASS_OR_BLOCK)
        yield Job(
            f"`{arguments[0]}`, {config.scale_size(4400):,} persons", fixture, build, command, []
        )


def generate_commit(index: int, rng: random.Random) -> dict[str, str]:
    """Return the files of commit index: a run of 2,000 predictions if index % 10 == 0, else a source edit."""
    if index % 10:
        return {"src/0/0.txt": f"{rng.random()}\n"}
    rows = (f"{row % 2},{(row % 2 + 2 * rng.random()) / 3:.4f}\n" for row in range(2000))
    run = f"runs/{index}"
    return {f"{run}/predictions.csv": "y,p\n" + "".join(rows), f"{run}/run.json": "{}"}


def build_history(fixture: Fixture, commit_count: int, file_count: int) -> None:
    rng = random.Random(fixture.config.seed)
    for index in range(file_count):
        fixture.write_file(f"src/{index // 100}/{index}.txt", f"{index}\n")
    fixture.commit_base(read_gate("predictions"))
    fixture.append_commits(generate_commit(index, rng) for index in range(1, commit_count))


def build_contract_history(fixture: Fixture, edit_count: int) -> None:
    """Commit edit_count comment edits to a large contract, then a run, whose check reads every revision."""
    build_large_contract(fixture, gate_count=19, file_count=100)
    contract = (fixture.repository / "gates.yaml").read_text()
    values = {f"metric_{i}": 0.1 for i in range(10)}
    fixture.append_commits(
        {"gates.yaml": f"# Revision {index}\n{contract}"} for index in range(edit_count)
    )
    fixture.run_git("branch", "--force", "main", "change")
    fixture.append_commits([{"runs/0/a/run.json": json.dumps({"metrics": values, "passed": True})}])


def list_contract_history_jobs(config: Config) -> Iterator[Job]:
    edit_count = config.scale_size(50)
    fixture = config.get_fixture("edited", edit_count)
    yield Job(
        f"`check` of a run, after {edit_count:,} edits to a 6,005-line contract",
        fixture,
        partial(build_contract_history, edit_count=edit_count),
        fixture.make_check_command(),
        [],
    )


def list_audit_jobs(config: Config) -> Iterator[Job]:
    commit_count = config.scale_size(1000)
    for file_count in (100, 10_000):
        fixture = config.get_fixture("history", commit_count, file_count)
        yield Job(
            f"`audit`, {commit_count:,} commits, {(commit_count - 1) // 10:,} runs, {file_count:,} files",
            fixture,
            partial(build_history, commit_count=commit_count, file_count=file_count),
            fixture.make_command("audit", "change"),
            [],
        )


JOBS: dict[str, Callable[[Config], Iterator[Job]]] = {
    "earnings": list_earnings_jobs,
    "classifier": list_classifier_jobs,
    "computation": partial(list_classifier_jobs, computation_only=True),
    "predictions": list_prediction_jobs,
    "bootstraps": list_bootstrap_jobs,
    "drift": list_drift_jobs,
    "no-run": list_no_run_jobs,
    "digests": list_digest_jobs,
    "commands": list_command_jobs,
    "edited": list_contract_history_jobs,
    "audit": list_audit_jobs,
}
