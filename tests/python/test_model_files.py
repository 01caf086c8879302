"""PRISM's and Storm's files."""

import math
import pickle
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imarkov as im
import reference_data
from checks import assert_consistent, assert_encloses, assert_identical, assert_precise, refused
from files import assert_same_chain, damaged, read_files, read_text, round_trip

QUEUE = im.ContinuousChain.from_transitions(
    [(0, 1, (1, 2)), (1, 0, (3, 4)), (1, 2, (1, 2)), (2, 1, 1 / 3)],
    labels={"full": 2},
    rewards={"cost": im.Reward([0, 1, 2]) + 5 * im.Jumps(2, 1)},
    initial=0,
)
PRISM = {
    "q.tra": "# Transitions (CTMC)\n3 4\n0 1 [1,2] in\n1 0 [3,4]\n1 2 [1,2] in\n2 1 1/3\n",
    "q.lab": '# Labels\n0="init" 1="full"\n0: 0\n2: 1\n',
    "q1.srew": '# Reward structure "cost"\n# State rewards\n3 2\n1 1\n2 2\n',
    "q1.trew": '# Reward structure "cost"\n# Transition rewards\n3 1\n2 1 5\n',
}
VALUES = "# States\n(n,busy)\n0:(0,false)\n1:(1,true)\n2:(2,true)\n"
STORM = {
    "q.tra": "ctmc\n0 1 [1,2]\n1 0 [3,4]\n1 2 [1,2]\n2 1 1/3\n",
    "q.lab": "#DECLARATION\ninit full\n#END\n0 init\n2 full\n",
    "q.cost.state.rew": "1 1\n2 2\n",
    "q.cost.trans.rew": "2 1 5\n",
}
DRN = """// A queue
@type: CTMC
@parameters

@reward_models
cost
@nr_states
3
@model
state 0 ![1, 2] init [0]
\taction 0 [0]
\t\t1 : [1, 2]
state 1 ![4, 6] [[1, 1]]
//[n=1]
\taction __NOLABEL__
\t\t0 : [3, 4]
\t\t2 : [1, 2]
state 2 !0.3333333333 [2] full
\taction serve [5]
\t\t1 : 1/3
"""
ROWS = "# Transitions (CTMC)\n3 4\n0 [1,2]:1:in\n1 [3,4]:0 [1,2]:2\n2 1/3:1\n"
FORMS = {
    "prism": PRISM,
    "prism rows": PRISM | {"q.tra": ROWS},
    "prism on Windows": {n: "\ufeff" + text.replace("\n", "\r\n\r\n") for n, text in PRISM.items()},
    "storm": STORM,
    "drn": {"q.drn": DRN},
}


def assert_is_the_queue(chain):
    assert_same_chain(chain, QUEUE)
    assert_identical(chain.probability("full", 2), QUEUE.probability("full", 2))
    assert_identical(chain.accumulated("cost", 2), QUEUE.accumulated("cost", 2))


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_bounds(form):
    assert_is_the_queue(read_files(FORMS[form]))


def test_drn_keeps_labels_rewards_and_the_start_state():
    assert_is_the_queue(round_trip(QUEUE, ".drn"))
    assert_is_the_queue(round_trip(read_files(PRISM), ".drn"))
    assert round_trip(QUEUE.with_initial(None), ".drn").initial is None


def test_a_state_may_be_called_init():
    chain = im.ContinuousChain.from_transitions([("new", "init", 1)], initial="new")
    assert round_trip(chain, ".drn").initial == "new"


def test_many_empty_labels_or_rewards_cannot_exhaust_memory():
    labels = " ".join(f'{i}="l{i}"' for i in range(10_000))
    with refused("10,000 labels"):
        read_files({"m.tra": "100000 1\n0 1 2\n", "m.lab": labels})
    states = "".join(f"state {i}\n" for i in range(10_000))
    with refused("line 2", "@reward_models"):
        header = f"@type: CTMC\n@reward_models\n{labels}\n@nr_states\n10000\n@model\n"
        read_text(header + states, ".drn")


def test_states_are_the_values_of_the_variables():
    chain = pickle.loads(pickle.dumps(read_files(PRISM | {"q.sta": VALUES})))
    assert (chain.states, chain.initial) == (((0, False), (1, True), (2, True)), (0, False))
    assert_identical(chain.probability(lambda s: s.busy, 1), QUEUE.probability({1, 2}, 1))


def test_rewards_of_another_model_are_left_alone():
    assert not read_files(PRISM | {"q1.tra": PRISM["q.tra"]}).rewards


def ring(n, rewards, **options):
    """Each state moves on at rate 2, and earns its entry of `rewards` in doing so."""
    tra = "".join(f"{x} {(x + 1) % n} 2\n" for x in range(n))
    trew = "".join(f"{x} {(x + 1) % n} {rewards[x]}\n" for x in range(n))
    return read_files({"r.tra": f"{n} {n}\n{tra}", "r.trew": f"{n} {n}\n{trew}"}, **options)


