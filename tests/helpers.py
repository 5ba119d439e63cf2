import subprocess
import sys
from pathlib import Path

import numpy as np

from bandit_book.book import Book
from bandit_lib import Estimate

ROOT = Path(__file__).parent.parent
BOOK = Book(ROOT, ROOT / "_build")
DEVIATIONS = 4.5


def assert_near(samples, expected, expected_error=0.0):
    """The mean of `samples` (or an Estimate) is within a few standard errors of `expected`."""
    estimate = samples if isinstance(samples, Estimate) else Estimate.of(samples)
    allowed = DEVIATIONS * np.hypot(estimate.error, expected_error) + estimate.bias + 1e-9
    assert np.all(np.abs(estimate.mean - expected) <= allowed), (estimate, expected)


def python(code, folder=ROOT):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
