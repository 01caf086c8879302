"""The report's figures against closed forms, and its page in a browser."""

import math
import re
import shutil
import subprocess
import sys
from datetime import timedelta
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imarkov as im
from imarkov._reports import contributors, curve, figures, integrity, request
from imarkov._reports.measures import Measure
from pages import Page, text_of
from pictures import AWKWARD_NAMES, needs_dot

YEAR = 8760
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def report(tmp_path):
    def written(system, *arguments, **options):
        system.report(tmp_path / "report.html", *arguments, **options)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return written


def valve(low=1e-7, high=5e-6, nominal=1e-6, **options):
    rate = im.Parameter(low, high, "rate", nominal)
    return im.System(im.Component("valve", rate, test=im.ProofTest(YEAR), **options), time_unit="h")


def coins(**probabilities):
    return [im.Component(name, probability=p) for name, p in probabilities.items()]


def average(rate):
    """The PFDavg of one part with a yearly test."""
    return 1 + mpmath.expm1(-rate * YEAR) / (rate * YEAR)


def assert_encloses(text, lower, upper):
    """The printed ends are outside the exact ones, by no more than their last digit."""
    low, high = map(Fraction, text.removesuffix("%").split(" to "))
    assert 0.988 * lower <= float(low) <= lower and upper <= float(high) <= 1.012 * upper


def test_the_three_levels_come_from_the_two_bounds_and_the_nominal_value(report):
    page = report(valve(), timedelta(days=3650))
    assert_encloses(page.text("bounds"), average(1e-7), average(5e-6))
    # The closed forms are 0.0216, 0.00437 and 0.000438.
    assert [page.text(each) for each in ("proved", "nominal", "possible")] == [
        *("SIL 1", "SIL 2", "SIL 3")
    ]
    assert "probabilistic target alone" in page.text("result")
    assert f"imarkov {im.__version__}" in page.text("basis")


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"sil": 1}, "The target of SIL 1 is met."),
        ({"sil": 2}, "The target of SIL 2 is not proved."),
        ({"sil": 4}, "The target of SIL 4 is not met."),
        ({"limit": 0.022}, "The target is met."),
        ({"limit": 0.021}, "The target is not proved."),
    ],
)
def test_a_claim_gets_its_verdict(claim, verdict, report):
    assert verdict in report(valve(), YEAR, tried=0, **claim).text("result")


def test_a_level_needs_a_value_strictly_below_its_decimal_limit():
    for sil, limit in integrity.LIMITS.items():
        just_below = math.nextafter(limit, 0)
        assert Fraction(just_below) < Fraction(1, 10**sil) <= Fraction(limit)
        assert (integrity.level(just_below), integrity.level(limit)) == (sil, sil - 1)


def test_a_tree_without_tests_or_repair_gets_its_unreliability_and_no_level(report):
    a, b = (im.Component(name, failure=(1e-4, 3e-4)) for name in "ab")
    page = report(im.System(a & b), 1000)
    assert_encloses(page.text("bounds"), mpmath.expm1(-0.1) ** 2, mpmath.expm1(-0.3) ** 2)
    assert "Unreliability" in page.text("result") and page.part("proved") is None
    assert "states no unit of time" in page.text("inputs")
    with pytest.raises(im.ModelError, match="measure is the unreliability; give limit="):
        report(im.System(a & b), 1000, sil=2)
    assert report(im.System(a & b), 1000, sil=1, measure="average").text("proved") == "SIL 1"


def test_constant_probabilities_need_no_time_and_get_no_curve(report):
    a, b, c = coins(a=(0.1, 0.2), b=(0.3, 0.4), c=(0.001, 0.002))
    page = report(im.System((a & b).named("pair") | c))
    assert_encloses(page.text("bounds"), 1 - 0.97 * 0.999, 1 - 0.92 * 0.998)
    assert page.part("curve") is None and page.part("proved") is None
    for table, first in (("parts", "pair"), ("cut-sets", "a and b")):
        likelier, rarer = page.rows(table)
        assert (likelier[0], rarer[0]) == (first, "c")
        assert_encloses(likelier[1], 0.03, 0.08)


def test_the_measure_follows_from_whether_anything_recovers():
    def measure(top):
        return Measure.suiting(im.System(top)._tree)

    def following(*transitions):
        chain = im.ContinuousChain.from_transitions([(0, 1, 1), *transitions], initial=0)
        return im.Component.from_chain("chain", chain, failed={1})

    a, b = im.Component("a", failure=1), im.Component("b", failure=1, repair=1)
    assert measure(a | b) is measure(following((1, 0, (0, 1)))) is Measure.AVERAGE
    assert measure(a) is measure(following()) is Measure.UNRELIABILITY
    assert measure(~a) is Measure.PROBABILITY


