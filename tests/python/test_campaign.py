"""The campaign notices what it should: each judge can fail, and each failure is reported."""

import itertools
import math
import os
import signal
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

if not hasattr(signal, "setitimer"):
    pytest.skip("the campaign needs a timer of processor time", allow_module_level=True)
pytest.importorskip("flint")

from flint import fmpq

import exact
import families
import judges
import records
import run
import verdicts
import workers
from cases import ONE_SIDED, Case
from exact import NoAnswer, Undecided
from shrinking import shrunk
from timelines import Earnings, Phase, Timeline
from verdicts import Outcome, Verdict, answer, verdict

SECONDS = 20
PUMP = "im.ContinuousChain.from_intervals([[0, 0.0123], [0.5, 0]], [[0, 0.0234], [1.0, 0]])"


def seeds_of(family):
    return (seed for seed in itertools.count() if families.family_of(seed) == family)


def answered(family, wanted=lambda case: True):
    """Cheap cases with an initial law, whose bounds are right, tight, finite and apart."""
    for seed in itertools.islice(seeds_of(family), 400):
        case = families.case(seed)
        is_two_sided = case.query not in ONE_SIDED
        if case.states < 100 and is_two_sided and wanted(case) and "initial" in case.program():
            bounds, own = answer(case, 0.2)
            if own.outcome != Outcome.PASSED or "atol" in case.options:
                continue
            lower, upper = np.ravel(bounds.lower)[-1], np.ravel(bounds.upper)[-1]
            if 1e-9 < lower < 0.9 * upper < 1e9 and judged(case, bounds).outcome == Outcome.PASSED:
                yield case, bounds


def moved(bounds, side, direction):
    """`bounds`, with one side moved by a little more than its error."""
    value, error = getattr(bounds, side), getattr(bounds, f"{side}_error")
    return replace(bounds, **{side: value + direction * (2 * error + 1e-9 * np.abs(value))})


def judged(case, bounds):
    """The verdict on `case`, if its query gave `bounds`."""
    with mock.patch.object(verdicts, "answer", return_value=(bounds, Verdict(Outcome.PASSED))):
        return verdict(case, SECONDS)


def pump_case(arguments="[0, 1.234], 2.0", judge=lambda _: iter(()), **options):
    return Case(PUMP, "expectation", arguments, options, judge, "intervals", states=2)


def raising(error):
    def judge(_):
        raise error

    return judge


EXACT_JUDGES = [
    *((family, "") for family in ["unbounded", "limit", "finite", "curve", "many steps"]),
    *((family, "") for family in ["phased", "endless", "split", "components", "queue"]),
    *(("several times", query) for query in ["joint_expectation", "posterior"]),
]


@pytest.mark.parametrize(("family", "query"), EXACT_JUDGES)
def test_an_oracle_rejects_a_bound_that_is_slightly_off_either_way(family, query):
    case, bounds = next(answered(family, lambda case: query in case.query))
    for side, direction in itertools.product(["lower", "upper"], [1, -1]):
        found = judged(case, moved(bounds, side, direction))
        assert found.outcome == Outcome.WRONG_SIDE and found.detail.startswith(side)


def test_an_unfinished_policy_iteration_faults_only_a_bound_that_its_policy_beats(monkeypatch):
    case, bounds = next(answered("endless", lambda case: "hitting_time" not in case.query))
    monkeypatch.setattr(exact, "_MOST_CYCLE_POLICIES", 1)
    assert judged(case, moved(bounds, "lower", -1)).outcome == Outcome.NOT_JUDGED
    assert judged(case, replace(bounds, upper=bounds.lower / 2)).outcome == Outcome.WRONG_SIDE


def test_a_tie_at_the_end_of_a_phase_opens_no_path():
    # State 0 may stay, and state 1 earns until the jump returns it to 0.
    stay, leave = [fmpq(0), fmpq(0)], [fmpq(0), fmpq(1)]
    phases = [Phase([[leave[::-1]]] * 2, None), Phase([[leave, stay], [stay]], 1.0)]
    assert Timeline(False, phases, math.inf).total(math.inf, Earnings([0, 1])) == [0, 0]


