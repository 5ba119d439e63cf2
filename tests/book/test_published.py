"""A published figure changes only if it is marked as revised.

At a release, run this module to note the figures and the anchors of the built site.
"""

import hashlib
import json
import re
from pathlib import Path

import pytest

from bandit_book.figures import provenance, tables
from bandit_book.site import overviews
from tests.book.browser import SITE

PUBLISHED = Path(__file__).with_name("published.json")


def words(svg):
    """A digest of its labels, which matplotlib keeps in comments. Pixels differ by machine."""
    return hashlib.sha256(b"".join(re.findall(rb"<!--.*?-->", svg.read_bytes()))).hexdigest()[:12]


@pytest.mark.slow("the built site (make book)")
def test_a_published_figure_is_the_same_or_has_a_new_revision():
    changed = []
    for id, then in json.loads(PUBLISHED.read_bytes()).items():
        record, rows = provenance.read(SITE / f"figures/{id}.csv")
        assert {*then["revised"]} <= {*record["revised"]}, f"{id} has lost a revision"
        same_words = words(SITE / f"figures/{id}.svg") == then["words"]
        if record["revised"] == then["revised"] and not (
            same_words and tables.could_give(rows, then["numbers"])
        ):
            changed.append(id)
    assert changed == []


if __name__ == "__main__":
    lines = []
    for figure in json.loads((SITE / "figures/manifest.json").read_bytes()):
        entry = {key: figure["provenance"][key] for key in ("revised", "numbers")}
        entry["words"] = words(SITE / f"figures/{figure['id']}.svg")
        lines.append(f'"{figure["id"]}": {json.dumps(entry)}')
    PUBLISHED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    kept = (
        name for name in overviews.anchors(SITE) if not name.startswith(("eq-", "cell-", "ref-"))
    )
    PUBLISHED.with_name("anchors.txt").write_text("\n".join(sorted(kept)) + "\n")
