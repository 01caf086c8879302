"""Lists of parts. Each expected value is worked out from the cells by hand."""

import datetime
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import imarkov as im
from files import workbook


def parts(text, suffix=".csv", **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "parts" + suffix)).write_text(text, "utf-8")
        return im.components(path, **options)


def ranges(components):
    """{parameter: (low, nominal, high)}"""
    found = im.System(im.Or(*components.values())).parameters
    return {p.name: approx((p.low, p.nominal, p.high), rel=1e-12, abs=0) for p in found}


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("failure rate (1/h)", "2e-6"),
        ("Failure Rate [FIT]", "2000"),
        ("λ (per million hours)", "2"),
        ("failures per year", "0.01752"),
        ("lambda_DU (FIT)", "2000"),
        ("rate", "2000 FIT"),
        ("rate,unit", "2,FPMH"),
        ("value,unit", "2,FPMH"),
        ("FIT", "2000"),
        ("MTTF (h)", "500000"),
        ("Mean time between failures (MTBF) in hours", "500000"),
        ("mtbf_hours", "5e5"),
        ("MTTF / h", "5e5"),
        ("MTTF (min)", "3e7"),
        ("MTTF", "500000 h"),
        ("MTTF,unit", "500000,hours"),
        ("rate (FIT),MTBF (years)", "2000,57"),
    ],
)
def test_each_way_to_give_a_rate_comes_to_one_per_hour(heading, cells):
    assert ranges(parts(f"name,{heading}\npump,{cells}\n")) == {"pump": (2e-6,) * 3}


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("rate (FIT),EF", "200,4", (50, 200, 800)),
        ("rate (FIT),lower,upper", "200,100,700", (100, 200, 700)),
        ("lower rate (FIT),upper rate (FIT)", "100,700", (100, 400, 700)),
        ("min (FIT),max (FIT)", "100,700", (100, 400, 700)),
        ("rate (FIT)", "100 - 700", (100, 400, 700)),
        ("rate (FIT),±", "200,10%", (180, 200, 220)),
        ("MTTF (h),MTTF min,MTTF max", "5e6,2e6,1e7", (100, 200, 500)),
        ("MTTF (h),error factor", "5e6,2", (100, 200, 400)),
    ],
)
def test_each_way_to_give_a_range(heading, cells, expected):
    found = ranges(parts(f"tag,{heading}\npump,{cells}\n"))
    assert found == {"pump": tuple(fit * 1e-9 for fit in expected)}


def test_rates_and_probabilities_share_an_error_factor_that_stops_at_certainty():
    by_column = "name,rate (1/h),probability,EF\npump,1e-5,,10\noperator,-,0.5,5\n"
    by_unit = "name,mean,unit,EF\npump,1e-5,per hour,10\noperator,0.5,per demand,5\n"
    for text in (by_column, by_unit):
        assert ranges(parts(text)) == {"pump": (1e-6, 1e-5, 1e-4), "operator": (0.1, 0.5, 1)}


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("MTTR (h)", "8", (1 / 8,) * 3),
        ("repair time", "4 - 12 h", (1 / 12, 1 / 8, 1 / 4)),
        ("MTTR (days),MTTR EF", "1,2", (1 / 48, 1 / 24, 1 / 12)),
        ("repair rate (per day)", "3", (1 / 8,) * 3),
        ("repair time,repair time unit", "30,min", (2,) * 3),
    ],
)
def test_each_way_to_give_a_repair(heading, cells, expected):
    assert ranges(parts(f"name,FIT,{heading}\npump,1,{cells}\n"))["pump.repair"] == expected


def test_each_of_two_columns_of_units_goes_with_the_quantity_on_its_left():
    found = ranges(parts("name,rate,unit,MTTR,unit\npump,2,per year,1,d\n", time_unit="y"))
    assert found == {"pump": (2,) * 3, "pump.repair": (365,) * 3}


def test_a_tested_part_is_the_component_that_one_would_write():
    listed = parts(
        "Tag;λDU (FIT);λDD (FIT);MTTR (h);Proof test interval;Offset (months);Coverage\n"
        "valve;2000;;8;yearly;6;90%\nsensor;300;1500,5;8;6 months;;\n"
    )
    test = im.ProofTest(8760, offset=4380, coverage=0.9)
    written = [
        im.Component("valve", 2e-6, 1 / 8, test=test),
        im.voting(
            "sensor",
            1,
            1,
            undetected=3e-7,
            detected=1.5005e-6,
            repair=1 / 8,
            test=im.ProofTest(4380),
        ),
    ]
    for component in written:
        found, expected = (
            im.System(each).probability("failed", 15_000)
            for each in (listed[component.name], component)
        )
        assert (found.lower, found.upper) == approx((expected.lower, expected.upper), rel=1e-5)


def test_a_system_has_the_unit_of_its_list_and_refuses_another():
    text = "name,rate (1/h)\npump,1e-4\nspare,1e-4\n"
    hourly, yearly = parts(text)["pump"], parts(text, time_unit="y")["spare"]
    assert im.System(hourly).time_unit == "h"
    with pytest.raises(im.ModelError, match="time_unit"):
        im.System(hourly, time_unit="y")
    with pytest.raises(im.ModelError, match="'pump' are per h, and those of 'spare' per y"):
        im.System(hourly & yearly)


def test_a_list_without_units_is_taken_as_it_stands():
    found = parts("name,rate,MTTR\npump,2,0.25\n")
    assert ranges(found) == {"pump": (2,) * 3, "pump.repair": (4,) * 3}
    assert im.System(found["pump"]).time_unit is None


