"""Public fault trees, against the values of Storm and SCRAM and against published ones."""

import csv

import pytest
from pytest import approx

import imarkov as im
import reference_data

pytestmark = pytest.mark.skipif(reference_data.folder() is None, reason=reference_data.MISSING)
FOLDER = reference_data.folder() and reference_data.folder().parent / "public" / "trees"
#: Each is refused for a cause that its message names.
REFUSED = {
    "storm/all_be_distributions.dft": "lognormal",
    "storm/be_lognormal.dft": "lognormal",
    "storm/and_param.dft": "'x' has no value",
    "storm/symmetry_param.dft": "'x' has no value",
    "storm/cyclic.dft": "depends on itself",
    "storm/spare_shared_primary.dft": "two spare gates",
    "dftcalc/ftpp_weibull.dft": "a Weibull life can only be under static gates",
    "dftcalc/repair-pand.dft": "inspection",
    "dftcalc/repair-spare.dft": "inspection",
}
#: Storm's values for these are tested apart, as they disagree with other sources.
DISPUTED = {"storm/spare_contains_spare.dft", "dftcalc/ftpp_standard.dft"}
#: These take seconds.
SLOW = {"aralia/cea9601.xml"}


def table(name):
    if FOLDER is None:
        return {}
    with (FOLDER / name).open() as file:
        return {row[0]: row[1:] for row in list(csv.reader(file))[1:]}


STORM, SCRAM = table("storm_values.csv"), table("scram_values.csv")


def ends(bounds):
    return bounds.lower, bounds.upper


def printed(*values, digits):
    """Equal to figures that were rounded to so many digits, or computed to about as many."""
    return approx(tuple(map(float, values)), rel=2 * 10.0 ** (1 - digits), abs=0)


@pytest.mark.parametrize("name", [x for x in STORM if STORM[x][0] and x not in DISPUTED])
def test_unreliability_is_that_of_storm(name):
    bounds = im.read(FOLDER / name).hitting_probability("failed", 1)
    assert ends(bounds) == printed(*STORM[name][:2], digits=7)


@pytest.mark.parametrize("name", [x for x in STORM if STORM[x][2] and x not in DISPUTED])
def test_the_mean_time_to_failure_is_that_of_storm(name):
    bounds = im.read(FOLDER / name).hitting_time("failed")
    assert ends(bounds) == printed(*STORM[name][2:4], digits=7)


def test_a_primary_is_active_even_if_a_priority_gate_shares_it():
    """Storm leaves it dormant, as its file remarks. fdep7 is the same tree, with a stand-in there."""
    system, values = im.read(FOLDER / "storm/spare_contains_spare.dft"), STORM["storm/fdep7.dft"]
    assert ends(system.hitting_probability("failed", 1)) == printed(*values[:2], digits=7)
    assert ends(system.hitting_time("failed")) == printed(*values[2:4], digits=7)


@pytest.mark.parametrize("name", [x for x in STORM if not STORM[x][0]])
def test_a_file_that_storm_does_not_answer_is_read_or_refused_for_its_cause(name):
    if name in REFUSED:
        with pytest.raises(im.ModelError, match=REFUSED[name]):
            im.read(FOLDER / name)
    else:
        assert "failed" in im.read(FOLDER / name).events


@pytest.mark.parametrize("name", [x for x in SCRAM if SCRAM[x][0] and x not in SLOW])
def test_the_probability_is_that_of_scram(name):
    bounds = im.read(FOLDER / name).probability("failed", 0)
    assert ends(bounds) == printed(SCRAM[name][0], SCRAM[name][0], digits=6)


@pytest.mark.parametrize(
    ("name", "t", "published", "last_place"),
    [
        ("dftcalc/cas.dft", 1, 0.6579003, 1e-7),
        ("dftcalc/cps.dft", 1, 0.0013567, 1e-7),
        ("dftcalc/ftpp_standard.dft", 1, 0.0192186, 1e-7),
        ("dftcalc/ftpp_large.dft", 1, 0.0030616, 1e-7),
        ("scram/baobab1.xml", 0, 1.2823e-6, 1e-10),
        ("scram/chinese.xml", 0, 0.0045691, 1e-5),
        ("scram/HIPPS.xml", 8760, 0.0016209, 1e-7),
        ("scram/BSCU.xml", 8760, 0.1124087, 1e-7),
    ],
)
def test_the_nominal_value_is_the_published_one(name, t, published, last_place):
    bounds = im.read(FOLDER / name).nominal().probability("failed", t, rtol=1e-8)
    assert ends(bounds) == approx((published, published), abs=last_place)


@pytest.mark.parametrize(
    ("name", "expected", "digits"),
    [
        ("dftcalc/cas.dft", (0.192865, 0.995190), 6),
        ("dftcalc/cps.dft", (6.3488e-8, 0.327686), 5),
        ("dftcalc/ftpp_standard.dft", (8.645e-4, 0.271769), 4),
    ],
)
def test_the_bounds_within_a_factor_of_three_are_those_of_the_reference(name, expected, digits):
    bounds = im.read(FOLDER / name, factor=3).probability("failed", 1)
    assert ends(bounds) == printed(*expected, digits=digits)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("scram/baobab1.xml", (2.50714e-9, 5.11738e-4)),
        ("scram/chinese.xml", (5.31597e-4, 0.036088)),
    ],
)
def test_the_bounds_on_a_static_tree_are_those_of_the_reference(name, expected):
    """It takes each probability for that of a rate at the time 1, and widens the rate."""
    system = im.read(FOLDER / name)
    ranges = {
        p.name: [1 - (1 - p.nominal) ** factor for factor in (1 / 3, 3)] for p in system.parameters
    }
    bounds = system.with_parameters(ranges).probability("failed", 0)
    assert ends(bounds) == printed(*expected, digits=6)


@pytest.mark.parametrize(("name", "count"), [("baobab1", 46_188), ("chinese", 392)])
def test_the_number_of_cut_sets_is_the_published_one(name, count):
    assert len(im.read(FOLDER / "scram" / f"{name}.xml").cut_sets()) == count


def test_the_mean_time_of_the_cardiac_assist_system_within_a_factor_of_three():
    bounds = im.read(FOLDER / "dftcalc/cas.dft", factor=3).hitting_time("failed")
    assert ends(bounds) == printed(0.286578, 2.57921, digits=6)
