"""Advice on a log: the replay's three amounts, no look-ahead, the prices and the words."""

import json
import re
import shlex
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_book import main
from bandit_book.commands.plan import EXAMPLES
from bandit_planner.log import dated_prices, packing
from tests.helpers import ROOT

HOTEL = pd.read_csv(EXAMPLES / "hotel.csv.gz", parse_dates=["booked", "start", "end"])
REPLAYS = {}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared_replays(monkeypatch):
    """Several tests replay the hotel alike, which takes seconds each time."""

    def replay(*given, real=dated_prices.replay):
        if (key := joblib.hash(given)) not in REPLAYS:
            REPLAYS[key] = real(*given)
        return REPLAYS[key]

    monkeypatch.setattr(dated_prices, "replay", replay)


def made_up(seed, count=1_500, days=120, unit="D", length=3, lead=10):
    rng, per_day = np.random.default_rng(seed), pd.Timedelta("1D") // pd.Timedelta(1, unit)
    starts, lengths = rng.integers(days * per_day, size=count), rng.geometric(1 / length, count)
    times = {"booked": starts - rng.poisson(lead, count), "start": starts, "end": starts + lengths}
    log = {name: pd.to_datetime(t, unit=unit, origin="2024-01-01") for name, t in times.items()}
    rewards = np.round(lengths * rng.lognormal(3, 0.6, count), 2)
    return pd.DataFrame(log).assign(reward=rewards).sort_values("booked", ignore_index=True)


def words(advice):
    return " ".join(str(advice).split())


def test_a_log_worked_by_hand():
    # The long stay comes first, and blocks two that touch end to start.
    log = pd.DataFrame(
        [
            ("2024-01-01", "2024-02-01 10:00", "2024-02-01 14:00", 30),
            ("2024-01-02", "2024-02-01 09:00", "2024-02-01 11:30", 20),
            ("2024-01-03", "2024-02-01 11:30", "2024-02-01 14:01", 25),
            ("2024-01-04", "2024-02-01 14:00", "2024-02-01 15:00", 4),
        ],
        columns=["booked", "start", "end", "reward"],
    )
    one, two = (bl.plan(log, units=units, test_from="2024-02-01") for units in (1, 2))
    assert (one.replay["greedy"], one.replay["hindsight"]) == (34, 45)
    assert one.decisions.hindsight.tolist() == [False, True, True, False]
    assert one.take_everything and "prices did not beat that" in words(one)
    assert two.replay["greedy"] == 79 and "no rule could have earned more" in words(two)
    assert not one.prices.price.any()


@pytest.mark.parametrize("seed", range(6))
def test_the_packing_is_the_lps_and_its_prices_prove_it(seed):
    rng = np.random.default_rng(seed)
    first, capacity = rng.integers(40, size=600), rng.integers(0, 40, 45)
    last, weight = first + rng.integers(1, 6, 600), rng.integers(1, 3, 600)
    reward = rng.integers(1, [4, 10**4][seed % 2], 600) / 100
    taken, prices = packing.best(packing.Jobs(first, last, reward, weight), capacity)
    uses = (np.arange(45)[:, None] >= first) & (np.arange(45)[:, None] < last)
    best = -linprog(-reward, uses, capacity, bounds=np.column_stack([0 * weight, weight])).fun
    assert np.all(uses @ taken <= capacity) and np.all((taken >= 0) & (taken <= weight))
    assert taken @ reward == pytest.approx(best) and prices.min() >= 0
    untied, _ = packing.best(packing.Jobs(first, last, reward, weight), capacity, untie=True)
    assert np.all(uses @ untied <= capacity) and untied @ reward == pytest.approx(best, rel=1e-12)
    assert capacity @ prices + weight @ (reward - prices @ uses).clip(0) == pytest.approx(best)


