"""What a Ray actor does. It runs `vmafcompare worker`, which keeps the device open between jobs."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, cast

from ._files import find_command, run_command
from ._results import ScoringError


class WorkerLost(ScoringError):
    """The command died in a job, so another try may work."""


class Reply(TypedDict):
    problem: str | None
    pairs: int | None
    step: int | None
    log: str | None
    is_full: bool


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, words: Sequence[str], measure: bool = False) -> Reply:
        if self._process is None:
            self._process = subprocess.Popen([find_command(), "worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process = self._process
        assert process.stdin and process.stdout
        request = {"words": [list(os.fsencode(word)) for word in words], "measure": measure}
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return cast(Reply, json.loads(process.stdout.readline()))
        except (BrokenPipeError, json.JSONDecodeError):
            self._process = None
            process.kill()
            raise WorkerLost(f"`vmafcompare worker` ended with status {process.wait()}") from None

    def merge(self, logs: Sequence[str]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"chunk-{number}.json") for number in range(len(logs))]
            for path, log in zip(paths, logs, strict=True):
                path.write_text(log, "utf-8")
            return run_command(["merge", *map(str, paths)])
