"""Larger random chains, judged against a second chain whose answer is related to theirs."""

from dataclasses import dataclass, replace
from functools import partial

from flint import fmpq

import judges
from cases import Case
from exact import rational
from judges import Between, Exactly

#: Rearranging a model changes the order of the sums that rescale its rows.
_ROUNDING = fmpq(1, 10**12)


@dataclass(frozen=True)
class Arrangement:
    """One way to write a model."""

    #: Templates for the source of a matrix and of a vector.
    matrix: str = "{}"
    vector: str = "{}"
    #: Multiplies the rates, and divides the times.
    speed: float = 1
    #: Multiplies the size of the set.
    width: float = 1


RELATIONS = {
    "permuted": Arrangement(matrix="shuffled({})", vector="shuffled({})"),
    "split": Arrangement(matrix="split({}, 2)", vector="np.repeat({}, 2)"),
    "rescaled": Arrangement(speed=2.0**-20),
    "inside": Arrangement(width=0.5),
}

#: The source of each set around the matrix M, of the size w. `rate` is the unit of rates.
_SETS = {
    "precise": "from_matrix({M})",
    "relative or factor": "from_matrix({M}, relative={w})",
    "ball": "from_ball({M}, {w} * {rate} / 64, keep_zeros=True)",
}
_CONTINUOUS_SETS = {
    "vertices": "from_vertices([{M} * (1 - {w}), {M} * (1 + {w})])",
    "exit rates": "from_intervals({M} * (1 - {w}), {M} * (1 + {w}), "
    "exit_rates=(0, {M}.sum(axis=1) * (1 + {w} / 2)))",
}
_DISCRETE_SETS = {"contamination": "from_contamination({M}, {w} / 64)"}
_POLYTOPES = "from_constraints({M} * (1 - {w}), {M} * (1 + {w}), weighted_caps({M}, {weights}))"


class Model:
    """A graph with a set around it, and perhaps a renewal after each phase."""

    def __init__(self, rng, most_states):
        self.states = n = round(7 * (most_states / 7) ** (rng.random() ** 2))
        self.discrete, self.width = rng.random() < 0.3, rng.choice([0.05, 0.25, 0.5])
        graphs = [
            f"random_graph({n}, {rng.randint(2, 5)}, {rng.choice([1, 1, 4])}, {rng.randrange(99)})",
            f"queue({n}, 1, {rng.choice([0, 0.5, 1 if n > 100 else 2])})",
        ]
        self.matrix = rng.choice([graphs[0], *graphs])
        self.matrix = f"stepwise({self.matrix})" if self.discrete else self.matrix
        sets = _SETS | (_DISCRETE_SETS if self.discrete else _CONTINUOUS_SETS)
        self.kind, self.template = rng.choice([*sets.items()])
        if not self.discrete and rng.random() < 0.1:
            self._draw_long_rows(rng)
        n, self.period = self.states, rng.choice([None, None, None, 1, 4])
        self.renewal = f"renewal({n}, {rng.choice([1, n // 2, n - 2])}, {rng.choice([0.125, 1.0])})"

    def _draw_long_rows(self, rng):
        """Polytopes with too many corners for the exact oracle."""
        self.states, self.kind, self.template = rng.randint(16, 24), "constraints", _POLYTOPES
        self.matrix = f"(random_graph({self.states}, {rng.randint(14, 40)}, 1, 0) / 16)"

    def source(self, written):
        matrix = written.matrix.format(self.matrix)
        matrix = matrix if written.speed == 1 else f"({matrix} * {written.speed})"
        weights = written.vector.format(f"random_function({self.states}, 2)")
        width = self.width * written.width
        built = self.template.format(M=matrix, w=width, rate=written.speed, weights=weights)
        chain = f"im.{'Discrete' if self.discrete else 'Continuous'}Chain.{built}"
        if not self.period:
            return chain
        jump = f"im.DiscreteChain.from_matrix({written.matrix.format(self.renewal)})"
        return f"im.PhasedChain([({chain}, {self.period / written.speed}), {jump}], repeat=inf)"

    def questions(self, written, time):
        """Each query with its arguments. Rewards grow with the speed, so that no answer changes."""
        n, speed, t = self.states, written.speed, time / written.speed
        f, other = (written.vector.format(f"random_function({n}, {seed})") for seed in (0, 1))
        last, middle = (written.vector.format(f"np.arange({n}) == {x}") for x in (n - 1, n // 2))
        curve = f"np.arange(17) * {t if self.discrete else t / 16}"
        seen = f"[({t}, {other}), ({2 * t}, {f})]"
        return [
            ("expectation", f"{f}, {t}"),
            ("probability", f"{last}, {curve}"),
            ("hitting_probability", f"{last}, {t}"),
            ("hitting_probability", f"{last}, avoid={middle}"),
            ("hitting_time", last),
            ("accumulated", f"({f} - 0.25) * {speed}, discount_rate={1 / t}"),
            ("time_average", f"{f}, {t}"),
            ("time_average", f"{last}, inf"),
            ("posterior", f"{f}, {t}, {seen}"),
            ("expectation", f"{f}, {3 * t if self.period else 'inf'}"),
        ]

    def initial(self, written):
        law = f"np.eye(1, {self.states})[0]"
        copies = 2 if written == RELATIONS["split"] else 1
        return f"initial={written.vector.format(law)} / {copies}"


def related(most_states, rng):
    model = Model(rng, most_states)
    relation = rng.choice([name for name in RELATIONS if name != "rescaled" or not model.discrete])
    # The plain form is the one that is judged only half of the time, since both must converge.
    forms = [Arrangement(), RELATIONS[relation]]
    rng.shuffle(forms)

    def case(rng):
        time, number = rng.choice([1, 4, 32]), rng.random()

        def written_as(form):
            questions = model.questions(form, time)
            query, arguments = questions[int(number * len(questions))]
            arguments = f"{arguments}, {model.initial(form)}"
            options = {"threads": 2}
            return Case(
                model.source(form), query, arguments, options, None, model.kind, model.states
            )

        own, twin = map(written_as, forms)
        return replace(own, judge=partial(_faults, twin, *forms))

    return case


def _faults(twin, own_form, twin_form, bounds):
    theirs = twin.ask()
    scale = rational(twin_form.speed / own_form.speed) if twin.query == "hitting_time" else 1

    def knowledge(sign):
        for entry in range(1 if theirs.times is None else len(theirs.times)):
            low, high = (scale * end for end in judges.enclosure(theirs, sign, entry))
            # The least value over a set is no more than that over a set inside it.
            floors = [Exactly(low - _ROUNDING * abs(low))] * (twin_form.width >= own_form.width)
            ceilings = [Exactly(high + _ROUNDING * abs(high))] * (twin_form.width <= own_form.width)
            yield entry, Between(floors, ceilings)

    for fault in judges.faults(knowledge, bounds):
        yield f"{fault}, to agree with {twin.chain}.{twin.query}({twin.arguments})"
