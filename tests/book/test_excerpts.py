from unittest import mock

import pytest

from tests.book.excerpts import excerpt


@pytest.mark.parametrize(
    "source",
    [
        "y = 1\nx = [y, 2]",
        "x = [1]\nx += [2]",
        "x = [1, 0]\nx[1] = 2",
        "x = []\nfor i in (1, 2):\n    x.append(i)",
        "y = [[1]]\ny[0].append(2)\nx = y[0]",
        "def f():\n    return [y * i for i in (1, 2)]\ny = 1\nx = f()",
        "x = [0]\nif len(x) < 2:\n    x = [1, 2]",
    ],
)
def test_a_claim_gets_all_that_it_rests_on_and_nothing_else(source):
    source += """
for i in [1 / 0]:
    other = i
claims.equals("wanted", x, rival=other)
claims.equals("unwanted", x)
claims.show()
"""
    claims = mock.Mock()
    exec(excerpt(source, ["wanted"]), {"claims": claims})
    assert claims.mock_calls == [mock.call.equals("wanted", [1, 2])]
