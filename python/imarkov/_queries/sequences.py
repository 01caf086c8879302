"""Asking the core for the maximal state sequences."""

from functools import partial

from .._base.errors import ModelError, ToleranceWarning, warn
from .._core import Sequences as CoreSequences
from .._models.model import Model
from .._results.sequences import Sequences
from .evidence import evidence_of, rereadable
from .options import QUERY_KEYWORDS, WARN_IF_WIDE, QueryOptions
from .solving import call, law_of
from .tolerance import SHORTFALLS

SEQUENCE_KEYWORDS = tuple(keyword for keyword in QUERY_KEYWORDS if keyword.name != "witness")


def maximal_sequences(
    model: Model,
    observations: object,
    reading: object,
    options: QueryOptions,
    *,
    is_homogeneous: bool,
) -> Sequences:
    """A homogeneous chain gets the sequences of its whole set, which include its own."""
    if not (isinstance(reading, str) and reading in ("any", "markov")):
        raise ModelError(f"reading is {reading!r}; give 'any' or 'markov'")
    if options.get("witness"):
        raise ModelError("sequences have no witness; leave it out")
    seen = rereadable(observations)
    records = [evidence_of(space, seen) for space in model.names.spaces]
    job = partial(CoreSequences, model.core, records, model.names.space_of, reading == "markov")
    found = call(job, model.space.states, law_of(model, options), options)
    if (shortfall := SHORTFALLS[found.stop]) and WARN_IF_WIDE.get():
        warn(
            ToleranceWarning(
                f"no maximal sequence is left out, but others may be left in, because "
                f"{shortfall.reason}; accept them, or {shortfall.remedy}"
            )
        )
    is_exact = found.exact and not is_homogeneous
    return Sequences(found, model.space.states, model.space.time_unit, is_exact=is_exact)
