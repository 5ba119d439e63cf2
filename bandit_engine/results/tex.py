"""Text and tables as LaTeX that needs only pdflatex and booktabs, and TeX labels as plain text."""

import re
import unicodedata
import warnings
from collections.abc import Sequence


def _table(signs: str, commands: str, form: str) -> dict[str, str]:
    return {sign: form % name for sign, name in zip(signs, commands.split(), strict=True)}


#: What is set as mathematics.
MATHS = (
    _table("−<>|′∗", "- < > | ' *", "%s")
    | _table("≤≥≈∼≪≫±∓×", "leq geq approx sim ll gg pm mp times", r"\%s")
    | _table("÷·⋅√∞∝∑∏∫∂∇", "div cdot cdot surd infty propto sum prod int partial nabla", r"\%s")
    | _table("∈⊂⊆∪∩∅∀∃ℓ", "in subset subseteq cup cap emptyset forall exists ell", r"\%s")
    | _table("→←↔⇒↑↓", "to leftarrow leftrightarrow Rightarrow uparrow downarrow", r"\%s")
    | _table("⌊⌋⌈⌉⟨⟩‖≡★", "lfloor rfloor lceil rceil langle rangle | equiv star", r"\%s")
    | _table("αβγδεϵζηθ", "alpha beta gamma delta varepsilon epsilon zeta eta theta", r"\%s")
    | _table("ικλμνξπρστυ", "iota kappa lambda mu nu xi pi rho sigma tau upsilon", r"\%s")
    | _table("φϕχψωΓΔ∆Θ", "varphi phi chi psi omega Gamma Delta Delta Theta", r"\%s")
    | _table("ΛΞΠΣΥΦΨΩ", "Lambda Xi Pi Sigma Upsilon Phi Psi Omega", r"\%s")
)
TEXT = (
    _table("#$%&_{}", "# $ % & _ { }", r"\%s")
    | _table("\\~^`", "backslash asciitilde asciicircum asciigrave", r"\text%s{}")
    | _table(
        "–—‘’“”", "endash emdash quoteleft quoteright quotedblleft quotedblright", r"\text%s{}"
    )
    | _table("€£¥°…", "euro sterling yen degree ellipsis", r"\text%s{}")
    | _table("ßæÆœŒøØłŁı§", "ss ae AE oe OE o O l L i S", r"\%s{}")
    | _table("©®¶†", "copyright registered paragraph dagger", r"\text%s{}")
    | _table("[]*", "[ ] *", "{%s}")  # At the start of a row, the \\ before it would take them.
    | {'"': r"\texttt{\char34}", "\xa0": "~", "⁄": "/"}
)
#: Combining marks, as the commands for text and for mathematics.
MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
ACCENTS = _table(MARKS, "` ' ^ ~ = u . \" r H v c", r"\%s")
MATHS_ACCENTS = _table("\u0302\u0303\u0304", "hat tilde bar", r"\%s")


def escape(text: object) -> str:
    r"""LaTeX that prints `text` as it is.

    >>> print(escape("Δ ≤ 10⁻³, 5% of a_b"))
    $\Delta$ $\leq$ 10\textsuperscript{$-$3}, 5\% of a\_b
    """
    parts: list[str] = []
    for sign in unicodedata.normalize("NFD", re.sub(r"[^\S\xa0]+", " ", str(text)).strip()):
        if parts and parts[-1].startswith("$") and sign in MATHS_ACCENTS:
            parts[-1] = f"${MATHS_ACCENTS[sign]}{{{parts[-1][1:-1]}}}$"
        elif parts and sign in ACCENTS:
            parts[-1] = f"{ACCENTS[sign]}{{{parts[-1]}}}"
        elif parts and parts[-1] == "=" and sign == "\u0338":  # NFD splits ≠ in two.
            parts[-1] = r"$\neq$"
        else:
            parts.append(_sign(sign))
    joined = re.sub(r"-(?=-)", "-{}", "".join(parts))  # Two hyphens would make a dash.
    for script in (r"\\textsuperscript", r"\\textsubscript"):
        run = re.compile(rf"({script}\{{[^{{}}]*)\}}{script}\{{")
        while run.search(joined):
            joined = run.sub(r"\1", joined)
    return joined


