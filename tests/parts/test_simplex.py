from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import python


@pytest.mark.slow("many subprocesses")
def test_two_first_uses_of_the_simplex_method_at_once_leave_its_cache_sound(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = (
        "import numpy as np; from bandit_engine.parts.simplex import Simplex;"
        "lp = Simplex(np.ones((1, 1)), np.full(1, 2.0)); lp.maximise(np.ones(1)); print(lp.vertex)"
    )
    # Different amounts of earlier compilation give the same function different symbols.
    earlier = "import numba; numba.njit(lambda: 1)();"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(python, [code, earlier + code])) == ["[2.]", "[2.]"]
    assert python(code) == "[2.]"
