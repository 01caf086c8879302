"""The greatest value of a variable at which a claim is proved."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.docstrings import documented
from .._base.durations import duration
from .._base.errors import ModelError, ToleranceWarning, warn
from .._base.scalars import LARGEST_INPUT, interval_ends, number
from .._input.aliases import Duration
from .._queries.options import DEFAULT_RTOL, without_warnings
from .._results.bounds import Bounds, Verdict

#: Where a first proof is sought, as parts of the way from the low end to the high one. The low end
#: comes late, since a short test interval is dear to solve and one of 0 is refused.
_PROBES = (1, 1 / 4, 1 / 16, 1 / 128, 1 / 4096, 0, 3 / 4, 1 / 2, 1 / 8, 7 / 8, 5 / 8, 3 / 8)
#: The least `rtol`, and the part of the range that is told from 0.
_RESOLUTION = 1e-12
#: Brent's method takes at most the square of the steps of bisection.
_MOST_STEPS = 64**2
#: The sizes between which an excess is kept, so that it has a sign and can be interpolated.
_LEAST_EXCESS, _MOST_EXCESS = 1e-100, 1e100


@documented()
def largest(
    query: Callable[[float], Bounds],
    *,
    below: Duration | None = None,
    above: Duration | None = None,
    between: tuple[float, float],
    step: float | None = None,
    rtol: float = DEFAULT_RTOL,
) -> float:
    """The greatest x found at which ``query(x)`` is proved to be below a limit, or above one.

    The claim was proved at the very x that is returned. Unless that is the high end, it was not
    proved at some greater x within `rtol`, or at the next multiple of `step`. So if the claim holds
    up to some point and no further, x is that close to the point. Otherwise, as on a sawtooth, the
    claim may fail below x and hold again above it.

    A smooth query runs about eight times.

    Parameters
    ----------
    query : Callable[[float], Bounds]
        If its bounds are arrays, the claim must hold for every entry.
    below, above : Duration, optional
        The limit, as for `Bounds.below` or `Bounds.above`. Give one of them.
    between : tuple[float, float]
        The least and the greatest x, as numbers.
    step : float, optional
        Only its multiples are tried: 1 for a discrete chain, or 730 for whole months in hours.
        If it is an int, so is x.
    rtol : float, default 1e-06
        How close the search comes to an x without a proof, relative to x. Near 0 it stops at
        1e-12 of the range. It has no effect with `step`.

    Returns
    -------
    float

    Raises
    ------
    ModelError
        If the claim was proved at none of a dozen points that span the range.

    Warns
    -----
    ToleranceWarning
        If bounds that missed their tolerance may be all that keeps x from being greater.

    Examples
    --------
    The B10 life, by which at most a tenth of the pumps have failed:

    $pump
    >>> def unreliability(t):
    ...     return pump.hitting_probability("down", within=t)
    >>> round(im.largest(unreliability, below=0.1, between=(0, 100)), 3)
    5.268
    """
    if not callable(query):
        raise ModelError(f"query is a {type(query).__name__}; give a function from x to Bounds")
    if not _RESOLUTION <= (rtol := number("rtol", rtol)) < 1:
        raise ModelError(f"rtol is {rtol}; give a number from {_RESOLUTION} to below 1")
    search = _Search(query, _Claim.of(below, above), _Range.of(between, step))
    with without_warnings():
        search.find_a_proof()
        search.close_in(rtol)
    x, beyond = search.bracket()
    if beyond is not None and search.trials[beyond].is_doubtful:
        warn(
            ToleranceWarning(
                f"the claim is proved at {x:g}, but may hold further: at {beyond:g} the bounds "
                "missed their tolerance; accept that, or give the query more time"
            )
        )
    return x


class _Trial(NamedTuple):
    #: How far the bounds are past the limit. It is negative just if the claim is proved.
    excess: float
    #: The bound that is furthest on the wrong side.
    worst: float
    #: Whether the bounds missed their tolerance, and exact ones might prove the claim.
    is_doubtful: bool


class _Claim(NamedTuple):
    is_below: bool
    limit: Duration

    @classmethod
    def of(cls, below: Duration | None, above: Duration | None) -> _Claim:
        limits = [limit for limit in (below, above) if limit is not None]
        if len(limits) != 1:
            raise ModelError("give the limit as either below= or above=")
        return cls(below is not None, limits[0])

    def __str__(self) -> str:
        return f"{'below' if self.is_below else 'above'} {self.limit}"

    def tried_on(self, bounds: object) -> _Trial:
        if not isinstance(bounds, Bounds):
            raise ModelError(f"the query gave a {type(bounds).__name__}; return its Bounds")
        if not np.size(bounds.lower):
            raise ModelError("the query gave no bounds; ask for at least one time")
        limit = duration("the limit", self.limit, bounds.unit)
        if self.is_below:
            verdicts, worst = bounds.below(limit), float(np.max(bounds.upper))
            distance, may_hold = _distance(worst, limit), bounds._ends()[-1].max() < limit
        else:
            verdicts, worst = bounds.above(limit), float(np.min(bounds.lower))
            distance, may_hold = _distance(worst, limit), bounds._ends()[-2].min() > limit
        is_proved = all(verdict is Verdict.HOLDS for verdict in np.ravel(np.array(verdicts)))
        return _Trial(-distance if is_proved else distance, worst, may_hold and not is_proved)


def _distance(value: float, limit: float) -> float:
    """On a log scale if there is one, where a small probability is nearly linear in log x."""
    if value == limit:
        return _LEAST_EXCESS
    gap = math.log(value) - math.log(limit) if value > 0 and limit > 0 else value - limit
    return min(max(abs(gap), _LEAST_EXCESS), _MOST_EXCESS)


class _Range(NamedTuple):
    low: float
    high: float
    step: float | None

    @classmethod
    def of(cls, between: object, step: float | None) -> _Range:
        low, high = interval_ends("between", between)
        if np.ndim(np.array(between)) == 0 or not -LARGEST_INPUT <= low <= high <= LARGEST_INPUT:
            raise ModelError(f"between is {between!r}; give two finite numbers, the lower first")
        if step is None:
            return cls(low, high, None)
        step = int(step) if isinstance(step, int | np.integer) else number("step", step)
        if not _RESOLUTION * max(-low, high) < step < math.inf:
            raise ModelError(f"step is {step}; give a number above {_RESOLUTION} of the ends")
        # An end such as 0.3 counts as a multiple of 0.1, though their quotient misses 3.
        first, last = (round(end / step, 9) for end in (low, high))
        if math.ceil(first) > math.floor(last):
            raise ModelError(f"no multiple of {step} lies between {low:g} and {high:g}; widen that")
        ends = (max(math.ceil(first) * step, low), min(math.floor(last) * step, high))
        return cls(*ends, step)

    def nearest(self, x: float) -> float:
        """The nearest value that may be tried."""
        multiple = x if self.step is None else round(x / self.step) * self.step
        return min(max(multiple, self.low), self.high)


class _Search:
    def __init__(self, query: Callable[[float], Bounds], claim: _Claim, within: _Range) -> None:
        self._query, self._claim, self._range = query, claim, within
        self.trials: dict[float, _Trial] = {}

    def find_a_proof(self) -> None:
        low, high, _ = self._range
        if any(self._excess((1 - part) * low + part * high) < 0 for part in _PROBES):
            return
        x, closest = min(self.trials.items(), key=lambda item: item[1].excess)
        is_doubtful = any(trial.is_doubtful for trial in self.trials.values())
        raise ModelError(
            f"the query isn't proved {self._claim} at any of {len(self.trials)} points from "
            f"{low:g} to {high:g}; the closest bound is {closest.worst:g}, at {x:g}; change the "
            "range or the limit"
            + (", or give the query more time, as it missed its tolerance" if is_doubtful else "")
        )

    def bracket(self) -> tuple[float, float | None]:
        """The greatest x with a proof, and the next that was tried."""
        proved = max(x for x, trial in self.trials.items() if trial.excess < 0)
        return proved, min((x for x in self.trials if x > proved), default=None)

    def close_in(self, rtol: float) -> None:
        """Narrow the bracket by Brent's method, which only chooses the points to try."""
        from scipy.optimize import brentq

        low, high = self.bracket()
        if high is None:
            return
        if self._range.step is not None:
            rtol = self._range.step / max(-low, high)
        # The other half covers the rounding of x, and its being either end of the bracket.
        tolerance = math.log1p(rtol) / 2
        if low <= 0:
            near_zero = _RESOLUTION * (self._range.high - self._range.low) / 2
            brentq(self._excess, low, high, (), near_zero, np.float64(tolerance), _MOST_STEPS)
            return

        def on_log_scale(part: float) -> float:
            return self._excess(low ** (1 - part) * high**part)

        span = math.log(high) - math.log(low)
        if span > tolerance:
            brentq(on_log_scale, 0, 1, xtol=tolerance / span, maxiter=_MOST_STEPS)

    def _excess(self, x: float) -> float:
        if (x := self._range.nearest(x)) not in self.trials:
            self.trials[x] = self._claim.tried_on(self._query(x))
        return self.trials[x].excess
