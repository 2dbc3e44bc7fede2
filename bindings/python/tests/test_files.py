"""`score_files`, which runs the command."""

import json
import os
import shutil

import pytest
from vmafcompare import ScoreWarning, ScoringError, score_files


def test_any_name_is_a_file(clips, same, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["merge", os.fsdecode(b"-r $x {name} \xff.mp4")]
    for path, name in zip(clips.pair(), names, strict=True):
        shutil.copy(path, name)
    results = score_files(*names, log="log.json", model=None, features="psnr")
    same(results, score_files(*clips.pair(), flags=["-m", "none", "--feature", "psnr"]))
    assert len(json.loads((tmp_path / "log.json").read_text())["frames"]) == len(results.frames) == 60


def test_adjustments_and_warnings_are_passed_on(clips):
    with pytest.warns(ScoreWarning, match="reference was longer"):
        results = score_files(clips.pair()[0], clips.make("-i dis.mp4 -frames:v 9 -s 64x48 small.mp4"))
    assert "64x48" in results.adjustments[0] and len(results.frames) == 9


def test_a_cut_file_is_an_error_that_has_the_scores_so_far(clips, tmp_path):
    ref, dist = clips.converted("yuv420p", "y4m")
    (tmp_path / "cut.y4m").write_bytes(dist.read_bytes()[:-100])
    with pytest.raises(ScoringError, match="cut.y4m") as caught:
        score_files(ref, tmp_path / "cut.y4m")
    assert caught.value.results.frames.tolist() == [0, 1, 2, 3]


def test_mistakes_are_named(clips, monkeypatch):
    with pytest.raises(ScoringError, match="nowhere.mp4"):
        score_files("nowhere.mp4", clips.pair()[1])
    with pytest.raises(ValueError, match="--no-such-flag"):
        score_files(*clips.pair(), flags=["--no-such-flag"])
    with pytest.raises(TypeError, match="a list of words"):
        score_files(*clips.pair(), flags="--pairing index")
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(ScoringError, match="not on PATH. Install"):
        score_files(*clips.pair())
