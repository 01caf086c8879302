"""The commands and their options. A query is one entry in `QUERIES`, named as its method is."""

import argparse
import enum
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple, NoReturn

from .._base.durations import SECONDS
from .._base.errors import ModelError
from .._chains.chain import Chain
from .._chains.decisions import Decisions, DiscreteDecisions
from .._chains.plain import DiscreteChain
from . import spelling, systems

_EPILOGUE = """\
examples:
  imarkov describe pump.csv
  imarkov probability pump.csv down --initial up --time 0..48 --plot down.png
  imarkov time-average cluster.tra not:minimum --relative 0.2 --below 1e-5
  imarkov hitting-probability plant.dft failed --factor 3 --within 8760
  imarkov hitting-time robot.tra goal --minimise --policy moves.csv
  imarkov check cluster.sm cluster.csl --const N=16,T=100 --factor 2
  imarkov report plant.xml study.html --time 87600 --sil 2

exit codes:
  0 done, or the limit holds   1 the limit fails   2 error   3 the limit is undecided"""

_SUBJECTS = {
    "EVENT": "states, labels, or a tree's events such as failed, joined by commas; not:EVENT is the complement",
    "REWARD": "a reward's name, an event, or values by state as in up=0,down=2.5 or down=2..3",
}
_TIMES = "times, inf, or ranges as in 0..100 and 0..100:11 (the number of points)"
_UNLESS_CONSTANT = "; a tree of constant probabilities needs none"


class QueryFlag(NamedTuple):
    """An option of some queries: its settings for argparse, and how it becomes an argument."""

    flag: str
    #: These, and the value that `read` gets, have the types that argparse gives them.
    settings: dict[str, Any]
    read: Callable[[spelling.NameFinder, Any], object] = lambda _, value: value
    #: The name of the argument, if it isn't that of the flag.
    keyword: str | None = None


def _event_option(flag: str, summary: str) -> QueryFlag:
    return QueryFlag(flag, {"metavar": "EVENT", "help": summary}, spelling.NameFinder.event)


_AVOID = _event_option("avoid", "count only paths that don't meet this first")
_UNTIL = _event_option("until", "stop collecting on reaching this")
_DISCOUNT = QueryFlag(
    "discount-rate", {"type": float, "default": 0.0, "metavar": "R", "help": "weigh by exp(-R t)"}
)
_FACTOR = QueryFlag("discount-factor", {"type": float, "metavar": "F", "help": "weigh by F**t"})
_SEEN = QueryFlag(
    "seen",
    {
        "action": "append",
        "nargs": 2,
        "required": True,
        "metavar": ("T", "EVENT"),
        "help": "an event seen at time T, or likelihoods as in up=0.1,down=0.9; may be repeated",
    },
    spelling.NameFinder.observations,
    "observations",
)


class Time(enum.Enum):
    """Whether a query takes a time."""

    NONE = enum.auto()
    REQUIRED = enum.auto()
    INFINITE_BY_DEFAULT = enum.auto()


class QueryCommand(NamedTuple):
    summary: str
    #: What the plot calls the value.
    quantity: str
    subject: str
    time: Time
    options: tuple[QueryFlag, ...] = ()
    counts_jumps: bool = False

    def arguments(
        self, chain: Chain | Decisions, args: Namespace
    ) -> tuple[list[object], dict[str, object]]:
        """The method's arguments by position, and by name."""
        names = spelling.NameFinder(chain)
        read: Callable[[str], object] = names.event if self.subject == "EVENT" else names.reward
        if self.counts_jumps and args.entries:
            read = names.entries
        found: list[object] = [read(args.subject)]
        if self.time is not Time.NONE:
            texts = args.time or (["inf"] if self.time is Time.INFINITE_BY_DEFAULT else None)
            times = texts and spelling.times(
                texts, discrete=isinstance(chain, DiscreteChain | DiscreteDecisions)
            )
            found.append(systems.needed_time(chain, times))
        named: dict[str, object] = {}
        for option in self.options:
            if (value := getattr(args, name := option.flag.replace("-", "_"))) is not None:
                named[option.keyword or name] = option.read(names, value)
        return found, named


