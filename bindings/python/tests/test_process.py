"""Living in someone else's interpreter."""

import importlib.metadata
import multiprocessing
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import vmafcompare

NOISE = np.random.default_rng(1).integers(0, 256, (2, 720, 1280), dtype=np.uint8)


def vmaf_on_cpu():
    return vmafcompare.score(*NOISE[:, :64, :64], backend="cpu").pooled["vmaf"].mean


def test_the_wheel_is_whole_and_links_no_media_library():
    files = {file.name for file in importlib.metadata.files("vmafcompare")}
    assert {"py.typed", "_native.pyi", "_native.abi3.so", "LICENSE", "NOTICE"} <= files
    assert "site-packages" in vmafcompare.__file__
    assert vmafcompare.__version__ == importlib.metadata.version("vmafcompare")
    assert not re.search(
        "libgst|libav|libpython", subprocess.check_output(["ldd", vmafcompare._native.__file__], text=True)
    )


def test_other_threads_run_while_a_scorer_waits():
    scorer = vmafcompare.Scorer(features="ssimulacra2", backend="cpu", threads=1)
    scorer.push(*NOISE)
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: gate.acquire() and ran.append(True))
    other.start()
    # The interpreter then changes threads only where its lock is given up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        gate.release()
        scorer._native.finish()
        assert ran
    finally:
        sys.setswitchinterval(interval)


def test_many_threads_get_one_threads_scores():
    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(lambda _: vmaf_on_cpu(), range(24))) == {vmaf_on_cpu()}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_scores_too():
    expected = vmaf_on_cpu()
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(vmaf_on_cpu).get(60) == expected


def test_ctrl_c_ends_an_endless_video():
    program = """
import itertools, numpy, vmafcompare
frame = numpy.zeros((720, 1280), "uint8")
def frames():
    yield from [frame] * 5
    print("scoring", flush=True)
    yield from itertools.repeat(frame)
vmafcompare.score(frames(), itertools.repeat(frame))
"""
    child = subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts what it runs in the background with that signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert child.stdout.readline() == "scoring\n"
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")


@pytest.mark.parametrize("page", ["python.md", "ray.md"])
def test_the_manuals_first_example_runs(page, clips):
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    example = re.search("```python\n(.*?)```", text, re.DOTALL)[1]
    for name, path in zip(["master.mp4", "encode.mp4"], clips.pair(), strict=True):
        example = example.replace(name, str(path))
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=clips.folder, text=True)
    assert 20 < float(re.search(r"^\d+\.\d+$", printed, re.MULTILINE)[0]) < 100
