"""Decision processes in the PRISM language."""

import pickle
from fractions import Fraction

import pytest

import imarkov as im
import reference_data
from checks import assert_encloses, assert_precise
from files import read_text
from programs import random_program

GAME = """
module m
  s : [0..3];
  [go] s=0 -> [0.25, 0.5] : (s'=1) + [0.5, 0.75] : (s'=2);
  [go] s=0 -> 0.125 : (s'=1) + 0.875 : (s'=2);
  []   s=0 -> (s'=3);
endmodule
module n
  b : bool;
  [go] !b -> 0.5 : (b'=true) + 0.5 : true;
endmodule
label "won" = s=1;
rewards "cost" s=3 : 1; [go] true : 4; [] true : 7; endrewards
"""


@pytest.mark.parametrize("keyword", ["mdp", "nondeterministic", ""])
def test_each_enabled_command_is_an_action_with_a_name_of_its_own(keyword):
    process = read_text(keyword + GAME, ".nm")
    assert isinstance(process, im.DiscreteDecisions)
    assert process.actions((0, False)) == ["m.3", "go", "go#2"]
    assert_encloses(process.maximise().hitting_probability("won"), 0.25, 0.5)
    assert_precise(process.under({(0, False): "go#2"}).hitting_probability("won"), 0.125)


def test_actions_earn_once_and_a_deadlock_earns_only_for_its_state():
    process = read_text(GAME, ".nm")
    assert process.labels["deadlock"].sum() == 5
    assert_precise(process.minimise().accumulated("cost", 3), 4)
    assert_precise(process.maximise().accumulated("cost", 3), 9)


def test_a_program_without_a_choice_is_a_chain():
    chain = read_text("mdp module m s:[0..1]; [a] s=0 -> 0.5:(s'=1) + 0.5:true; endmodule", ".nm")
    assert isinstance(chain, im.DiscreteChain)
    assert_precise(chain.hitting_time({(1,)}), 2)


def test_the_states_keep_the_constants_and_formulas_for_properties():
    text = "const int N; const bool c = N > 1; formula f = s + // one more\n 1;" + GAME
    state = pickle.loads(pickle.dumps(read_text(text, ".nm", constants="N=2"))).states[0]
    assert dict(state._definitions) == {"N": "2", "c": "true", "f": "s + 1"}


@pytest.mark.parametrize("seed", range(3))
def test_storm_finds_the_same_best_and_worst_rewards(tmp_path, seed):
    stormpy = pytest.importorskip("stormpy")
    (path := tmp_path / "random.nm").write_text(random_program(seed, "mdp"))
    process = im.read(path)
    built = stormpy.build_model[float](stormpy.parse_prism_program(path, simplify=False))
    assert sum(len(process.actions(state)) or 1 for state in process.states) == built.nr_choices
    for goal, controller in (("max", process.maximise()), ("min", process.minimise())):
        result = stormpy.model_checking(built, stormpy.parse_property(f"R{goal}=? [C<=6]"))
        assert_precise(controller.accumulated("r", 6), result.get_value_vector()[0], rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "constants", "reward", "until", "most", "least"),
    [
        ("coin2_int", "K=2", "steps", "finished", ("75", "162.375"), ("280/9", "48")),
        (
            *("firewire_abst_int", "err=0.2,delay=10", "time", lambda state: state.s == 9),
            *(("262.2", "393.3"), ("119.12", "135.72")),
        ),
    ],
)
def test_prisms_published_values(name, constants, reward, until, most, least):
    if not reference_data.folder():
        pytest.skip(reference_data.MISSING)
    path = reference_data.folder().parent / "public" / "decisions" / "prism" / f"{name}.prism"
    process = im.read(path, constants=constants)
    for controller, ends in ((process.maximise(), most), (process.minimise(), least)):
        bounds = controller.accumulated(reward, until=until)
        assert_encloses(bounds, *map(Fraction, ends), rtol=1e-12)
