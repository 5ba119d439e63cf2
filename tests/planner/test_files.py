"""Reading a table or a log: every way to save it gives the same, or a message with the place."""

import datetime
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bandit_planner import SheetError, limits
from bandit_planner.inputs import Options
from bandit_planner.reading import reader
from bandit_planner.reading.dates import moment

HEAD = "resource,delay,request,frequency,reward\n"
BOAT = HEAD + "Boat,3,Café,0.1,100\nBoat,3,Couple,0.2,50\nBoat,3,Student,0.4,20\n"
EUROPEAN = BOAT.replace(",", ";").replace(".", ",")


def read(source, **options):
    return reader.read(source, Options(**options))


@pytest.fixture
def from_text(tmp_path):
    def from_text(text, saved_as="utf-8", **options):
        (tmp_path / "sheet.csv").write_bytes(text.encode(saved_as))
        return read(tmp_path / "sheet.csv", **options)

    return from_text


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(HEAD.strip().split(","))
    for request in ("Café", 0.1, 100), ("Couple", 0.2, 50), ("Student", 0.4, 20):
        book.active.append(["Boat", 3, *request])
    return book


@pytest.fixture
def from_book(book, tmp_path):
    def from_book(**options):
        book.save(tmp_path / "sheet.xlsx")
        return read(tmp_path / "sheet.xlsx", **options)

    return from_book


def assert_is_the_boat(sheet):
    assert (sheet.resources, sheet.requests) == (("Boat",), ("Café", "Couple", "Student"))
    assert (sheet.delays.tolist(), sheet.units.tolist()) == ([[3, 3, 3]], [1])
    assert sheet.frequencies.tolist() == [0.1, 0.2, 0.4]
    assert sheet.rewards.tolist() == [[100, 50, 20]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        BOAT,
        EUROPEAN,
        "sep=;\r\n" + EUROPEAN.replace("\n", "\r\n"),
        BOAT.replace(",", "\t").replace("\n", "\r"),
        "Rates, summer; by the hour\n\n" + BOAT.replace("\n", "\n,,,,\n\n"),
        BOAT.replace(HEAD, HEAD.upper()).replace(",", " ,\xa0"),
        "\n".join(",".join(line.split(",")[::-1]) for line in BOAT.splitlines()),
        re.sub(r"0\.(\d),", r"\g<1>0%,$", BOAT),
        re.sub(r"0,(\d);(\d+)", r"\g<1>0,0 %;\2,00 €", EUROPEAN),
        re.sub(r"0\.(\d)", r"\g<1>0", BOAT).replace("frequency", "Frequency (%)"),
        BOAT.replace("Boat,3,Couple", "BOAT,,Couple"),
    ],
)
def test_a_file_as_people_save_it(from_text, text, encoding):
    assert_is_the_boat(from_text(text, encoding))


