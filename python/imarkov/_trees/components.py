"""The leaves of a fault tree: how each fails, and is found and repaired."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .._base.arrays import Mask
from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._base.scalars import number, whole
from .._input.aliases import Duration, Event, Rate
from .._models.model import Model
from .elements import Element, checked_name
from .quantities import Quantity, checked_probability, checked_rate

if TYPE_CHECKING:
    from .._chains.chain import Chain


@documented()
@dataclass(frozen=True)
class ProofTest:
    """A periodic test that takes no time, and finds failures that were hidden.

    Parameters
    ----------
    every : Duration
        The time between two tests.
    offset : Duration, default 0
        The time of the first test, up to `every`. With 0 it comes after a whole interval.
    coverage : Rate, default 1
        The part of the failure rate that it finds. The rest stays hidden, unless a test with a
        greater coverage finds it. That test also finds all that this one does.

    Examples
    --------
    >>> import imarkov as im
    >>> valve = im.Component("valve", failure=(1e-6, 3e-6), test=im.ProofTest(8760))
    >>> im.System(valve).time_average("failed", 87600)
    [0.00436723, 0.0130257]
    """

    every: Duration
    offset: Duration = 0
    coverage: Rate = 1


@documented()
@dataclass(frozen=True)
class Weibull:
    """A life that has ended by the time t with the probability ``1 - exp(-(t / scale) ** shape)``.

    Its component is never renewed, and must be under static gates alone.

    Parameters
    ----------
    shape : float
        Above 1 for wear, and below 1 for early failures.
    scale : Rate
        The characteristic life: a number, a pair or an `Expression`.

    Examples
    --------
    >>> import imarkov as im
    >>> bearing = im.Component("bearing", failure=im.Weibull(shape=2.5, scale=(4e4, 7e4)))
    >>> im.System(bearing).probability("failed", 2e4)
    [0.0426962, 0.162034]
    """

    shape: float
    scale: Rate


class Test(NamedTuple):
    every: Duration
    offset: Duration
    coverage: Quantity


class Channels(NamedTuple):
    """Like channels, of which some must work. A plain component is one of one."""

    needed: int = 1
    size: int = 1
    #: The rates of a channel's failures that only a test finds, and of those that show at once.
    undetected: Quantity = 0.0
    detected: Quantity = 0.0
    #: The part of each rate that fails every working channel.
    beta: Quantity = 0.0
    beta_detected: Quantity = 0.0
    repair: Quantity | None = None
    tests: tuple[Test, ...] = ()
    is_staggered: bool = False
    #: The chance that it is failed from the start.
    probability: Quantity = 0.0
    dormancy: Quantity = 0.0
    stages: int = 1


class Wear(NamedTuple):
    shape: float
    scale: Quantity


class GivenChain(NamedTuple):
    model: Model
    failed: Mask


Behaviour: TypeAlias = Channels | Wear | GivenChain


@documented()
class Component(Element):
    """A part that is failed or not: a basic event of a fault tree.

    Each rate or probability is a number, a ``(low, high)`` pair or an `Expression`. A pair becomes a
    parameter. That of the failure has the component's name, and the others such names as
    ``"pump.repair"``.

    Parameters
    ----------
    name : str
        The event that it is failed.
    failure : Rate or Weibull, optional
        The rate at which it fails.
    repair : Rate, optional
        The rate at which a repair ends. With a test, the repair starts when that finds the failure.
    probability : Rate, optional
        The chance that it is failed from the start.
    test : ProofTest or Iterable[ProofTest], optional
        Its failures stay hidden until one finds them. Without `repair` it is then renewed at once.
    dormancy : Rate, default 0
        The factor on its failure rate while it waits under a `Spare`: 0 is cold, and 1 hot.
    stages : int, default 1
        It fails after so many steps at the rate `failure`, which makes its life an Erlang one.

    Raises
    ------
    ModelError
        If it has no way to fail, or a value is out of its range.

    Examples
    --------
    >>> import imarkov as im
    >>> pump = im.Component("pump", failure=(0.01, 0.02), repair=(0.5, 1))
    >>> im.System(pump).probability("failed", 24)
    [0.00990099, 0.0384614]
    """

    _name: str
    _behaviour: Behaviour
    #: That of its rates and times, if it comes from a list that states units.
    _time_unit: TimeUnit | None = None

    def __init__(
        self,
        name: str,
        failure: Rate | Weibull | None = None,
        repair: Rate | None = None,
        *,
        probability: Rate | None = None,
        test: ProofTest | Iterable[ProofTest] | None = None,
        dormancy: Rate = 0,
        stages: int = 1,
    ) -> None:
        super().__init__((), checked_name(name))
        if failure is None and probability is None:
            raise ModelError(f"component {name!r} can't fail; give failure= or probability=")
        if isinstance(failure, Weibull):
            if any(each is not None for each in (repair, probability, test)) or stages != 1:
                raise ModelError(
                    f"component {name!r} has a Weibull life, which is never renewed; leave out "
                    "repair, probability, test and stages, or give a constant failure rate"
                )
            self._behaviour = _wear(name, failure)
            return
        given, tests = _Given(name), _tests(name, test)
        rate = 0.0 if failure is None else checked_rate(given.what("failure rate"), failure, name)
        own_name = name if failure is None else f"{name}.probability"
        chance = 0 if probability is None else probability
        self._behaviour = Channels(
            undetected=rate if tests else 0.0,
            detected=0.0 if tests else rate,
            repair=None if repair is None else given.rate("repair", repair),
            tests=tests,
            probability=checked_probability(given.what("probability"), chance, own_name),
            dormancy=given.rate("dormancy", dormancy),
            stages=whole(given.what("number of stages"), stages),
        )

    @classmethod
    def from_chain(cls, name: str, chain: Chain, failed: Event) -> Component:
        """A component that follows a chain, whatever the rest of the system does.

        It needs no crew, and can't wait under a `Spare`.

        Parameters
        ----------
        name : str
            The event that it is failed.
        chain : Chain
            One in continuous time, with an initial distribution. To be part of a product chain it
            must be given by intervals or parameters, without phases.
        failed : Event
            $Event

        Returns
        -------
        Component

        Raises
        ------
        ModelError
            If the chain is discrete, or has no initial distribution.

        Examples
        --------
        $pump
        >>> im.System(im.Component.from_chain("pump", pump, failed="down")).probability("pump", 24)
        [0.00990099, 0.0384614]
        """
        model = getattr(chain, "_model", None)
        if not isinstance(model, Model) or model.discrete:
            raise ModelError(f"component {name!r} is given {chain!r}; give a continuous-time chain")
        if chain._is_homogeneous:
            raise ModelError(
                f"component {name!r} is given a homogeneous chain; give the chain itself, and ask "
                "the system's homogeneous()"
            )
        if model.law is None:
            raise ModelError(f"the chain of component {name!r} has no start; give it initial=")
        result = cls._of(name, GivenChain(model, model.space.event(failed).copy()))
        result._time_unit = model.space.time_unit
        return result

    @classmethod
    def _of(cls, name: str, behaviour: Behaviour) -> Component:
        result = cls.__new__(cls)
        Element.__init__(result, (), checked_name(name))
        result._behaviour = behaviour
        return result


@documented()
def voting(
    name: str,
    needed: int,
    channels: int,
    *,
    undetected: Rate = 0,
    detected: Rate = 0,
    beta: Rate = 0,
    beta_detected: Rate | None = None,
    repair: Rate | None = None,
    test: ProofTest | Iterable[ProofTest] | None = None,
    staggered: bool = False,
    dormancy: Rate = 0,
) -> Component:
    """A group of like channels that works while `needed` of them do, as in IEC 61508.

    Each rate is that of one channel. A pair becomes a parameter that all the channels share, with
    a name such as ``"sensors.beta"``.

    Parameters
    ----------
    name : str
        The event that the group is failed.
    needed, channels : int
        The M and the N of "M out of N".
    undetected : Rate, default 0
        The rate of dangerous failures that only a proof test finds.
    detected : Rate, default 0
        The rate of those that diagnostics find at once.
    beta : Rate, default 0
        The part of `undetected` that has a common cause, and fails every working channel.
    beta_detected : Rate, optional
        The same for `detected`. It is `beta` by default.
    repair : Rate, optional
        The rate at which a channel's repair ends. Without it, a test renews at once what it finds,
        and a detected failure stays.
    test : ProofTest or Iterable[ProofTest], optional
        Each tests all the channels.
    staggered : bool, default False
        Whether the channels take turns, evenly spaced over each test's interval.
    dormancy : Rate, default 0
        The factor on its failure rates while it waits under a `Spare`.

    Returns
    -------
    Component

    Raises
    ------
    ModelError
        If more channels are needed than there are, or a value is out of its range.

    Examples
    --------
    >>> import imarkov as im
    >>> sensors = im.voting(
    ...     "sensors", 2, 3, undetected=(1e-6, 3e-6), beta=0.05, test=im.ProofTest(8760)
    ... )
    >>> im.System(sensors).time_average("failed", 87600)
    [0.000287485, 0.00126034]
    """
    given = _Given(checked_name(name))
    needed = whole(given.what("number of channels needed"), needed)
    count = whole(given.what("number of channels"), channels)
    if needed > count:
        raise ModelError(f"{name!r} needs {needed} of {count} channels; give the smaller one first")
    common = given.probability("beta", beta)
    group = Channels(
        needed,
        count,
        undetected=given.rate("undetected", undetected),
        detected=given.rate("detected", detected),
        beta=common,
        beta_detected=(
            common if beta_detected is None else given.probability("beta_detected", beta_detected)
        ),
        repair=None if repair is None else given.rate("repair", repair),
        tests=_tests(name, test),
        is_staggered=bool(staggered),
        dormancy=given.rate("dormancy", dormancy),
    )
    if group.undetected == 0 and group.detected == 0:
        raise ModelError(f"{name!r} can't fail; give undetected= or detected=")
    return Component._of(name, group)


class _Given(NamedTuple):
    """Checks the arguments of one component, and names their parameters after it."""

    owner: str

    def what(self, argument: str) -> str:
        return f"the {argument} of {self.owner!r}"

    def rate(self, argument: str, value: object) -> Quantity:
        return checked_rate(self.what(argument), value, f"{self.owner}.{argument}")

    def probability(self, argument: str, value: object) -> Quantity:
        return checked_probability(self.what(argument), value, f"{self.owner}.{argument}")


def _wear(name: str, life: Weibull) -> Wear:
    shape = number(f"the shape of {name!r}", life.shape)
    if not 0 < shape < math.inf:
        raise ModelError(f"the shape of {name!r} is {shape}; give a finite number above 0")
    return Wear(shape, checked_rate(f"the scale of {name!r}", life.scale, name))


def _tests(name: str, given: object) -> tuple[Test, ...]:
    tests = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    checked = []
    for i, test in enumerate(tests, 1):
        if not isinstance(test, ProofTest):
            raise ModelError(f"a test of {name!r} is {test!r}; give a ProofTest")
        argument = "coverage" if len(tests) == 1 else f"coverage{i}"
        checked.append(
            Test(test.every, test.offset, _Given(name).probability(argument, test.coverage))
        )
    return tuple(checked)
