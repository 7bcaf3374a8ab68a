import csv
import datetime
import io
import re
import zipfile
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlcourse as ml
from mlcourse import tables
from mlcourse.files import bundled
from mlcourse.tables import even, limits

CLEAN = "age,city,price\n31,Köln,1234.5\n45,None,-20.75\n27,Rome,\n"
EXPECTED = pd.DataFrame(
    {"age": [31, 45, 27], "city": ["Köln", "None", "Rome"], "price": [1234.5, -20.75, np.nan]}
)


@pytest.fixture(params=["as a small file", "as a large file"])
def read(request, tmp_path, monkeypatch):
    if request.param == "as a large file":
        monkeypatch.setattr(even, "LARGE", 1)

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ml.read_table(path, **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "bars": CLEAN.replace(",", "|"),
    "title": "Prices\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "title with commas": "Prices, by city, 2024\n" + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n45", "\n\n,,\n  \n45") + ",,\n",
    "empty edges": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "padding": CLEAN.replace(",", " , "),
    "question mark": CLEAN.replace("Rome,", "Rome,?"),
    "dash": CLEAN.replace("Rome,", "Rome,-"),
    "spreadsheet error": CLEAN.replace("Rome,", "Rome,#DIV/0!"),
    "currency": CLEAN.replace("1234.5", "$1234.5").replace("-20.75", "-$20.75"),
    "units": CLEAN.replace(".5", ".5 kg").replace(".75", ".75 kg"),
    "brackets": CLEAN.replace("-20.75", "(20.75)"),
    "true minus": CLEAN.replace("-", "−"),
    "full width": CLEAN.replace("31", "３１"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "a line break in a name": CLEAN.replace("age", '"age\n"'),
    "no last line end": CLEAN.rstrip(),
    "whole numbers with a point": CLEAN.replace("31", "31.0"),
}


@pytest.mark.parametrize("form", SAME)
def test_each_way_of_saving_gives_the_clean_table(read, form):
    pd.testing.assert_frame_equal(read(SAME[form]), EXPECTED)


