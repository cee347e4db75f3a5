import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
collect_ignore = ["tests/gpu", "tests/platforms"]  # see scripts/test-gpu and scripts/test-platforms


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
