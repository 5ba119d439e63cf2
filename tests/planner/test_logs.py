"""Advice on a log: the replay's three amounts, no look-ahead, the prices and the words."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_book import main
from bandit_book.commands.plan import EXAMPLES
from bandit_planner.log import dated_prices, packing, replay
from tests.helpers import ROOT

HOTEL = pd.read_csv(EXAMPLES / "hotel.csv.gz", parse_dates=["booked", "start", "end"])
CITY = pd.read_csv(
    EXAMPLES / "city-hotel.csv.gz", parse_dates=["booked", "start", "end", "cancelled on"]
)
DAY, NEW_YEAR = pd.Timedelta("1D"), pd.Timestamp("2017-01-02")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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

    def earned(log, units=1, since="2024-01-01"):
        replay = bl.plan(log, units=units, today="2024-02-02", test_from=since).replay
        return replay["greedy"], replay["hindsight"]

    assert earned(log) == (34, 45) and earned(log, units=2) == (79, 79)
    # From the next day on, the long stay is held, and its money is not counted.
    assert earned(log, since="2024-01-02") == (4, 4)
    # It pays nothing, and keeps its unit to the end of the day on which it is cancelled.
    log["cancelled on"] = ["2024-01-02", "", "", ""]
    assert earned(log) == (25, 45)
    log["cancelled on"] = ["2024-01-03", "", "", ""]
    assert earned(log) == (4, 45)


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


def manage(log, rooms, every):
    """What a manager earns from the new year on, who plans every so many days from a saved log."""
    made, first, last, freed = (
        ((log[name] - NEW_YEAR) / DAY).to_numpy() for name in CITY.columns.drop("reward")
    )
    nights = [slice(int(a) + 600, int(b) + 600) for a, b in zip(first, last, strict=True)]
    free, taken, price = np.full(900, rooms), np.zeros(len(log), bool), np.zeros(900)
    for day in range(int(made[0]), int(made[-1]) + 1):
        for b in np.flatnonzero(taken & (freed == day - 1)):
            free[nights[b]] += 1
        if day >= 0 and day % every == 0:
            today = NEW_YEAR + day * DAY
            seen = log.assign(status=np.where(taken, "", "refused"))[made < day]
            seen["cancelled on"] = seen["cancelled on"].where((taken & (freed < day))[made < day])
            advice = bl.plan(seen, units=rooms, today=today, test_from=today - DAY)
            price[day + 600 :] = np.pad(advice.prices.price, (0, 300))[: 300 - day]
        for b in np.flatnonzero(made == day):
            if free[nights[b]].all() and log.reward.iat[b] >= price[nights[b]].sum() - 1e-9:
                taken[b] = True
                free[nights[b]] -= 1
    return log.reward[taken & (made >= 0) & np.isnan(freed)].sum()


@pytest.mark.slow("the planner, run 54 times")
@pytest.mark.parametrize(
    ("step", "rooms", "greedy", "plain_rule"),
    [(5, 30, 462_931.06, 0.036), (5, 20, 275_294.08, 0.1), (10, 15, 204_325.31, 0.057)],
)
def test_a_manager_gets_what_the_replay_says(step, rooms, greedy, plain_rule):
    log = CITY[::step]
    advice = bl.plan(log, units=rooms, test_from=NEW_YEAR)
    assert advice.replay["greedy"] == greedy
    gain = manage(log, rooms, every=14) / greedy - 1
    assert gain > plain_rule - 0.01
    assert abs(gain - advice.replays.gain[0]) < 0.03


def test_the_resort_gains_less_from_a_late_start():
    early, late = (bl.plan(HOTEL, units=100, test_from=d) for d in ("2016-09-02", "2017-06-01"))
    assert early.verdict == "use the prices" and early.replays.gain.min() > 0.15
    assert 0 < late.replays.gain[0] < 0.1


def test_too_many_units_leave_nothing_to_gain():
    advice = bl.plan(made_up(0), units=100)
    assert (advice.verdict, advice.facts["full"]) == ("take everything", 0)
    assert advice.take_everything and "full on 0% of the days" in words(advice)


def test_a_log_of_what_was_accepted_cannot_tell():
    log = made_up(0)
    fits = bl.plan(log, units=20, test_from="2023-01-01", today="2025-01-01").decisions.greedy
    advice = bl.plan(log[fits], units=20)
    assert advice.verdict == "this log cannot tell" and "that you accepted" in words(advice)
    marked = bl.plan(log.assign(status=np.where(fits, "", "refused")), units=20)
    assert marked.verdict == "use the prices"
    assert marked.facts["refused"] == pytest.approx(1 - fits.mean())


def test_a_coming_season_is_not_judged_by_the_off_season():
    summer, rest = made_up(0, 2_500, days=90), made_up(1, 600, days=360)
    log = pd.concat([summer, rest])
    assert bl.plan(log, units=20, today="2024-12-15").verdict != "take everything"
    advice = bl.plan(log, units=20, today="2024-12-15", test_from="2024-05-01")
    assert advice.replays.gain.max() < 0.01
    assert advice.verdict == "this log cannot tell" and "look busier" in words(advice)
    assert advice.quote("2025-01-06", "2025-01-13") > 0


def test_a_gain_that_may_be_luck_is_no_advice():
    # All pay the same for a night, so that next to nothing can be gained.
    for seed in range(3):
        log = made_up(seed, length=1).assign(reward=50)
        assert bl.plan(log, units=10).verdict != "use the prices"


def test_long_hires_gain_from_prices():
    logs = (made_up(seed, 700, days=700, length=45) for seed in range(4))
    gain = bl.Estimate.of([bl.plan(log, units=20).replays.gain.mean() for log in logs])
    assert gain.interval(0.95)[0] > 0


def test_a_log_that_was_cut_by_its_starts_shows_its_day():
    advice = bl.plan(CITY, units=150, test_from="2017-08-20")
    assert advice.only_past and "2017-08-31" <= str(advice.today) <= "2017-09-01"


def test_today_is_stated_or_asked_for():
    log = made_up(0, 3_000, days=200, lead=40)
    export = log[log.booked < "2024-05-01"]
    advice = bl.plan(export, units=30)
    assert "as it stood on 2024-05-01" in words(advice) and "stale on 2024-05-08" in words(advice)
    # A later export, read as of that day, is the same log.
    assert bl.plan(log, units=30, today="2024-05-01").prices.equals(advice.prices)
    assert export.start[advice.decisions.index].max() == pd.Timestamp("2024-04-30")
    with pytest.raises(bl.planner.SheetError, match="nothing to test from 2025-01-01:"):
        bl.plan(export, units=30, test_from="2025-01-01")

    stray = pd.DataFrame({"booked": "2024-07-24", "start": "2024-07-24", "end": ["2024-07-26"]})
    with pytest.raises(bl.planner.SheetError, match="--today"):
        bl.plan(pd.concat([export, stray.astype("datetime64[s]").assign(reward=9)]), units=30)
    undated = HOTEL[HOTEL.booked < "2017-03-01"].drop(columns="booked")
    with pytest.raises(bl.planner.SheetError, match="--today"):
        bl.plan(undated, units=100)
    blind = bl.plan(undated, units=100, today="2017-03-01", test_from="2017-02-01")
    assert blind.verdict == "this log cannot tell" and 'no "booked" column' in words(blind)


def earlier_decisions_change(log, since, seed):
    """Whether they do, when later bookings are changed, dropped and added."""
    options = {"units": 12, "test_from": since, "today": log.end.max() + 7 * DAY}
    rng, first = np.random.default_rng(seed), bl.plan(log, **options).decisions
    cut = rng.choice(first.index[len(first) // 3 : -len(first) // 3])
    later = log[cut:].sample(frac=1.5, replace=True, random_state=seed).sort_values("booked")
    later = later.assign(reward=9 * later.reward, end=later.end + pd.Timedelta("5 days 7 min"))
    later["start"] += pd.Timedelta("3 hours")
    other = bl.plan(pd.concat([log[:cut], later]), **options).decisions
    before, after = (d.loc[: cut - 1, ["quote", "recommended"]] for d in (first, other))
    assert before.quote.any() and not before.recommended.all()
    return not before.equals(after)


@pytest.mark.parametrize("seed", range(3))
def test_later_bookings_change_no_earlier_decision(seed):
    assert not earlier_decisions_change(made_up(seed), "2024-03-15", seed)
    assert not earlier_decisions_change(HOTEL[seed::6].reset_index(drop=True), "2017-07-01", seed)
    vans = made_up(seed, 4_000, days=40, unit="h", length=5, lead=30)
    assert not earlier_decisions_change(vans, "2024-01-25", seed)


def test_a_cancellation_is_not_known_before_its_day():
    log, options = CITY[::20].reset_index(drop=True), {"units": 6, "test_from": "2017-05-01"}
    later = log["cancelled on"] >= "2017-07-01"
    kept = log.assign(**{"cancelled on": log["cancelled on"].mask(later)})
    one, other = (bl.plan(each, **options).decisions.quote for each in (log, kept))
    early = log.booked[one.index] < "2017-07-01"
    assert one[early].equals(other[early]) and not one.equals(other)


def test_a_rule_that_peeks_would_be_caught(monkeypatch):
    def peeking(bookings, now):
        dearer = bookings.reward * bookings.reward.mean() / 60
        return dated_prices.Forecast(bookings._replace(reward=dearer), now)

    monkeypatch.setattr(replay, "Forecast", peeking)
    assert earlier_decisions_change(made_up(0), "2024-03-15", 0)


@pytest.mark.parametrize("dropped", [[], ["booked"]])
def test_a_short_log_learns_from_recent_weeks(dropped):
    replays = [bl.plan(made_up(s).drop(columns=dropped), units=15).replay for s in range(8)]
    gain = bl.Estimate.of([each["recommended"] / each["greedy"] - 1 for each in replays])
    assert gain.interval(0.999)[0] > 0


def test_resources_are_planned_apart_and_their_names_stay_text():
    vans, cars = made_up(0, unit="h", days=30, length=6), made_up(1, days=30, count=400)
    log = pd.concat([vans.assign(resource="=1+1"), cars.assign(resource="<i>é")])
    dates = {"test_from": "2024-01-10", "today": "2024-02-01"}
    both = bl.plan(log, units={"=1+1": 5, "<i>é": 15}, **dates)
    apart = [bl.plan(each, units=n, **dates).replay for each, n in [(vans, 5), (cars, 15)]]
    assert both.replay == pytest.approx(
        {name: apart[0][name] + apart[1][name] for name in apart[0]}
    )
    both.write_prices("prices.csv")
    both.write_report("report.html")
    assert set(pd.read_csv("prices.csv").resource) == {"'=1+1", "<i>é"}
    assert Path("prices.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "<i>" not in Path("report.html").read_text("utf-8")
    with pytest.raises(ValueError, match=r"^resource must be among"):
        both.quote("2024-02-01", "2024-02-02")


def test_a_quote_is_the_sum_of_the_prices_and_a_full_period_shows():
    advice = bl.plan(HOTEL, units=100, test_from="2017-08-01")
    days = advice.prices.set_index("start")
    assert advice.quote("2017-09-10", "2017-09-13") == pytest.approx(days.price[9:12].sum())
    assert advice.quote("2017-09-10", "2017-09-10 12:00") == pytest.approx(days.price.iloc[9] / 2)
    staying = [np.sum((HOTEL.start <= day) & (HOTEL.end > day)) for day in days.index[:5]]
    assert days.free[:5].tolist() == [max(100 - count, 0) for count in staying]
    # The log has no advance bookings for September, which was overfull a year before.
    assert advice.only_past and days.price[7:28].mean() > 30
    with pytest.raises(ValueError, match=r"^start must be"):
        advice.quote("2017-08-01", "2017-09-13")


def test_one_instant_has_one_price():
    log = made_up(0, 3_000, days=30, unit="h", length=4)
    times = log[["booked", "start", "end"]].apply(lambda c: c.dt.strftime("%Y-%m-%dT%H:%M+01:00"))
    advice = bl.plan(times.assign(reward=log.reward), units=8)
    quotes = [
        advice.quote(f"2024-02-02T{12 + ahead}:00+0{ahead}:00", "2024-02-02T18:00Z")
        for ahead in range(3)
    ]
    assert quotes == [advice.quote("2024-02-02 13:00", "2024-02-02 19:00")] * 3 and quotes[0] > 0


def test_a_refused_request_is_demand_but_holds_no_unit():
    log = made_up(0).assign(status=np.resize(["Confirmed", "Declined", "refused"], 1_500))
    logs = log, log.drop(columns="status")
    advice, unmarked = (bl.plan(each, units=30, test_from="2023-12-01") for each in logs)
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


@pytest.mark.parametrize("unit", ["D", "h"])
def test_the_calendar_has_every_price_and_its_example_adds_up(unit):
    advice = bl.plan(made_up(0, 2_000, days=40, unit=unit), units=70 if unit == "D" else 4)
    advice.write_report("report.html")
    assert Path("report.html").read_text("utf-8").count(" free</small>") == len(advice.prices)
    stay = advice.example
    total = re.search(r"= ([\d.]+)\. ", words(advice))[1]
    assert float(total) == advice.quote(stay.start.min(), stay.end.max()) > 0


@pytest.mark.parametrize("rows", [1, 2, 30])
@pytest.mark.parametrize("reward", [0, 5])
def test_a_tiny_log(rows, reward):
    advice = bl.plan(made_up(rows, count=rows, days=3).assign(reward=reward), units=1)
    assert max(advice.replay.values()) == advice.replay["hindsight"]
    advice.write_report("report.html")
    assert json.dumps(advice.to_dict(), allow_nan=False) and "Advice" in str(advice)


def test_the_guide(capsys):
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
