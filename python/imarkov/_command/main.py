"""The ``imarkov`` command."""

import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from .._base.errors import ModelError
from .._base.text import shown
from .._chains.decisions import Decisions
from .._chains.plain import PlainChain
from .._files.cells import read_name
from .._reading.models import read
from .._systems.system import System
from . import check, decisions, report, spelling, systems
from .commands import QUERIES, parser

_ERROR, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141
_READ_OPTIONS = (
    *("kind", "relative", "factor", "radius", "keep_zeros", "rounded"),
    *("sheet", "decimal", "encoding", "ignore", "max_states", "time_unit", "top", "crews"),
)
_QUERY_OPTIONS = ("rtol", "atol", "threads", "max_seconds")
_REPORT_OPTIONS = ("sil", "limit", "measure", "title", "rtol", "max_seconds")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(action="default"):
        warnings.showwarning = lambda message, *_, **__: _say("warning", message)
        try:
            code = _run(parser().parse_args(arguments))
            sys.stdout.flush()
            return code
        except KeyboardInterrupt:
            return _INTERRUPTED
        except BrokenPipeError:
            # Python flushes standard output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _BROKEN_PIPE
        except OSError as error:
            _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        except ModelError as error:
            _complain(error)
        except ImportError as error:
            _say("error", error)
        except Exception as error:  # noqa: BLE001 (a traceback's exit code 1 would read as a verdict)
            _say("error", f"{type(error).__name__}: {error}")
    return _ERROR


def _say(kind: str, message: object) -> None:
    print(f"imarkov: {kind}: {shown(' '.join(str(message).split()))}", file=sys.stderr)


def _complain(error: ModelError) -> None:
    _say("error", error._message.spelled(spelling.as_flags))


def _given(args: Namespace, names: Sequence[str]) -> dict[str, Any]:
    """The options that were typed. Only argparse knows their types."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _run(args: Namespace) -> int:
    if args.command == "check":
        return check.run(args, _load, _given(args, _QUERY_OPTIONS), _complain)
    model = _load(args)
    if args.command in QUERIES:
        return _query(model, args)
    if "output" in args and os.path.exists(args.output) and not args.force:
        raise ModelError(f"{args.output} exists; give --force to replace it")
    if args.command == "describe":
        facts = systems.facts(model) if isinstance(model, System) else report.facts(model)
        report.describe(facts, args.format)
    elif isinstance(model, Decisions):
        raise decisions.refusal(args.command, args)
    elif args.command == "convert":
        model.write(args.output)
    elif args.command == "draw":
        model.draw(args.output)
    elif not isinstance(model, System):
        raise ModelError(f"{args.command} needs a fault tree; give a .dft or .xml file")
    elif args.command == "cut-sets":
        systems.cut_sets(model, args)
    elif args.command == "importance":
        systems.importance(model, args, _given(args, _QUERY_OPTIONS))
    else:
        time = systems.needed_time(model, args.time)
        model.report(args.output, time, **_given(args, _REPORT_OPTIONS))
    return 0


def _query(chain: PlainChain | Decisions | System, args: Namespace) -> int:
    figure = report.new_figure(args.plot) if args.plot else None
    query = QUERIES[args.command]
    asked: object = decisions.asked(chain, args)
    if args.homogeneous and not isinstance(chain, Decisions):
        asked = chain.homogeneous()
    save_policy = decisions.policy_saver(args) if args.policy else None
    method = getattr(asked, args.command.replace("-", "_"))
    positional, named = query.arguments(chain, args)
    bounds = method(*positional, **named, **_given(args, _QUERY_OPTIONS))
    try:
        return report.answer(bounds, args)
    finally:
        # Neither a closed pipe nor a file that can't be saved may cost the other result.
        if save_policy is not None:
            save_policy(bounds)
        if figure is not None:
            report.save_plot(figure, bounds, args, quantity=f"{query.quantity} {args.subject}")


def _load(args: Namespace) -> PlainChain | Decisions | System:
    constants = ",".join(args.const) or None
    options = _given(args, _READ_OPTIONS)
    if args.column:
        options["columns"] = dict(map(spelling.column, args.column))
    if args.absorbing:
        options["absorbing"] = [read_name(state) for state in args.absorbing]
    if args.range:
        options["ranges"] = dict(map(spelling.named_range, args.range))
    chain = read([args.file, *(args.others or ())], constants=constants, **options)
    if isinstance(chain, System):
        if args.initial is not None or args.all_states:
            raise ModelError(
                "a fault tree says how it starts; leave out --initial and --all-states"
            )
        return chain
    if args.initial is not None:
        return chain.with_initial(spelling.NameFinder(chain).initial(args.initial))
    return chain.with_initial(None) if args.all_states else chain
