"""Open-PSA's common-cause groups. Each set of members that can fail together is a basic event."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations

from ..._base.errors import unknown
from .estimates import Arithmetic, Estimate
from .events import BasicEvent
from .open_psa_names import Definition
from .open_psa_values import Values
from .tags import Tag

_MOST_EVENTS = 20_000
#: How far the factors of the phi model may be from a sum of 1.
_SUM_TOLERANCE = 1e-4
_ZERO, _ONE = Estimate.exactly(0.0), Estimate.exactly(1.0)

Shares = dict[int, Estimate]


def expanded(
    group: Definition, members: Sequence[str], values: Values
) -> list[tuple[BasicEvent, tuple[str, ...]]]:
    """The basic events of a group, with names such as ``[a b]``, and the members that each fails."""
    tag, size = group.tag, len(members)
    if (model := tag["model"]) not in _MODELS:
        raise tag.fault(unknown("model", model, _MODELS))
    parts = {part.kind.removesuffix("s"): part for part in tag.children}
    if size < 2 or len(tag.children) != 3 or parts.keys() != {"member", "distribution", "factor"}:
        raise tag.fault("a group needs two or more members, a distribution and its factors")
    first_level = {"beta-factor": size, "MGL": 2}.get(model, 1)
    factors = _factors(parts["factor"], range(first_level, size + 1), group.scope, values)
    total = sum(factor.nominal for factor in factors.values())
    if model == "phi-factor" and abs(total - 1) > _SUM_TOLERANCE:
        raise tag.fault(f"the factors sum to {total:g}; make that 1")
    if model == "alpha-factor" and not any(factor.low for factor in factors.values()):
        raise tag.fault("all the factors can be 0; give one above 0")
    try:
        shares = _MODELS[model](factors, size, values.operations)
        shares = {level: share for level, share in shares.items() if share.high}
        is_too_large = sum(math.comb(size, level) for level in shares) > _MOST_EVENTS
    except OverflowError:
        is_too_large = True
    if is_too_large:
        raise tag.fault(f"this group has over {_MOST_EVENTS:,} events; give it fewer levels")
    life = values.named(values.life(parts["distribution"], group.scope), group.name)
    return [
        (
            BasicEvent(f"[{' '.join(some)}]", tag.place, values.operations.share_of(life, share)),
            some,
        )
        for level, share in shares.items()
        for some in combinations(members, level)
    ]


def _factors(holder: Tag, levels: range, scope: str, values: Values) -> Shares:
    factors: Shares = {}
    level = levels.start - 1
    for tag in holder.children if holder.kind == "factors" else [holder]:
        if tag.kind != "factor":
            raise tag.unsupported("give a <factor>")
        level = tag.count("level") if "level" in tag.attributes else level + 1
        if level not in levels or level in factors:
            raise tag.fault(
                f"the level is {level}; give each from {levels[0]} to {levels[-1]} once"
            )
        factor = values.number(tag, values.of(tag, scope))
        if not 0 <= factor.nominal <= 1:
            raise tag.fault(f"the factor is {factor.nominal}; give a number from 0 to 1")
        factors[level] = factor._replace(low=max(factor.low, 0.0), high=min(factor.high, 1.0))
    if not factors or factors.keys() != set(levels[: len(factors)]):
        raise holder.fault(f"a level has no factor; give them without gaps from {levels[0]} on")
    return dict(sorted(factors.items()))


def _beta(factors: Shares, size: int, arithmetic: Arithmetic) -> Shares:
    return {1: arithmetic.monotone(operator.sub, _ONE, factors[size]), size: factors[size]}


def _greek_letters(factors: Shares, size: int, arithmetic: Arithmetic) -> Shares:
    """Each factor is the chance that a failure of one member fewer takes another with it."""
    shares, reached = {}, _ONE
    for level in range(1, len(factors) + 2):
        onward = factors.get(level + 1, _ZERO)
        stops = arithmetic.product(reached, arithmetic.monotone(operator.sub, _ONE, onward))
        shares[level] = stops.times(1 / math.comb(size - 1, level - 1))
        reached = arithmetic.product(reached, onward)
    return shares


def _alpha(factors: Shares, size: int, arithmetic: Arithmetic) -> Shares:
    """Each factor is the fraction of the events that fail so many members."""
    weights = {level: factor.times(level) for level, factor in factors.items()}
    total = reduce(partial(arithmetic.monotone, operator.add), weights.values())
    return {
        level: arithmetic.quotient(weight, total).times(1 / math.comb(size - 1, level - 1))
        for level, weight in weights.items()
    }


_MODELS: dict[str, Callable[[Shares, int, Arithmetic], Shares]] = {
    "beta-factor": _beta,
    "MGL": _greek_letters,
    "alpha-factor": _alpha,
    "phi-factor": lambda factors, size, arithmetic: factors,
}