def test_a_faint_probability_stops_the_oracle_only_if_the_answer_turns_on_it():
    def mean_time(*rows):
        phase = Phase([[[*map(fmpq, row)]] for row in rows], 1e4)
        earnings = Earnings([1, 0], stopped={1})
        return Timeline(False, [phase], math.inf).total(math.inf, earnings)[0]

    assert float(mean_time([0, 2], [0, 0])) == 0.5
    with pytest.raises(exact.BeyondFloats):
        mean_time([0, fmpq(1, 2**900)], [0, 0])


@pytest.mark.parametrize("relation", ["shuffled(", "split(", "* 9.5367431640625e-07"])
def test_a_relation_rejects_a_bound_that_is_slightly_off_either_way(relation):
    case, bounds = next(answered("related", lambda case: relation in case.chain))
    for direction in [1, -1]:
        off = replace(bounds, lower=bounds.lower * (1 + direction * 1e-5))
        assert next(case.judge(off)).startswith("lower")


def test_the_constant_reading_must_lie_between_the_general_one_and_its_members():
    plain = "im.ContinuousChain.from_intervals", "im.DiscreteChain.from_intervals"
    case, bounds = next(answered("constant", lambda case: case.chain.startswith(plain)))
    general = replace(case, reading="general").ask(witness=False)
    too_low = replace(bounds, lower=general.lower * (1 - 1e-5), lower_error=0 * bounds.lower)
    too_high = replace(bounds, lower=bounds.upper * (1 + 1e-9))
    assert all(judged(case, off).detail.startswith("lower[") for off in [too_low, too_high])


def test_a_general_value_that_is_only_a_ceiling_leaves_a_lesser_constant_one_in_doubt():
    def knowledge(sign):
        return [(0, judges.Between([judges.AtMost(fmpq(2 * sign))], []))]

    with pytest.raises(exact.Unfinished):
        list(judges.faults(knowledge, pump_case(initial=0).ask()))


def test_the_reported_parameters_must_attain_the_bound():
    case, bounds = next(answered("constant", lambda case: case.chain.startswith("(lambda")))
    assert list(case.judge(replace(bounds, lower_parameters=bounds.upper_parameters)))


def witnessed_case():
    def is_plain(case):
        return (
            case.chain.startswith("im.ContinuousChain.from_intervals") and "inf" in case.arguments
        )

    return next(answered("witness", is_plain))


def test_a_witness_must_have_the_value_that_it_states():
    case, bounds = witnessed_case()
    bounds.lower_witness.value += 2 * bounds.lower_witness.error + 1e-9 * bounds.lower
    assert "states" in next(case.judge(bounds))


def test_a_witness_must_lie_in_the_set():
    case, bounds = witnessed_case()
    ((duration, rates),) = bounds.lower_witness
    faults = []
    for factor in [1 - 1e-9, 1 + 1e-9]:
        bounds.lower_witness[0] = duration, rates * factor
        faults += case.judge(bounds)
    assert any("leaves the set" in fault for fault in faults)


def test_a_witness_must_attain_its_bound():
    case, bounds = witnessed_case()
    swapped = replace(bounds, lower_witness=bounds.upper_witness)
    assert "but the bound is" in next(case.judge(swapped))


def test_a_missed_tolerance_fails_even_if_the_oracle_gives_up():
    assert verdict(pump_case(judge=raising(Undecided)), SECONDS).outcome == Outcome.NOT_JUDGED
    hurried = pump_case(judge=raising(Undecided), rtol=1e-18, atol=0)
    assert verdict(hurried, SECONDS).outcome == Outcome.UNCONVERGED


def test_a_fault_stands_if_the_closer_look_gives_up():
    looks = iter([lambda _: iter(["lower is too high"]), raising(Undecided)])
    case = pump_case(judge=lambda bounds: next(looks)(bounds))
    assert verdict(case, SECONDS).outcome == Outcome.WRONG_SIDE


