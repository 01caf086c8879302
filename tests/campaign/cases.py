"""A case: one query as Python source, with its kind and its judge."""

import inspect
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.sparse as sp

import builders
import imarkov as im

ONE_SIDED = ("lower_expectation", "upper_expectation")

#: The scale of a tolerance may be taken at the far end of the error.
_SLIGHTLY_MORE = 1.02

_HELPERS = dict(inspect.getmembers(builders, inspect.isfunction))
_NAMES = {"im": im, "np": np, "sp": sp, "inf": math.inf, **_HELPERS}
_IMPORTS = {
    "inf": "from math import inf",
    "np": "import numpy as np",
    "sp": "import scipy.sparse as sp",
    "im": "import imarkov as im",
}


@dataclass(frozen=True)
class Case:
    #: The source of the chain.
    chain: str
    query: str
    #: The source of the query's arguments, without its options.
    arguments: str
    options: dict
    #: Takes the bounds, or None if the query was refused, and describes each fault that it finds.
    judge: Callable
    set_kind: str
    states: int
    reading: str = "general"
    #: Whether the answer is known to keep one sign, so that no scale exceeds its size.
    keeps_sign: bool = False
    #: The arguments with the absolute value of the reward, if its values of both signs may cancel.
    uncancelled: str | None = None
    #: Whether the manual allows the search of the constant reading to end with a gap.
    search_may_miss: bool = False
    #: Such a search gets this long by the clock, or else its own limit on work, of some seconds.
    search_seconds: float | None = None

    def ask(self, **options):
        options = {"threads": 1, "progress": False} | self.options | options
        names = {"chain": _built(self.chain), "options": options}
        query = f"{self._asked}({self.arguments}, **options)"
        if self.query not in ONE_SIDED:
            return eval(query, _NAMES | names)
        with warnings.catch_warnings(record=True, action="always") as caught:
            values = eval(query, _NAMES | names)
        for warning in caught:
            warnings.warn(warning.message, stacklevel=2)
        return self._as_bounds(values, converged=not caught)

    def tolerance(self, scale):
        """The most error that a converged result may have at this scale."""
        rtol = self.options.get("rtol", 1e-3 if self.reading == "constant" else 1e-6)
        return self.options.get("atol", 1e-30) + rtol * np.abs(scale) * _SLIGHTLY_MORE

    def program(self):
        """A script that repeats the query."""
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        parts = [f"chain = {self.chain}\nprint({self._asked}({self.arguments}{options}))"]
        unused = dict(_HELPERS)
        while needed := [name for name in unused if _mentions(parts, rf"{name}\(")]:
            parts = [inspect.getsource(unused.pop(name)) for name in needed] + parts
        imports = [line for name, line in _IMPORTS.items() if _mentions(parts, rf"{name}\b")]
        return "\n".join(imports + parts)

    def _as_bounds(self, values, converged):
        """A one-sided query gives bare numbers. Unless it warns, they meet the tolerance."""
        unknown = np.full(np.shape(values), math.inf)
        error = self.tolerance(values) if converged else unknown
        if self.query == "lower_expectation":
            return im.Bounds(values, unknown, error, unknown, converged=converged, evaluations=0)
        return im.Bounds(-unknown, values, unknown, error, converged=converged, evaluations=0)

    @property
    def _asked(self):
        return f"chain{'.homogeneous()' * (self.reading == 'constant')}.{self.query}"


@lru_cache(maxsize=4)
def _built(source):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* never seen to move", im.ModelWarning)
        return eval(source, dict(_NAMES))


def _mentions(texts, pattern):
    return any(re.search(rf"(?<![\w.]){pattern}", text) for text in texts)
