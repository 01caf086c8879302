"""The safety integrity levels of IEC 61508 in low demand mode, and a scale that shows them."""

import math
from typing import NamedTuple

from .._results.bounds import Bounds

#: Each level needs a PFDavg below its limit. No float lies between a limit and its decimal.
LIMITS = {1: 1e-1, 2: 1e-2, 3: 1e-3, 4: 1e-4}
#: The scale runs from this power of ten up to 1.
_LEAST_EXPONENT = -6


def level(pfd: float) -> int:
    """The highest level whose target `pfd` meets; 0 for none."""
    return max((sil for sil, limit in LIMITS.items() if pfd < limit), default=0)


def place(pfd: float) -> float:
    """Where `pfd` is on the scale, in percent from the left."""
    exponent = math.log10(max(pfd, 10.0**_LEAST_EXPONENT))
    return round(100 * (1 - exponent / _LEAST_EXPONENT), 2)


class Levels(NamedTuple):
    proved: int
    #: The best that the ranges leave possible.
    possible: int

    @classmethod
    def of(cls, pfd: Bounds) -> "Levels":
        return cls(level(float(pfd.upper)), level(float(pfd.lower)))
