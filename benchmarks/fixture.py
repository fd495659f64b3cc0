"""Build a git repository of generated inputs, with the branches main and change."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from measure import Command

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Config:
    directory: Path
    seed: int
    scale: float
    python: str
    python18: str

    def scale_size(self, size: int) -> int:
        return round(size * self.scale)

    def get_fixture(self, *name: object) -> "Fixture":
        return Fixture(self, self.directory / "-".join(map(str, (*name, "draw", self.seed))))


@dataclass(frozen=True)
class Fixture:
    """A directory that contains `repository`, and `data` for the inputs that are not in git."""

    config: Config
    directory: Path

    @property
    def repository(self) -> Path:
        return self.directory / "repository"

    @property
    def data(self) -> Path:
        return self.directory / "data"

    @property
    def is_ready(self) -> bool:
        return (self.directory / "ready").exists()

    @contextlib.contextmanager
    def initialize(self) -> Iterator[None]:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.data.mkdir(parents=True)
        self.repository.mkdir()
        self.run_git("init", "--initial-branch=main")
        yield
        self.run_git("gc", "--quiet")  # a cloned repository has packed objects
        (self.directory / "ready").touch()

    def generate_inputs(self, script: str, *arguments: object) -> None:
        """Run script in a subprocess: Linux includes this process's RSS in each measured peak."""
        command = [
            self.config.python,
            BENCHMARK_DIRECTORY / script,
            *arguments,
            "--draw",
            self.config.seed,
        ]
        subprocess.run([str(argument) for argument in command], check=True)

    def write_file(self, path: str, content: str | bytes) -> None:
        file = self.repository / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def run_git(self, *arguments: str, stdin: IO[bytes] | None = None) -> None:
        identity = [
            "-c",
            "user.name=Benchmark",
            "-c",
            "user.email=benchmark@example.com",
            "-c",
            "gc.auto=0",
        ]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, "-c", "maintenance.auto=false", *arguments]
        subprocess.run(
            command,
            cwd=self.repository,
            env=environment,
            check=True,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
        )

    def commit(self, message: str) -> None:
        self.run_git("add", "--all")
        self.run_git("commit", "--message", message)

    def append_commits(self, commits: Iterable[dict[str, str]]) -> None:
        """Append commits to the branch change. Each maps paths to ASCII content."""
        with tempfile.TemporaryFile() as stream:
            stream.write(b"reset refs/heads/imported\nfrom refs/heads/change^0\n")
            for files in commits:
                stream.write(b"commit refs/heads/imported\n")
                stream.write(b"committer Benchmark <benchmark@example.com> now\ndata 7\nChange\n")
                for path, text in files.items():
                    stream.write(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n".encode())
            stream.seek(0)
            self.run_git("fast-import", "--quiet", "--date-format=now", stdin=stream)
        self.run_git("reset", "--hard", "imported")
        self.run_git("branch", "--delete", "imported")

    def commit_base(self, contract: str) -> None:
        """Commit contract to main and create the branch change."""
        self.write_file("gates.yaml", contract)
        self.commit("Lock the gates")
        self.run_git("switch", "--quiet", "--create", "change")

    def make_command(self, *arguments: object, exit_codes: tuple[int, ...] = (0,)) -> Command:
        common_flags: list[object] = [
            "-C",
            self.repository,
            "--data",
            self.data,
            "--format",
            "json",
        ]
        return Command(
            [self.config.directory / "bin/gatekeeper", *arguments, *common_flags],
            exit_codes=exit_codes,
        )

    def make_check_command(self, exit_codes: tuple[int, ...] = (0,)) -> Command:
        return self.make_command(
            "check", "--base", "main", "--head", "change", exit_codes=exit_codes
        )
