"""Properties against published results, Storm's model checker, and enumeration."""

import itertools
import math
import random
import re

import numpy as np
import pytest

import imarkov as im
import reference_data


@pytest.fixture
def public():
    if reference_data.folder() is None:
        pytest.skip(reference_data.MISSING)
    return reference_data.folder().parent / "public" / "decisions"


@pytest.mark.parametrize(
    ("name", "constants"),
    [
        ("coin2_int", {"K": 2}),
        ("firewire_abst_int", {"err": 0.2, "delay": 10}),
        ("imdp-reach-with-infty", {}),
        *(("robot", {"delta": delta}) for delta in (0.05, 0.25, 0.45)),
    ],
)
def test_prisms_published_results(public, name, constants):
    path = public / "prism" / f"{name}.prism.props"
    published = re.findall(r"// ?RESULT[^:]*: (.*?)(?://.*)?\n(.*)", path.read_text())
    found = im.read(path.with_suffix(""), constants=constants).check(path)
    delta = constants.get("delta", 0)
    names = {
        "p": 0.5 - delta,
        "q": 0.5 + delta,
        "true": im.Verdict.HOLDS,
        "false": im.Verdict.FAILS,
    }
    for (written, text), result in zip(published, found.values(), strict=True):
        expected = eval(written, names)
        if isinstance(result, im.Verdict):
            assert result is expected, text
        else:
            value = result.lower if "min=?" in text else result.upper
            # The shortest have six decimals, from an iteration that stopped early.
            assert value == pytest.approx(expected, rel=2e-6, abs=2e-6), text


def test_intervalmdps_robot(public):
    path = public / "intervalmdp" / "multiObj_robotIMDP.pctl"
    (found,) = im.read(path.with_suffix(".tra")).check(path).values()
    assert found.lower == pytest.approx(0.8946629826, rel=1e-6)


def random_program(seed, kind):
    """Six states, of which the last is a sink that earns nothing."""
    draw, lines = random.Random(seed), [kind, "module m s : [0..5];"]
    for state, action in itertools.product(range(5), "ab" if kind == "mdp" else "a"):
        first, second = draw.sample(range(6), 2)
        p = draw.choice([0.25, 0.5, 0.875])
        q = draw.choice([1, 3]) if kind == "ctmc" else 1 - p
        lines.append(f"[{action}] s={state} -> {p} : (s'={first}) + {q} : (s'={second});")
    lines += ["[] s=5 -> 1 : true;", "endmodule", 'label "goal" = s=3 | s=4;']
    lines.append('rewards "r" s<3 : s + 0.5; [a] true : 2; endrewards')
    return "\n".join(lines)


@pytest.mark.parametrize("kind", ["dtmc", "ctmc", "mdp"])
@pytest.mark.parametrize("seed", range(4))
def test_storm_finds_the_same_values(tmp_path, kind, seed):
    stormpy = pytest.importorskip("stormpy")
    (path := tmp_path / "random.prism").write_text(random_program(seed, kind))
    texts = [
        *('P# [ F "goal" ]', 'P# [ F<=3 "goal" ]', 'P# [ s!=1 U "goal" ]', "P# [ s<4 U<=4 s=2 ]"),
        *("P# [ G s!=2 ]", 'LRA# [ !"goal" ]', 'T# [ F "goal" | s=5 ]', 'R{"r"}# [ F "goal" ]'),
        *('R{"r"}# [ F s>2 ]', "R# [ C<=3 ]", "R# [ LRA ]"),
    ]
    # In continuous time, Storm's Poisson weights underflow for I=2, and it says so.
    in_steps = ["P# [ X s<3 ]", "P# [ F<3 s=2 ]", "R# [ I=2 ]"]
    texts += ["P# [ F[2,2] s<2 ]"] if kind == "ctmc" else in_steps
    aims = ["min=?", "max=?"] if kind == "mdp" else ["=?"]
    text = ";".join(each.replace("#", aim) for each in texts for aim in aims)
    program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    properties = stormpy.parse_properties(text, program)
    model = stormpy.build_model[float](program, properties)
    for (title, ours), asked in zip(im.read(path).check(text).items(), properties, strict=True):
        storms = stormpy.model_checking(model, asked).get_value(model.initial_states[0])
        assert tuple(ours) == pytest.approx((storms, storms), rel=1e-4, abs=1e-6), title


def reward_until_last_state(matrix, earned):
    """PRISM's value from each state of a precise chain whose last state is the goal."""
    inner = matrix[:-1, :-1]
    reach = np.linalg.matrix_power(np.eye(len(inner)) + inner, len(inner)) > 0
    is_stuck = ~(reach @ (matrix[:-1, -1] > 0))
    sure = ~(reach @ is_stuck)
    values = np.full(len(inner), math.inf)
    values[sure] = np.linalg.solve(np.eye(sure.sum()) - inner[np.ix_(sure, sure)], earned[sure])
    return values


def test_a_reward_until_a_goal_is_that_of_the_best_stationary_strategies():
    """Low ends and rewards of 0 make traps for both players. The states 3 and 4 are never left."""
    answered = []
    for seed in range(40):
        draw, rows, earned = random.Random(seed), {}, {}
        for choice in itertools.product(range(3), "ab"):
            rows[choice] = *draw.sample(range(5), 2), draw.choice([(0, 0.5), (0.25, 0.5), (1, 1)])
            earned[choice] = draw.choice([0, 0, 1, 2])
        moves = [(*c, x, (low, high)) for c, (x, _, (low, high)) in rows.items()]
        moves += [(*c, y, (1 - high, 1 - low)) for c, (_, y, (low, high)) in rows.items()]
        process = im.DiscreteDecisions.from_transitions(
            moves, states=range(5), labels={"goal": {4}}, rewards={"r": im.ActionReward(earned)}
        )
        values = np.zeros((8, 8, 4))
        for i, actions in enumerate(itertools.product("ab", repeat=3)):
            choices = list(enumerate(actions))
            for j, ends in enumerate(itertools.product(*(rows[c][2] for c in choices))):
                matrix = np.diag([0.0, 0, 0, 1, 1])
                for choice, p in zip(choices, ends, strict=True):
                    matrix[choice[0], list(rows[choice][:2])] = p, 1 - p
                amounts = np.array([*map(earned.get, choices), 0.0])
                values[i, j] = reward_until_last_state(matrix, amounts)
        for aim in (np.min, np.max):
            try:
                found = process.check(f'R{aim.__name__}=? [ F "goal" ]')
            except im.ModelError as error:
                assert "loop of zero reward" in str(error)
                continue
            answered.append(seed)
            for bound, nature in zip(found, (np.min, np.max), strict=True):
                expected = aim(nature(values, axis=1), axis=0)
                assert bound[:4] == pytest.approx(expected, rel=1e-5, abs=1e-12), seed
    assert len(answered) > 50
