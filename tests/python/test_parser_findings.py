"""Inputs on which a parser crashed, misread or hung. `tests/fuzz/run.py` looks for more."""

import pytest

import imarkov as im
from files import assert_entries, read_text
from imarkov._command.spelling import NameFinder

#: So long that a scan which is quadratic in it would take many minutes.
LONG = 300_000


def test_an_empty_list_of_rewards_goes_with_no_reward_models():
    text = "@type: CTMC\n@nr_states\n2\n@model\nstate 0 []\naction 0 []\n1 : 2\nstate 1\n"
    chain = read_text(text, ".drn")
    assert_entries(chain, {(0, 1): 2})
    assert not chain.rewards


def test_reward_models_of_one_name_are_refused_though_no_state_lists_amounts():
    text = "@type: CTMC\n@reward_models\nr r\n@nr_states\n1\n@model\nstate 0\n"
    with pytest.raises(im.ModelError, match="line 2.*the same name"):
        read_text(text, ".drn")


def test_a_long_gap_in_the_corner_of_a_matrix_is_scanned_once():
    chain = read_text(f"x{' ' * LONG}y,a,b\na,-1,1\nb,2,-2\n")
    assert_entries(chain, {("a", "b"): 1, ("b", "a"): 2})


def test_many_brackets_in_a_column_of_units_are_scanned_once():
    with pytest.raises(im.ModelError, match="line 2"):
        read_text(f"from,to,rate,unit\na,b,1,{'(' * LONG}x\n")


def test_a_note_that_starts_like_a_float_takes_no_exponential_time():
    with pytest.raises(im.ModelError, match="line 2.*not a number"):
        read_text(f"from,to,rate\r\na,b,1{'e' * 100} x\r\n")


def test_a_long_cell_is_read_whole():
    assert_entries(read_text(f"from,to,rate\na,b,1{' ' * 500}%\n"), {("a", "b"): 0.01})
    with pytest.raises(im.ModelError, match="too long for a number"):
        read_text(f"from,to,rate\na,b,0.{'1' * 500}\n")


@pytest.mark.parametrize(("negations", "expected"), [(2000, 1), (2001, 0)])
def test_an_event_on_the_command_line_may_be_negated_many_times(negations, expected):
    chain = im.ContinuousChain.from_transitions([("up", "down", 1)], initial="up")
    event = NameFinder(chain).event("!" * negations + "up")
    assert chain.probability(event, 0).lower == expected


@pytest.mark.parametrize("rank", ["-1", "0.5", "4e70"])
def test_a_rank_that_is_no_count_is_refused(rank):
    with pytest.raises(im.ModelError, match="line 3.*rank"):
        read_text(f"from,to,rate\na,b,1\n#: transition reward,r,a,b,3,{rank}\n")


@pytest.mark.parametrize("text", ["x,a,b\na,0,0\nb,0,0\n", "a,b,1.0\nl,a,2.0\nllB,2.0\n"])
def test_a_table_is_never_read_as_a_matrix_without_transitions(text):
    with pytest.raises(im.ModelError, match="line"):
        read_text(text, rounded=0.1)