def test_the_inputs_are_the_current_ones_with_their_units(report):
    rate = im.Parameter(1e-6, 2e-6, "rate")
    group = im.voting("pair", 1, 2, undetected=2 * rate, beta=(0.02, 0.1), test=im.ProofTest(YEAR))
    system = im.System(group, time_unit="h").with_parameters(rate=(3e-6, 4e-6))
    assert report(system, YEAR, tried=0).rows("inputs") == [
        ["pair 1oo2 group", "undetected rate", "6e-6 to 8e-6", "7e-6", "/h", "2 * rate"],
        ["β", "0.02 to 0.1", "0.06", "", "pair.beta"],
        ["test every", "8760", "", "h", ""],
        ["rate", "3e-6 to 4e-6", "3.5e-6"],
    ]


def test_a_components_own_chain_is_among_the_inputs(report):
    chain = im.ContinuousChain.from_transitions([("up", "down", (1, 2))], initial="up")
    page = report(im.System(im.Component.from_chain("pump", chain, failed="down")), 1)
    assert page.rows("inputs") == [
        ["pump chain of 2 states", "up → down (failed)", "1 to 2", "", "", ""]
    ]


def test_the_range_of_a_formula_in_many_parameters_is_enclosed():
    parameters = [im.Parameter(1, 2, f"p{i}") for i in range(10)]
    system = im.System(im.Component("a", failure=sum(parameters[1:]) - parameters[0]))
    assert "failure rate 7 to 17" in system.draw().source


def curve_of(system, t):
    return curve.curve(system, None, request.Request(t, Measure.AVERAGE, None, 0, {"rtol": 1e-3}))


def test_the_teeth_of_the_curve_are_upright():
    found = curve_of(valve(), 3 * YEAR)
    at = int(np.searchsorted(found.times, YEAR))
    assert found.times[at - 1 : at + 1].tolist() == [math.nextafter(YEAR, 0), YEAR]
    assert found.bounds.upper[at - 1] > 0.04 and found.bounds.upper[at] < 1e-20
    assert found.peak == math.nextafter(3 * YEAR, 0)


def test_a_tooth_falls_as_fast_as_the_repair_after_its_test():
    found = curve_of(valve(repair=1 / 8), 2 * YEAR)
    assert np.interp(YEAR + 48, found.times, found.bounds.upper) < 0.02 * found.bounds.upper.max()


def test_a_curve_with_too_many_teeth_ends_early_and_says_so(report):
    daily = im.System(im.Component("a", failure=1e-6, test=im.ProofTest(24)), time_unit="h")
    assert "The curve ends at 12,000 h" in report(daily, 2 * YEAR).text("curve")


def test_importance_is_rated_before_the_last_test_and_not_after_it(report):
    page = report(valve(), 2 * YEAR, tried=0)
    assert "just before 17,520 h (2 y)" in page.text("contributors")
    ends = (-mpmath.expm1(-rate * YEAR) for rate in (1e-7, 5e-6))
    assert_encloses(page.rows("importance")[0][1], *ends)


def test_what_to_measure_agrees_with_the_sensitivity(report):
    a, b, c = coins(a=(0.1, 0.2), b=(0.1, 0.4), c=(0.01, 0.02))
    system = im.System((a & b) | c)
    ranking = im.sensitivity(lambda each: each.probability("failed", 0), system)
    rows = report(system).rows("priorities")
    assert [(row[0], row[3]) for row in rows] == [(e.name, f"{e.share:.0%}") for e in ranking]


def test_of_hundreds_of_parameters_few_are_tried_and_the_decisive_ones_are_among_them(
    report, monkeypatch
):
    many = coins(**{f"p{i}": (1e-7, 1e-5) for i in range(300)})
    many[77:77] = coins(first=(0.1, 0.2), second=(0.01, 0.02))
    calls, real = [], im.System.with_parameters
    monkeypatch.setattr(
        im.System, "with_parameters", lambda *given: calls.append(1) or real(*given)
    )
    rows = report(im.System(im.Or(*many)), tried=3).rows("priorities")
    assert [row[0] for row in rows[:2]] == ["first", "second"]
    assert rows[3][0] == "the other 299, all together" and len(calls) <= 5


def test_a_section_that_cant_be_given_says_why(report):
    wear = im.Component("bearing", failure=im.Weibull(2, (100, 200)))
    pump = im.Component("pump", failure=0.01, repair=1)
    page = report(im.System(wear & pump), 50, measure="unreliability")
    assert re.search("Not available: .*Weibull", page.text("result"))
    assert len(page.rows("importance")) == 2


def test_a_missed_tolerance_warns_once_and_is_marked(report):
    with pytest.warns(im.ToleranceWarning) as caught:
        page = report(im.System(im.Or(*coins(a=(0.1, 0.2), b=0.3))), rtol=1e-30, max_seconds=1)
    assert len(caught) == 1 and page.text("bounds").endswith("†")
    assert "The result misses that." in page.text("basis")


def test_the_reading_is_stated(report):
    assert "General: each rate" in report(valve(), YEAR, tried=0).text("basis")
    assert "Constant: each" in report(valve().homogeneous(), YEAR, tried=0).text("basis")


