"""The child process: a pickled request on standard input, and a pickled answer on its output."""

import os
import pickle
import signal
import sys
import threading

from . import Fault
from .explorer import Explored, Explorer
from .grammar import parsed
from .jani.model import translated

#: Enough for a few thousand operators in a row, and well short of overflowing the stack.
_MOST_FRAMES = 10_000


def main() -> None:
    # Ctrl-C is for the parent, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(_MOST_FRAMES)
    request = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pickle.dump(_answer(*request), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.flush()


def _end_with_parent() -> None:
    """The parent holds standard input open, and the system closes it however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _answer(
    text: str, is_jani: bool, constants: str, max_states: int
) -> Explored | tuple[str, int, str | None]:
    """The model, or else the arguments of a `Fault`."""
    try:
        program = translated(text) if is_jani else parsed(text)
        return Explorer(program, constants, max_states).explore()
    except Fault as fault:
        return fault.problem, fault.line, fault.option
    except (RecursionError, SyntaxError):
        return "an expression is nested too deeply, or has too many operators in a row", 0, None
    except MemoryError:
        return "there isn't enough memory to explore the program; make the model smaller", 0, None
