"""What each element of an Open-PSA expression computes. Times are in hours."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

from ..._base.errors import ModelError
from ..input_file import shortened
from .deviates import DEVIATES, histogram
from .estimates import NUMBER, Arithmetic, Estimate
from .events import Life, Schedule
from .tags import Tag


class MissionTime(NamedTuple):
    multiple: Estimate


class Bin(NamedTuple):
    end: float
    weight: float


Value: TypeAlias = Estimate | MissionTime | Life | Bin

#: These take one or more arguments, from the left.
_FOLDED: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "min": min,
    "max": max,
}
_MONOTONE: dict[str, Callable[[float], float]] = {
    "neg": operator.neg,
    **{name: getattr(math, name) for name in ("exp", "log", "log10", "sqrt", "ceil", "floor")},
    **{name: getattr(math, name) for name in ("acos", "asin", "atan", "sinh", "tanh")},
}
#: These take only precise arguments: so many, or with 0 any number.
_PRECISE: dict[str, tuple[Callable[..., float], int]] = {
    **{name: (getattr(math, name), 1) for name in ("cos", "cosh", "sin", "tan")},
    **{name: (getattr(operator, name), 2) for name in ("eq", "lt", "gt")},
    "df": (operator.ne, 2),
    "leq": (operator.le, 2),
    "geq": (operator.ge, 2),
    "mod": (lambda a, b: math.fmod(int(a), int(b)), 2),
    "abs": (abs, 1),
    "not": (operator.not_, 1),
    "and": (lambda *truths: all(truths), 0),
    "or": (lambda *truths: any(truths), 0),
}
LIVES = {"exponential": (2,), "GLM": (4,), "Weibull": (4,), "periodic-test": (4, 5)}


class Operations(Arithmetic):
    def value(self, tag: Tag, arguments: Sequence[Value]) -> Value:
        if not arguments:
            return _leaf(tag)
        _check_arguments(tag)
        try:
            return self._value(tag.kind, arguments)
        except ModelError as error:
            raise tag.fault(error) from None
        except (ArithmeticError, ValueError):
            problem = f"<{tag.kind}> has no finite value for some value of its arguments"
            raise tag.fault(f"{problem}; correct them, or narrow their ranges") from None

    def _value(self, kind: str, arguments: Sequence[Value]) -> Value:
        if kind in LIVES:
            return self._life(kind, [*map(number, arguments[:-1])], arguments[-1])
        if kind in ("mul", "div"):
            return reduce(self._times if kind == "mul" else self._over, arguments)
        if kind == "ite":
            return arguments[1] if self.fixed(arguments[0]) else arguments[2]
        if kind == "bin":
            return Bin(*map(self.fixed, arguments))
        if kind == "histogram":
            bins = [each for each in arguments[1:] if isinstance(each, Bin)]
            if not bins or len(bins) < len(arguments) - 1:
                raise ModelError("a histogram needs a lower end, and then only bins")
            ends, weights = zip(*bins, strict=True)
            return histogram([self.fixed(arguments[0]), *ends], weights)
        if kind in DEVIATES:
            return DEVIATES[kind][0](*map(self.fixed, arguments))
        if kind in _PRECISE:
            return Estimate.exactly(float(_PRECISE[kind][0](*map(self.fixed, arguments))))
        return self._monotone(kind, [*map(number, arguments)])

    def _monotone(self, kind: str, numbers: list[Estimate]) -> Estimate:
        if kind in _MONOTONE:
            return self.monotone(_MONOTONE[kind], *numbers)
        if kind == "pow":
            if numbers[0].low < 0:
                return Estimate.exactly(math.pow(*map(self.fixed, numbers)))
            return self.monotone(math.pow, *numbers)
        if kind == "mean":
            return self._monotone("add", numbers).times(1 / len(numbers))
        return reduce(partial(self.monotone, _FOLDED[kind]), numbers)

    def fixed(self, value: Value) -> float:
        """A number that can't have a range."""
        estimate = number(value)
        if estimate.low != estimate.high:
            raise ModelError("an argument has a range where one number is needed; give a number")
        self.absorbed.add(estimate.source)
        return estimate.nominal

    def _times(self, a: Value, b: Value) -> Value:
        a, b = (b, a) if isinstance(a, Estimate) else (a, b)
        if isinstance(a, MissionTime):
            return MissionTime(self.product(a.multiple, number(b)))
        if isinstance(a, Life):
            return self.share_of(a, number(b))
        return self.product(number(a), number(b))

    def _over(self, a: Value, b: Value) -> Value:
        if isinstance(a, Estimate):
            return self.quotient(a, number(b))
        return self._times(a, self.quotient(Estimate.exactly(1.0), number(b)))

    def share_of(self, life: Life, share: Estimate) -> Life:
        """The life whose probability at each time is this `share` of that of `life`."""
        if life.failure is None and life.probability is not None:
            return life._replace(probability=self.product(life.probability, share))
        return life._replace(share=self.product(life.share or Estimate.exactly(1.0), share))

    def _life(self, kind: str, numbers: list[Estimate], time: Value) -> Life | Estimate:
        """A life over the mission time, or its probability at a fixed time."""
        is_fixed = not isinstance(time, MissionTime)
        pace = time.multiple if isinstance(time, MissionTime) else number(time)
        if min(each.nominal for each in (*numbers, pace)) < 0:
            raise ModelError(f"an argument of <{kind}> is negative; give numbers from 0")
        if is_fixed:
            if kind not in _AT_FIXED_TIME:
                raise ModelError(f"<{kind}> at a fixed time isn't supported; give the mission time")
            from_zero = (each._replace(low=max(each.low, 0.0)) for each in (*numbers, pace))
            return self.monotone(_AT_FIXED_TIME[kind], *from_zero)
        if kind == "exponential":
            return Life(self.product(numbers[0], pace))
        if kind == "GLM":
            start, failure, repair = numbers
            return Life(
                self.product(failure, pace),
                probability=start.unless_zero(),
                repair=self.product(repair, pace).unless_zero(),
            )
        if kind == "Weibull":
            scale, shape, shift = numbers
            if self.fixed(shift):
                raise ModelError("a Weibull life that starts after time 0 isn't supported")
            if not (scale.low > 0 and self.fixed(shape)):
                raise ModelError("a Weibull life needs a scale and a shape above 0")
            return Life(self.quotient(scale, pace), shape=shape.nominal)
        failure, *repairs, interval, first = numbers
        every, offset = (self.fixed(each) / self.fixed(pace) for each in (interval, first))
        if every == 0 or offset > every:
            raise ModelError(
                f"tests every {interval.nominal:g} h from {first.nominal:g} h on aren't supported; "
                "give an interval above 0, and the first test within it"
            )
        return Life(
            self.product(failure, pace),
            repair=self.product(repairs[0], pace) if repairs else None,
            test=Schedule(every, offset),
        )


