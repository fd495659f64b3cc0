"""Run one process, and measure its wall time and peak memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Command:
    arguments: list[object]
    environment: dict[str, str] = field(default_factory=dict)
    exit_codes: tuple[int, ...] = (0,)
    reports_duration: bool = False
    """If true, the last line of standard error is the computation time in seconds."""

    def with_environment(self, **variables: str) -> "Command":
        return replace(self, environment=self.environment | variables)

    def __str__(self) -> str:
        return shlex.join(map(str, self.arguments))


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    def format_cells(self) -> list[str]:
        return [f"{self.seconds:#.3g} s", f"{self.megabytes:,.0f} MB"]


def measure_command(command: Command) -> Timing:
    """Run command. Peak memory is that of the largest single process, not the sum over workers."""
    # Reset this process's peak RSS, which Linux includes in that of its children.
    Path("/proc/self/clear_refs").write_text("5")
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as stderr:
        arguments, environment = (
            [str(argument) for argument in command.arguments],
            os.environ | command.environment,
        )
        start = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=output, stderr=stderr, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        stderr.seek(0)
        if process.returncode not in command.exit_codes:
            sys.exit(
                f"{command} exited with {process.returncode}:\n{stderr.read()}{output.read(4000).decode()}"
            )
        if command.reports_duration:
            seconds = float(stderr.readlines()[-1])
        return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def aggregate_timings(timings: Iterable[Timing]) -> Timing:
    """Return the minimum time, the maximum memory and the first output of timings."""
    seconds, megabytes, outputs = zip(*timings, strict=True)
    return Timing(min(seconds), max(megabytes), outputs[0])