@pytest.mark.parametrize(
    ("frequency", "reward", "value"),
    [
        ("0.1", "1,250", 1250),
        ("0.1", "1.250", 1.25),
        ("0,1", "1.250", 1250),
        ("0,1", "1,250", 1.25),
        ("10%", "$1,250.50", 1250.5),
        ("10%", "1 250,5 kr", 1250.5),
        ("10%", "CHF 1'250.-", 1250),
        ("10%", "₹1,25,000", 125000),
        ("10%", "Rs.100", 100),
        ("10%", "kr. 100", 100),
        ("10%", "$.50", 0.5),
        ("10%", "0.125", 0.125),
        ("10%", "1.25E+03", 1250),
        ("1.000", "90%", 0.9),
    ],
)
def test_numbers(from_text, frequency, reward, value):
    assert from_text(f'{HEAD}A,1,B,"{frequency}","{reward}"').rewards.item() == value


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A,4,C,10%,5\nA,,D,10%,5", "row 6, column B .* needs a delay"),
        ("D,3,B,20%,5", "row 5, column D .* 20% here, but 10% in row 3"),
        ("a,3,b,10%,5", "row 5, column C .* repeats row 3"),
        ("A,3,C,95%,5", "row 5, column D .* total 1.05"),
        ("A,3,C,20,5", "row 5, column D .* not a chance"),
        ("D,2.5,C,10%,5", "row 5, column B .* not a whole number"),
        ("D,0,C,10%,5", "row 5, column B .* not a whole number"),
        ("D,,C,10%,5", "row 5, column B .* needs a delay"),
        ('A,3,C,10%,"1,250"', "row 5, column E .* could be 1.25 or 1250"),
        ("A,3,C,10%,1.250", "row 5, column E .* ambiguous"),
        ("A,3,C,10%,1,250", "row 5, column F: .* double quotes"),
        ("A,3,C,10%,€5", "row 5, column E .* row 3 in"),
        ("A,3,C,10%,-$5", "row 5, column E .* negative"),
        ("A,3,C,10%,", "row 5, column E .* empty"),
        (",3,C,10%,5", "row 5, column A .* empty"),
        ('A,3,"C,10%,5\nA,3,D,10%,5', "row 5 is not CSV.* never closed"),
        ("D,100001,C,10%,5", "row 5, column B .* over the limit"),
        *[
            (f"A,3,C,10%,{number}", "row 5, column E .* not a number")
            for number in ("nan", "inf", "5k", "(5)", "5-", "1 2", "1.2.3", "5 or 6", "1/2", "1_0")
        ],
    ],
)
def test_a_fault_is_placed_as_a_spreadsheet_shows_it(from_text, row, message):
    with pytest.raises(SheetError, match=message):
        from_text(f"Title\n{HEAD}A,3,B,10%,$5\n\n{row}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        (HEAD, "nothing below the header"),
        (BOAT.replace("reward", "takings"), "row 1 lacks reward"),
        (BOAT.replace("reward", "reward,Reward"), "row 1, column F"),
        (HEAD + "".join(f"{i},1,B,1,1\n" for i in range(501)), "row 502, .* 500 resources"),
        (HEAD + "".join(f"A,1,{i},0,1\n" for i in range(501)), "row 502, .* 500 requests"),
        (f"units,{HEAD}2001,A,1,B,1,1", "2,001 units"),
        (HEAD + "A,1,B,1,1\n" * 102_000, "limit of 101,000 rows"),
        ("PK\x03\x04 cut short", "not a readable xlsx"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_table_or_too_large(from_text, text, message):
    with pytest.raises(SheetError, match=message):
        from_text(text)


def test_what_was_assumed_is_noted(from_text):
    text = f"stock,{HEAD}2,Лодка,3,B,0.1,5"
    assert re.search('--encoding.*ignored: "stock"', " ".join(from_text(text, "cp1251").notes))
    (note,) = from_text(BOAT.replace("Boat,3,Couple", "Boat.,3,Couple")).notes
    assert note.startswith('"Boat", "Boat." look alike')
    assert from_text(text, "cp1251", encoding="cp1251").resources == ("Лодка",)
    with pytest.raises(SheetError, match="encoding utf-8 does not fit"):
        from_text(text, "cp1251", encoding="utf-8")


def test_formats_merges_and_other_sheets(book, from_book):
    page = book.active
    page["D2"].number_format, page["E2"].number_format = "0%", "#,##0\\ [$€-407]"
    page["D3"], page["D3"].number_format = 20, '0"%"'
    page["E3"].number_format = "[$-409]0.00"
    page.merge_cells("A2:A4")
    page["XFD50000"].number_format = "0%"
    book.create_sheet("Notes", 0)["A1"] = "Prices are for the summer."
    assert_is_the_boat(from_book())
    assert from_book().currency == "€"

    other = book.copy_worksheet(page)
    other["E2"], other["A2"], other["A2"].number_format = 1.125, 7, "000"
    with pytest.raises(SheetError, match="--sheet"):
        from_book()
    sheet = from_book(sheet=other.title)
    assert (sheet.resources, sheet.rewards[0, 0]) == (("007",), 1.125)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (datetime.date(2024, 5, 1), "a date"),
        (datetime.time(3), "a date or a time"),
        ("=1+2", "no saved value"),
        ("#DIV/0!", "the error #DIV/0!"),
        (True, "not a number"),
    ],
)
def test_a_cell_that_holds_no_number(book, from_book, value, message):
    book.active["B3"] = value
    with pytest.raises(SheetError, match=f"row 3, column B .*{message}"):
        from_book()


def test_a_data_frame(book):
    headings, *rows = book.active.values
    frame = pd.DataFrame(rows, columns=headings)
    assert_is_the_boat(read(frame))
    assert_is_the_boat(read(frame.set_index("resource").assign(units=float("nan"))))
    assert read(frame.assign(reward=1.125)).rewards.max() == 1.125
    with pytest.raises(SheetError, match="row 3, column E"):
        read(frame.assign(reward=[1, None, 2]))
    with pytest.raises(TypeError, match=r"^source"):
        read(rows)


