"""What every writer needs: a chain's transitions, and a safe way to put a file in place."""

import math
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np

from .._base.arrays import pair_keys
from .._base.errors import ModelError
from .._input.parameters import Parameter
from .._input.reward_structures import Part, RewardStructure, Term
from .._models.model import Model
from .._models.parallel_transitions import ranked_pairs
from .._sets.kinds import NO_MONOMIAL, IntervalSet, ParametricSet
from .contents import Entries


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place only once the block has finished."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".imarkov-{secrets.token_hex(8)}{path.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def transitions(model: Model) -> Entries:
    """The transitions that have an effect, by source and then by target."""
    rows = _fixed(model.matrices) if isinstance(model.matrices, ParametricSet) else model.matrices
    if not isinstance(rows, IntervalSet) or not rows.is_box:
        raise ModelError(
            "a file holds an interval for each transition, which can't describe this chain's set; "
            "keep the code that builds it, or write its precise matrix and widen that on reading"
        )
    sources, targets = rows.pattern.sources(), rows.pattern.targets
    detailed = (reward.in_detail() for reward in model.space.rewards.values())
    size = rows.pattern.size
    keys = pair_keys(sources, targets, size)
    earns = np.isin(keys, ranked_pairs(detailed, size))
    can_happen = (rows.high > 0) & (rows.discrete | (sources != targets))
    kept = np.flatnonzero(earns | can_happen)
    kept = kept[np.argsort(keys[kept], kind="stable")]
    lines = np.zeros(len(kept), np.int32)
    return Entries(sources[kept], targets[kept], rows.low[kept], rows.high[kept], lines)


def rewards(model: Model) -> dict[Hashable, RewardStructure]:
    """The rewards, with each parameter's single value in its place."""

    def fixed(term: Term[Part]) -> Term[Part]:
        _check_fixed(parameters := [p for p in term.factors if isinstance(p, Parameter)])
        weight = math.prod((Fraction(p.low) for p in parameters), start=term.weight)
        return Term(weight, term.part, tuple(f for f in term.factors if f not in parameters))

    return {
        name: RewardStructure(map(fixed, r.terms)) for name, r in model.space.listed_rewards.items()
    }


def _check_fixed(parameters: Iterable[Parameter]) -> None:
    if free := [p for p in parameters if p.low < p.high]:
        raise ModelError(
            f"a file can't hold the parameter {free[0]}, since separate intervals would describe "
            "a larger set; write chain.nominal(), or keep the code that builds it"
        )


def _fixed(rows: ParametricSet) -> IntervalSet:
    """The intervals that remain once every parameter is a single number."""
    _check_fixed(rows.parameters)
    terms = rows.terms
    products = [math.prod(Fraction(rows.parameters[p].low) for p in m) for m in terms.monomials]
    pairs = list(zip(terms.pattern.sources().tolist(), terms.pattern.targets.tolist(), strict=True))
    low, high = terms.first.copy(), terms.second.copy()
    totals: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
    symbolic = np.flatnonzero(terms.indices != NO_MONOMIAL)
    for at in symbolic:
        totals[pairs[at]] += (Fraction(low[at]) + Fraction(high[at])) * products[terms.indices[at]]
    for at in symbolic:
        low[at] = high[at] = max(float(totals.pop(pairs[at], 0)), 0)
    return IntervalSet(terms.discrete, terms.pattern, low, high)
