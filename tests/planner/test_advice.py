"""The planner's advice, its outputs, its command and its page in the guide."""

import html
import itertools
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_book import main
from bandit_book.commands.plan import EXAMPLES
from bandit_engine.results.estimate import Estimate
from bandit_lib import blocking
from bandit_lib._solve import fleet_rates
from bandit_planner.table import search, study
from tests.helpers import ROOT

BOAT, EXPERTS = EXAMPLES / "boat.csv", EXAMPLES / "experts.csv"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rewards, frequencies, delays, units=1):
    delays = np.broadcast_to(np.reshape(delays, (len(rewards), -1)), np.shape(rewards))
    units = np.broadcast_to(units, len(rewards))
    rows = [
        (f"R{i}", delays[i, j], f"Q{j}", frequencies[j], reward, units[i])
        for (i, j), reward in np.ndenumerate(rewards)
    ]
    return pd.DataFrame(
        rows, columns=["resource", "delay", "request", "frequency", "reward", "units"]
    )


def one_resource(units, *jobs):
    delays, frequencies, rewards = zip(*jobs, strict=True)
    return table([rewards], frequencies, [delays], units)


def words(advice):
    return " ".join(str(advice).split())


def test_the_boat(capsys):
    assert main(["plan", str(BOAT), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["rate"] == pytest.approx(
        {"recommended": 12.5, "greedy": 35 / 3, "rounding": 12.4}
    )
    assert answer["bound"] == pytest.approx({"online": 12.5, "lp": 62 / 3})
    assert answer["prices"] == {"Boat": 25}
    assert answer["rule"] == {"Tourist group": ["Boat"], "Couple": ["Boat"], "Student": []}
    two = blocking.Problem([[100, 50, 20, 0]] * 2, [0.1, 0.2, 0.4, 0.3], [3, 3])
    taking_all = blocking.rate(two, blocking.Greedy())
    assert answer["one_more"]["Boat"] == pytest.approx(taking_all - 12.5)


@pytest.mark.parametrize(
    ("jobs", "price"),
    [
        ([(3, 0.1, 100), (3, 0.2, 50), (3, 0.4, 25)], "25.00"),
        ([(3, 0.5, 100), (9, 0, 5)], "25.00 × (delay − 1)"),
    ],
)
def test_the_break_even_price_holds_where_taking_everything_ties(jobs, price):
    assert f" {price} Assumptions" in words(bl.plan(one_resource(1, *jobs)))


def test_no_size_shown_beats_the_best_when_noise_passes_the_ceiling(monkeypatch):
    true, noise = study.Study._rates, np.array([1.01, 1.09])
    monkeypatch.setattr(study.Study, "_rates", lambda *given: noise * true(*given))
    answer = bl.plan(one_resource(1, (30, 0.3, 100)).assign(cost=0.01)).to_dict()
    assert answer["net"]["best"] == max(answer["net_by_size"]["R0"].values())


def test_a_quiet_season_keeps_taking_everything():
    advice = bl.plan(table([[100, 50, 20]], [0.05, 0.1, 0.35], [3]))
    assert advice.prices == {"R0": 17}
    assert advice.rate["recommended"].mean == pytest.approx(8.5)
    assert "keep taking everything" in str(advice)


@pytest.mark.parametrize(("reward", "frequency", "delay"), [(0, 1, 3), (5, 0, 3), (5, 1, 1)])
def test_a_table_with_nothing_to_decide(reward, frequency, delay):
    advice = bl.plan(table([[reward]], [frequency], [delay]))
    assert advice.take_everything
    assert advice.rate["recommended"].mean == pytest.approx(reward * frequency)
    assert advice.one_more["R0"].mean == 0
    assert "keep taking everything" in str(advice)


@pytest.mark.parametrize(
    ("units", "jobs", "greedy", "best", "reserves"),
    [
        (1, [(2, 0.5, 100), (10, 0.5, 200)], 25, 33.3333, [0, None]),
        (2, [(3, 0.1, 100), (3, 0.9, 7)], 10.8667, 11.5567, [0, 1]),
        (2, [(4, 0.12, 110), (4, 0.68, 10)], 11.5044, 13.8117, [0, 1]),
        (3, [(8, 0.01, 600), (8, 0.99, 10)], 5.9625, 8.3517, [0, 1]),
        (4, [(2, 0.4, 90), (6, 0.3, 210), (14, 0.25, 320)], 110.4986, 110.4986, [0, 0, 0]),
    ],
)
def test_the_best_reserves(units, jobs, greedy, best, reserves):
    advice = bl.plan(one_resource(units, *jobs))
    answer = advice.to_dict()
    rates = [answer["rate"][name] for name in ("greedy", "recommended")]
    assert rates == pytest.approx([greedy, best], abs=5e-5)
    assert [each.get("R0") for each in answer["reserves"].values()] == reserves
    assert advice.best_of_its_form and advice.take_everything == (best == greedy)


def test_a_climb_ends_where_trying_every_rule_does(monkeypatch):
    rng = np.random.default_rng(0)
    tables = [
        table([rng.lognormal(size=3)], rng.dirichlet([1] * 3), [rng.permutation(8)[:3] + 2], 3)
        for _ in range(8)
    ]
    every = [bl.plan(each) for each in tables]
    monkeypatch.setattr(search.RuleSearch, "try_all", lambda self: False)
    for each, best in zip(tables, every, strict=True):
        climbed = bl.plan(each)
        assert climbed.rate["recommended"].mean == pytest.approx(best.rate["recommended"].mean)
        assert best.best_of_its_form and not climbed.best_of_its_form


CAMPERS = "Weekend", "Week", "Fortnight", "Month"


def test_rates_mean_requests_at_any_moment_in_any_unit():
    days, weekly = np.array([3, 7, 14, 30]), np.array([2.5, 1.5, 0.7, 0.2])
    fleet = pd.DataFrame({"request": CAMPERS, "reward": [390, 770, 1200, 1900]})
    fleet = fleet.assign(**{"resource": "Camper", "units": 5, "Cost (per month)": 900})
    in_days, in_hours = (
        bl.plan(fleet.assign(**columns))
        for columns in (
            {"Delay (days)": days, "Frequency (per week)": weekly},
            {"Delay (hours)": 24 * days, "Frequency (per day)": weekly / 7},
        )
    )
    # Erlang's loss formula holds for jobs of any lengths.
    terms = np.cumprod(np.append(1, days @ weekly / 7 / np.arange(1, 6)))
    exact = (1 - terms[-1] / terms.sum()) * (fleet.reward @ weekly) / 7
    greedy = in_days.rate["greedy"]
    assert abs(greedy.mean - exact) < greedy.margin(0.999) + 0.001 * exact
    assert in_hours.rate["recommended"].mean == pytest.approx(in_days.rate["recommended"].mean)
    assert (in_days.per, in_days.sizes.best) == ("day", {"Camper": 7})


def test_short_jobs_at_a_daily_rate_need_the_open_hours():
    headings = ["resource", "request", "Delay (hours)", "Frequency (per day)", "reward"]
    kayak = pd.DataFrame([["Kayak", "Trip", 2, 9, 30]], columns=headings)
    with pytest.raises(bl.planner.SheetError, match="--open-hours"):
        bl.plan(kayak)
    for hours in 9, 24:
        earned = bl.plan(kayak, open_hours=hours).rate["greedy"].mean
        assert earned == pytest.approx(9 * 30 / (1 + 2 * 9 / hours), rel=0.002)


def test_a_slight_gain_is_not_worth_a_rule():
    advice = bl.plan(table([[100, 50, 24.9]], [0.1, 0.2, 0.4], [3]))
    assert 0 < advice.gain.mean < 0.002 * advice.rate["greedy"].mean
    assert advice.take_everything and "gains only" in words(advice)


def test_choose_counts_the_free_units():
    advice = bl.plan(one_resource(2, (3, 0.1, 100), (3, 0.9, 7)))
    assert [advice.choose("Q1", {"r0": n}) for n in (0, 1, 2)] == [None, None, "R0"]
    assert advice.choose("Q0", pd.Series({"R0": 1})) == "R0"
    # Without a count it cannot hold one back. To refuse would earn less than to take everything.
    assert advice.choose("Q1", ["R0"]) == "R0"
    for count in -1, 3, 1.5, "2":
        with pytest.raises(ValueError, match=r"^free\['R0'\] must be"):
            advice.choose("Q1", {"R0": count})


def test_the_best_size_lies_beyond_a_dip():
    fleet = one_resource(2, (6, 0.1, 100), (6, 0.9, 10))
    answer = bl.plan(fleet.assign(cost=2)).to_dict()
    earned = [answer["net_by_size"]["R0"][str(n)] + 2 * n for n in range(7)]
    assert earned == pytest.approx([0, 6.667, 9.725, 11.968, 13.897, 15.833, 19], abs=5e-4)
    assert answer["one_more"]["R0"] == pytest.approx(earned[3] - earned[2])
    assert answer["net"] == pytest.approx({"now": earned[2] - 4, "best": 7})
    best = [bl.plan(fleet.assign(cost=cost)).sizes.best["R0"] for cost in (0, 1, 2, 2.9, 5, 7)]
    assert best == [6, 6, 6, 2, 1, 0]


def test_the_best_sizes_of_two_resources():
    fleet, costs = table([[9, 4], [6, 5]], [0.3, 0.5], [[4, 3], [2, 5]]), np.array([0.6, 0.8])
    sizes = bl.plan(fleet.assign(cost=costs.repeat(2))).sizes

    def net(units):
        kept = fleet.assign(units=np.repeat(units, 2)).query("units > 0")
        return bl.plan(kept).rate["recommended"].mean - costs @ units

    best = max(filter(any, itertools.product(range(4), range(3))), key=net)
    assert (tuple(sizes.best.values()), sizes.net["best"].mean) == (best, pytest.approx(net(best)))


@pytest.mark.parametrize("shared", [0, 1e-6])
def test_one_more_unit_gets_a_rule_of_its_own_among_many_resources(shared, monkeypatch):
    monkeypatch.setattr(study, "EXACT_WORK", study.EXACT_WORK // 20)
    # R0 is the only one that blocks. At today's price, its second unit would add 2.67.
    rewards = np.full((12, 3), shared) + 0.0
    rewards[0, :2], rewards[1:, 2] = [100, 10], 1
    advice = bl.plan(table(rewards, [0.1, 0.9, 0], [6] + [1] * 11))
    assert advice.one_more["R0"].mean == pytest.approx(9.7246 - 6.6667, abs=1e-4)


def test_the_order_of_the_rows_changes_nothing():
    rng = np.random.default_rng(0)
    fleet = table(rng.integers(0, 4, (3, 4)), [0.2] * 4, rng.integers(1, 5, (3, 4)), [2, 1, 1])
    first, second = bl.plan(fleet), bl.plan(fleet.sample(frac=1, random_state=0))
    assert (first.reserves, first.one_more) == (second.reserves, second.one_more)


def test_the_words_say_no_more_than_is_known():
    boat = words(bl.plan(BOAT))
    assert "No rule earns more" in boat
    # The delta method: the three requests add 46.875, 15.625 and 0.
    assert bl.plan(BOAT).spread ** 2 == pytest.approx(0.1 * 46.875**2 + 0.2 * 15.625**2 - 7.8125**2)
    mixed = words(bl.plan(one_resource(1, (2, 0.5, 100), (10, 0.5, 200))))
    assert "33.33 × (delay − 1)" in mixed
    two = words(bl.plan(one_resource(2, (3, 0.1, 100), (3, 0.9, 7))))
    assert "R0, if at least 2 of its units are free" in two and "watches when each unit" in two
    experts = words(bl.plan(EXPERTS))
    assert "there may be a better one" in experts
    assert not re.search("reak-even|No rule earns more|[Ee]xact", two + experts)


def test_staff_who_follow_the_rule_earn_its_rate():
    rewards, delays = [[300, 40, 60], [150, 35, 0]], [[9, 4, 2], [6, 6, 6]]
    advice = bl.plan(table(rewards, [0.1, 0.6, 0.3], delays, units=2))
    assert any(any(each.values()) for each in advice.reserves.values())
    sheet, earnings, returns = advice.sheet, [], np.zeros((2, 2))
    for t, j in enumerate(np.random.default_rng(0).choice(3, 20_000, p=sheet.frequencies)):
        free = dict(zip(sheet.resources, np.sum(returns <= t, axis=1), strict=True))
        earnings.append(0)
        if name := advice.choose(sheet.requests[j], free):
            i = sheet.resources.index(name)
            earnings[-1], returns[i, returns[i].argmin()] = rewards[i][j], t + delays[i][j]
    earned = Estimate.of(np.reshape(earnings, (40, -1)).mean(axis=1))
    assert abs(earned.mean - advice.rate["recommended"].mean) < 4 * earned.error
    assert earned.mean - advice.rate["greedy"].mean > 4 * earned.error
    with pytest.raises(ValueError, match=r"^free must be among"):
        advice.choose("Q0", ["R9"])


@pytest.mark.parametrize("seed", range(5))
def test_small_tables_agree_with_the_library(seed):
    rng = np.random.default_rng(seed)
    rewards, delays = rng.lognormal(size=(2, 3)), rng.integers(1, 5, 2)
    advice = bl.plan(table(rewards, rng.dirichlet([2] * 4), delays, units=1 + seed % 2))
    problem, rate = advice.sheet.problem, {name: r.mean for name, r in advice.rate.items()}
    prices = np.repeat(list(advice.prices.values()), advice.sheet.units)
    for each in prices, blocking.best_prices(problem, alike=True):
        assert blocking.rate(problem, blocking.Priced(each)) <= rate["recommended"] + 1e-9
    assert rate["recommended"] <= blocking.optimal_rate(problem) + 1e-9
    bounds = {"online": blocking.online_bound(problem).value, "lp": problem.plan.value}
    assert advice.bound == pytest.approx(bounds)
    assert rate["greedy"] == pytest.approx(blocking.rate(problem, blocking.Greedy()))
    assert max(rate.values()) <= rate["recommended"] + 1e-9


def test_simulation_agrees_with_the_exact_amounts(monkeypatch):
    exact = bl.plan(EXPERTS)
    monkeypatch.setattr(fleet_rates, "MOST_CHOICES", 0)
    simulated = bl.plan(EXPERTS)
    pairs = [(simulated.rate[name], exact.rate[name]) for name in ("recommended", "greedy")]
    pairs += [(simulated.one_more[name], exact.one_more[name]) for name in exact.prices]
    for estimate, truth in [*pairs, (simulated.gain, exact.gain)]:
        assert abs(estimate.mean - truth.mean) < estimate.margin(0.999) < 0.05 * truth.mean


def test_a_hundred_resources(monkeypatch):
    monkeypatch.setattr(study, "ALL_REQUESTS", 10**6)
    rng = np.random.default_rng(0)
    rewards, delays = rng.lognormal(size=(100, 50)), rng.integers(100, 300, 100)
    advice = bl.plan(table(rewards, rng.dirichlet([2] * 50), delays))
    assert not advice.take_everything and len(advice.one_more) == 100
    assert advice.rate["rounding"].mean < advice.rate["recommended"].mean < advice.bound["online"]


def test_names_stay_text(capsys):
    names = ["<b>", "[red]", "$5 or $6", "NA", "007", "1e3", "$\\frac$", "船", "\x1b[2J"]
    rows = "".join(f"{name},1,{name},0.1,5\n" for name in names)
    Path("odd.csv").write_text(f"resource,delay,request,frequency,reward\n{rows}", "utf-8")
    assert main(["plan", "odd.csv", "--report", "odd.html"]) == 0
    text, report = capsys.readouterr().out, Path("odd.html").read_text("utf-8")
    for name in [*names[:-1], "\\x1b[2J"]:
        assert f"\n  {name} " in text
        assert f"<li><bdi>{html.escape(name)}</bdi></li>" in report
        assert f"<td><bdi>{html.escape(name)}</bdi>" in report
    assert "\x1b" not in text + report and "<b>" not in report
    assert not re.search(r'src=|href="[^#]|<link|<script', report)
    assert list(bl.plan("odd.csv").to_dict()["prices"]) == names


def test_no_file_is_harmed(capsys):
    for name in "boat.csv", "table.html":
        Path(name).write_bytes(BOAT.read_bytes())
    assert main(["plan", "--example", "experts", "boat.csv"]) == 1
    assert main(["plan", "boat.csv", "--report", "boat.csv"]) == 1
    assert main(["plan", "table.html", "--report", "./table.html"]) == 1
    assert main(["plan", "boat.csv", "--report", "missing/boat.html"]) == 1
    assert main(["plan", "missing.csv"]) == 1
    assert main(["plan", "boat.csv", "--prices", "prices.csv"]) == 1
    assert main(["plan", "boat.csv", "--test-from", "2020-01-01", "--report", "b.html"]) == 1
    assert capsys.readouterr().err.count("bandit-book: ") == 7
    assert [path.read_bytes() for path in Path().iterdir()] == [BOAT.read_bytes()] * 2


def test_the_guide(capsys):
    guide = (ROOT / "book/guide/plan.md").read_text("utf-8")

    def blocks(language):
        return re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)

    printed = []
    for command in "".join(blocks("sh")).splitlines():
        assert main(shlex.split(command)[1:]) == 0
        printed.append(capsys.readouterr().out)
    file, advice, *excerpts = blocks("text")
    assert (file, advice) == (Path("boat.csv").read_text(), printed[1])
    Path("campers.csv").write_text(excerpts.pop(0))
    assert bl.plan("campers.csv").per == "day"
    assert all(excerpt in "".join(printed) + Path("vans.csv").read_text() for excerpt in excerpts)
    assert all(f"`{key}`" in guide for key in json.loads(printed[-1]))
    exec("".join(blocks("python")), {})