def test_each_transition_may_have_a_reward_of_its_own():
    # The k-th jump from state 0 earns k, so N jumps earn N (N + 1) / 2, with N Poisson of mean 2.
    chain = ring(20_000, range(1, 20_001), initial=0)
    assert_precise(chain.accumulated("reward", 1), 4, rtol=1e-12)


@pytest.mark.parametrize("widening", [{"relative": 0.5}, {"radius": 1}])
def test_rewards_of_transitions_follow_the_rates_and_combine_with_others(widening):
    chain = ring(4, [3, 0, -1, 7], **widening)
    spelled = 3 * im.Jumps(0, 1) - im.Jumps(2, 3) + 7 * im.Jumps(3, 0)
    extra = im.Jumps(None, {1, 2})
    combined = chain.accumulated(2 * im.Reward("reward") + extra, 1)
    assert_consistent(combined, chain.accumulated(2 * spelled + extra, 1))


def test_a_continuous_self_loop_still_earns():
    files = {"m.tra": "ctmc\n0 0 4\n", "m.trans.rew": "0 0 0.5\n"}
    assert_precise(read_files(files, initial=0).accumulated("reward", 3), 6)


def test_an_interval_reward_is_one_reward_whose_ends_have_names():
    chain = read_text(DRN.replace("[[1, 1]]", "[[1, 3]]").replace("[5]", "[0]"), ".drn")
    assert list(chain.rewards) == ["cost"]
    assert_encloses(chain.with_initial(None).expectation("cost", 0), [0, 1, 2], [0, 3, 2])
    for name, values in {"cost_lower": [0, 1, 2], "cost_upper": [0, 3, 2]}.items():
        assert list(chain.rewards[name]) == values
        assert_precise(chain.with_initial(None).expectation(name, 0), values)


def test_a_reward_named_as_a_label_is_renamed():
    with pytest.warns(im.ModelWarning, match="full_reward"):
        assert list(read_text(DRN.replace("cost", "full"), ".drn").rewards) == ["full_reward"]


def test_an_untyped_file_is_continuous_only_if_it_can_be_nothing_else():
    assert isinstance(read_text("2 2\n0 1 3\n1 0 0.5\n", ".tra"), im.ContinuousChain)
    for text in ["2 2\n0 1 1\n1 0 1\n", "2 2\n0 1 0.2\n1 0 0.1\n", "2 2\n0 1 10\n1 0 1\n"]:
        with refused("rates or probabilities"):
            read_text(text, ".tra")
        assert isinstance(read_text(text, ".tra", kind="rates"), im.ContinuousChain)


def test_a_decision_process_without_real_choices_is_a_chain():
    chain = read_text("2 2 3\n0 0 0 0.5 a\n0 0 1 0.5 a\n1 0 1 1 0\n", ".tra", initial=0)
    assert_precise(chain.probability(1, 2), 0.75)


@pytest.mark.parametrize(
    ("name", "old", "new", "mentions"),
    [
        ("q.tra", "3 4", "3 5", ["line 2", "cut short"]),
        ("q.tra", "3 4", "3000000000000 4", ["line 2", "states"]),
        ("q.tra", "3 4", "3 4000000000000", ["line 2", "promises"]),
        ("q.tra", "CTMC", "POMDP", ["POMDP"]),
        ("q.tra", "1 2 [", "1 3 [", ["line 5", "no state 3"]),
        ("q.tra", "[3,4]", "[4,3]", ["line 4", "swap"]),
        ("q.tra", "1/3", "0,3", ["line 6", '"0,3"']),
        ("q.tra", "1/3", "1 3", ["line 6", "too many"]),
        ("q.tra", PRISM["q.tra"], "dtmc\n0 2000000000 1\n", ["without gaps"]),
        ("q.lab", "2: 1", "2: 7", ["line 4", "declared"]),
        ("q.lab", "2: 1", "9: 1", ["line 4", "no state 9"]),
        ("q.sta", "(2,true)", "(1,true)", ["line 5", "of its own"]),
        ("q.sta", "2:(2,true)\n", "", ["2 states"]),
        ("q1.srew", "3 2", "4 2", ["line 3", "4 states"]),
        ("q1.trew", "2 1 5", "2 0 5", ["line 4", "no such transition"]),
        ("q.drn", "CTMC", "Markov Automaton", ["line 2", "Markov Automaton"]),
        ("q.drn", "@parameters\n", "@parameters\np q", ["line 3", "parameters"]),
        ("q.drn", "\n3\n", "\n3000000000000\n", ["line 7", "3 states follow"]),
        ("q.drn", "state 2", "state 7", ["line 18", "expected state 2"]),
        ("q.drn", "\t\t2 : [1, 2]\n", "", ["line 13", "exit rate"]),
        ("q.drn", "\t\t2 :", "\taction 1\n\t\t2 :", ["line 17", "choices"]),
        ("q.drn", "[5]", "[5, 6]", ["line 19", "reward_models"]),
        ("q.drn", "0 : [3, 4]", "0 [3, 4]", ["line 16", "target : value"]),
    ],
)
def test_a_broken_file_gets_the_file_the_line_and_the_cause(name, old, new, mentions):
    files = {"q.drn": DRN} if name == "q.drn" else PRISM | {"q.sta": VALUES}
    assert old in files[name]
    with refused(name, *mentions):
        read_files(files | {name: files[name].replace(old, new)})