def test_a_large_workbook_is_refused_unread(book, from_book, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED", 10**5)
    for row in range(4):
        book.active.append([f"{row:030000}"])
    with pytest.raises(SheetError, match="unpacked, the workbook is over the limit"):
        from_book()


@pytest.fixture
def from_xml(book, tmp_path):
    """Reads the workbook with its XML edited, as another program would have written it."""

    def from_xml(*edits):
        book.save(tmp_path / "saved.xlsx")
        path = tmp_path / "edited.xlsx"
        with zipfile.ZipFile(tmp_path / "saved.xlsx") as saved, zipfile.ZipFile(path, "w") as new:
            for name in saved.namelist():
                xml = saved.read(name).decode()
                for pattern, replacement in edits:
                    xml = re.sub(pattern, replacement, xml)
                new.writestr(name, xml)
        return read(path)

    return from_xml


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('fullCalcOnLoad="1"', "asks to be recalculated"),
        ("fullCalcOnLoad='true'", "asks to be recalculated"),
        ('calcCompleted="0"', "asks to be recalculated"),
        ('calcMode="manual"', "set to manual"),
        ('fullCalcOnLoad="0"', None),
        ("", None),
    ],
)
def test_a_saved_value_is_trusted_only_if_it_was_calculated(book, from_xml, settings, message):
    edits = ("<calcPr [^>]*>", f"<calcPr {settings}/>"), ("</f><v ?(/>|></v>)", "</f><v>100</v>")
    book.active["G2"] = "=1+2"
    assert_is_the_boat(from_xml(*edits))
    book.active["E2"] = "=120-20"
    if message:
        with pytest.raises(SheetError, match=f"row 2, column E .*{message}"):
            from_xml(*edits)
    else:
        assert_is_the_boat(from_xml(*edits))


FORMATS = {
    "[$USD] #,##0": "USD",
    "#,##0.00\\ [$EUR]": "EUR",
    "[$KRW]0": "KRW",
    '"$"#,##0 "CAD"': "CAD",
    "[$R$-416] 0.00": "R$",
    '_("$"* #,##0_);_("$"* (#,##0)': "$",
    '0\\ "kr."': "kr.",
    "0 [$zł-415]": "zł",
    '[Blue]0"円"': "円",
}


@pytest.mark.parametrize(("style", "currency"), FORMATS.items())
def test_a_format_is_a_currency(book, from_book, style, currency):
    book.active["B2"].number_format, book.active["E2"].number_format = '0 "HRS"', style
    assert_is_the_boat(from_book())
    assert from_book().currency == currency
    book.active["E3"].number_format = "[$JPY] 0"
    with pytest.raises(SheetError, match=f"is in JPY, but row 2 in {re.escape(currency)}"):
        from_book()


def test_a_strict_workbook_is_refused(from_xml):
    ordinary = "schemas.openxmlformats.org/spreadsheetml/2006"
    with pytest.raises(SheetError, match="Strict Open XML"):
        from_xml((ordinary, "purl.oclc.org/ooxml/spreadsheetml"))


def test_frequencies_in_single_precision(book):
    headings, *rows = book.active.values
    frame = pd.DataFrame(rows, columns=headings).assign(frequency=1 / 3)
    assert read(frame.astype({"frequency": "float32"})).frequencies == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    "text",
    [
        BOAT.replace(HEAD, "item,duration,job,probability,price\n"),
        BOAT.replace(HEAD, "price,duration," + HEAD).replace("Boat", "7,7,Boat"),
        BOAT.replace(HEAD, "Resource,Delay (rounds),Request,Frequency (per round),Reward (net)\n"),
        BOAT + "Total,,,0.7,170\n",
        BOAT + ",,Total,0.7,\n",
        BOAT.replace(",3,", ",3 days,"),
        re.sub(r"0\.(\d)", r"\1/10", BOAT),
    ],
)
def test_other_ways_to_write_the_boat(from_text, text):
    sheet = from_text(text)
    assert_is_the_boat(sheet)
    assert (sheet.period, sheet.observed) == ("day" * ("days" in text), None)


