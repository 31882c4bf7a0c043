from pathlib import Path

import openpyxl
import pytest

import nearvoice as nv
from nearvoice.io import tables

COLUMNS = ["listener", "a", "b", "choice"]
HEADER = "listener,a,b,choice,comment\n"


def read_cells(path):
    return [list(row.cells.values()) for row in tables.read_columns(Path(path), COLUMNS)]


def write_workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        'Ann,x,y,a,"too loud\nBo,x,y,b,\nCy,x,y,b,\n',
        'Ann,x,y,a,"too loud\nBo,x,y,b,"fine"\n',
        'Ann,x,y,a,"too loud\nBo,x,y,b,a 12"\nCy,x,y,b,\n',
        '"Ann,x,y,a,\n' + "Bo,x,y,b,\n" * 20_000,
    ],
    ids=["to the end", "to a quoted cell", "to a stray quote", "past the size of a cell"],
)
def test_unclosed_quote_is_rejected_with_line_number(rows):
    Path("t.csv").write_text(HEADER + rows)
    with pytest.raises(nv.InputError, match=r"line 2: a quote .* is left open"):
        read_cells("t.csv")


def test_quoted_cell_may_contain_line_breaks_and_quotes():
    Path("t.csv").write_text(HEADER + 'Ann,x,y,a,"loud,\nbut, well, clear"\nBo,x,y,b,"so" so\n')
    assert [row[-1] for row in read_cells("t.csv")] == ["loud,\nbut, well, clear", "so so"]


def test_short_row_is_padded():
    Path("t.csv").write_text(HEADER + "Ann,x,y\n")
    assert read_cells("t.csv") == [["Ann", "x", "y", "", ""]]


def test_workbook_matches_csv():
    rows = [["My study"], [], COLUMNS, [7, "β, 0.5", 2.5, "a"], ["Bo", "x", "y", "b"]]
    Path("t.csv").write_text('listener,a,b,choice\n7,"β, 0.5",2.5,a\nBo,x,y,b\n', "utf-8")
    assert read_cells(write_workbook(Notes=[["See the next sheet"]], Answers=rows)) == read_cells(
        "t.csv"
    )
    assert tables.read_columns(Path("t.xlsx"), COLUMNS)[0].location == "t.xlsx, line 4"


def test_ambiguous_or_damaged_workbook_is_rejected():
    rows = [COLUMNS, ["Bo", "x", "y", "b"]]
    with pytest.raises(nv.InputError, match="sheets Pilot, Main all hold"):
        read_cells(write_workbook(Pilot=rows, Main=rows))
    Path("t.xlsx").write_bytes(Path("t.xlsx").read_bytes()[:900])
    with pytest.raises(nv.InputError, match="damaged, or not an Excel workbook"):
        read_cells("t.xlsx")


def read_onsets(delimiter, values):
    lines = [f"onset{delimiter}name", *(f'"{value}"{delimiter}0.5' for value in values)]
    Path("t.csv").write_text("\n".join(lines), "utf-8")
    rows = tables.read_columns(Path("t.csv"), ["onset", "name"], number_columns=["onset"])
    return [row.get_number("onset") for row in rows]


@pytest.mark.parametrize(
    ("delimiter", "values", "expected"),
    [
        (",", ["1,000", "2.5"], [1000, 2.5]),
        (",", ["1,000", "1,234.5", "1,000,000"], [1000, 1234.5, 1e6]),
        (",", ["1.000", "2"], [1, 2]),
        ("\t", ["1.250", "12.500"], [1.25, 12.5]),
        ("\t", ["1,250", "0,500"], [1.25, 0.5]),
        (";", ["1,000", "2,5"], [1, 2.5]),
        (";", ["1.000", "1.234,5"], [1000, 1234.5]),
        (";", ["1.000", "2.5"], [1, 2.5]),
        (";", ["1\u202f000,5", "−,5", "1,5E+03", "+7"], [1000.5, -0.5, 1500, 7]),
        (";", ["1'000.5", "3."], [1000.5, 3]),
    ],
)
def test_decimal_mark_is_inferred_from_all_rows(delimiter, values, expected):
    assert read_onsets(delimiter, values) == expected


@pytest.mark.parametrize(
    ("delimiter", "values", "message"),
    [
        (",", ["2", "1,000"], "line 3, onset: '1,000' is ambiguous.*Write 1,0000 or 1000"),
        ("\t", ["1,000"], "ambiguous"),
        (";", ["1,000"], "ambiguous"),
        (";", ["1.000"], "ambiguous"),
        (";", ["1.5", "2,5"], r"both a decimal point \(1.5\) and a decimal comma \(2,5\)"),
        (",", ["1.234", "2,5"], "both a decimal point"),
        *((",", [text], "is not a number") for text in ("1,2,3", "1_0", "nan", "1e999", ".", "-")),
    ],
)
def test_ambiguous_or_invalid_number_is_rejected(delimiter, values, message):
    with pytest.raises(nv.InputError, match=message):
        read_onsets(delimiter, values)


@pytest.mark.parametrize("row_count", [1000, 10_000])
@pytest.mark.parametrize(
    "read_table", [read_cells, lambda path: tables.read_records(path, lambda columns: [])]
)
def test_sparse_wide_table_is_rejected(row_count, read_table):
    names = COLUMNS + [f"c{index}" for index in range(2996)]
    Path("t.csv").write_text(",".join(names) + "\n" + "A,x,y,a\n" * row_count)
    with pytest.raises(nv.InputError, match="line 1 has 3,000 columns"):
        read_table(Path("t.csv"))
