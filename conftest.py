"""Settings for all tests, and the choice of tests by marker.

Each script in scripts/ names markers, as in `pytest -m sanitized`, and pyproject.toml says what each one means. A test
gets its markers from its folder (FOLDER_MARKERS), from `pytestmark` in its file, or from a decorator.
Write a marker in full, as `pytest.mark.sanitized`, because pytest_ignore_collect searches for that text.
"""

import gc
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parent
FOLDER_MARKERS = {"tests/cuda": "cuda", "tests/manual": "examples", "examples": "examples", "tests": "main"}
# These tests need a GPU or an environment of their own, so they run only if a marker or a path asks for them.
SPECIAL_FOLDERS = (ROOT / "tests/gpu", ROOT / "tests/platforms")


def pytest_configure(config):
    """All tests and workers share one cache, so each test module is compiled once."""
    if "CWRAP_CACHE_DIR" not in os.environ:
        os.environ["CWRAP_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="cwrap-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ.setdefault("CFLAGS", "-O1")  # kernels in `code` would bring their wrappers to -O3, for twice the time
    if "-Werror" not in os.environ.get("CFLAGS", ""):
        os.environ["CFLAGS"] = f"-Wall -Wextra -Werror {os.environ.get('CFLAGS', '')}"
    os.environ.setdefault("CUDAARCHS", "90")  # nvcc takes as long again for each further one
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")


@pytest.fixture(autouse=True, scope="module")
def _quick_garbage_collection():
    """Tests of leaks collect garbage often, and would spend most of their time on the objects of PyTorch and JAX."""
    gc.collect()
    gc.freeze()


def pytest_itemcollected(item):
    if marker := _folder_marker(item.path):
        item.add_marker(marker)


def pytest_ignore_collect(collection_path, config):
    """Leaves out a test file, without importing it, if its text lacks the markers that `-m` requires.

    pytest would import every file to read its markers. That fails where PyTorch, JAX or pandas is not installed, and is
    slow under an emulator. Among the files that remain, pytest still chooses by the real markers.
    """
    alternatives = _required_markers(config.getoption("markexpr"))
    if not all(alternatives):  # a test without any marker could be chosen
        return True if collection_path in SPECIAL_FOLDERS else None
    if not collection_path.match("test_*.py"):
        return None
    written = re.findall(r"pytest\.mark\.(\w+)", collection_path.read_text(encoding="utf-8"))
    markers = {_folder_marker(collection_path), *written}
    return None if any(required <= markers for required in alternatives) else True


def _required_markers(expression):
    """The markers that each side of an `or` requires: `a and not b or c` gives [{"a"}, {"c"}].

    An expression with parentheses is left to pytest, and counts as requiring nothing.
    """
    if "(" in expression:
        return [set()]
    sides = re.split(r"\bor\b", expression)
    return [{term.strip() for term in re.split(r"\band\b", side) if term.strip().isidentifier()} for side in sides]


def _folder_marker(path):
    """The marker of the first folder in FOLDER_MARKERS that holds the file. The special folders have none."""
    if path.parent in SPECIAL_FOLDERS:
        return None
    return next((marker for folder, marker in FOLDER_MARKERS.items() if path.is_relative_to(ROOT / folder)), None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skips((yield))


def _without_skips(report):
    """CI installs everything, so there a skip means that something went untested."""
    if report.skipped and os.environ.get("CWRAP_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipped, which CWRAP_FAIL_ON_SKIP forbids: {report.longrepr}"
    return report
