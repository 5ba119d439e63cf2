"""The prices as the report shows them: how to use them, and a calendar for each resource."""

from typing import Any

import numpy as np
import pandas as pd

from bandit_planner.output import Section

#: The report shows this many resources' prices. A terminal gets this many periods of each.
MOST_CALENDARS, MOST_LISTED = 12, 14
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def price_sections(
    prices: pd.DataFrame, stale_on: np.datetime64, only_past: bool
) -> dict[str, Section]:
    tables = dict(list(prices.groupby("resource", sort=False)))
    lines = [
        f"These prices go stale on {stale_on}. Plan again by then, with the log as it then stands.",
        "Accept a booking if a unit is free throughout, and it pays at least the sum of the prices "
        "of its periods. That sum is a floor for accepting, and no tariff to charge. A part of a "
        "period costs that part of its price.",
        _example(next(iter(tables.values()))),
        "The prices shown are rounded. --prices FILE.csv saves them all.",
    ]
    if only_past:
        lines.append(
            "The log has few or no bookings for coming dates, though customers book ahead. So the "
            "prices take all that demand as still to come. Add any that you hold, and plan again."
        )
    if len(tables) > MOST_CALENDARS:
        lines.append(f"Only {MOST_CALENDARS} of the {len(tables)} resources are shown here.")
    result = {"prices": Section("The prices", lines)}
    for i, (name, table) in enumerate(list(tables.items())[:MOST_CALENDARS], 1):
        first = table.head(MOST_LISTED).astype({"start": str})
        rows = [
            (row.start, _amount(row.price, row.free), f"{row.free:,}") for row in first.itertuples()
        ]
        span = f"from {table.start.iloc[0]:%Y-%m-%d} until {table.end.iloc[-1]:%Y-%m-%d}"
        result[f"prices-{i}"] = Section(
            f"Prices of {name}" if name else "Calendar",
            [f"There is a price for each {_period(table)} {span}. Later time costs nothing."],
            ("From", "Price", "Units free"),
            rows,
            picture=("calendar.html", _calendars(table)),
        )
    return result


def _period(table: pd.DataFrame) -> str:
    return "night" if (table.end.iloc[0] - table.start.iloc[0]).days else "hour"


def _example(table: pd.DataFrame) -> str:
    """The three periods in a row that have units free, and the most prices above 0."""
    score = (np.sign(table.price) - 3 * (table.free == 0)).rolling(3).sum().fillna(-9)
    stay, period = table.iloc[: score.argmax() + 1].tail(3), _period(table)
    layout = "%d %b %Y" if period == "night" else "%H:%M on %d %b %Y"
    return (
        f"For example, a booking from {stay.start.iloc[0]:{layout}} to {stay.end.iloc[-1]:{layout}} "
        f"holds a unit for {len(stay)} {period}s. In the first calendar, it should pay at least "
        f"{' + '.join(map(_amount, stay.price))} = {_amount(stay.price.sum())}."
    )


def _calendars(table: pd.DataFrame) -> dict[str, Any]:
    """By caption: a month with a row for each week, or a week with a row for each hour."""
    highest, daily = table.price[table.free > 0].max(), _period(table) == "night"
    calendars: dict[str, dict[Any, list[Any]]] = {}
    for when, price, free in zip(table.start, table.price, table.free, strict=True):
        monday = when - pd.Timedelta(days=when.day_of_week)
        caption = f"{when:%B %Y}" if daily else f"The week from Monday {monday:%d %B %Y}"
        row = calendars.setdefault(caption, {}).setdefault(monday, [None] * 7)
        label = f"{when.day}" if daily else f"{when:%H:%M}"
        row[when.day_of_week] = (
            label,
            _amount(price, free),
            free,
            free and price and price / highest,
        )
    rows = {caption: [each[key] for key in sorted(each)] for caption, each in calendars.items()}
    return {"headings": WEEKDAYS, "calendars": rows}


def _amount(price: float, free: int = 1) -> str:
    if not free:
        return "full"
    return f"{price:,.0f}" if price >= 100 else f"{price:.3g}"