def test_jobs_of_different_lengths_with_units_and_costs(from_text):
    rows = "3,2,A,2,X,.167,5\n,,A,10,Y,.167,6\n,0.5,B,4,X,,7\n,,B,,Z,.667,8"
    sheet = from_text(f"quantity,cost,{HEAD}{rows}")
    assert sheet.delays.tolist() == [[2, 10, 10], [4, 4, 4]]
    assert sheet.rewards.tolist() == [[5, 6, 0], [7, 0, 8]]
    assert (sheet.units.tolist(), sheet.costs.tolist()) == ([3, 1], [2, 0.5])
    assert sheet.frequencies == pytest.approx(np.array([167, 167, 667]) / 1001)
    assert from_text(f"units,cost,{HEAD}{rows}", units={"b": 4}).units.tolist() == [3, 4]
    assert from_text(f"units,cost,{HEAD}{rows}", units=2).units.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("Delay (days),Frequency (per day),Reward", "3,0.1,5", ("day", 3, 0.1, 5, None)),
        ("Delay (hours),Frequency (per day),Reward", "72,6,5", ("day", 3, 6, 5, None)),
        ("Delay (days),Frequency (per week),Reward", "3,3.5,5", ("day", 3, 0.5, 5, None)),
        ("days,frequency per day,price_per_day", "3,5,5", ("day", 3, 5, 15, None)),
        ("delay,frequency,reward", "1.5 h,1/hour,$4/h", ("hour", 1.5, 1, 6, None)),
        ("Delay (days),Frequency,Reward (€ per hour)", "2,0.1,5", ("day", 2, 0.1, 240, None)),
        ("delay,frequency,Reward (per round)", "3,20/200,5", ("", 3, 0.1, 15, 200)),
        ("days,Count (in 10 days),reward", "3,24,5", ("day", 3, 2.4, 5, 10)),
        ("minutes,Chance (per 15 min),reward", "45,10%,5", ("hour", 0.75, 0.4, 5, None)),
    ],
)
def test_units_of_time_are_converted(from_text, headings, cells, expected):
    sheet = from_text(f"resource,request,{headings}\nA,B,{cells}")
    delay, frequency = sheet.delays.item() / sheet.rounds, sheet.frequencies.item() * sheet.rounds
    assert (delay, frequency, sheet.rewards.item()) == pytest.approx(expected[1:4], rel=0.01)
    assert (sheet.period, sheet.observed) == (expected[0], pytest.approx(expected[4]))


def test_a_cost_for_a_month(from_text):
    sheet = from_text(f"Cost (per month),{HEAD}487,A,3 days,B,0.1,5")
    assert sheet.costs.tolist() == [487 * 12 / 365.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOAT.replace("reward", "Reward (thousands)"), "row 1, column E .*thousands"),
        (BOAT.replace("reward", "Reward (per person)"), "row 1, column E .*per person"),
        (BOAT.replace("delay", "Delay (working days)"), "row 1, column B .*working days"),
        (BOAT.replace("reward", "Reward (per hour)"), r"row 2, column E .*Delay \(hours\)"),
        (BOAT.replace(HEAD, HEAD + ",days,,per day,$\n"), "row 2, column A .* empty"),
        (BOAT.replace("0.1", "20"), "row 2, column D .*20/200"),
        (BOAT.replace("0.1", "0.5"), "total 1.1"),
        (f"{HEAD}A,3 days,B,0.1,5\nA,2 hours,C,0.1,5", "column D .*several units of time"),
        (f'{HEAD}A,3 days,B,"1,250 per day",5', "ambiguous"),
        (f"cost,{HEAD}1,A,3,B,0.1,5\n2,A,3,C,0.1,5", "row 3, column A .* 2 here, but 1 in row 2"),
        (f"cost,{HEAD}1,A,3,B,0.1,5\n,D,3,C,0.1,5", "row 3, column A .* needs a cost"),
        (f"cost,{HEAD}€1,A,3,B,0.1,$5", "is in €, but row 2 in"),
        (f"Cost (per job),{HEAD}1,A,3,B,0.1,5", "per job"),
        ("request,frequency,Boat,Van\nCouple,0.1,50,40", "lacks resource.*not a column for each"),
        (BOAT.replace("reward", "price,fee"), "gives the reward, and so does .*--column"),
    ],
    ids=range(15),
)
def test_a_table_that_does_not_settle_its_meaning(from_text, text, message):
    with pytest.raises(SheetError, match=message):
        from_text(text)


