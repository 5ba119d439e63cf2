"""Turns numba's pages of complaint into three lines: the cause, the reader's line, the rewrite."""

import linecache
import os
import re
from types import FunctionType
from typing import Any

#: These enclose a note, which numba passes outwards inside its own messages.
OPEN, CLOSE = "⟦", "⟧"
NOISE = r"\x1b\[[0-9;]*m|(Failed in nopython mode pipeline|- Resolution failure).*\n|_[0-9a-f]{24}"
WHOLE = "An arm, a count or an index must be one whole number, on every path: write int(...)."
#: The first pattern that is found in the cause and the line gives the rewrite.
REWRITES = {
    r"super\(|'super'": "Name the parent class, as in Parent.method(self, ...).",
    r"(Unknown|resolve setattr).*\bstate ": (
        "Compiled methods see only numbers and NumPy arrays on self. Create it in a policy's "
        "start, or else in __init__: an array for a list or a dictionary, −1 or np.nan for None. "
        "Copy what you need out of other objects, and make a classmethod a method. A subclass's "
        "start must call super().start(problem)."
    ),
    r"STORE_GLOBAL|readonly|nonlocal": "Keep what changes on self, and create it in start.",
    r"Cannot bind": "Check the arguments. A compiled function takes none after a bare *.",
    r"^NameError": "Define or import that name before the simulation.",
    r"math\.log\(.*,": "Write math.log(x) / math.log(base).",
    r"(?s)cannot be determined.*:=": "Assign on a line of its own, without :=.",
    r"\bnone\)": "Return the arm, or the count, on every path.",
    r"'NoneType' object": "An array to which fractions are added must start as floats.",
    r"IMPORT_NAME": "Move the import to the top of the file.",
    r"rng\.dirichlet": "Write g = rng.gamma(alpha), and then g / g.sum().",
    r"rng\.multinomial": "Write arm = rng.choice(p.size, p=p).",
    r"rng\.multivariate_normal": (
        "Write mean + np.linalg.cholesky(covariance) @ rng.standard_normal(mean.size)."
    ),
    r"Unknown attribute.*Generator": "Numba lacks this draw. Build it from rng.random().",
    r"(?s)Generator.*rng\.": (
        "Draw one at a time: only beta, gamma, normal, uniform and choice take arrays."
    ),
    r"key\s*=": "Keep the scores in an array, and call bl.argmax(scores, rng) or np.argsort.",
    r"length_of_iterator": "In a list comprehension, go over a range, and not enumerate or zip.",
    r"OptionalType": "Use a number, such as bl.NO_ARM, in place of None.",
    r"yield|generator": "Write a for loop, or a list in square brackets.",
    r"axis\s*=|keepdims": "Loop over the rows. Only sum, argmax and argmin take an axis.",
    r"np\.(errstate|seterr)|\bwith\b": "Delete it: compiled NumPy arithmetic gives no warnings.",
    r"scipy|stats\.|special\.|itertools|<class 'function'>": (
        "Numba cannot call it. Write it with loops and NumPy, or tabulate it in start. If you need "
        "it in play, as with an LP solver, pass compiled=False to accept plain Python."
    ),
    r"(?s)array\(.*math\.": "For an array, use NumPy's function: np.log for math.log.",
    r"(of type |\()list\(": "Give it a NumPy array, as in bl.argmax(np.array(scores), rng).",
    r"where\s*=": "Write np.where(n > 0, a / np.maximum(n, 1), 0.0), or the like.",
    r"f-string": "Give a fixed message, or print the numbers one by one.",
    r"Unknown attribute.*type array": "Use the function: np.round(x) for x.round().",
    r"[gs]etitem\(array\([^)]*\), float|range.*float": WHOLE,
    r"[Uu]nif(y|ied)": "Give each variable, and the result, one type on every path.",
    r"lru_cache|partial": "Call a plain function, without the wrapper.",
    r"Untyped global|reflected|of type Module": (
        "A global can be a number, a tuple, a NumPy array or a function. Copy anything else into "
        "numbers and arrays on self, in start."
    ),
}
GENERAL = "Write this with a loop over numbers and NumPy arrays, or compute it in start."


class CompileError(TypeError, ValueError):
    """Numba cannot compile the code, or would not do as Python does."""


def note(reason: str, place: tuple[str, int], rewrite: str) -> str:
    where = f"{place[0]}, line" if os.path.exists(place[0]) else "line"
    linecache.checkcache(place[0])
    line = f"    {where} {place[1]}: {linecache.getline(*place).strip()}"
    return f"{OPEN}{reason}\n\n{line}\n\n{rewrite}{CLOSE}"


def is_explained(error: Exception) -> bool:
    return CLOSE in str(error)


def explain(error: Exception, function: FunctionType, otherwise: str = GENERAL) -> str:
    """A note on an error that arose in `function`, or in the library's code that it calls."""
    text, code = re.sub(NOISE, "", str(error)).strip(), function.__code__
    lines = re.findall(
        rf'{re.escape(os.path.basename(code.co_filename))}(?:", line | \()(\d+)', text
    )
    loc: Any = getattr(error, "loc", None)
    number = loc.line if getattr(loc, "filename", None) == code.co_filename else None
    place = code.co_filename, number or int(lines[-1] if lines else code.co_firstlineno)
    reason = text.partition("\n")[0].partition(" Raised from")[0] or type(error).__name__
    if call := re.match(r"No implementation of function.*\s+>>> (.*)", text):
        reason = f"Numba has no {call[1]}."
    evidence = f"{reason}\n{linecache.getline(*place)}"
    rewrite = next((new for old, new in REWRITES.items() if re.search(old, evidence)), otherwise)
    return note(reason if len(reason) < 200 else f"{reason[:197]}...", place, rewrite)


def refusal(error: Exception, blamed: str, select: FunctionType) -> CompileError:
    """The error for the reader. One with no note arose where the library calls the policy."""
    text = str(error) if is_explained(error) else explain(error, select, WHOLE)
    found = text.partition(CLOSE)[0].rpartition(OPEN)[2]
    # Numba indents the messages that it quotes.
    found = "\n\n".join(part.strip() for part in re.split(r"\n\s*\n", found)).replace(
        "\n\n", "\n\n    ", 1
    )
    return CompileError(f"{blamed} cannot be compiled:\n\n{found}")