def test_titles_units_below_the_headings_notes_and_totals_are_passed_over():
    found = parts(
        "Plant 3\n\nNo.,Component,Tag,Failure rate,Qty,Cost,Source\n,,,FIT,,,\n"
        "1,valve,V1,100,1,20,OREDA 2015\n2,valve,V2,200,1,30,\n# checked\n,,Total,300,,50,\n\n"
        "Prepared by the safety group\n"
    )
    assert ranges(found) == {"V1": (1e-7,) * 3, "V2": (2e-7,) * 3}


@pytest.mark.parametrize("row", ["fan,", "#fan,5"])
def test_a_skipped_row_that_may_be_a_part_gets_a_warning(row):
    with pytest.warns(im.ModelWarning, match="line 3: .* skipped"):
        assert list(parts(f"name,FIT\npump,1\n{row}\nvalve,2\n")) == ["pump", "valve"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("quantity", "2"),
        ("No. of units", "2"),
        ("beta", "0.1"),
        ("β", "5%"),
        ("diagnostic coverage", "0.9"),
        ("safe failure rate", "100"),
        ("rate std dev", "3"),
        ("voting", "1oo2"),
        ("inspection", "monthly"),
        ("Einheit", "1/h"),
        ("duty cycle", "0.5"),
    ],
)
def test_a_column_that_could_change_the_answer_is_refused_until_it_is_ignored(heading, cell):
    text = f"name,rate (FIT),{heading}\npump,100,{cell}\n"
    with pytest.raises(im.ModelError, match=f"the column '{heading}' holds .* ignore="):
        parts(text)
    assert ranges(parts(text, ignore=[heading])) == {"pump": (1e-7,) * 3}


def test_columns_gives_roles_to_other_headings():
    text = "Bauteil;Ausfallrate (FIT);p05;p95;MDT (h)\nPumpe;2,5;1;4;8\n"
    roles = {"name": "Bauteil", "rate": "Ausfallrate (FIT)", "lower": "p05", "upper": "p95"}
    found = ranges(parts(text, columns={**roles, "mttr": "MDT (h)"}))
    assert found == {"Pumpe": (1e-9, 2.5e-9, 4e-9), "Pumpe.repair": (1 / 8,) * 3}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("name,FIT,MTTR\na,1,8", "'MTTR' has no unit of time"),
        ("name,MTBF (million hours)\na,1", "line 1: the unit in the heading .* isn't understood"),
        ("name,rate (per cycle)\na,1", "line 2: values per 'cycle' can't be converted"),
        ("name,rate,unit\na,1,/d", "line 2: .* a day or a demand"),
        ("name,rate\na,8 h", "line 2: '8 h' is not a number"),
        ("name,FIT\na,1\na,2", "line 3: 'a' is also listed at .* line 2"),
        ("name,FIT\na,1\n,2", "line 3: this row has no name"),
        ("name,FIT\na,1\nb,tbd", "line 3: 'tbd' is not a number"),
        ("name,FIT,MTTR (h)\na,,8", "line 2: 'a' has no failure rate"),
        ("name,FIT\na,-1", "line 2: the column 'FIT' gives -1e-09"),
        ("name,FIT\na,1,5", "line 2: '5' stands under no heading"),
        ("name,probability\na,2", "line 2: .* give 0 to 1"),
        ("name,FIT,probability\na,1,0.1", "line 2: 'a' has both a rate and a probability"),
        (
            "name,FIT,MTBF (h)\na,1000,2000",
            "line 2: the rate is 1e-06, but the MTTF makes it 0.0005",
        ),
        ("name,FIT,MTTR (h)\na,1,0", "line 2: the MTTR can be 0"),
        ("name,FIT,upper\na,1,2", "'upper' has none with the other end"),
        ("name,FIT,lower,upper\na,100,0.5,2", "line 2: .* lies outside its ends"),
        ("name,FIT,TI (h)\na,1,1 - 2", "line 2: .* can't be ranges"),
        ("name,FIT,TI (h),coverage\na,1,,0.9", "line 2: .* no test interval"),
        ("All rates in FIT\nname,rate\na,1", "line 1: .* mentions a unit"),
        ("name,FIT\na,1\n\nname,MTTF\nb,2", "line 4: a second table"),
        ("name,MTTF unit\na,h", "line 1: no column says how the parts fail"),
        ("from,to,rate\na,b,1", "found no row of headings"),
    ],
)
def test_a_list_that_leaves_doubt_is_refused_with_its_line(text, problem):
    with pytest.raises(im.ModelError, match=problem):
        parts(text)


def test_a_workbook_is_searched_for_its_list_and_may_show_units_in_formats(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    rows = [["Part", "Rate", "MTTR"], [101, 500, 2]]
    book = openpyxl.load_workbook(
        path := workbook(tmp_path / "a.xlsx", cover=[["Study"]], data=rows)
    )
    book["data"]["B2"].number_format, book["data"]["C2"].number_format = '0 "FIT"', '0 "days"'
    book.save(path)
    assert ranges(im.components(path)) == {"101": (5e-7,) * 3, "101.repair": (1 / 48,) * 3}


def test_a_frame_may_have_its_names_in_the_index_and_hold_pairs_and_timedeltas():
    frame = pd.DataFrame(
        {"rate (1/h)": [(1e-6, 3e-6), 1e-5], "MTTR": [datetime.timedelta(hours=4), None]},
        index=pd.Index(["pump", "fan"], name="name"),
    )
    expected = {"pump": (1e-6, 2e-6, 3e-6), "pump.repair": (0.25,) * 3, "fan": (1e-5,) * 3}
    assert ranges(im.components(frame)) == expected