LOG = "start,end,reward\n"
STAY = "2017-07-01,2017-07-14"


def times(log):
    return [str(time).removesuffix("T00:00:00") for time in (*log.start, *log.end)]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    ("day", "clock"),
    [
        ("%Y-%m-%d", "T%H:%M:%S.250Z"),
        ("%Y/%m/%d", " %H:%M:%S +0530"),
        ("%d/%m/%Y", " %H:%M"),
        ("%m/%d/%Y", ", %I:%M %p"),
        ("%d.%m.%y", " %H:%M"),
        ("%d-%b-%y", " %I:%M%p"),
        ("%a %d %b %Y", " %H:%M:%S GMT"),
        ("%B %d, %Y", " at %I:%M %p"),
        ("%Y%m%d", " %H:%M:%S"),
    ],
)
def test_dates_come_back_as_they_were_written(from_text, day, clock, timed):
    random, step = np.random.default_rng(0), 60 if timed else 86_400
    start = np.datetime64("2016-01-01", "s") + random.integers(0, 6e7 // step, 60) * step
    end = start + random.integers(1, 1e6 // step, 60) * step
    frame = pd.DataFrame({"booked": start - 86_400, "start": start, "end": end, "reward": 1})
    text = frame.to_csv(index=False, date_format=day + clock * timed)
    for written in text, re.sub(r"(?<=[ /\n,])0(?=\d[ /:,])", "", text):
        log = from_text(written, units=1)
        assert np.array_equal([log.booked, log.start, log.end], [start - 86_400, start, end])
        assert log.start.dtype == "datetime64[s]"


DAYS, HOURS = STAY.split(","), ["2017-07-13T14:30:00", "2017-07-13T16:00:00"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Check-in,Check-out,Total\n01/07/2017,14/07/2017,26\nTotal,,26", DAYS),
        ("arrival_date,nights,price per night\n42917,13,2", DAYS),
        ("from,to,amount\n1st July 2017,2017-07-14,26", DAYS),
        (f"{LOG}2017-07-01T00:00+02:00,2017-07-14T00:00+01:00,26", DAYS),
        (f"status,{LOG}OK,{STAY},26\ncancelled_by_guest,,,0\nNo-show,{STAY},5", DAYS),
        (f"is_canceled,rooms,{LOG}0,1,{STAY},26\n1,2,{STAY},5", DAYS),
        (f'{LOG[:-1]},address\n{STAY},26,"Flat 2\n1 High St, Leeds, UK"', DAYS),
        ("start,duration,reward\n2017-07-13 2:30 PM,1.5 h,26", HOURS),
        ("startTime,Duration (min),reward\n2017-07-13 14:30,90,26", HOURS),
        ("Date,Time,End,Price\n13/7/2017,14:30,4 p.m.,26", HOURS),
        ("Date,Start time,End time,Price\n13/7/2017,14:30,16:00,26", HOURS),
        ("start date,start time,end date,end time,fee\n13.7.17,14:30,13.7.17,16:00,26", HOURS),
        (f"{LOG}42929.6041667,42929.6666667,26", HOURS),
        (f"{LOG}2017-07-13T14:30+01:00,2017-07-13T17:00+02:00,26", HOURS),
    ],
    ids=range(14),
)
def test_other_ways_to_write_a_booking(from_text, text, expected):
    log = from_text(text, units=1)
    assert (times(log), log.rewards.tolist(), log.booked) == (expected, [26], None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LOG}01/07/2017,02/07/2017,5", 'row 2, column A .*"01/07/2017" is ambig.*--date-order'),
        (f"{LOG}2017-07-13,02/08/2017,5", "row 2, column B .* ambiguous"),
        (f"{LOG}13/07/2017,14/07/2017,5\n07/01/2017,07/15/2017,5", "row 3, column B .* one order"),
        (f"{LOG}17/07/13,17/07/15,5", "its year may be first"),
        (f"{LOG}31/02/2017,01/03/2017,5", "row 2, column A .* not a date"),
        (f"{LOG}2017-07-01 25:00,2017-07-03 10:00,5", "row 2, column A .* not a date"),
        (f"{LOG}{STAY},5\n2017-07-02,2017-07-01,5", "row 3, column B .* before the start"),
        (f"{LOG}2017-07-01,2017-07-01,5", "row 2, column B .*last day"),
        (f"{LOG}{STAY},5\n2017-07-01,2107-07-02,5", "row 3, column B .* years from the rest"),
        (f"booked,{LOG}1900-01-01,{STAY},5", "row 2, column A .* years from the rest"),
        (f"booked,{LOG}2017-07-02,{STAY},5", "row 2, column A .* after the start"),
        (f"{LOG}2017-07-01,,5", "row 2, column B .* empty"),
        (f"{LOG}{STAY},-\n{STAY},5", "row 2, column C .* not a number"),
        (f"days,{LOG}14,{STAY},5", "row 2, column A .* does not fit the dates"),
        ("Anreise;Abreise;Preis", 'no header row .*"Anreise", "Abreise"'),
        (f"{LOG}{STAY},-5", "row 2, column C .* negative"),
        (f"{LOG}{STAY},1,250", "row 2, column D: .* double quotes"),
        (f'{LOG[:-1]},note\n{STAY},5,"a\n{STAY},5,b', "row 2 is not CSV.* never closed"),
        (f"rooms,{LOG}1.5,{STAY},5", "row 2, column A .* no whole number"),
        (f"Price,start,end,Total due\n2,{STAY},26", '"Price" or "Total due"'),
        (f"status,{LOG}Cancellation pending,{STAY},5", '--status "Cancellation pending=cancelled"'),
        (f"lead_time,booked,{LOG}3,2017-06-01,{STAY},5", "row 2, column A .* does not fit"),
        (f"Planned start date,end,reward\n{STAY},5", '--column "start=Planned start date"'),
        (f"currency,{LOG}EUR,{STAY},5\nUSD,{STAY},5", "row 3, column A .* one currency"),
        (f"Uhrzeit,{LOG}14:30,{STAY},5", '"Uhrzeit" seems to hold times'),
        (f"start time,{LOG}14:30,{STAY},5", "row 2, column C .* is a day"),
        (f"{LOG}14:30,16:00,5", "without a day"),
        ("Date,Start,End,Price\n13/7/2017,14:30,16:00,5", "row 2, column B .*start time=Hour"),
        ("start,length,reward\n2017-07-01 10:00,1:30,5", "row 2, column B .*90 minutes"),
        ("date,time,hours,reward\n2017-07-01,09:00-11:00,2,5", "row 2, column B .* not a time"),
        ("start,time,hours,reward\n2017-07-01 10:00,14:00,2,5", "row 2, column A .* of its own"),
        (f"{LOG[:-1]},note\n{STAY},5,\n{STAY},1,250,", "row 3, column E: .* double quotes"),
        (f"{LOG}July 2017,2017-08-01,5", "row 2, column A .* not a date"),
        (f"{LOG}2017-07-01 10:00Z,2017-07-01 12:00,5", "row 2, column B .* no offset"),
        ("start,length,reward\n2017-07-01,3,5", "row 2, column B .* no unit of time"),
        ("start,hours,reward\n2017-07-01,3,5", "row 2, column B .* not whole days"),
        ("start,hours,daily rate\n2017-07-01 10:00,3,5", "row 2, column C .* Give its total"),
        (f"start,End (inclusive),reward\n{STAY},5", "row 1, column B .*inclusive"),
    ],
    ids=range(38),
)
def test_a_log_that_does_not_settle_its_meaning(from_text, text, message):
    with pytest.raises(SheetError, match=message):
        from_text(text, units=1)


