"""Time Gatekeeper and its peers, compare their values, and print a Markdown table.

    python3 benchmarks/run.py --draw 7 --python ENV19/bin/python --python18 ENV18/bin/python

Needs Linux, Go and git. docs/performance.md lists the packages of both environments.
Exits with 1 if values differ. A missed target does not affect the exit code.
"""

import argparse
import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from agreement import find_differing_paths, find_mismatches
from fixture import BENCHMARK_DIRECTORY, Config
from jobs import JOBS, Job, Peer
from measure import Timing, aggregate_timings, measure_command

HEADER = """\
| Work | Time | Memory | Peer | Its time | Its memory | Ratio | Goal | |
|---|--:|--:|---|--:|--:|--:|---|---|"""
BASELINE_HEADER = """\
| Job | Time | Memory | Baseline time | Baseline memory | Time / baseline | Reports |
|---|--:|--:|--:|--:|--:|---|"""
GROWTH_HEADER = """\
| Work, at ten times its usual size | Time | Growth | Memory | Growth |
|---|--:|--:|--:|--:|"""


def format_row(
    job: Job, timing: Timing, peer: Peer | None = None, peer_timing: Timing | None = None
) -> str:
    format_cells = [job.title, *timing.format_cells()]
    targets: dict[str, bool] = {}
    if peer and peer_timing:
        ratio = peer_timing.seconds / timing.seconds
        format_cells += [peer.name, *peer_timing.format_cells(), f"{ratio:.1f}×"]
        if peer.target_speedup:
            targets[f"{peer.target_speedup:g}×"] = ratio >= peer.target_speedup
        if job.requires_half_memory:
            targets["half the memory"] = 2 * timing.megabytes <= peer_timing.megabytes
    else:
        format_cells += [""] * 4
    if job.max_megabytes:
        targets[f"under {job.max_megabytes} MB"] = timing.megabytes < job.max_megabytes
    result = "" if not targets else "met" if all(targets.values()) else "**missed**"
    return "| " + " | ".join([*format_cells, ", ".join(targets), result]) + " |"


def compare_with_peers(job: Job, repeats: int) -> list[str]:
    """Print the table rows of job and return its mismatches."""
    print(f"{job.title}: {job.command}", file=sys.stderr)
    single_core = measure_command(
        job.command.with_environment(GOMAXPROCS="1")
    )  # also warms the file cache
    commands = [job.command, *(peer.command for peer in job.peers)]
    # Interleaving the commands distributes background load evenly over them.
    rounds = [[measure_command(command) for command in commands] for _ in range(repeats)]
    timing, *peer_timings = map(aggregate_timings, zip(*rounds, strict=True))

    errors = job.validate_report(timing.output)
    if any(timings[0].output != single_core.output for timings in rounds):
        errors.append("the output differs between one core and all")
    for peer, peer_timing in zip(job.peers, peer_timings, strict=True):
        print(format_row(job, timing, peer, peer_timing), flush=True)
        if peer.compares_values:
            errors += [
                f"{peer.name}: {error}"
                for error in find_mismatches(timing.output, peer_timing.output)
            ]
    if not job.peers:
        print(format_row(job, timing), flush=True)
    return [f"{job.title}: {error}" for error in errors]


def measure_growth(default_job: Job, large_job: Job, repeats: int) -> list[str]:
    """Print the growth table row and return the errors in the report of large_job."""
    print(f"{large_job.title}: {large_job.command}", file=sys.stderr)
    rounds = [
        [measure_command(job.command) for job in (default_job, large_job)] for _ in range(repeats)
    ]
    before, after = map(aggregate_timings, zip(*rounds, strict=True))
    seconds, megabytes = after.format_cells()
    print(
        f"| {large_job.title} | {seconds} | {after.seconds / before.seconds:.1f}× "
        f"| {megabytes} | {after.megabytes / before.megabytes:.1f}× |",
        flush=True,
    )
    return [f"{large_job.title}: {error}" for error in large_job.validate_report(after.output)]


def run_peer_comparisons(name: str, config: Config, args: argparse.Namespace) -> list[str]:
    errors = []
    for job in JOBS[name](config):
        if args.match in job.title:
            job.prepare()
            errors += compare_with_peers(
                job._replace(peers=[]) if args.no_peers else job, args.repeats
            )
    return errors


