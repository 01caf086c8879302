"""The PRISM language, from its text to the reachable states and their transitions.

`grammar` parses a program, or `jani` makes one of a JANI model. `translation` turns it into Python
functions of a state, and `explorer` runs those. All of it happens in a child process, which imports
this folder as a package of its own in order to start quickly. So nothing here may import more than
the standard library.
"""


class Fault(Exception):
    """What is wrong with a program, and on which line; 0 if on none in particular.

    The name of the caller's `option`, if the remedy is one, ends the problem's last sentence.
    """

    def __init__(self, problem: str, line: int = 0, option: str | None = None) -> None:
        super().__init__(problem + (option or ""))
        self.problem, self.line, self.option = problem, line, option
