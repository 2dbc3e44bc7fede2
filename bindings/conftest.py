"""`@pytest.mark.needs("cuda")` does for these tests what `#[needs]` does for Rust's: see docs/testing.md."""

import os

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(name): runs only if VMAFCOMPARE_REQUIRE has the name")


def pytest_runtest_setup(item):
    required = os.environ.get("VMAFCOMPARE_REQUIRE", "").split(",")
    for mark in item.iter_markers("needs"):
        if mark.args[0] not in required:
            pytest.skip(f"ignored, needs {mark.args[0]}")
