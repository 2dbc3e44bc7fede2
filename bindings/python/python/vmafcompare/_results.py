"""What scoring gives."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas


class ScoreWarning(UserWarning):
    """The scores may mislead."""


class ScoringError(RuntimeError):
    """The device failed, or files could not be scored. `results` has what was scored of the files, if anything."""

    results: Results | None = None


@dataclass(frozen=True)
class Pooled:
    """One score over all frames. Values that are not finite are left out."""

    mean: float
    min: float
    max: float
    harmonic_mean: float


@dataclass(frozen=True, eq=False)
class FrameScores:
    """One pair's scores and maps. `scores["vmaf"]` is also `self["vmaf"]`."""

    frame: int
    scores: Mapping[str, float]
    maps: Mapping[str, NDArray[np.float32]]

    def __getitem__(self, key: str) -> float:
        return self.scores[key]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results:
    """A video's scores, under the keys of libvmaf's logs. `scores["vmaf"]` is also `self["vmaf"]`."""

    #: The number of each frame that was scored.
    frames: NDArray[np.int64]
    #: A value for each of those frames.
    scores: Mapping[str, NDArray[np.float64]]
    pooled: Mapping[str, Pooled]
    #: Scores of the video as a whole, such as APSNR.
    aggregates: Mapping[str, float]
    #: Damage by frame, row and column, for each metric whose map was asked for.
    maps: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    #: What was done to bring two files together.
    adjustments: tuple[str, ...] = ()
    warnings: tuple[str, ...]
    device: str
    #: How many frames the CPU had to copy.
    host_copies: int

    def __getitem__(self, key: str) -> NDArray[np.float64]:
        if key not in self.scores:
            raise KeyError(f"there is no score {key!r}; the scores are {', '.join(self.scores)}")
        return self.scores[key]

    def __repr__(self) -> str:
        means = ", ".join(f"{key}={pooled.mean:.6g}" for key, pooled in self.pooled.items())
        return f"<Results of {len(self.frames)} frames: {means}>"

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each frame, and a column for each score."""
        import pandas

        return pandas.DataFrame(dict(self.scores), index=pandas.Index(self.frames, name="frame"))


def from_log(text: str) -> Results:
    """Reads the command's JSON log, in which a value that is not finite is null."""
    log = json.loads(text)
    run, frames = log["vmafcompare"], log["frames"]
    keys = frames[0]["metrics"] if frames else ()
    return Results(
        frames=np.array([frame["frameNum"] for frame in frames], dtype=np.int64),
        scores={key: np.array([frame["metrics"][key] for frame in frames], dtype=np.float64) for key in keys},
        pooled={
            key: Pooled(**{name: np.nan if value is None else value for name, value in pooled.items()})
            for key, pooled in log["pooled_metrics"].items()
        },
        aggregates=log["aggregate_metrics"],
        adjustments=tuple(adjustment["text"] for adjustment in run.get("adjustments", ())),
        warnings=tuple(run.get("warnings", ())),
        device=run["device"] or "",
        host_copies=run["host_copies"],
    )


def failure(problem: str, log: str | None) -> ScoringError:
    error = ScoringError(problem)
    results = from_log(log) if log else None
    error.results = results if results and len(results.frames) else None
    return error


def warn_of(results: Results) -> Results:
    """For a public function to return, so that the warnings point to its caller."""
    for warning in results.warnings:
        warnings.warn(warning, ScoreWarning, stacklevel=3)
    return results
