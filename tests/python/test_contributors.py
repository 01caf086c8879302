"""Cut sets and importance against the truth tables of small trees, in exact rationals."""

import itertools
import math
import random
from datetime import timedelta
from fractions import Fraction

import matplotlib
import mpmath
import pytest
from matplotlib import pyplot

import imarkov as im
from pictures import AWKWARD_NAMES

NAMES = "abcde"


def random_tree(seed):
    """The system, whether a set of failures fails it, and the range of each probability."""
    draw = random.Random(seed)
    ranges = {name: sorted(draw.uniform(0.01, 0.9) for _ in range(2)) for name in NAMES}
    pool = [
        (im.Component(name, probability=tuple(ends)), lambda failed, name=name: name in failed)
        for name, ends in ranges.items()
    ]
    for size in (2, 3, 3, None):
        elements, rules = zip(*(draw.sample(pool, size) if size else pool[-3:]), strict=True)
        needed = draw.randint(1, len(elements))

        def rule(failed, rules=rules, needed=needed):
            return sum(each(failed) for each in rules) >= needed

        pool.append((im.AtLeast(needed, *elements), rule))
    return im.System(pool[-1][0]), pool[-1][1], ranges


def subsets():
    sizes = range(len(NAMES) + 1)
    return [frozenset(each) for size in sizes for each in itertools.combinations(NAMES, size)]


@pytest.mark.parametrize("seed", range(12))
def test_cut_sets_are_the_minimal_ones_of_the_truth_table(seed):
    system, fails, _ = random_tree(seed)
    minimal = {s for s in subsets() if fails(s) and not any(fails(s - {name}) for name in s)}
    found = system.cut_sets()
    assert found == minimal == set(found) and len(found) == found.count == len(minimal)
    assert [len(each) for each in found] == sorted(map(len, minimal))
    assert {each for each in subsets() if each in found} == minimal
    assert system.cut_sets(max_order=2) == {each for each in minimal if len(each) <= 2}


@pytest.mark.parametrize("seed", range(4))
def test_importance_encloses_its_values_at_the_corners_tightly(seed):
    system, fails, ranges = random_tree(seed)
    failing = [each for each in subsets() if fails(each)]

    def risk(p):
        return sum(math.prod(p[n] if n in s else 1 - p[n] for n in NAMES) for s in failing)

    # Each measure is monotone in each probability by itself, so its extremes are at corners.
    corners = itertools.product(*(map(Fraction, ends) for ends in ranges.values()))
    corners = [dict(zip(NAMES, corner, strict=True)) for corner in corners]
    for name, event in system.importance(0).items():
        values = []
        for p in corners:
            now, failed, working = risk(p), risk(p | {name: 1}), risk(p | {name: 0})
            reduction = now / working if working else math.inf
            values.append((p[name], failed - working, failed / now, reduction))
        for bounds, exact in zip(event, zip(*values, strict=True), strict=True):
            assert bounds.lower <= min(exact) and max(exact) <= bounds.upper
            assert list(bounds) == pytest.approx([min(exact), max(exact)], rel=2e-6, abs=1e-12)


def test_importance_at_a_time_follows_the_current_parameters():
    a, b = (im.Component(name, failure=(0.01, 0.02)) for name in "ab")
    system = im.System(a & b, time_unit="h").with_parameters(b=(0.03, 0.04))
    lower, upper = system.importance(timedelta(days=1))["a"].birnbaum
    for bound, rate, sign in ((lower, 0.03, 1), (upper, 0.04, -1)):
        assert 0 <= sign * (-mpmath.expm1(-mpmath.mpf(rate) * 24) - bound) < 1e-6


def test_more_cut_sets_than_len_can_count_are_counted_tested_and_listed_lazily():
    parts = [im.Component(f"p{i}", probability=0.1) for i in range(80)]
    found = im.System(im.AtLeast(40, *parts)).cut_sets()
    assert found and found.count == math.comb(80, 40)
    assert next(iter(found)) in found and {"p0"} not in found
    assert repr(found).startswith("<about 1.08e+23 cut sets: {")
    with pytest.raises(OverflowError, match=r"use \.count"):
        len(found)