def test_without_dot_the_tree_is_an_outline(report, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    a, b, c = coins(a=0.1, b=0.2, c=0.3)
    page = report(im.System((a & b).named("pair") | im.AtLeast(2, a, b, c)))
    assert page.part("tree").find(".//svg") is None
    assert page.text("tree") == (
        "Fault tree failed OR pair AND a b at least 2 of 3 a shared b shared c"
    )


def test_a_deep_tree_is_cut_off(report):
    top, *others = coins(**{f"p{i}": 0.5 for i in range(300)})
    for i, other in enumerate(others):
        top = top & other if i % 2 else top | other
    page = report(im.System(top))
    assert "2 more, not shown" in page.text("tree") and len(page.rows("inputs")) == 300


def awkward_system():
    parts = [im.Component(name, (1e-6, 2e-6), test=im.ProofTest(YEAR)) for name in AWKWARD_NAMES]
    return im.System(im.Or(im.And(*parts[:2], name="<i>pair"), *parts[2:]), time_unit="h")


def assert_inert(page):
    tags = {element.tag for element in page.root.iter()}
    assert not tags & {"script", "link", "img", "image", "iframe", "a", "object", "foreignobject"}
    assert not re.findall(r"""(?:href=["']|src=["']|url\(|@import)(?!#)""", page.source)


@needs_dot
def test_names_stay_text_and_nothing_is_fetched(report):
    page = report(awkward_system(), YEAR, title="</title><script>", tried=len(AWKWARD_NAMES))
    assert_inert(page)
    assert text_of(page.root.find(".//h1")) == "</title><script>"
    for section in ("inputs", "priorities"):
        assert set(AWKWARD_NAMES) <= {row[0] for row in page.rows(section)}
    assert all(name in page.text("tree") for name in AWKWARD_NAMES)


def test_the_same_system_gives_the_same_page(report):
    assert report(valve(), YEAR).source == report(valve(), YEAR).source


#: Added to a copy of the page, to say what the browser has made of it.
PROBE = """<script>
const box = element => element.getBoundingClientRect(), page = box(document.body);
const outside = [...document.querySelectorAll("table, figure > svg, .tiles, td")].filter(
    element => box(element).right > page.right + 1);
const pictures = [...document.querySelectorAll("figure > svg")].filter(
    element => box(element).width > 100 && box(element).height > 100);
document.body.dataset.seen = [outside.length, pictures.length].join();
</script>"""


@needs_dot
@pytest.mark.skipif(not CHROMIUM, reason="Chromium isn't installed")
def test_a_browser_shows_the_pictures_within_the_page_and_the_names_as_text(report, tmp_path):
    source = report(awkward_system(), 6 * YEAR, sil=2).source
    probed = re.sub("<meta http-equiv.*", "", source).replace("</body>", PROBE + "</body>")
    (copy := tmp_path / "probed.html").write_text(probed, "utf-8")
    command = [
        *(CHROMIUM, "--headless", "--no-sandbox", "--disable-background-networking"),
        *(f"--user-data-dir={tmp_path / 'profile'}", "--window-size=700,900"),
        *("--dump-dom", copy.as_uri()),
    ]
    page = Page(subprocess.run(command, capture_output=True, check=True).stdout.decode())
    assert page.root.find("body").get("data-seen") == "0,2"
    assert len(page.root.findall(".//script")) == 1
    assert set(AWKWARD_NAMES) <= {row[0] for row in page.rows("inputs")}


@given(st.floats(0, 1e12), st.floats(1, 10))
def test_printed_figures_enclose_the_bounds(lower, factor):
    ends = [Fraction(each) for each in figures.ends([lower, lower * factor]).split(" to ")]
    assert ends[0] <= Fraction(lower) and Fraction(lower * factor) <= ends[-1]


@given(st.floats(0.5, 1e6))
def test_a_printed_contribution_encloses_the_exact_one(worth):
    ends = contributors.contribution(im.Bounds(worth, worth, 0.0, 0.0, True, 0))
    printed = [Fraction(each) for each in figures.percentages(ends)[:-1].split(" to ")]
    exact = 1 - 1 / Fraction(worth)
    assert ends.lower <= exact <= ends.upper and printed[0] <= 100 * exact <= printed[-1]
    assert printed[-1] - printed[0] <= Fraction(2, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"t": None}, "t is None; give the length"),
        ({"t": math.inf}, "t is inf"),
        ({"sil": 5}, "give 1, 2, 3 or 4"),
        ({"sil": 2, "limit": 0.1}, "not both"),
        ({"limit": 2}, "limit is 2"),
        ({"measure": "avarage"}, "did you mean 'average'"),
        ({"tried": -1}, "tried is -1"),
        ({"rtol": -1}, "rtol is -1"),
        ({"max_seconds": 0}, "max_seconds is 0"),
    ],
)
def test_bad_arguments_are_refused(options, message, tmp_path):
    with pytest.raises(im.ModelError, match=message):
        valve().report(tmp_path / "a.html", **{"t": YEAR} | options)
    assert not list(tmp_path.iterdir())


def test_a_failure_leaves_the_old_page(tmp_path, monkeypatch):
    (path := tmp_path / "a.html").write_text("old")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[report\]"):
        valve().report(path, YEAR)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
