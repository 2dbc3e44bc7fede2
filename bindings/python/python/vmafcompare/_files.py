"""Scoring files, which the command decodes."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ._options import Name, Options, check_known, listed
from ._results import Results, ScoringError, failure, from_log, warn_of

#: The command's exit status for a wrong command line.
BAD_USAGE = 2


class FileOptions(Options, total=False):
    #: Any further flags of the command, such as ["--pairing", "content"].
    flags: Sequence[str]


def find_command() -> str:
    command = shutil.which("vmafcompare")
    if command is None:
        raise ScoringError(
            "files are decoded by the vmafcompare command, which is not on PATH. Install its Debian package, or "
            "run `cargo install --locked --path cli` in its source; or decode the frames yourself, for score()"
        )
    return command


def flags_of(options: FileOptions) -> list[str]:
    check_known(options, FileOptions.__annotations__)
    flags = options.get("flags", ())
    if isinstance(flags, str):
        raise TypeError(f"flags is a list of words, such as {flags.split()}")
    models = (listed(options["model"]) or ["none"]) if "model" in options else []
    plain = [(name, value) for name, value in options.items() if name not in ("model", "features", "flags")]
    named = [
        *(("model", model) for model in models),
        *(("feature", of) for of in listed(options.get("features"))),
        *plain,
    ]
    return [*(f"--{name}={value}" for name, value in named), *flags]


def located(video: Name) -> str:
    """A path that means the same in any folder, and cannot be taken for a flag. A URL stays as it is."""
    name = os.fspath(video)
    return name if isinstance(video, str) and "://" in name and not name.startswith("-") else str(Path(name).absolute())


def run_command(words: Sequence[str]) -> str:
    """Returns the JSON log."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.json")
        ran = subprocess.run(
            [find_command(), *words, "--quiet", "--output", log],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        text = log.read_text("utf-8") if log.exists() else ""
    if ran.returncode == 0:
        return text
    if ran.returncode == BAD_USAGE:
        raise ValueError(ran.stderr.split("\n\n")[0].removeprefix("error: "))
    if ran.returncode < 0:
        raise ScoringError(f"the vmafcompare command was ended by signal {-ran.returncode}")
    raise failure(ran.stderr.strip().replace("vmafcompare: ", ""), text)


def score_files(ref: Name, dist: Name, *, log: Name | None = None, **options: Unpack[FileOptions]) -> Results:
    """Scores two video files as the vmafcompare command does, and needs that. `log` is a path for its JSON log."""
    text = run_command([*flags_of(options), located(ref), located(dist)])
    if log is not None:
        Path(log).write_text(text, "utf-8")
    return warn_of(from_log(text))