def test_the_order_of_dates_is_settled_by_any_column_or_by_the_user(from_text):
    row = "01/07/2017,02/07/2017,5"
    assert times(from_text(f"booked,{LOG}13/06/2017,{row}", units=1))[0] == "2017-07-01"
    assert times(from_text(f"booked,{LOG}12/31/2016,{row}", units=1))[0] == "2017-01-07"
    assert times(from_text(LOG + row, units=1, date_order="mdy"))[0] == "2017-01-07"
    assert times(from_text(f"{LOG}17/07/01,17/07/14,5", units=1, date_order="ymd")) == DAYS
    with pytest.raises(SheetError, match="not a date in the order mdy"):
        from_text(f"booked,{LOG}13/06/2017,{row}", units=1, date_order="mdy")
    assert moment(datetime.date(2017, 7, 1)) == moment("1/7/17", "dmy") == np.datetime64(DAYS[0])
    for text, message in ("01/07/2017", "ambiguous"), ("14:30", "not a date"), ("", "not a date"):
        with pytest.raises(SheetError, match=message):
            moment(text)


def test_units_and_columns(from_text):
    text = f"Art,Anreise,Dauer,Preis\nVan,{DAYS[0]},2,5\nCar,{DAYS[0]},2,0\nvan,{DAYS[0]},2,5"
    columns = {"resource": "art", "start": "Anreise", "nights": "Dauer", "reward per day": "Preis"}
    log = from_text(text, columns=columns, units={"car": 5, "Van": 3})
    assert (log.resources, log.units.tolist()) == (("Van", "Car"), [3, 5])
    assert (log.resource.tolist(), log.rewards.tolist()) == ([0, 1, 0], [10, 0, 10])
    assert "Each of the 2 resources has 4 units." in from_text(text, columns=columns, units=4).notes
    for options, message in [
        ({"units": None}, "--units 100"),
        *[({"units": bad}, "whole number") for bad in (0, 2.5, "3", np.nan, {"Van": -1})],
        ({"units": 10**7}, "over the limit"),
        ({"units": {"Van": 1}}, 'lacks "Car"'),
        ({"units": {"Bus": 1}}, 'among "Van", "Car", got .Bus.'),
        ({"columns": columns | {"end": "Abreise"}}, 'has no "Abreise"'),
        ({"columns": columns | {"colour": "Art"}}, "not 'colour'"),
        ({"date_order": "dym"}, "dmy, mdy or ymd"),
    ]:
        with pytest.raises(SheetError, match=message):
            from_text(text, **{"columns": columns, "units": 1} | options)


