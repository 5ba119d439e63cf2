"""The planner's advice, its outputs, its command and its page in the guide."""

import html
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_book import main
from bandit_book.plan import EXAMPLES
from bandit_lib import blocking
from bandit_lib._run.estimate import Estimate
from bandit_lib.planner import advice as advising
from bandit_lib.planner import limits, page, rates
from bandit_lib.planner.reader import read
from tests.helpers import ROOT

BOAT, EXPERTS = EXAMPLES / "boat.csv", EXAMPLES / "experts.csv"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rewards, frequencies, delays, units=1):
    rows = [
        (f"R{i}", delays[i], f"Q{j}", frequencies[j], reward, units)
        for (i, j), reward in np.ndenumerate(rewards)
    ]
    return pd.DataFrame(
        rows, columns=["resource", "delay", "request", "frequency", "reward", "units"]
    )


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
    assert "keep taking everything" in page.render(advice)


def test_staff_who_follow_the_rule_earn_its_rate():
    advice, rng = bl.plan(EXPERTS), np.random.default_rng(0)
    sheet, earnings = advice.sheet, []
    names = np.repeat(sheet.resources, sheet.units).tolist()
    problem, free_from = sheet.problem, [0] * len(names)
    for t, j in enumerate(rng.choice(problem.contexts, 20_000, p=problem.frequencies)):
        free = {name: unit for unit, name in enumerate(names) if free_from[unit] <= t}
        name = advice.choose(sheet.requests[j], free) if j < len(sheet.requests) else None
        earnings.append(problem.means[free[name], j] if name else 0)
        if name:
            free_from[free[name]] = t + problem.delays[free[name]]
    earned = Estimate.of(np.reshape(earnings, (40, -1)).mean(axis=1))
    assert abs(earned.mean - advice.rate["recommended"].mean) < 4 * earned.error
    assert earned.mean - advice.rate["greedy"].mean > 4 * earned.error
    with pytest.raises(ValueError, match=r"^free must be among"):
        advice.choose("Merger", ["Partnre"])


@pytest.mark.parametrize("seed", range(5))
def test_small_tables_agree_with_the_library(seed):
    rng = np.random.default_rng(seed)
    rewards, delays = rng.lognormal(size=(2, 3)), rng.integers(1, 5, 2)
    advice = bl.plan(table(rewards, rng.dirichlet([2] * 4), delays, units=1 + seed % 2))
    problem, rate = advice.sheet.problem, {name: r.mean for name, r in advice.rate.items()}
    prices = np.repeat(list(advice.prices.values()), advice.sheet.units)
    assert rate["recommended"] == pytest.approx(blocking.rate(problem, blocking.Priced(prices)))
    assert rate["greedy"] == pytest.approx(blocking.rate(problem, blocking.Greedy()))
    assert max(rate.values()) <= rate["recommended"] + 1e-9


def test_simulation_agrees_with_the_exact_amounts(monkeypatch):
    exact = bl.plan(EXPERTS)
    monkeypatch.setattr(rates, "MOST_EXACT_UNITS", 0)
    simulated = bl.plan(EXPERTS)
    pairs = [(simulated.rate[name], exact.rate[name]) for name in ("recommended", "greedy")]
    pairs += [(simulated.one_more[name], exact.one_more[name]) for name in exact.prices]
    for estimate, truth in [*pairs, (simulated.gain, exact.gain)]:
        assert abs(estimate.mean - truth.mean) < estimate.margin(0.999) < 0.05 * truth.mean
    # Pairing makes a difference more precise than either of its terms.
    assert simulated.one_more["Trainee"].error < simulated.rate["recommended"].error
    assert "±" in str(simulated) and "All amounts are exact" in str(exact)


def test_a_long_delay_does_not_bias_the_simulation():
    sheet = read(table([[100, 1]], [0.001, 0.5], [9_731]))
    rate = rates.Rates(sheet).rate(sheet, np.array([50.0]))
    assert 0 < abs(rate.mean - 0.1 / (1 + 9_730 * 0.001)) < rate.margin(0.999)


def test_a_hundred_resources(monkeypatch):
    monkeypatch.setattr(rates, "ROUNDS", 10**6)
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
        assert f"<td>{html.escape(name)}</td>" in report
        assert f">{html.escape(name)}</text>" in report
    assert "\x1b" not in text + report and "<b>" not in report
    assert not re.search(r'src=|href="[^#]|<link|<script', report)
    assert list(bl.plan("odd.csv").to_dict()["prices"]) == names


def test_no_file_is_harmed(capsys, monkeypatch):
    for name in "boat.csv", "table.html":
        Path(name).write_bytes(BOAT.read_bytes())
    assert main(["plan", "--example", "experts", "boat.csv"]) == 1
    assert main(["plan", "boat.csv", "--report", "boat.csv"]) == 1
    assert main(["plan", "table.html", "--report", "./table.html"]) == 1
    assert main(["plan", "boat.csv", "--report", "missing/boat.html"]) == 1
    assert main(["plan", "missing.csv"]) == 1
    # This page fails once its file is open.
    monkeypatch.setattr(page, "render", lambda advice: "\ud800")
    assert main(["plan", "boat.csv", "--report", "table.html"]) == 1
    assert capsys.readouterr().err.count("bandit-book: ") == 6
    assert [path.read_bytes() for path in Path().iterdir()] == [BOAT.read_bytes()] * 2


def test_the_command_loads_no_book_tools():
    heavy = {"matplotlib", "pandas", "papermill", "nbformat", "sphinx", "IPython", "openpyxl"}
    code = (
        f"import sys; from bandit_book import main; main(['plan', {str(BOAT)!r}]);"
        f"assert not {heavy} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_guide(capsys):
    guide = (ROOT / "book/guide/plan.md").read_text("utf-8")

    def blocks(language):
        return re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)

    printed = []
    for command in "".join(blocks("sh")).splitlines():
        assert main(shlex.split(command)[1:]) == 0
        printed.append(capsys.readouterr().out)
    file, advice, complaint = blocks("text")
    assert (file, advice) == (Path("boat.csv").read_text(), printed[1])
    assert all(f"| `{key}` |" in guide for key in json.loads(printed[2]))
    exec("".join(blocks("python")), {})

    Path("boat.csv").write_text(file.replace("3,Couple", "4,Couple"))
    assert main(["plan", "boat.csv"]) == 1
    assert capsys.readouterr().err == complaint

    names = "RESOURCES", "REQUESTS", "UNITS", "PAIRS", "DELAY", "WAITING"
    stated = [*(getattr(limits, f"MOST_{name}") for name in names), limits.MOST_BYTES // 10**6]
    assert re.findall(r"\| ([\d,]+) \|\n", guide) == [f"{limit:,}" for limit in stated]
    assert f"up to {advising.MOST_REPRICED} resources" in guide
