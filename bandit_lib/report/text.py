"""Prose, tables and source listings that a chapter computes."""

import inspect
import itertools
import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from tabulate import tabulate

from bandit_engine import Estimate
from bandit_lib.report import script

#: The key under which an output carries data for the site builder.
RECORD = "bandit_book"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def show(content: dict[str, Any], metadata: dict[str, Any]) -> None:
    """Hand an output to Jupyter. The library does not install that, so elsewhere it is printed."""
    if not script.in_kernel():
        return script.echo(content["text/plain"])
    from IPython.display import display

    display(content, raw=True, metadata=metadata)


def show_markdown(text: str, **record: Any) -> None:
    show({"text/markdown": text, "text/plain": text}, {RECORD: record})


def say(text: str) -> None:
    """Show Markdown prose. A sentence that quotes a result goes through here, as an f-string."""
    show_markdown(_unbroken(inspect.cleandoc(text)))


def source(*objects: Any) -> None:
    """Show functions or classes as the library has them, less their docstrings' examples."""
    files = []
    for module, items in itertools.groupby(objects, key=lambda item: item.__module__):
        listings = (textwrap.dedent(inspect.getsource(item)) for item in items)
        files.append(f"# {module.replace('.', '/')}.py\n" + "\n\n".join(listings))
    code = "\n\n".join(files)
    code = re.sub(r'\n\n *>>> .*?(\n *""")', r"\1", code, flags=re.DOTALL)
    code = re.sub(r'(""".*)\n *"""', r'\1"""', code)
    show_markdown(f"```python\n{code}```")


def table(columns: Mapping[str, Any]) -> None:
    """Show a table, given its columns. Estimates appear with their 95% margins."""
    cells = {
        name: [cell if isinstance(cell, str) else number(cell) for cell in column]
        for name, column in columns.items()
    }
    show_markdown(markdown_table(cells))


def markdown_table(columns: Mapping[str, list[str]]) -> str:
    escaped = {
        name: [_unbroken(cell.replace("|", r"\|")) for cell in cells]
        for name, cells in columns.items()
    }
    return tabulate(escaped, headers="keys", tablefmt="github", disable_numparse=True)


def _unbroken(text: str) -> str:
    return re.sub(r"(?<![\\\w])ln (?=[Tt]\b)", "ln\xa0", text.replace(" ± ", "\xa0±\xa0"))


def number(value: Any, digits: int = 4) -> str:
    """A number to a few significant digits; an estimate as far as its 95% margin allows.

    >>> number(0.123456), number(-12345.6), number(Estimate(46.912, 0.15, runs=1000))
    ('0.1235', '−12,346', '46.91 ± 0.29')
    """
    if isinstance(value, Estimate):
        return with_margin(value.mean, value.margin())
    if isinstance(value, int | np.integer):
        return power(int(value))
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    suffix = f" × 10{str(int(exponent)).translate(SUPERSCRIPTS)}" if exponent else ""
    return mantissa.replace("-", "−") + suffix


def with_margin(mean: float, margin: float) -> str:
    if not math.isfinite(mean):
        return number(mean)
    if not math.isfinite(margin):
        return f"{number(mean)} ± ∞"
    if margin <= 1e-9 * max(abs(mean), 1e-3):
        return number(mean)
    decimals = max(0, 1 - math.floor(math.log10(margin)))
    return f"{mean:,.{decimals}f} ± {margin:,.{decimals}f}".replace("-", "−")


def power(count: int) -> str:
    """A count, as a power of ten if it is a large one.

    >>> power(10**12), power(2500)
    ('10¹²', '2,500')
    """
    zeros = len(str(count)) - 1
    if count >= 10**4 and count == 10**zeros:
        return f"10{str(zeros).translate(SUPERSCRIPTS)}"
    return f"{count:,}".replace("-", "−")
