"""The process that explores a PRISM program: its limits, its crashes and its end."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from checks import refused
from files import read_text

COUNTER = "ctmc module m x:int init 0; [] {guard} -> 1:(x'=x+1); endmodule"
ENDLESS = COUNTER.format(guard="true")
#: It takes minutes, in little memory.
SLOW = COUNTER.format(guard="&".join(["log(x+2, 2)>0"] * 500))
READER = """
import signal, sys, imarkov as im
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
try:
    im.read(sys.argv[1])
except (im.ModelError, KeyboardInterrupt) as error:
    print(repr(error), flush=True)
    sys.stdin.read()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


def test_max_states_is_the_most_that_a_program_may_reach():
    assert len(read_text(COUNTER.format(guard="x<99"), ".sm", max_states=100).states) == 100
    for text in (COUNTER.format(guard="x<100"), ENDLESS):
        with refused("over 100 states", "max_states"):
            read_text(text, ".sm", max_states=100)


def test_max_states_holds_among_the_start_states():
    with refused("over 100 states"):
        read_text("ctmc module m x:int; endmodule init true endinit", ".sm", max_states=100)


def test_one_action_cannot_have_outcomes_without_end():
    first = "dtmc module m x:bool; [a] true -> 0.5:(x'=true) + 0.5:true; endmodule"
    copies = "".join(f" module m{i} = m [x=x{i}] endmodule" for i in range(60))
    with refused("too many outcomes"):
        read_text(first + copies, ".pm", max_states=100)


def test_threads_may_read_at_once():
    texts = [COUNTER.format(guard=f"x<{n}") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        chains = pool.map(lambda text: read_text(text, ".sm"), texts)
    assert [len(chain.states) for chain in chains] == [1, 2, 3, 4]


def soon(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@contextmanager
def exploring(folder, text):
    """A script that is reading `text`, and the id of its child once that has its request."""
    (path := folder / "model.sm").write_text(text)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", READER, path], **pipes) as parent:

        def explorer():
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
            return [pid for pid in children if len(list(Path(f"/proc/{pid}/task").glob("*"))) > 1]

        try:
            yield parent, int(soon(explorer, 60)[0])
        finally:
            parent.kill()


@on_linux
def test_ctrl_c_ends_the_exploration(tmp_path):
    with exploring(tmp_path, SLOW) as (parent, child):
        parent.send_signal(signal.SIGINT)
        soon(lambda: has_ended(child), 2)
        assert parent.stdout.readline() == "KeyboardInterrupt()\n"


@on_linux
def test_a_killed_parent_leaves_no_child(tmp_path):
    with exploring(tmp_path, SLOW) as (parent, child):
        parent.kill()
        soon(lambda: has_ended(child), 2)


@on_linux
def test_a_crash_is_a_model_error(tmp_path):
    with exploring(tmp_path, SLOW) as (parent, child):
        os.kill(child, signal.SIGKILL)
        message = parent.stdout.readline()
        assert "ModelError" in message and "model.sm" in message and "ended early" in message


@on_linux
def test_a_lack_of_memory_is_a_model_error(tmp_path):
    import resource

    with exploring(tmp_path, ENDLESS) as (parent, child):
        resource.prlimit(child, resource.RLIMIT_DATA, (50_000_000,) * 2)
        message = parent.stdout.readline()
        assert "ModelError" in message and "memory" in message
