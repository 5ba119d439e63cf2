import os

import matplotlib
import pytest

matplotlib.use("agg")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if (slow := item.get_closest_marker("slow")) and os.environ.get("ALL_TESTS", "0") in ("", "0"):
        # Raised here, the skips are summed up in one line for each reason.
        pytest.skip(f"needs {slow.args[0]}: set ALL_TESTS=1")