@pytest.mark.parametrize("form", ["prism", "prism rows", "storm", "drn"])
@settings(max_examples=100)
@given(data=st.data())
def test_a_damaged_file_loads_or_is_refused_by_name(form, data):
    files = FORMS[form] | {"q.sta": VALUES}
    name = data.draw(st.sampled_from(list(files)))
    with warnings.catch_warnings(action="ignore", category=im.ModelWarning):
        try:
            assert len(read_files(files | {name: data.draw(damaged(files[name]))}).states) > 0
        except im.ModelError as error:
            assert any(name in str(error) for name in files)


@pytest.fixture
def samples():
    if reference_data.folder() is None:
        pytest.skip(reference_data.MISSING)
    return reference_data.folder().parent / "files"


def test_every_sample_loads(samples):
    paths = [path for suffix in ("tra", "drn") for path in samples.glob(f"*/*.{suffix}")]
    assert paths
    for path in paths:
        model = im.read(path)
        assert len(model.states) > 1
        assert isinstance(model, im.Decisions) == ("robot" in path.name)


def test_the_cluster_gives_the_same_bounds_from_prism_storm_and_a_table(samples):
    names = ["prism/cluster.sm.tra", "prism/cluster.2018.tra", "storm/cluster2.drn"]
    chains = [im.read(samples / name, relative=0.2) for name in names]
    first = chains[0]
    chains.append(round_trip(first, ".csv", initial=first.initial, labels=first.labels))
    for chain in chains:
        bounds = chain.probability(im.Not("minimum"), 20)
        # From integrating the lower and upper rate operators in plain floating point.
        assert tuple(bounds) == pytest.approx((9.703465e-7, 4.872770e-6), rel=2e-6)


def test_rewards_per_transition_and_per_action_agree_on_the_precise_cluster(samples):
    names = ["prism/cluster.sm.tra", "stormpy_export/cluster_N2.drn"]
    for reward in ("num_repairs", "percent_op", "time_not_min"):
        prism, storm = (im.read(samples / name).accumulated(reward, 50) for name in names)
        assert tuple(prism) == pytest.approx(tuple(storm), rel=3e-6)


def test_storms_samples_give_the_values_that_its_tests_expect(samples):
    def cost(name):
        return tuple(im.read(samples / "storm" / name).accumulated("cost", until="target"))

    assert cost("tiny-03.drn") == pytest.approx((6.5, 8.5))
    assert cost("tiny-04.drn") == (math.inf, math.inf)
    crowds = im.read(samples / "storm/crowds-quotient-3-5.drn")
    assert tuple(crowds.hitting_probability("observe0Greater1")) == pytest.approx(
        (0.1383409, 0.1383409), rel=2e-6
    )


@pytest.fixture
def stormpy():
    return pytest.importorskip("stormpy", reason='needs stormpy: pip install ".[prism]"')


@pytest.mark.parametrize("relative", [None, 0.2])
def test_stormpy_reads_the_discrete_files_that_we_write(stormpy, tmp_path, relative):
    names = {"states": ["a b", "c", "end"], "labels": {"is done": "end"}, "initial": "a b"}
    matrix = [[0, 0.7, 0.3], [0.6, 0.3, 0.1], [0, 0, 0]]
    chain = im.DiscreteChain.from_matrix(matrix, relative, rewards={"cost": [1, 2, 0]}, **names)
    chain.write(path := tmp_path / "out.drn")
    model = stormpy.build_model_from_drn[stormpy.Interval if relative else float](str(path))
    assert (list(model.initial_states), list(model.reward_models)) == ([0], ["cost"])
    assert list(model.labeling.get_states("is done")) == [2]
    model.labeling.add_label("done")
    model.labeling.add_label_to_state("done", 2)
    modes = stormpy.UncertaintyResolutionMode
    values = [
        stormpy.model_checking(
            model, stormpy.parse_property('P=? [F<=4 "done"]'), uncertainty_resolution_mode=mode
        ).get_value_vector()[0]
        for mode in ((modes.MINIMIZE, modes.MAXIMIZE) if relative else (None, None))
    ]
    assert values == pytest.approx(list(chain.hitting_probability("is done", 4)), rel=1e-9)


def test_stormpy_adds_up_the_parallel_transitions_that_we_write(stormpy, tmp_path):
    chain = im.DiscreteChain.from_transitions([(0, 1, 0.25), (0, 0, 0.5), (0, 1, 0.25)])
    chain.write(path := tmp_path / "out.drn")
    model = stormpy.build_model_from_drn[float](str(path))
    row = model.transition_matrix.get_row(0)
    assert [(entry.column, entry.value) for entry in row] == [(0, 0.5), (1, 0.5)]