def _sign(sign: str) -> str:
    if sign in MATHS:
        return f"${MATHS[sign]}$"
    if sign in TEXT or " " <= sign <= "~":
        return TEXT.get(sign, sign)
    if (plain := unicodedata.normalize("NFKD", sign)) != sign:
        kind = re.match("<(super|sub)>", unicodedata.decomposition(sign))
        inner = "".join(map(_sign, plain))
        if "⁄" in plain:  # Or 1½ would read as 11/2.
            return r"\textsuperscript{{{}}}/\textsubscript{{{}}}".format(*inner.split("/"))
        return rf"\text{kind[1]}script{{{inner}}}" if kind else inner
    code = f"U+{ord(sign):04X}"
    warnings.warn(f"pdflatex has no {sign!r}, so the table shows {code}", stacklevel=2)
    return f"{{[}}{code}{{]}}"


#: What a command in a label stands for. Any other stands for its name, as `\ln` does.
SIGNS = {command[1:]: sign for sign, command in reversed(MATHS.items()) if command[0] == "\\"}
SIGNS |= {"le": "≤", "ge": "≥", "ne": "≠", "neq": "≠", "rightarrow": "→", "ldots": "…"}
SIGNS |= dict.fromkeys([",", ";", ":", "quad"], " ") | {"{": "⦃", "}": "⦄"}
SIGNS |= dict.fromkeys(["!", "left", "right", "text", "operatorname"], "")
SIGNS |= dict.fromkeys(["mathrm", "mathbf", "mathit", "mathbb", "mathcal", "mathsf"], "")


def plain(label: str) -> str:
    r"""A label of matplotlib's, with its formulas as plain text.

    >>> print(plain(r"at most $\sqrt{2 \alpha T \ln K} / d_{\max}$, for \$5"))
    at most √(2 α T ln K) / d_max, for $5
    """
    parts = re.split(r"(?<!\\)\$", label)
    if len(parts) % 2 == 0:  # As in matplotlib, an odd number of dollars is no formula.
        parts = [label]
    parts[1::2] = map(_plain_formula, parts[1::2])
    return "".join(parts).replace(r"\$", "$")


def _plain_formula(formula: str) -> str:
    def bracketed(part: str) -> str:
        return part if re.fullmatch(r"[\d.]+|\w|max|min", part) else f"({part})"

    def ungrouped(found: re.Match[str]) -> str:
        before, inner = found["before"], found["inner"]
        if before == "frac":
            return f"{bracketed(inner)}/"
        return before + bracketed(inner) if before else inner

    for mark, command in MATHS_ACCENTS.items():
        formula = re.sub(rf"\{command}\b *(\\[a-zA-Z]+|\w|\{{[^{{}}]*\}})", rf"\1{mark}", formula)
    formula = re.sub(r"(?<=[a-zA-Z\d])(?=\\(ln|log|exp|max|min)\b)", " ", formula)
    formula = re.sub(r"\\([a-zA-Z]+|.)", lambda found: SIGNS.get(found[1], found[1]), formula)
    formula, count = formula.replace("sqrt", "√"), 1
    while count:  # The innermost braces first.
        group = r"(?P<before>frac|[√^_/]|)\{(?P<inner>[^{}]*)\}"
        formula, count = re.subn(group, ungrouped, formula, count=1)
    return " ".join(formula.replace("⦃", "{").replace("⦄", "}").split())


def tabular(columns: str, rows: Sequence[Sequence[str]], note: str) -> str:
    """A booktabs table of cells that are LaTeX already. The first row holds the headings."""
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    lines = [rf"% Needs \usepackage{{booktabs}}. {note}", rf"\begin{{tabular}}{{{columns}}}"]
    lines += [r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"