def compare_with_baseline(job: Job, binary: Path, repeats: int) -> list[str]:
    """Print the baseline table row of job and return its mismatches."""
    print(f"{job.title}: {job.command}", file=sys.stderr)
    baseline_command = replace(job.command, arguments=[binary, *job.command.arguments[1:]])
    commands = (job.command, baseline_command)
    measure_command(baseline_command)  # warms the file cache
    rounds = [[measure_command(command) for command in commands] for _ in range(repeats)]
    timing, baseline = map(aggregate_timings, zip(*rounds, strict=True))
    paths = set(find_differing_paths(json.loads(timing.output), json.loads(baseline.output)))
    cells = [
        job.title,
        *timing.format_cells(),
        *baseline.format_cells(),
        f"{timing.seconds / baseline.seconds:.2f}",
        "**different**" if paths else "equal",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    errors = job.validate_report(timing.output)
    errors += [f"{path} differs from the baseline" for path in sorted(paths)]
    return [f"{job.title}: {error}" for error in errors]


def run_baseline_comparisons(name: str, config: Config, args: argparse.Namespace) -> list[str]:
    errors = []
    for job in JOBS[name](config):
        # Jobs that report their duration run the classifier benchmark, not gatekeeper.
        if args.match in job.title and not job.command.reports_duration:
            job.prepare()
            errors += compare_with_baseline(job, args.baseline.resolve(), args.repeats)
    return errors


def run_growth_comparisons(name: str, config: Config, args: argparse.Namespace) -> list[str]:
    errors = []
    large_jobs = list(JOBS[name](replace(config, scale=10 * config.scale)))
    for job, large_job in zip(JOBS[name](config), large_jobs, strict=True):
        if args.match in job.title:
            job.prepare()
            large_job.prepare()
            errors += measure_growth(job, large_job, args.repeats)
    if not args.keep:
        for large_job in large_jobs:  # some use many gigabytes
            shutil.rmtree(large_job.fixture.directory, ignore_errors=True)
    return errors


def describe_machine() -> str:
    models = (
        text
        for text in Path("/proc/cpuinfo").read_text().splitlines()
        if text.startswith("model name")
    )
    model = next(models, platform.machine()).split(": ")[-1]
    return (
        f"{model}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--draw", type=int, required=True, help="random seed of the generated inputs"
    )
    parser.add_argument("--python", required=True, help="the interpreter with scikit-learn 1.9")
    parser.add_argument("--python18", required=True, help="the interpreter with scikit-learn 1.8")
    parser.add_argument(
        "--only", nargs="+", choices=JOBS, default=list(JOBS), help="the job groups to run"
    )
    parser.add_argument("--match", default="", help="run only jobs whose title contains this text")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each input")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--baseline",
        type=Path,
        metavar="BINARY",
        help="compare times and reports with another gatekeeper binary, and not with peers",
    )
    mode.add_argument(
        "--growth", action="store_true", help="compare with ten times the size, and not with peers"
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs per command; the minimum time is reported"
    )
    parser.add_argument("--no-peers", action="store_true", help="time Gatekeeper alone")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="cache the generated inputs in DIR"
    )
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    print(
        f"Draw {args.draw}, scale {args.scale:g}, best of {args.repeats}. {describe_machine()}.\n"
    )
    print(
        GROWTH_HEADER if args.growth else BASELINE_HEADER if args.baseline else HEADER, flush=True
    )
    errors = []
    with (
        contextlib.nullcontext(args.keep)
        if args.keep
        else tempfile.TemporaryDirectory() as directory
    ):
        config = Config(
            Path(directory).resolve(), args.draw, args.scale, args.python, args.python18
        )
        build = [
            "go",
            "build",
            "-o",
            f"{config.directory}/bin/",
            "../cmd/gatekeeper",
            "./classifier",
        ]
        subprocess.run(build, cwd=BENCHMARK_DIRECTORY, check=True)
        run_jobs = (
            run_growth_comparisons
            if args.growth
            else run_baseline_comparisons
            if args.baseline
            else run_peer_comparisons
        )
        for name in args.only:
            errors += run_jobs(name, config, args)
    if errors:
        print("", *errors, sep="\n")
    elif not args.growth and not args.baseline:
        print("\nNo value or verdict disagrees, and one core gives the same output as all.")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
