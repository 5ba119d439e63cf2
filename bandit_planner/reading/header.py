"""Finds the row that names the columns, and so whether the file is a table or a log."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from bandit_planner.cells import Grid, SheetError, listed, place, quoted, text_of, tidy
from bandit_planner.reading import numerals

MONEY = "price, revenue, profit, amount, fee, income"
MOMENTS = {
    "start": "arrival, arrive, check in, from, begin, pick up, started, starts",
    "end": "departure, depart, check out, to, until, finish, return, drop off, ended, ends",
    "booked": "booking, created, reserved, reservation, ordered",
}
DATED = "{}", "{} date", "date {}", "date of {}", "{} at", "{} on", "{} day", "{} datetime"
#: [kind][column]: its other names. A colon is followed by the unit that a name implies.
SYNONYMS = {
    "table": {
        "resource": "item, asset, equipment",
        "delay": "duration, length, days:days, nights:nights, hours:hours, minutes:minutes",
        "request": "job, customer, job type, request type, customer type",
        "frequency": "probability, chance, count",
        "reward": MONEY,
        "units": "quantity, qty, number of units, fleet size",
        "cost": "cost per unit",
    },
    "log": {
        **{
            column: ", ".join(
                form.format(name)
                for name in f"{column}, {names}".split(", ")
                for form in DATED
                # A column named "Booking" holds a reference.
                if form != "{}" or name not in ("booking", "reservation")
            )
            for column, names in MOMENTS.items()
        },
        **{
            f"{column} time": ", ".join(f"{name} time" for name in names.split(", "))
            for column, names in MOMENTS.items()
        },
        "length": "duration, length of stay, nights:nights, days:days, hours:hours, "
        "minutes:minutes, weeks:weeks, number of nights:nights, number of days:days",
        "reward": f"{MONEY}, total, total price, total amount, total revenue, adr:per night, "
        "nightly rate:per night, daily rate:per day, hourly rate:per hour, rate per night:per "
        "night, rate per day:per day, rate per hour:per hour",
        "lead time": "lead days:days, days in advance:days",
        "resource": "",
        "currency": "",
        "quantity": "qty, units, rooms, number of rooms, number of units",
        "status": "booking status, reservation status",
        "cancelled": "canceled, is cancelled, is canceled",
        "cancelled on": "canceled on, cancelled at, canceled at, cancellation date, cancel date, "
        "date cancelled, date canceled",
    },
}
#: Of each group, one column is needed.
REQUIRED: dict[str, list[tuple[str, ...]]] = {
    "table": [("resource",), ("delay",), ("request",), ("frequency",), ("reward",)],
    "log": [("start", "start time"), ("end", "end time", "length"), ("reward",)],
}
NEEDED = (
    "A table has a row for each pair of a resource and a request (not a column for each), with "
    "resource, delay, request, frequency and reward. A log has a row for each booking, with start, "
    "end or length, and reward."
)
#: The part of an unknown heading that may change what its numbers mean.
QUALIFIER = re.compile(
    r"[(\[%].*|/ ?(night|day|h).*|\b(per .*|(night|dai|hour|week|month)ly|thousand|million|cents)",
    re.IGNORECASE,
)
#: What a heading may say that changes nothing.
HARMLESS = re.compile(
    r"\b(per (job|request|booking|stay|hire|rental|trip|use|unit)|net|gross|total|average|mean"
    r"|(after|before|incl|excl)\w*\.? (costs|tax|vat)|profit|revenue|chance|probability|fraction"
    r"|0 ?(-|–|to) ?1|number( of)?|of rounds|count|requests|optional|available|owned|text|name"
    r"|date|times?|utc|gmt|local|[dmy]{2,4}([-/.][dmy]{2,4}){2}|h?h:mm(:ss)?)\b|[()\[\]_]",
    re.IGNORECASE,
)
#: But a cost must be that of keeping one unit.
OTHER_COST = re.compile(r"total|per (job|request|booking|stay|hire|rental|trip|use)", re.IGNORECASE)
#: Beside one of these, a "Price" may be that of a night.
WHOLE_AMOUNT = re.compile(r"\b(total|amount|revenue|paid|due)\b")
NAMES = "resource", "request", "status", "cancelled", "currency"
#: Of several headings for one column, the lowest rank is read.
MAPPED, NAMED, SYNONYM, VAGUE = range(4)
#: [kind][a name without its spaces]: its column, its rank and the unit that it implies.
SPELLINGS = {
    kind: {
        spelling.replace(" ", ""): (column, rank, unit)
        for column, synonyms in columns.items()
        for rank, names in ((SYNONYM, synonyms), (NAMED, f"{column}, {column}s"))
        for spelling, _, unit in (name.partition(":") for name in names.split(", ") if name)
    }
    for kind, columns in SYNONYMS.items()
}
SPELLINGS["table"] |= {"frequencies": ("frequency", NAMED, ""), "unit": ("units", NAMED, "")}
SPELLINGS["log"] |= {"date": ("start", VAGUE, ""), "time": ("start time", VAGUE, "")}


class Heading(NamedTuple):
    column: str
    rank: int
    #: What it says besides the name, such as "$ per hour".
    qualifier: str
    text: str = ""
    position: int = 0


class Header(NamedTuple):
    grid: Grid
    kind: str
    row: int
    #: Every heading that names a column, be it outranked or not.
    candidates: list[Heading]
    texts: list[str]
    mapped: Mapping[str, str]

    @property
    def missing(self) -> list[str]:
        found = {heading.column for heading in self.candidates}
        return [group[0] for group in REQUIRED[self.kind] if found.isdisjoint(group)]

    @property
    def distance(self) -> tuple[bool, float]:
        """A key for sorting candidate headers, the likeliest first."""
        lacking = len(self.missing) - len(self.suggestions) / 2
        return bool(self.missing), lacking - len(REQUIRED[self.kind])

    @property
    def suggestions(self) -> dict[str, str]:
        """For a missing column, a heading with a word that names it: "Planned start date"."""
        read = {heading.text for heading in self.candidates}
        named = {
            SPELLINGS[self.kind].get(word, [""])[0]: text
            for text in reversed(self.texts)
            if text not in read
            for word in _words(text).split()
        }
        return {column: named[column] for column in self.missing if column in named}

    def headings(self) -> dict[str, Heading]:
        best: dict[str, Heading] = {}
        for heading in sorted(self.candidates, key=lambda heading: heading.rank):
            first = best.setdefault(heading.column, heading)
            if first != heading and first.rank == heading.rank:
                raise SheetError(
                    f"{place(self.row, heading.position)}: {quoted(heading.text)} gives the "
                    f"{first.column}, and so does {place(self.row, first.position)}. Keep one of "
                    f'them, or choose, as in --column "{first.column}={first.text}".'
                )
        reward, read = best["reward"], {heading.text for heading in best.values()}
        if reward.rank == SYNONYM and _words(reward.text).startswith(("price", "fee")):
            for text in self.texts:
                if text not in read and WHOLE_AMOUNT.search(_words(text)):
                    raise SheetError(
                        f"{place(self.row, reward.position)}: either {quoted(reward.text)} or "
                        f'{quoted(text)} may be the reward. Choose, as in --column "reward={text}".'
                    )
        for column in MOMENTS:
            # With no column of days, "Start time" holds the whole moment.
            if column not in best and f"{column} time" in best:
                best[column] = best.pop(f"{column} time")
        return best

    def unit(self, heading: Heading) -> numerals.Unit:
        column, rank, qualifier, text, position = heading
        unit = numerals.unit("" if column in NAMES else HARMLESS.sub(" ", qualifier).strip())
        other_cost = column == "cost" and OTHER_COST.search(qualifier)
        if unit and numerals.suits(unit, column) and not other_cost:
            return unit
        if rank == MAPPED:
            return numerals.Unit()
        mend = f"Give the plain {column} in each cell, and take this out of the heading."
        fault = f"{quoted(qualifier)} may change what the {column} means"
        raise SheetError(f"{place(self.row, position)} ({quoted(text)}): {fault}. {mend}")


def find(grids: dict[str, Grid], columns: Mapping[str, str]) -> Header:
    """The first row with the most required headings, in the grid that has the best such row."""
    headers = {title: _likeliest(grid, columns) for title, grid in grids.items()}
    header = min(headers.values(), key=lambda header: header.distance)
    options = [f'--column "{column}={text}"' for column, text in header.suggestions.items()]
    mend = f"Rename a heading, or map it, as in {' '.join(options) or '--column reward=Takings'}."
    if len(header.missing) == len(REQUIRED[header.kind]) and not options:
        widest = max((row for g in grids.values() for row in g.top[:10]), key=len, default=[])
        seen = f" among cells such as {listed(map(text_of, widest))}" * bool(widest)
        raise SheetError(f"no header row was found{seen}. {mend} {NEEDED}")
    texts = [text for text in header.texts if text]
    for name, text in columns.items():
        kinds = SPELLINGS if header.missing else [header.kind]
        if not any(_meaning(kind, name) for kind in kinds):
            raise SheetError(f"a {header.kind} has {listed(SYNONYMS[header.kind])}, not {name!r}.")
        if text and _key(text) not in map(_key, texts):
            raise SheetError(f"row {header.row + 1} has no {quoted(text)}, only {listed(texts)}.")
    if header.missing:
        lacks = f"lacks {', '.join(header.missing)}: it has {listed(texts)}"
        raise SheetError(f"row {header.row + 1} {lacks}. {mend} {NEEDED}")
    rivals = [title for title in headers if headers[title].distance == header.distance]
    if len(rivals) > 1 and not header.grid.delimiter:
        raise SheetError(f"sheets {listed(rivals)} each hold a {header.kind}. Choose with --sheet.")
    return header


def _likeliest(grid: Grid, columns: Mapping[str, str]) -> Header:
    headers = (
        Header(grid, kind, row, _candidates(kind, texts, columns), texts, columns)
        for row, texts in enumerate([*map(text_of, cells)] for cells in grid.top or [[]])
        for kind in SPELLINGS
    )
    return min(headers, key=lambda header: header.distance)


def _candidates(kind: str, texts: list[str], columns: Mapping[str, str]) -> list[Heading]:
    mapped = [(_key(text), to) for name, text in columns.items() if (to := _meaning(kind, name))]
    found = []
    for position, text in enumerate(texts):
        own = _meaning(kind, text)
        targets = [target for key, target in mapped if text and key == _key(text)]
        for column, _, qualifier, *_ in targets:
            stated = QUALIFIER.search(text.replace("_", " "))
            qualifier = qualifier or (own.qualifier if own else stated[0] if stated else "")
            found.append(Heading(column, MAPPED, qualifier, text, position))
        if own and not targets and all(own.column != target.column for _, target in mapped):
            found.append(own._replace(text=text, position=position))
    return found


def _meaning(kind: str, text: str) -> Heading | None:
    """The column that a heading names. It may go on, as in "Reward ($)" or "price_per_day"."""
    text = _spaced(text)
    for word in reversed(list(re.finditer(r"[^\W\d]+", text))):
        name, rest = text[: word.end()], text[word.end() :].strip()
        if found := SPELLINGS[kind].get(re.sub(r"[ /-]", "", name.lower())):
            column, rank, implied = found
            if not re.fullmatch(r"\(.*\)|\[.*\]|[^\w\s,;|]?", rest):
                if not numerals.unit(rest) or "," in rest:
                    return None
                rank = SYNONYM
            qualifier = f"{rest.strip(':*.?#')} {implied}".strip()
            # The price of a whole booking says more than the price of a night.
            partial = rank == SYNONYM and re.search("per|/", qualifier)
            return Heading(column, VAGUE if partial else rank, qualifier)
    return None


def _spaced(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text[:200])


def _words(text: str) -> str:
    return re.sub(r"\W+", " ", _spaced(text)).lower()


def _key(text: str) -> str:
    return tidy(text).casefold()