QUERIES = {
    "probability": QueryCommand(
        "the probability of an event at a time", "probability of", "EVENT", Time.REQUIRED
    ),
    "expectation": QueryCommand(
        "the expected value at a time", "expectation of", "REWARD", Time.REQUIRED
    ),
    "hitting-probability": QueryCommand(
        "the probability of reaching an event",
        "probability of reaching",
        "EVENT",
        Time.INFINITE_BY_DEFAULT,
        (_AVOID,),
    ),
    "hitting-time": QueryCommand(
        "the mean time to reach an event", "mean time to", "EVENT", Time.NONE
    ),
    "accumulated": QueryCommand(
        "the reward collected by a time or an event",
        "accumulated",
        "REWARD",
        Time.INFINITE_BY_DEFAULT,
        (_UNTIL, _DISCOUNT, _FACTOR),
        counts_jumps=True,
    ),
    "time-average": QueryCommand(
        "the reward per unit of time",
        "time average of",
        "REWARD",
        Time.INFINITE_BY_DEFAULT,
        counts_jumps=True,
    ),
    "posterior": QueryCommand(
        "the expected value at a time, given observations",
        "posterior of",
        "REWARD",
        Time.REQUIRED,
        (_SEEN,),
    ),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ModelError(f"{message}; see {self.prog} --help")


def parser() -> ArgumentParser:
    top = _Parser(
        prog="imarkov",
        description="Guaranteed bounds for Markov chains with uncertain rates or probabilities.",
        epilog=_EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"imarkov {version('imarkov')}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> ArgumentParser:
        new = commands.add_parser(name, help=summary, description=summary)
        new.add_argument(
            "file", metavar="FILE", help="a .csv, .xlsx, .tra, .drn, .prism, .dft or .xml file"
        )
        _model_options(new.add_argument_group("the model").add_argument)
        _tree_options(new.add_argument_group("a fault tree").add_argument)
        return new

    def writer(name: str, summary: str, output: str) -> ArgumentParser:
        new = command(name, summary)
        new.add_argument("output", metavar="OUTPUT", help=output)
        new.add_argument("--force", action="store_true", help="replace OUTPUT if it exists")
        return new

    describe = command("describe", "the size, labels and rewards of a model")
    describe.add_argument("--format", choices=["table", "json"], default="table")
    for name, query in QUERIES.items():
        new = command(name, query.summary)
        new.add_argument("subject", metavar=query.subject, help=_SUBJECTS[query.subject])
        if query.time is not Time.NONE:
            new.add_argument(
                *("-t", "--time", *(["--within"] if name == "hitting-probability" else [])),
                action="extend",
                nargs="+",
                metavar="T",
                help=_TIMES
                + (_UNLESS_CONSTANT if query.time is Time.REQUIRED else "; inf by default"),
            )
        for option in query.options:
            new.add_argument(f"--{option.flag}", **option.settings)
        if query.counts_jumps:
            new.add_argument("--entries", action="store_true", help="count jumps into the event")
        _decision_options(new.add_argument_group("a decision process"))
        _answer_options(new.add_argument_group("the answer").add_argument)
    _check_options(command("check", "answer PRISM's properties").add_argument)
    writer("convert", "write a model in another format", "a .csv, .xlsx or .drn file")
    writer("draw", "draw a chain or a fault tree", "a .svg, .pdf, .png or .dot file")
    _cut_set_options(command("cut-sets", "the minimal cut sets of a fault tree").add_argument)
    _importance_options(command("importance", "how much each event of a tree matters").add_argument)
    _report_options(writer("report", "write a page for an assessor", "a .html file").add_argument)
    return top


def _model_options(add: Callable[..., object]) -> None:
    add("-i", "--initial", metavar="STATE", help="the start state, or a law as in a=0.9,b=0.1")
    add("--all-states", action="store_true", help="ignore the file's start state")
    add("--relative", type=float, metavar="R", help="widen each transition by R (0.2 is 20%%)")
    add("--factor", type=float, metavar="F", help="widen each transition by a factor F")
    add("--radius", type=float, metavar="R", help="widen each row by R in absolute sum")
    add("--keep-zeros", action="store_true", help="with --radius, allow no new transitions")
    add("--rounded", type=float, metavar="STEP", help="widen each entry by half its rounding step")
    add("--absorbing", action="append", metavar="STATE", help="a state that is never left")
    add("--time-unit", choices=list(SECONDS), help="the unit of times; rates are converted to it")
    add("--kind", choices=["rates", "probabilities"], help="where the file doesn't say")
    add(
        "--const",
        action="append",
        default=[],
        metavar="N=16",
        help="a constant or house event of the file, or a range as in lam=1e-6..3e-6",
    )
    add("--max-states", type=int, metavar="N", help="the most that a PRISM model may reach")
    add("--column", action="append", metavar="ROLE=HEADING", help="a column, as in lower=p05")
    add("--ignore", action="append", metavar="HEADING", help="a column to leave unread")
    add("--sheet", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="a table's decimal mark, . or ,")
    add("--encoding", help="that of a text file, if it is an unusual one")


def _tree_options(add: Callable[..., object]) -> None:
    add("--range", action="append", metavar="NAME=LOW..HIGH", help="that of an event or parameter")
    add("--top", metavar="GATE", help="the top event, if it isn't the file's only one")
    add("--crews", type=int, metavar="N", help="how many repairs can go on at once")
    add("--with", action="append", dest="others", metavar="FILE", help="another Open-PSA file")


def _decision_options(group: "argparse._ArgumentGroup") -> None:
    add = group.add_mutually_exclusive_group().add_argument
    for goal, extreme in (("maximise", "great"), ("minimise", "small")):
        add(
            *(f"--{goal}", f"--{goal.replace('ise', 'ize')}"),
            action="store_const",
            const=goal,
            dest="goal",
            help=f"pick the actions that make the value as {extreme} as it can be",
        )
    group.add_argument("--policy", metavar="TABLE", help="save the robust policy, as .csv or .xlsx")


def _check_options(add: Callable[..., object]) -> None:
    add("properties", metavar="PROPS", help="a .props, .pctl or .csl file, or a property as text")
    add("--homogeneous", "--constant", action="store_true", help="the unknown values never change")
    add("--format", choices=["table", "csv", "json"], default="table")
    _effort_options(add)


def _cut_set_options(add: Callable[..., object]) -> None:
    add("--max-order", type=int, metavar="N", help="leave out those of more events")
    add("--first", type=int, metavar="N", help="list so many; 20 in a table, and otherwise all")
    add("--format", choices=["table", "csv", "json"], default="table")


def _importance_options(add: Callable[..., object]) -> None:
    add("-t", "--time", type=float, metavar="T", help="the time" + _UNLESS_CONSTANT)
    _output_options(add)
    _effort_options(add)


def _report_options(add: Callable[..., object]) -> None:
    add("-t", "--time", type=float, metavar="T", help="the mission's length" + _UNLESS_CONSTANT)
    add("--sil", type=int, metavar="LEVEL", help="check a safety integrity level from 1 to 4")
    add("--limit", type=float, help="check that the measure is below LIMIT")
    add("--measure", choices=["average", "probability", "unreliability"], help="what is reported")
    add("--title", help="the heading of the page")
    add("--rtol", type=float, help="the relative tolerance; 1e-3 by default")
    add("--max-seconds", type=float, metavar="S", help="the limit on the time of each query")


def _answer_options(add: Callable[..., object]) -> None:
    _output_options(add)
    add("--below", type=float, metavar="LIMIT", help="check that the value is below LIMIT")
    add("--above", type=float, metavar="LIMIT", help="check that the value is above LIMIT")
    _effort_options(add)


def _output_options(add: Callable[..., object]) -> None:
    add("--homogeneous", "--constant", action="store_true", help="the unknown values never change")
    add("--format", choices=["table", "csv", "json"], default="table")
    add("--plot", metavar="PICTURE", help="also save a plot, as .png, .svg or .pdf")


def _effort_options(add: Callable[..., object]) -> None:
    add("--rtol", type=float, help="the relative tolerance; 1e-6, or 1e-3 with --homogeneous")
    add("--atol", type=float, help="the absolute tolerance; 1e-30 by default")
    add("--threads", type=int, metavar="N", help="one for each core by default")
    add("--max-seconds", type=float, metavar="S", help="settle for wider bounds after this long")
