"""Reading a sheet: every way to save it gives the same table, or a message with the place."""

import datetime
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from bandit_lib.planner import SheetError
from bandit_lib.planner.reader import read

HEAD = "resource,delay,request,frequency,reward\n"
BOAT = HEAD + "Boat,3,Café,0.1,100\nBoat,3,Couple,0.2,50\nBoat,3,Student,0.4,20\n"
EUROPEAN = BOAT.replace(",", ";").replace(".", ",")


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
        ("A,4,C,10%,5", "row 5, column B .* 4 here, but 3 in row 3"),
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
        ('A,3,"C,10%,5\nA,3,D,10%,5', "row 5, column C: .* never closed"),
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
        (BOAT.replace("reward", "price"), "row 1 lacks reward"),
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
    assert note.startswith('"Boat." in row 3 was counted apart from "Boat"')
    assert from_text(text, "cp1251", encoding="cp1251").resources == ("Лодка",)
    with pytest.raises(SheetError, match="encoding utf-8 does not fit"):
        from_text(text, "cp1251", encoding="utf-8")


def test_formats_merges_and_other_sheets(book, from_book):
    page = book.active
    page["D2"].number_format, page["E2"].number_format = "0%", "#,##0\\ [$€-407]"
    page["D3"], page["D3"].number_format = 20, '0"%"'
    page["E3"].number_format = "[$-409]0.00"
    page.merge_cells("A2:A4")
    page["XFD1000000"].number_format = "0%"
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


def test_a_large_workbook_is_refused_unread(book, from_book):
    for row in range(300):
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


def test_a_workbook_with_no_sheet_to_read(from_xml):
    ordinary = "schemas.openxmlformats.org/spreadsheetml/2006"
    with pytest.raises(SheetError, match="Strict Open XML"):
        from_xml((ordinary, "purl.oclc.org/ooxml/spreadsheetml"))
    with pytest.raises(SheetError, match="no worksheet"):
        from_xml(("<sheet [^>]*>", ""))


def test_frequencies_in_single_precision(book):
    headings, *rows = book.active.values
    frame = pd.DataFrame(rows, columns=headings).assign(frequency=1 / 3)
    assert read(frame.astype({"frequency": "float32"})).frequencies == pytest.approx([1 / 3] * 3)
