"""Scoring arrays."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sized
from typing import Literal, Self, Unpack

import numpy as np

from . import _native
from ._frames import DEPTHS, LAYOUTS, Layout, describe, frames_of
from ._options import Names, Options, at_least, check_known, listed
from ._results import FrameScores, Pooled, Results, warn_of


class ArrayOptions(Options, total=False):
    #: The bits of uint16 samples: 10, 12 or 16.
    depth: int
    #: The axes of a frame, where its shape does not tell.
    layout: Layout
    #: Metrics whose maps of damage are wanted, such as "vif".
    maps: Names
    #: The side of a map's cells: 8, 16, 32 or 64 pixels.
    map_cell: int
    #: For the metrics that turn samples into light.
    colour: Literal["bt601", "bt709", "srgb", "bt2020", "pq", "hlg"]
    full_range: bool
    #: For XPSNR and ColorVideoVDP. 0 is for stills.
    fps: float


@dataclasses.dataclass(frozen=True)
class _Settings:
    models: list[str]
    features: list[str]
    maps: list[str]
    map_cell: int
    size: str
    subsample: int
    colour: str | None
    full_range: bool | None
    fps: float | None
    backend: str
    device: str
    threads: int


class Scorer:
    """Scores pairs of frames as they come, with the options of `score`.

    Scores come later than their frames, because the device works on batches and VMAF looks one frame ahead.
    """

    def __init__(self, **options: Unpack[ArrayOptions]) -> None:
        check_known(options, ArrayOptions.__annotations__)
        self._depth, self._layout = options.get("depth"), options.get("layout")
        if self._depth not in (None, *DEPTHS):
            raise ValueError(f"depth is 8, 10, 12 or 16, not {self._depth!r}")
        if self._layout not in (None, *LAYOUTS):
            raise ValueError(f"layout is hw, hwc or chw, not {self._layout!r}")
        settings = _Settings(
            models=listed(options.get("model", "vmaf_v0.6.1")),
            features=listed(options.get("features")),
            maps=listed(options.get("maps")),
            map_cell=at_least(1, options.get("map_cell", 16), "map_cell"),
            size=options.get("size", "same"),
            subsample=at_least(1, options.get("subsample", 1), "subsample"),
            colour=options.get("colour"),
            full_range=options.get("full_range"),
            fps=options.get("fps"),
            backend=options.get("backend", "auto"),
            device=str(options.get("device", "auto")),
            threads=at_least(0, options.get("threads", 0), "threads"),
        )
        self._native = _native.Scorer(settings)
        self._pushed = 0

    def push(self, ref: object, dist: object) -> None:
        """Queues a pair, and waits only while the device is behind. The arrays may be reused at once."""
        reference = describe(ref, f"ref's frame {self._pushed}", self._layout, self._depth)
        distorted = describe(dist, f"dist's frame {self._pushed}", self._layout, self._depth)
        self._native.push(reference, distorted)
        self._pushed += 1

    def ready(self, *, wait: bool = False) -> list[FrameScores]:
        """Takes the scores that have come. With `wait`, that is all that need no further frame."""
        keys, frames = self._native.take(wait)
        return [
            FrameScores(
                number,
                dict(zip(keys, scores, strict=True)),
                {metric: np.array(cells, np.float32).reshape(-1, columns) for metric, columns, cells in maps},
            )
            for number, scores, maps in frames
        ]

    def finish(self) -> Results:
        """Ends the video. The pooled values are of all frames, and the arrays of those that `ready` has not taken."""
        return warn_of(self._finish())

    def _finish(self) -> Results:
        final = self._native.finish()
        frames = self.ready()
        keys, _ = self._native.take(False)
        return Results(
            frames=np.array([frame.frame for frame in frames], dtype=np.int64),
            scores={key: np.array([frame[key] for frame in frames], dtype=np.float64) for key in keys},
            pooled={key: Pooled(*values) for key, values in zip(keys, final["pooled"], strict=True)},
            aggregates=dict(final["aggregates"]),
            maps={key: np.stack([frame.maps[key] for frame in frames]) for key in (frames[0].maps if frames else ())},
            warnings=tuple(final["warnings"]),
            device=final["device"],
            host_copies=final["host_copies"],
        )

    def close(self) -> None:
        """Gives up the frames and the scores that have not been taken."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def score(ref: object, dist: object, **options: Unpack[ArrayOptions]) -> Results:
    """Scores the video `dist` against its reference `ref`.

    Each is one frame, an array of frames, or an iterable of them. A frame is an array of grey or RGB, or a tuple
    of its (y, u, v) planes, in uint8 or uint16, on the host or a CUDA device.
    """
    with Scorer(**options) as scorer:
        references = frames_of(ref, "ref", options.get("layout"))
        distorted = frames_of(dist, "dist", options.get("layout"))
        if isinstance(references, Sized) and isinstance(distorted, Sized) and len(references) != len(distorted):
            raise ValueError(f"ref has {len(references)} frames, and dist has {len(distorted)}")
        ended = object()
        shortfall: tuple[str, ...] = ()
        for count, pair in enumerate(itertools.zip_longest(references, distorted, fillvalue=ended)):
            if any(frame is ended for frame in pair):
                short, long = ("ref", "dist") if pair[0] is ended else ("dist", "ref")
                shortfall = (f"{short} ended after {count} frames, and the rest of {long} is not scored",)
                break
            scorer.push(*pair)
        results = scorer._finish()
    return warn_of(dataclasses.replace(results, warnings=results.warnings + shortfall))
