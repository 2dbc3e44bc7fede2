"""The options that arrays and files share."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal, TypeAlias, TypedDict

Name: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = Name | Iterable[Name] | None


class Options(TypedDict, total=False):
    #: Names, paths or libvmaf's syntax. None scores features alone.
    model: Names
    #: Further metrics, such as "psnr" or "cambi=full_ref=true".
    features: Names
    #: "reference", "distorted", "same", or such as "1920x1080".
    size: str
    #: Scores every nth frame.
    subsample: int
    backend: Literal["auto", "vulkan", "cpu"]
    #: A number or a part of a name, as `vmafcompare devices` lists them.
    device: str | int
    #: Where the CPU scores. 0 is one for each core.
    threads: int


def check_known(options: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(options).difference(known):
        raise TypeError(f"there is no option {min(unknown)!r}; the options are {', '.join(sorted(known))}")


def listed(names: Names) -> list[str]:
    if isinstance(names, str | os.PathLike):
        names = [names]
    return [os.fspath(name) for name in names or ()]


def at_least(least: int, value: int, name: str) -> int:
    if not least <= value < 2**32:
        raise ValueError(f"{name} must be from {least} to {2**32 - 1}, not {value}")
    return value