@pytest.mark.parametrize("path", sorted(bundled("data").glob("*.csv")), ids=lambda path: path.stem)
def test_bundled_tables_read_as_pandas_reads_them(path):
    expected = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"windy": "str"})
    pd.testing.assert_frame_equal(ml.read_table(path), expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows below"),
        ("a,b\n?,?\n", "Every cell"),
        ("a b\n1 2\n", "only one column"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "Line 1 should name the columns"),
        ("red,yes\nblue,no\nred,yes\n", "come again"),
        (CLEAN + CLEAN, "come again"),
        ("a,a\n1,2\n", "same name, 'a'"),
        ("a,,c\n1,2,3\n", "Column 2 has no name"),
        ("a,,,d\nw,x,y,z\np,q,r,s\n", "line 1 or on line 2"),
        ("a,b,c\n1,2,3\n4,5\n", "Line 3 has 2 cell"),
        ("a,b,c\n1,2,3\n4,5,6,7\n", "Line 3 has 4 cell"),
        ('a,b\n1,"x\n2,y\n', "Line 2 .* quotation"),
        ("a;b\n1,234;x\n2,500;y\n", "line 2, column 'a' holds '1,234'.*decimal="),
        ("a;b\n1.234;x\n2.500;y\n", "could be 1.234 or 1234"),
        ("a;b\n1.5;x\n2,5;y\n3.5;z\n", "line 3, column 'a' holds '2,5'"),
        ("a,b\n1,x\n2,y\nabout 3,z\n", "line 4, column 'a' holds 'about 3'"),
        ("a,b\n1,x\n2,y\ninf,z\n", "holds 'inf'"),
        ('a,b\n1,"x"y\n2,z\n', "Line 2 .* quotation"),
        ("a,b,c\n1,2\n3,4,5,6\n7,8,9\n", "Line 2 has 2 cell"),
        ("a,b\n,\n,\n", "no rows below"),
        ("a,b\n" + "".join(f"{i} {'kg' if i % 2 else 'lb'},x\n" for i in range(1, 20)), "'1 kg'"),
        ("a,b\n1,yes\n2,yes\n3,Yes\n", "'Yes', and elsewhere 'yes'"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "day or the month"),
        ("a,b\n2024-01-02,1\n2024-01-03,2\nsoon,4\n", "'soon', unlike its dates"),
        (CLEAN + ",Total,1213.75\n", "Line 5 is a row of totals"),
        ("a,b\n" + "".join(f"{i},x\n" for i in range(1, 7)) + "21,\n", "row of totals"),
        (CLEAN.encode("cp1252"), "encoding=.*--encoding.*cp1252.*gb18030.*big5"),
        (CLEAN.replace("ö", "o").encode("utf-16-le"), "utf-16le"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize("encoding", ["gb18030", "big5"])
def test_a_legacy_encoding_is_named_not_guessed(read, encoding):
    content = "天,人\n晴,1\n雨,2\n".encode(encoding)
    with pytest.raises(ValueError, match="not utf-8"):
        read(content)
    assert read(content, encoding=encoding)["天"].tolist() == ["晴", "雨"]
    with pytest.raises(ValueError, match="not a known encoding"):
        read(content, encoding="chinese-ish")


@pytest.mark.parametrize(
    ("written", "options", "values"),
    [
        (["1,234", "2,500"], {"decimal": ","}, [1.234, 2.5]),
        (["1,234", "2,500"], {"decimal": "."}, [1234, 2500]),
        (["0,125", "2,500"], {}, [0.125, 2.5]),
        (["12%", "7.5%"], {}, [0.12, 0.075]),
        (["007", "120"], {}, ["007", "120"]),
        (["12345678901234567", "1"], {}, ["12345678901234567", "1"]),
        (["123456789012345678901234", "1"], {}, ["123456789012345678901234", "1"]),
        (["999999999999999", "1"], {}, [999999999999999, 1]),
        (["1", " 007"], {}, ["1", "007"]),
        (["2D", "3D"], {}, ["2D", "3D"]),
        (["None", "None"], {}, ["None", "None"]),
        (["NA", "EU"], {}, ["NA", "EU"]),
        (["NA", "male"], {}, [np.nan, "male"]),
        (["TRUE", "false"], {}, ["true", "false"]),
        (["2", "3", "5more", "5more"], {}, ["2", "3", "5more", "5more"]),
        (["1", "2", "x"], {"text": ["a"]}, ["1", "2", "x"]),
        (["1", "-999", "lost"], {"missing": ["lost", "-999"]}, [1, np.nan, np.nan]),
        (["31/01/2024", "01/02/2024"], {}, pd.to_datetime(["2024-01-31", "2024-02-01"])),
        (["1/2/2024", "1/31/2024"], {}, pd.to_datetime(["2024-01-02", "2024-01-31"])),
        (["2024/01/02", "2024/03/04"], {}, pd.to_datetime(["2024-01-02", "2024-03-04"])),
    ],
)
def test_a_column_is_read_as_what_it_holds(read, written, options, values):
    table = read("a;b\n" + "".join(f"{value};x\n" for value in written), **options)
    pd.testing.assert_series_equal(table["a"], pd.Series(values, name="a"))


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert read("a;b\n1.234;0,5\n2.500;1,5\n")["a"].tolist() == [1234, 2500]
    assert read("a;b\n1.234;0.5\n2.500;1.5\n")["a"].tolist() == [1.234, 2.5]


def test_names_that_pandas_and_statistics_offices_write(read):
    assert list(read(",0,1,y\n0,1.5,2.5,a\n1,3.5,4.5,b\n")) == ["row", "0", "1", "y"]
    assert list(read("price,2020\n1,2\n3,5\n")) == ["price", "2020"]


def test_a_workbook_gives_the_clean_table(tmp_path):
    rows = [
        ["Prices"],
        [],
        [" age", "city", "price"],
        [31, "Köln", 1234.5],
        [],
        [45, "None", -20.75],
    ]
    path = workbook(tmp_path / "t.XLSX", Notes=[["Read me"]], Data=[*rows, ["27", "Rome", "?"]])
    pd.testing.assert_frame_equal(ml.read_table(path), EXPECTED)


def test_a_number_in_a_workbook_is_never_taken_for_thousands(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["a", "b"], [1.234, "0,5"], [2.125, "1,5"]])
    assert ml.read_table(path).to_dict("list") == {"a": [1.234, 2.125], "b": [0.5, 1.5]}


def column_in_workbook(tmp_path, cells, old=b"", new=b""):
    """Column a of a workbook, after one replacement in its XML."""
    rows = [["a", "b"], *([cell, "x"] for cell in cells)]
    with (
        zipfile.ZipFile(workbook(tmp_path / "first.xlsx", Data=rows)) as first,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as second,
    ):
        for name in first.namelist():
            xml = first.read(name)
            second.writestr(name, re.sub(old, new, xml) if "sheet1" in name else xml)
    return ml.read_table(tmp_path / "t.xlsx")["a"]


DAYS = [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 3, 7, 30)]
OLD_DAYS = [datetime.datetime(1850, 5, 17), datetime.datetime(1899, 1, 1, 6)]