@pytest.mark.parametrize("heading", ["Room per night", "Room/night", "Nightly tariff"])
def test_a_mapped_heading_keeps_its_unit(from_text, heading):
    log = from_text(f"start,end,{heading}\n{STAY},2", units=1, columns={"reward": heading})
    assert log.rewards.tolist() == [26]


@pytest.mark.parametrize("status", ["Free cancellation", "Partially refunded", "Not_Canceled"])
def test_a_status_that_only_mentions_cancelling(from_text, status):
    log = from_text(f"status,{LOG}{status},{STAY},5\nCancelled,{STAY},6", units=1)
    assert log.rewards.tolist() == [5]


def test_two_columns_for_one_fact_must_agree(from_text):
    text = "Date,From,To,Hours,Amount\n2017-07-13,08:00,10:00,{},5"
    columns = {"start": "Date", "start time": "From", "end": "To"}
    log = from_text(text.format(2), units=1, columns=columns)
    assert log.end - log.start == np.timedelta64(2, "h")
    with pytest.raises(SheetError, match=r"row 2, column D .* does not fit"):
        from_text(text.format(26), units=1, columns=columns)


def test_a_status_of_ones_own(from_text):
    text = f"status,{LOG}CXL,{STAY},5\nLost,{STAY},6\nOK,{STAY},7"
    log = from_text(text, units=1, statuses={"cxl": "cancelled", "Lost": "refused"})
    assert (log.rewards.tolist(), log.refused.tolist()) == ([6, 7], [True, False])
    assert 'These statuses were read as cancelled: "CXL".' in log.notes


def test_a_lead_time_gives_the_day_of_booking(from_text):
    log = from_text(f"lead_time,{LOG}30,{STAY},5", units=1)
    assert log.booked == np.datetime64("2017-06-01")


def test_rows_that_hold_no_unit_or_several(from_text):
    log = from_text(f"Rooms,{LOG}2,{STAY},50\n1,{DAYS[0]},{DAYS[0]},9\n1,{STAY},7", units=1)
    assert log.rewards.tolist() == [25, 25, 7]
    assert "Bookings of no length hold no unit, and were left out: 1." in log.notes


def test_bad_rows_are_skipped_and_counted_if_asked(from_text):
    text = LOG + f"{STAY},5\n" * 5 + f"{DAYS[0]},,5\n{STAY},\n{STAY},\n"
    with pytest.raises(SheetError, match=r"row 7, column B .*--skip-bad-rows"):
        from_text(text, units=1)
    log = from_text(text, units=1, skip_bad_rows=True)
    assert (len(log.rewards), [note[-2:] for note in log.notes]) == (5, ["1.", "2."])


