"""From the basic events of a file to components, whose rates are named parameters."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.errors import ModelError, reworded, unknown
from ..._base.scalars import LARGEST_INPUT
from ..._input.parameters import Parameter
from ..._trees.components import Component, ProofTest, Weibull
from ..._trees.elements import And, Element
from ..._trees.quantities import Quantity
from .estimates import Estimate, Stretch
from .source import Place, Request

_UNSTRETCHED = Stretch()


class Schedule(NamedTuple):
    every: float
    offset: float


class Life(NamedTuple):
    """How a basic event comes about. With a `shape`, `failure` is the scale of a Weibull life."""

    failure: Estimate | None = None
    probability: Estimate | None = None
    repair: Estimate | None = None
    shape: float | None = None
    test: Schedule | None = None
    dormancy: Estimate = Estimate.exactly(0.0)
    stages: int = 1
    #: The chance that it follows this life at all. Otherwise it never occurs.
    share: Estimate | None = None


class BasicEvent(NamedTuple):
    name: str
    place: Place
    life: Life


class Use(NamedTuple):
    """A number that becomes a parameter, or a multiple of a shared one."""

    name: str
    place: Place
    estimate: Estimate
    stretch: Stretch = _UNSTRETCHED
    most: float = LARGEST_INPUT


def uses_of(event: BasicEvent, request: Request) -> Iterator[Use]:
    name, place, life = event
    if life.failure is not None:
        stretch = request.stretch._replace(shape=life.shape) if life.shape else request.stretch
        yield Use(name, place, life.failure, stretch)
    if (chance := life.probability) is not None:
        stretch = _UNSTRETCHED if chance.low == 1 else request.stretch
        yield Use(_probability_name(event), place, chance, stretch, most=1)
    if life.repair is not None:
        yield Use(f"{name}.repair", place, life.repair)
    if life.share is not None:
        yield Use(f"{name}.share", place, life.share, most=1)
    if not life.dormancy.is_plain:
        yield Use(f"{name}.dormancy", place, life.dormancy)


def element(event: BasicEvent, quantities: Mapping[str, Quantity]) -> Element:
    if event.life.share is None:
        return _component(event, event.name, quantities)
    share = f"{event.name}.share"
    life = _component(event, f"{event.name}.life", quantities)
    return And(Component(share, probability=quantities[share]), life, name=event.name)


def _component(event: BasicEvent, called: str, quantities: Mapping[str, Quantity]) -> Component:
    name, place, life = event
    failure: Quantity | Weibull | None = None
    if life.failure is not None:
        failure = quantities[name] if life.shape is None else Weibull(life.shape, quantities[name])
    dormancy = life.dormancy
    try:
        return Component(
            called,
            failure,
            life.repair and quantities[f"{name}.repair"],
            probability=life.probability and quantities[_probability_name(event)],
            test=life.test and ProofTest(*life.test),
            dormancy=dormancy.nominal if dormancy.is_plain else quantities[f"{name}.dormancy"],
            stages=life.stages,
        )
    except ModelError as error:
        raise place.fault(error) from None


def _probability_name(event: BasicEvent) -> str:
    return event.name if event.life.failure is None else f"{event.name}.probability"


def quantities(
    uses: Sequence[Use],
    request: Request,
    declared: Mapping[str, Estimate],
    absorbed: Collection[object],
) -> dict[str, Quantity]:
    """The quantity of each use, by its name.

    One of the `declared` parameters stays shared if all that depends on it is a multiple of it, and
    is widened alike. Otherwise each use gets a parameter of its own, which allows no less.
    """
    named = _by_name(uses)
    for name in request.ranges:
        if name not in named and name not in declared:
            raise reworded(unknown("name", name, [*named, *declared]), before="ranges has the ")
    by_source: dict[str | None, list[Use]] = defaultdict(list)
    for use in uses:
        source = use.estimate.source
        is_set = source in request.ranges and source not in named
        by_source[source].append(use._replace(stretch=_UNSTRETCHED) if is_set else use)
    result: dict[str, Quantity] = {}
    for source, users in by_source.items():
        shared = None
        if source is not None and source not in named and source not in absorbed:
            shared = _shared(source, declared[source], users)
        for use in users:
            if use.name in request.ranges:
                given = Estimate.between(*request.ranges[use.name], use.estimate.nominal)
                result[use.name] = _given(use, given)
            elif shared is None:
                result[use.name] = _parameter(use)
            else:
                multiple = use.estimate.multiple
                result[use.name] = shared if multiple == 1 else shared * multiple
    return result


def _by_name(uses: Sequence[Use]) -> dict[str, Use]:
    named: dict[str, Use] = {}
    for use in uses:
        if (first := named.setdefault(use.name, use)) is not use:
            raise use.place.defined_twice(use.name, first.place)
        if not 0 <= use.estimate.nominal <= use.most:
            raise use.place.fault(
                f"{use.name!r} has the value {use.estimate.nominal}; {_form(use)}"
            )
    return named


def _form(use: Use) -> str:
    return "give a probability from 0 to 1" if use.most == 1 else "give a finite number from 0"


def _shared(name: str, whole: Estimate, users: Sequence[Use]) -> Parameter | None:
    first = users[0]
    are_alike = all(
        (use.stretch, use.most) == (first.stretch, first.most)
        and 0 < use.estimate.multiple <= use.most
        for use in users
    )
    if len(users) > 1 and are_alike and whole.nominal <= first.most:
        return _parameter(first._replace(name=name, estimate=whole))
    return None


def _parameter(use: Use) -> Parameter:
    """Its range holds both the one that the file states and the stretched nominal value."""
    nominal, low, high, _, _ = use.estimate
    least, greatest = use.stretch.around(nominal)
    low, high = max(min(low, least), 0.0), max(high, greatest)
    if high > LARGEST_INPUT:
        raise use.place.fault(f"the range of {use.name!r} has no finite end; widen it less")
    return Parameter(low, min(high, use.most), use.name, nominal)


def _given(use: Use, given: Estimate) -> Parameter:
    if given.low < 0 or given.high > use.most:
        raise ModelError(f"the range of {use.name!r} is {given.low, given.high}; {_form(use)}")
    return Parameter(given.low, given.high, use.name, given.nominal)