@pytest.mark.parametrize(
    ("cells", "edit", "values"),
    [
        ([1e-5, 1.234e-5, 1e16], (), [1e-5, 1.234e-5, 1e16]),
        ([1e-5, 1.234e-5, "?"], (), [1e-5, 1.234e-5, np.nan]),
        ([1, None, 3], (), [1, np.nan, 3]),
        ([1, "#DIV/0!"], (), [1, np.nan]),
        ([True, False], (), ["true", "false"]),
        (["007", 12], (), ["007", "12"]),
        (DAYS, (), DAYS),
        (OLD_DAYS, (), OLD_DAYS),
        ([datetime.time(7, 30), datetime.time(0)], (), ["07:30:00", "00:00:00"]),
        ([77, 2], (b">77<", b">12345678901234567891<"), ["12345678901234567891", "2"]),
        ([1, "=A2+6"], (b"<v ?/>|<v></v>", b"<v>7</v>"), [1, 7]),
        ([5, 2], (rb' r="\w+"', b""), [5, 2]),
    ],
)
def test_a_workbooks_cells_keep_their_values(tmp_path, cells, edit, values):
    column = column_in_workbook(tmp_path, cells, *edit)
    pd.testing.assert_series_equal(column, pd.Series(values, name="a"), check_exact=True)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = workbook(tmp_path / "t.xlsx", A=[["a", "b"], [1, 2]], B=[["c", "d"], [3, 4]])
    book = openpyxl.load_workbook(path)
    book["A"].sheet_state, book.active = "hidden", 1
    book.save(path)
    assert list(ml.read_table(path)) == ["c", "d"]
    assert list(ml.read_table(path, sheet="A")) == ["a", "b"]


@pytest.mark.parametrize(("place", "cause"), [("XFD1048576", "columns"), ("Z1048576", "cells")])
def test_a_far_cell_is_past_the_limits_only_if_it_has_a_value(tmp_path, place, cause):
    path = workbook(tmp_path / "t.xlsx", A=[["a", "b"], [1, 2]])
    book = openpyxl.load_workbook(path)
    book["A"][place].number_format = "0.0"
    book.save(path)
    assert ml.read_table(path).to_dict("list") == {"a": [1], "b": [2]}
    book["A"][place] = 1
    book.save(path)
    with pytest.raises(ValueError, match=f"over the limit of .* {cause}"):
        ml.read_table(path)


