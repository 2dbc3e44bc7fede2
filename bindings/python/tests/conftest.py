"""The Python package's tests. They run on the installed wheel, with the command and ffmpeg on PATH."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

WIDTH, HEIGHT, FRAMES = 128, 96, 60


@dataclass
class Clips:
    folder: Path

    def make(self, line):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *line.split()], cwd=self.folder, check=True)
        return self.folder / line.split()[-1]

    def pair(self, suffix="mp4"):
        return [self.folder / f"{name}.{suffix}" for name in ("ref", "dis")]

    def converted(self, pixel_format, suffix, frames=5):
        flags = f"-frames:v {frames} -pix_fmt {pixel_format} -strict -1" + (" -c:v rawvideo" if suffix == "nut" else "")
        return [self.make(f"-i {name}.mp4 {flags} {name}-{pixel_format}.{suffix}") for name in ("ref", "dis")]

    def samples(self, pixel_format, dtype=np.uint8, frames=5):
        """Each side's frames, as rows of all their samples."""
        return [np.fromfile(path, dtype).reshape(frames, -1) for path in self.converted(pixel_format, "yuv", frames)]

    def planes(self, pixel_format="yuv420p", dtype=np.uint8, chroma=(HEIGHT // 2, WIDTH // 2)):
        def split(frame):
            luma, rest = np.split(frame, [WIDTH * HEIGHT])
            return luma.reshape(HEIGHT, WIDTH), *rest.reshape(2, *chroma)

        return [[split(frame) for frame in side] for side in self.samples(pixel_format, dtype)]

    def rgb(self):
        return [side.reshape(-1, HEIGHT, WIDTH, 3) for side in self.samples("rgb24")]


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    clips = Clips(tmp_path_factory.mktemp("clips"))
    clips.make(f"-f lavfi -i testsrc2={WIDTH}x{HEIGHT} -frames:v {FRAMES} -pix_fmt yuv420p -crf 10 -g 12 ref.mp4")
    clips.make("-i ref.mp4 -crf 38 -g 17 dis.mp4")
    return clips


@pytest.fixture
def same():
    def check(found, expected):
        assert len(found.frames) and found.frames.tolist() == expected.frames.tolist()
        assert [(key, values.tolist()) for key, values in found.scores.items()] == [
            (key, values.tolist()) for key, values in expected.scores.items()
        ]
        assert (found.pooled, found.aggregates) == (expected.pooled, expected.aggregates)

    return check
