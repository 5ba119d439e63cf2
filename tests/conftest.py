import gc
import os

import matplotlib
import pytest

matplotlib.use("agg")
# As in the book's kernel. At the usual threshold, a seventh of the time goes on garbage.
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if (slow := item.get_closest_marker("slow")) and os.environ.get("ALL_TESTS", "0") in ("", "0"):
        # Raised here, the skips are summed up in one line for each reason.
        pytest.skip(f"needs {slow.args[0]}: set ALL_TESTS=1")