def test_a_text_that_a_workbook_stores_once_counts_each_time_it_is_used(tmp_path):
    path = workbook(tmp_path / "first.xlsx", A=[["a", "b"], *[[1, 0]] * 4000])
    with zipfile.ZipFile(path) as first, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as second:
        for name in set(first.namelist()) - {"xl/sharedStrings.xml"}:
            second.writestr(name, first.read(name).replace(b't="n"><v>0<', b't="s"><v>0<'))
        texts = f"<sst><si><t>{'x' * 30_000}</t></si><si><t>b</t></si></sst>"
        second.writestr("xl/sharedStrings.xml", texts)
    with pytest.raises(ValueError, match="100 MB of text"):
        ml.read_table(tmp_path / "t.xlsx")


def test_doubtful_workbooks_are_refused(tmp_path):
    two = workbook(tmp_path / "two.xlsx", A=[["a", "b"], [1, 2]], B=[["c", "d"], [3, 4]])
    with pytest.raises(ValueError, match="sheet=.*'A', 'B'"):
        ml.read_table(two)
    assert list(ml.read_table(two, sheet="B")) == ["c", "d"]
    with pytest.raises(ValueError, match="no saved results"):
        ml.read_table(workbook(tmp_path / "f.xlsx", A=[["a", "b"], [1, "=A2*2"]]))
    (tmp_path / "text.xlsx").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(ValueError, match="not an xlsx workbook"):
        ml.read_table(tmp_path / "text.xlsx")


def test_tables_past_the_limits_are_refused(tmp_path, read, monkeypatch):
    with pytest.raises(ValueError, match="2,000 columns"):
        read("a," * 2001 + "b\n")
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(ValueError, match="10 cells"):
        read(CLEAN)
    monkeypatch.setattr(limits, "MAX_MEGABYTES", 1)
    with pytest.raises(ValueError, match="1 MB"):
        read("a,b\n" * 300_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 2_000_000)
    with pytest.raises(ValueError, match="once unzipped"):
        ml.read_table(tmp_path / "big.xlsx")


def test_a_mistyped_column_suggests_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'price'"):
        tables.column_named(EXPECTED, "Prize")
    with pytest.raises(ValueError, match="columns are 'age', 'city', 'price'"):
        tables.column_named(EXPECTED, "zzz")


@settings(max_examples=60, deadline=None)
@given(
    numbers=st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=4),
    word=st.from_regex(r'x[a-z,;|"\t\n ]{0,6}x', fullmatch=True),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", ",,"]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, numbers, word, dialect):
    separator, mark = dialect
    numbers = [0.5, *numbers]
    out = io.StringIO()
    rows = [[str(number).replace(".", mark), word] for number in numbers]
    csv.writer(out, delimiter=separator).writerows([["n", "w"], *rows])
    path = tmp_path_factory.mktemp("round") / "t.csv"
    path.write_bytes(out.getvalue().encode())
    assert ml.read_table(path).to_dict("list") == {"n": numbers, "w": [word] * len(numbers)}


def exact_number(mark):
    """A decimal as it is written, and the float nearest to it by exact arithmetic."""
    written = st.from_regex(r"-?[0-9]{1,12}\.[0-9]{4,25}(e-?[0-9]{1,2})?", fullmatch=True)
    pairs = written.map(lambda text: (text.replace(".", mark), float(Fraction(text))))
    return pairs.filter(lambda pair: not pair[1].is_integer())


