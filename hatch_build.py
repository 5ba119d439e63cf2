"""Tells a built package which commit it came from, for the provenance of its figures."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RecordCommit(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        commit = runpy.run_path(f"{self.root}/bandit_book/commit.py")["commit"]()
        if commit and version != "editable":
            self.scratch = tempfile.TemporaryDirectory()
            record = Path(self.scratch.name, "COMMIT")
            record.write_text(commit)
            build_data["force_include"][str(record)] = "bandit_book/COMMIT"