def number(value: Value) -> Estimate:
    if isinstance(value, Estimate):
        return value
    if isinstance(value, Bin):
        raise ModelError("a bin is outside a histogram; give a number")
    raise ModelError(
        "this depends on the mission time in a way that isn't supported; give that time, or a "
        "multiple of it, to exponential, GLM, Weibull or periodic-test, and at most multiply the "
        "result by a number"
    )


def _leaf(tag: Tag) -> Value:
    if tag.kind in ("float", "int"):
        if not (NUMBER.fullmatch(text := tag["value"]) and math.isfinite(float(text))):
            raise tag.fault(f"the value is {shortened(text)}; give a finite number such as 1.5e-3")
        return Estimate.exactly(float(text))
    if tag.kind in ("bool", "constant"):
        return Estimate.exactly(float(tag.truth()))
    if tag.kind == "pi":
        return Estimate.exactly(math.pi)
    if tag.kind == "system-mission-time":
        if tag.attributes.get("unit", "hours") != "hours":
            raise tag.fault("the mission time is in hours; remove its unit, and convert the rates")
        return MissionTime(Estimate.exactly(1.0))
    _check_arguments(tag)
    raise tag.fault(f"<{tag.kind}> is empty; give it arguments")


#: The numbers of arguments that each operation takes. With none, it takes any number.
_ARGUMENTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys((*_FOLDED, "mul", "div", "mean", "histogram"), ()),
    **dict.fromkeys(_MONOTONE, (1,)),
    **{kind: (count,) if count else () for kind, (_, count) in _PRECISE.items()},
    **{kind: counts for kind, (_, counts) in DEVIATES.items()},
    **LIVES,
    "pow": (2,),
    "bin": (2,),
    "ite": (3,),
}


def _check_arguments(tag: Tag) -> None:
    if tag.kind not in _ARGUMENTS:
        raise tag.unsupported("give a number, a parameter, a life or a deviate")
    if tag.kind == "periodic-test" and len(tag.children) == 11:
        raise tag.fault("a test that takes time or can fail isn't supported; give 4 or 5 arguments")
    if counts := _ARGUMENTS[tag.kind]:
        tag.check_children(*counts)


def _unavailability(start: float, failure: float, repair: float, time: float) -> float:
    total = failure + repair
    settled = -math.expm1(-total * time)
    return start * math.exp(-total * time) + (settled * failure / total if total else 0.0)


_AT_FIXED_TIME: dict[str, Callable[..., float]] = {
    "exponential": lambda rate, time: -math.expm1(-rate * time),
    "GLM": _unavailability,
    "Weibull": lambda scale, shape, shift, time: (
        -math.expm1(-math.pow(max(time - shift, 0) / scale, shape))
    ),
}