@st.composite
def known_tables(draw):
    """The text of a table, and the DataFrame that it was written from."""
    separator, mark = draw(st.sampled_from([",.", ";.", ";,", "\t,", "|.", ",,"]))
    kinds = [
        exact_number(mark),
        st.integers(-(10**14), 10**14).map(lambda n: (str(n), n)),
        st.from_regex(r"0[0-9]{1,20}", fullmatch=True).map(lambda code: (code, code)),
        st.sampled_from(["red", "Köln", 'a "b"', "c, d"]).map(lambda word: (word, word)),
    ]
    gap = st.sampled_from(["", "?", "NA", "nAn"]).map(lambda text: (text, np.nan))
    rows = draw(st.integers(1, 4))  # too few for the last to be taken for a total
    columns = {"key": [("k", "k")] * (rows + 1)}
    for i, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4))):
        columns[f"x{i}"] = [draw(kind), *draw(st.lists(kind | gap, min_size=rows, max_size=rows))]
    out = io.StringIO(draw(st.sampled_from(["", "A title\n\n"])))
    out.seek(0, io.SEEK_END)
    writer = csv.writer(out, delimiter=separator, quoting=draw(st.sampled_from([0, 1])))
    writer.writerow(columns)
    writer.writerows([text for text, _ in row] for row in zip(*columns.values(), strict=True))
    return out.getvalue(), pd.DataFrame({k: [v for _, v in c] for k, c in columns.items()})


@settings(max_examples=100, deadline=None)
@given(known=known_tables())
def test_each_way_of_cutting_gives_the_table_that_was_written(tmp_path_factory, known):
    content, expected = known
    path = tmp_path_factory.mktemp("known") / "t.csv"
    for large, ending in (10**6, ""), (1, ""), (10**6, " \n"):  # the last goes row by row
        path.write_bytes((content + ending).encode())
        with patch.object(even, "LARGE", large), patch("pandas.read_csv", wraps=pd.read_csv) as spy:
            pd.testing.assert_frame_equal(ml.read_table(path), expected, check_exact=True)
        assert spy.called or large > 1


LONG = "a,b\n" + "".join(f"{i}.25,{i % 7}\n" for i in range(15_000))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        *((f"{cell},1", f"holds '{cell}'") for cell in ["inf", "-nan", "1_000", "0x1F", "True"]),
        ('"1,5",1', "holds '1,5'"),
        ("1.5", "has 1 cell"),
        ("1.5,2,3", "has 3 cell"),
        ('"1"5,1', "cannot be read"),
        ("?,Total", "holds 'Total'"),
    ],
)
def test_a_fault_far_down_a_large_file_is_found(tmp_path, row, cause):
    (tmp_path / "t.csv").write_text(f"{LONG}\n{row}\n0.5,1\n", encoding="utf-8")
    with pytest.raises(ValueError, match=f"(?i)line 15003.* {cause}"):
        ml.read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("cell", "value"),
    [("007", "007"), (" 007", "007"), ('"007"', "007"), ("1" * 16, "1" * 16), ('"1,000.0"', 1000)],
)
def test_a_cell_far_down_a_large_file_decides_its_column(tmp_path, cell, value):
    (tmp_path / "t.csv").write_text(f"{LONG}0.5,{cell}\n", encoding="utf-8")
    assert ml.read_table(tmp_path / "t.csv")["b"].iloc[-1] == value


def test_the_options_reach_the_numbers_of_a_large_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(LONG + "-9.90,7\n", encoding="utf-8")
    assert ml.read_table(path).iloc[-1].tolist() == [-9.9, 7]
    assert ml.read_table(path, text=["a"])["a"].iloc[-1] == "-9.90"
    assert ml.read_table(path, missing=["-9.90"])["a"].isna().sum() == 1
    assert ml.read_table(path, missing=["-9.9"])["a"].isna().sum() == 0


@pytest.mark.parametrize("name", ["penguins", "digits"])
def test_changing_a_loaded_table_does_not_change_the_next(name):
    table = ml.load(name)
    before, labels = table.to_csv(), list(table.columns)
    table.iloc[0] = table.iloc[-1]
    for label in labels:
        table[label].array[1] = table[label].iloc[-1]
    np.asarray(table.columns)[0] = "changed"
    table.index.name = table.columns.name = table.attrs["note"] = "changed"
    again = ml.load(name)
    assert (again.to_csv(), again.columns.name, again.attrs) == (before, None, {})
