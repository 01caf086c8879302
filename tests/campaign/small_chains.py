"""Random chains of a few states, with or without phases, and the times to ask about."""

import itertools
import math
from dataclasses import dataclass, replace

import random_sets
from random_sets import Style
from timelines import Phase, Timeline

#: The ranges from which the powers of ten of probabilities, and of rates, are drawn.
_PROBABILITY_POWERS = [(-1, -0.5), (-1, -1), (-4, -1), (-10, -8), (-12, -1)]
_RATE_POWERS = [(0, 0), (-1, 1), (-1, 1), (-6, 0), (-12, -9), (3, 6), (-9, 1), (-12, 6)]


@dataclass(frozen=True)
class Shape:
    """What a family asks of its chains."""

    states: tuple
    discrete_share: float = 0.4
    #: How often the phases may run, or None for a chain without phases.
    repeats: tuple = (None,)
    #: Whether a last phase of infinite duration follows them.
    settles: bool = False


class SmallChain:
    def __init__(self, rng, shape, copies=1, kinds=None, may_lump=True):
        """Its sets are of the given `kinds`, or else of any."""
        self.repeat, self._kinds, self._may_lump = rng.choice(shape.repeats), kinds, may_lump
        discrete = rng.random() < shape.discrete_share
        self.style = Style(
            rng,
            discrete,
            states=rng.randint(*shape.states),
            powers=rng.choice(_PROBABILITY_POWERS if discrete else _RATE_POWERS),
            ties=rng.random() < 0.4,
            density=rng.choice([0.25, 0.4, 0.6, 1]),
            vanishing=rng.choice([0, 0.2, 0.5]),
            absorbing=rng.choice([0, 0, 0.25]),
            copies=copies,
        )
        #: Each set with its duration, which is None for a jump.
        self.phases = self._phases(rng) if self.repeat else []
        if shape.settles or not self.repeat:
            self.phases.append((self._example(self.style), math.inf))
        self.examples = [example for example, _ in self.phases]
        self.kind = next(example.kind for example, time in self.phases if time)
        self.timeline = self.with_rows([example.rows for example in self.examples])

    @property
    def source(self):
        if not self.repeat:
            return self.examples[0].source
        parts = (f"({e.source}, {time})" if time else e.source for e, time in self.phases)
        return f"im.PhasedChain([{', '.join(parts)}], repeat={self.repeat})"

    def with_rows(self, rows):
        """The timeline with other rows in each phase."""
        phases = [Phase(own, time) for own, (_, time) in zip(rows, self.phases, strict=True)]
        return Timeline(self.style.discrete, phases, self.repeat or 1)

    def time(self, rng):
        """A finite time. With phases it is often the very moment of a change."""
        if not self.repeat:
            return self._span(rng, longest=rng.choice([30, 30, 30, 1e4]))
        ends = [*itertools.accumulate(time or 0 for _, time in self.phases)]
        inside = rng.choice([*ends, ends[-1] * rng.randint(1, 7) / 8]) or ends[-1]
        time = ends[-1] * rng.randrange(min(self.repeat, 3)) + inside
        return math.ceil(time) if self.style.discrete else time

    def _span(self, rng, longest):
        """Up to `longest` steps or holding times. It has few bits, so that sums are exact."""
        if self.style.discrete:
            return rng.choice([1, 1, 2, 3, 7, 30, min(int(longest), 1000)])
        jumps, rate = (
            rng.choice([0.01, 0.3, 1, 3, 10, longest]),
            replace(self.style, rng=rng).rate(),
        )
        return rng.randint(4, 7) / 4 * 2.0 ** round(math.log2(jumps / rate))

    def _phases(self, rng):
        # In a cycle so short, a transition is a rare event.
        shrink = 1 if self.style.discrete else rng.choice([1, 1, 1, 2**-10, 2**-24])
        spans = [self._span(rng, longest=10) * shrink for _ in range(rng.randint(1, 2))]
        # A phase that is lost in the rounding of the time can't be told from its neighbour.
        spans = [max(span, max(spans) / 2**32) for span in spans]
        phases = [
            (self._example(replace(self.style, suffix=str(k))), span)
            for k, span in enumerate(spans)
        ]
        if rng.random() < 0.7:
            phases.insert(rng.randint(0, len(phases)), (self._jump(rng), None))
        return phases

    def _jump(self, rng):
        style = replace(self.style, discrete=True, powers=(-2, 0), ties=False, suffix="_jump")
        return self._example(style) if rng.random() < 0.4 else random_sets.moves(style)

    def _example(self, style):
        kinds = self._kinds or random_sets.kinds(style)
        kinds = [kind for kind in kinds if self._may_lump or kind is not random_sets.lumped]
        return style.rng.choice(kinds)(style)