def test_what_is_no_set_of_known_names_is_no_cut_set():
    a, b = (im.Component(name, failure=1) for name in "ab")
    found = im.System(a & b).cut_sets()
    assert ["b", "a"] in found and found - {frozenset("ab")} == frozenset()
    assert not any(each in found for each in ("ab", {"a", "c"}, [["a"]], None, ()))
    assert repr(im.System(a & b).cut_sets(1)) == "<0 cut sets>"


def test_a_module_is_one_event_under_its_name_or_a_description():
    a, b, c, d, e, f = (im.Component(name, failure=1) for name in "abcdef")

    def events(top):
        system = im.System(top)
        assert set(system.importance(1)) == {name for each in system.cut_sets() for name in each}
        return set(system.importance(1))

    assert events(im.Spare(a, b, name="pumps") | im.PriorityAnd(c, d | e) | f) == {
        *("pumps", "PriorityAnd(c, Or(d, e))", "f")
    }
    assert events(im.Spare(a, b)) == {"failed"}
    first, second = im.Spare(a, c, name="first"), im.Spare(b, c, name="second")
    assert events((first & second).named("trains") | d) == {"trains", "d"}
    assert events(im.And(first, second, d)) == {"module(first, second)", "d"}
    assert events(im.Spare(a, b) | im.Component("Spare(a, b)", 1)) == {
        *("Spare(a, b)", "Spare(a, b) #2")
    }


def ranked(names):
    parts = [
        im.Component(name, probability=(0.001 * i, 0.002 * i)) for i, name in enumerate(names, 1)
    ]
    return im.System(im.Or(*parts)).importance(0)


def test_the_tables_put_the_greatest_contributor_first():
    importance = ranked(["<b>", *(f"p{i}" for i in range(24))])
    assert list(importance)[::24] == ["p23", "<b>"]
    lines = repr(importance).splitlines()
    assert lines[0].split() == ["event", "probability", "birnbaum", "achievement", "reduction"]
    assert repr(importance["p23"].reduction) in lines[1] and lines[-1] == "... and 5 more rows"
    assert "<td>&lt;b&gt;</td>" in ranked(["<b>", "a"])._repr_html_()
    frame = importance.to_pandas()
    assert list(frame.index) == list(importance)
    assert frame.loc["p3", "upper_achievement"] == importance["p3"].achievement.upper


def test_the_plot_has_each_events_range_under_its_name():
    matplotlib.use("agg")
    importance = ranked(AWKWARD_NAMES)
    ax = importance.plot(measure="reduction")
    ax.figure.canvas.draw()
    labels = [each.get_text().replace(r"\$", "$").strip() for each in ax.get_yticklabels()]
    (uppers,) = (line.get_xdata().tolist() for line in ax.lines if line.get_gid() == "upper")
    pyplot.close(ax.figure)
    assert labels == AWKWARD_NAMES[::-1]
    assert uppers == [importance[name].reduction.upper for name in labels]
    with pytest.raises(im.ModelError, match="did you mean 'birnbaum'"):
        importance.plot(measure="birnbam")


def test_importance_that_misses_its_tolerance_warns_once():
    a, b = (im.Component(name, failure=(1, 2), repair=1) for name in "ab")
    with pytest.warns(im.ToleranceWarning, match="missed the tolerance") as caught:
        importance = im.System(a & b).importance(1, rtol=1e-20)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert not importance.converged and repr(importance).endswith("(not converged)")


def test_bad_arguments_are_refused():
    system = im.System(im.Component("a", failure=1))
    with pytest.raises(im.ModelError, match="max_order is 0"):
        system.cut_sets(0)
    for t in (-1, math.nan, [1, 2]):
        with pytest.raises(im.ModelError):
            system.importance(t)