@pytest.mark.parametrize(
    ("rooms", "since", "greedy", "hindsight", "gain", "share"),
    [
        (100, "2017-07-01", 1_080_822.45, 1_398_951.83, 1.2, 0.92),
        (50, "2017-07-01", 536_744.93, 806_266.76, 1.2, 0.92),
        (100, "2017-01-01", 2_258_721.37, 2_950_889.95, 1.119, 0.86),
    ],
)
def test_the_hotel(rooms, since, greedy, hindsight, gain, share, shared_replays):
    replay = bl.plan(HOTEL, units=rooms, test_from=since).replay
    assert (replay["greedy"], replay["hindsight"]) == (greedy, hindsight)
    assert replay["recommended"] > max(gain * greedy, share * hindsight)


def earlier_decisions_change(log, since, seed):
    """Whether they do, when later bookings are changed, dropped and added."""
    rng, first = np.random.default_rng(seed), bl.plan(log, units=12, test_from=since).decisions
    cut = rng.choice(first.index[len(first) // 3 : -len(first) // 3])
    later = log[cut:].sample(frac=1.5, replace=True, random_state=seed).sort_values("booked")
    later = later.assign(reward=9 * later.reward, end=later.end + pd.Timedelta("5 days 7 min"))
    later["start"] += pd.Timedelta("3 hours")
    other = bl.plan(pd.concat([log[:cut], later]), units=12, test_from=since).decisions
    before, after = (d.loc[: cut - 1, ["quote", "recommended"]] for d in (first, other))
    assert before.quote.any() and not before.recommended.all()
    return not before.equals(after)


@pytest.mark.parametrize("seed", range(3))
def test_later_bookings_change_no_earlier_decision(seed):
    assert not earlier_decisions_change(made_up(seed), "2024-03-15", seed)
    assert not earlier_decisions_change(HOTEL[seed::6].reset_index(drop=True), "2017-07-01", seed)
    vans = made_up(seed, 4_000, days=40, unit="h", length=5, lead=30)
    assert not earlier_decisions_change(vans, "2024-01-25", seed)


def test_a_rule_that_peeks_would_be_caught(monkeypatch):
    honest, everything = dated_prices.replay, []

    def replay(bookings, *rest):
        everything.append(bookings)
        return honest(bookings, *rest)

    def plan_prices(known, *rest, plan=dated_prices.plan_prices):
        return plan(known._replace(reward=known.reward * everything[-1].rate / 1e-4), *rest)

    monkeypatch.setattr(dated_prices, "replay", replay)
    monkeypatch.setattr(dated_prices, "plan_prices", plan_prices)
    assert earlier_decisions_change(made_up(0), "2024-03-15", 0)


@pytest.mark.parametrize("dropped", [[], ["booked"]])
def test_a_short_log_learns_from_recent_weeks(dropped):
    replays = [bl.plan(made_up(s).drop(columns=dropped), units=15).replay for s in range(8)]
    gain = bl.Estimate.of([each["recommended"] / each["greedy"] - 1 for each in replays])
    assert gain.interval(0.999)[0] > 0


def test_resources_are_planned_apart_and_their_names_stay_text():
    vans, cars = made_up(0, unit="h", days=30, length=6), made_up(1, days=30, count=400)
    log = pd.concat([vans.assign(resource="=1+1"), cars.assign(resource="<b>")])
    both = bl.plan(log, units={"=1+1": 5, "<b>": 15}, test_from="2024-01-20")
    apart = [bl.plan(x, units=n, test_from="2024-01-20").replay for x, n in [(vans, 5), (cars, 15)]]
    assert both.replay == pytest.approx(
        {name: apart[0][name] + apart[1][name] for name in apart[0]}
    )
    both.write_prices("prices.csv")
    both.write_report("report.html")
    assert set(pd.read_csv("prices.csv").resource) == {"'=1+1", "<b>"}
    assert "<b>" not in Path("report.html").read_text("utf-8")
    with pytest.raises(ValueError, match=r"^resource must be among"):
        both.quote("2024-02-01", "2024-02-02")


def test_a_quote_is_the_sum_of_the_prices_and_a_full_period_shows(shared_replays):
    advice = bl.plan(HOTEL, units=100)
    days = advice.prices.set_index("start")
    assert advice.quote("2017-09-10", "2017-09-13") == pytest.approx(days.price[9:12].sum())
    assert advice.quote("2017-09-10", "2017-09-10 12:00") == pytest.approx(days.price.iloc[9] / 2)
    staying = [np.sum((HOTEL.start <= day) & (HOTEL.end > day)) for day in days.index[:5]]
    assert days.free[:5].tolist() == [max(100 - count, 0) for count in staying]
    # The log has no advance bookings for September, which was overfull a year before.
    assert advice.only_past and days.price[7:28].mean() > 30
    with pytest.raises(ValueError, match=r"^start must be"):
        advice.quote("2017-08-01", "2017-09-13")


def test_an_export_is_tested_on_dates_whose_demand_is_all_in():
    export = HOTEL[HOTEL.booked < "2017-03-01"]
    advice = bl.plan(export, units=60)
    assert HOTEL.start[advice.decisions.index].max() == pd.Timestamp("2017-02-28")
    assert advice.left_out == np.sum(export.start >= "2017-03-01") and not advice.only_past
    assert "were tested too" in words(bl.plan(export, units=60, test_from="2017-02-01"))
    with pytest.raises(bl.planner.SheetError, match="nothing to test from 2018-01-01:"):
        bl.plan(export, units=60, test_from="2018-01-01")


def test_a_refused_request_is_demand_but_holds_no_unit():
    log = made_up(0).assign(status=np.resize(["Confirmed", "Declined", "refused"], 1_500))
    advice, unmarked = (bl.plan(each, units=30) for each in (log, log.drop(columns="status")))
    held = log[log.status == "Confirmed"]
    busy = [np.sum((held.start <= day) & (held.end > day)) for day in advice.prices.start]
    assert advice.prices.free.tolist() == [30 - count for count in busy]
    assert advice.replay == unmarked.replay and unmarked.prices.free[0] == 0


def test_times_of_checking_in_and_out_shorten_no_stay():
    log, hour = made_up(0, 3_000), pd.Timedelta("1h")
    log["end"] += 96 * hour
    timed = log.assign(start=log.start + 15 * hour, end=log.end + 11 * hour)
    days, moments = (bl.plan(each, units=150, test_from="2024-03-15") for each in (log, timed))
    assert days.prices.price[:14].any()
    assert moments.prices.price[:14].sum() == pytest.approx(days.prices.price[:14].sum(), rel=0.1)


def test_the_page_does_not_call_an_hours_sum_the_price_of_a_period():
    advice = bl.plan(made_up(0, 3_000, days=15, unit="min", length=120), units=8)
    assert "A period is 15 minutes" in words(advice) and "Each price is" not in words(advice)


@pytest.mark.parametrize("rows", [1, 2, 30])
@pytest.mark.parametrize("reward", [0, 5])
def test_a_tiny_log(rows, reward):
    advice = bl.plan(made_up(rows, count=rows, days=3).assign(reward=reward), units=1)
    assert max(advice.replay.values()) == advice.replay["hindsight"]
    advice.write_report("report.html")
    assert json.dumps(advice.to_dict(), allow_nan=False) and "Advice" in str(advice)


def test_the_guide(capsys, shared_replays):
    guide, printed = (ROOT / "book/guide/bookings.md").read_text("utf-8"), []

    def blocks(language):
        return re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)

    for command in "".join(blocks("sh")).splitlines():
        assert main(shlex.split(command)[1:]) == 0
        printed.append(capsys.readouterr().out)
    seen = "".join([*printed, Path("hotel.csv").read_text(), Path("prices.csv").read_text()])
    assert "CC BY 4.0" in printed[0] and all(block in seen for block in blocks("text"))
    assert all(f"`{key}`" in guide for key in json.loads(printed[-1]))
    exec("".join(blocks("python")), {})