def test_an_end_that_is_the_last_day_of_use(from_text):
    log = from_text(f"{LOG}{DAYS[0]},2017-07-13,5", units=1, end_inclusive=True)
    assert times(log) == DAYS


def test_valid_csv_and_mapped_headings_are_not_second_guessed(from_text):
    rows = f'{STAY},5,"cot, late arrival;"\n' * 3_000 + f'{STAY},5,"a,b\nc,d,e,f"'
    log = from_text(f"time_hour,end,reward,note\n{rows}", units=1, columns={"start": "time_hour"})
    assert len(log.rewards) == 3_001


def test_a_merged_reward_is_not_counted_twice(book, from_book):
    page = book.create_sheet("Log")
    for row in ["start", "end", "reward"], [*DAYS, 5], DAYS:
        page.append(row)
    page.merge_cells("C2:C3")
    with pytest.raises(SheetError, match=r"row 3, column C .* merged"):
        from_book(sheet="Log", units=2)


def test_a_format_is_a_unit_of_time(book, from_book):
    book.active["B2"].number_format, book.active["E2"].number_format = '0 "hours"', '"$"0"/h"'
    assert from_book().rewards.tolist() == [[300, 50, 20]]


def test_a_booking_made_on_the_day(from_text):
    log = from_text(f"booked,{LOG}2017-07-01 18:00,{STAY},5", units=1)
    assert str(log.booked[0]) == "2017-07-01T18:00:00"
    log = from_text(f"booked,{LOG}2017-07-13 14:35,{','.join(HOURS)},5", units=1)
    assert log.booked == log.start


def test_a_log_in_a_data_frame_or_a_workbook(tmp_path):
    days = pd.DataFrame({"start": DAYS[:1], "end": DAYS[1:]}).astype("datetime64[ns]")
    for convert in (
        lambda column: column,
        lambda column: column.dt.date,
        lambda column: column.dt.to_period("D"),
        lambda column: column.dt.tz_localize("Europe/Lisbon"),
    ):
        assert times(read(days.apply(convert).assign(reward=1), units=1)) == DAYS
    # The clocks went back that night.
    start = pd.Timestamp("2017-10-28 20:00", tz="Europe/Lisbon")
    frame = pd.DataFrame({"start": [start], "end": start + pd.Timedelta(hours=12), "reward": 1})
    assert times(read(frame, units=1)) == ["2017-10-28T19:00:00", "2017-10-29T07:00:00"]
    frame = days[["start"]].assign(length=pd.Timedelta(days=13), reward=1)
    assert times(read(frame, units=1)) == DAYS

    path = tmp_path / "log.xlsx"
    frame = pd.DataFrame({"start": pd.to_datetime(HOURS[:1]), "hours": 1.5})
    frame.assign(reward=1).to_excel(path)
    assert times(read(path, units=1)) == HOURS
    # What an American spreadsheet makes of 01/07/2017 and 14/07/2017.
    days.assign(start=pd.Timestamp("2017-01-07"), end="14/07/2017", reward=1).to_excel(path)
    with pytest.raises(SheetError, match="swapped"):
        read(path, units=1)


def test_a_long_log_keeps_its_rows_and_has_a_limit(from_text, monkeypatch):
    text = LOG + "".join(f"{STAY},{i}\n" for i in range(21_000))
    assert from_text(text, units=1).rewards.tolist() == list(range(21_000))
    with pytest.raises(SheetError, match="row 21003, column C"):
        from_text(f"{text}\n{STAY},free", units=1)
    monkeypatch.setattr(limits, "MOST_BOOKINGS", 200)
    with pytest.raises(SheetError, match="limit of 200 rows"):
        from_text(text, units=1)


def test_the_guide_states_the_limits_and_its_log_is_read(from_text):
    guide = (Path(__file__).parents[2] / "book/guide/plan-files.md").read_text("utf-8")
    stated = re.findall(r"\| ([\d,]+) \|", guide.partition("## Limits")[2])
    actual = [value for name, value in vars(limits).items() if name.startswith("MOST_")]
    actual[-2:] = [size // 10**6 for size in actual[-2:]]
    assert stated == [f"{value:,}" for value in actual]
    log = from_text(re.search(r"booked,start[^`]*", guide)[0], units=1)
    assert log.rewards.tolist() == [480, 210]