def test_a_claim_to_have_converged_is_checked(monkeypatch):
    case = replace(pump_case(), keeps_sign=True)
    bounds = case.ask()
    monkeypatch.setattr(Case, "ask", lambda _: replace(bounds, lower_error=2e-6 * bounds.lower))
    assert verdict(case, SECONDS).outcome == Outcome.UNCONVERGED


def test_a_search_is_excused_only_where_the_general_reading_converges():
    case = replace(pump_case(rtol=1e-18, atol=0), reading="constant", search_may_miss=True)
    assert verdict(case, SECONDS).outcome == Outcome.UNCONVERGED


def test_a_refusal_is_right_only_if_there_is_no_answer():
    assert verdict(pump_case("[0, 1], -1", raising(NoAnswer)), SECONDS).outcome == Outcome.REFUSED
    refused = replace(families.case(next(seeds_of("finite"))), options={"rtol": -1})
    assert verdict(refused, SECONDS).outcome == Outcome.CRASH


def test_only_an_error_within_the_rounding_of_gains_and_losses_is_excused():
    # By symmetry the exact value is 0.
    chain = "im.ContinuousChain.from_matrix([[0, 0.3], [0.3, 0]])"
    case = replace(pump_case(initial={0: 0.5, 1: 0.5}), chain=chain, query="accumulated")
    case = replace(case, arguments="[1, -1], discount_rate=0.1")
    for size, outcome in [(1, Outcome.FLOAT_LIMIT), (1e-25, Outcome.UNCONVERGED)]:
        sized = replace(case, uncancelled=f"[{size}, {size}], discount_rate=0.1")
        assert verdict(sized, SECONDS).outcome == outcome


def test_a_shortfall_is_not_put_down_to_cancellation_where_no_value_is_small():
    case = replace(pump_case(), uncancelled="[0, 1.234], 2.0")
    assert not verdicts._is_lost_to_cancellation(case, replace(case.ask(), converged=False))


def test_a_failure_is_shrunk_to_a_script_that_still_fails():
    case = pump_case(rtol=1e-18, atol=0, initial=0)
    simpler = shrunk(case, verdict(case, SECONDS), SECONDS)
    assert len(simpler.program()) < len(case.program()) - len(", initial=0")
    with pytest.warns(match="missed the tolerance"):
        exec(simpler.program(), {})  # noqa: S102


@pytest.mark.parametrize("family", ["split", "components", "related"])
def test_the_script_of_a_case_needs_nothing_from_the_campaign(family, capsys):
    case, bounds = next(answered(family))
    exec(case.program(), {})  # noqa: S102
    assert capsys.readouterr().out == f"{bounds}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="the workers must inherit the patch")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_case_that_kills_its_process_is_a_crash_and_the_run_goes_on(monkeypatch):
    def drawn(seed):
        return pump_case(judge=lambda _: os._exit(3) if seed == 1 else iter(()))

    monkeypatch.setattr(families, "case", drawn)
    monkeypatch.setattr(workers, "multiprocessing", workers.multiprocessing.get_context("fork"))
    found = workers.checked(range(3), jobs=1, limit=SECONDS, shrink=0)
    assert [record.outcome for record in found] == [Outcome.PASSED, Outcome.CRASH, Outcome.PASSED]


def test_a_run_resumes_from_its_log(tmp_path):
    log, (first, second) = tmp_path / "log", itertools.islice(seeds_of("unbounded"), 2)
    earlier = workers.check(first, SECONDS, 0)._replace(outcome=Outcome.WRONG_SIDE)
    log.write_text(earlier.line())
    command = [sys.executable, run.__file__, "--seed", str(first), "--cases", "2", "--jobs", "2"]
    result = subprocess.run([*command, "--log", log], capture_output=True, text=True, check=False)
    assert result.returncode == 1 and f"wrong side, seeds: {first}\n" in result.stdout
    outcomes = {record.seed: record.outcome for record in records.read([log])}
    assert outcomes == {first: Outcome.WRONG_SIDE, second: Outcome.PASSED}
