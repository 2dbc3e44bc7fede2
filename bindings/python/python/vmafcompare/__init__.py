"""VMAF and related video quality metrics on the GPU or the CPU, with libvmaf's exact numbers.

`score` takes arrays, `Scorer` takes them one pair at a time, and `score_files` takes paths.
"""

from ._files import score_files
from ._native import VERSION as __version__
from ._results import FrameScores, Pooled, Results, ScoreWarning, ScoringError
from ._scorer import Scorer, score

__all__ = [
    "FrameScores",
    "Pooled",
    "Results",
    "ScoreWarning",
    "Scorer",
    "ScoringError",
    "__version__",
    "score",
    "score_files",
]
