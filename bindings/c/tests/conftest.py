"""The C library's tests. scripts/test names the folder of the real library's callers, and that of our build."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def callers():
    return Path(os.environ["VMAFCOMPARE_TEST_CALLERS"])


@pytest.fixture(scope="session")
def built():
    return Path(os.environ["VMAFCOMPARE_TEST_BUILD"])


@pytest.fixture(scope="session")
def with_ours(built):
    """What goes before a command line to run it with our library."""
    return [built / "vmafcompare", "exec", "--"]


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A reference and its encode, as y4m."""
    folder = tmp_path_factory.mktemp("clips")
    for line in [
        "-f lavfi -i testsrc2=352x288 -frames:v 6 -pix_fmt yuv420p ref.y4m",
        "-i ref.y4m -c:v mpeg4 -q:v 12 dis.avi",
        "-i dis.avi dis.y4m",
    ]:
        subprocess.run(["ffmpeg", "-v", "error", *line.split()], cwd=folder, check=True)
    return folder / "ref.y4m", folder / "dis.y4m"
