"""Random sets of every kind, each as the source of a chain and as its exact extreme rows."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace

from flint import fmpq

import extreme_rows
from exact import dot, rational

#: A row has at most this many transitions, since it has a corner for each subset of them.
_MOST_TARGETS = 3


@dataclass(frozen=True)
class Example:
    kind: str
    #: An expression that builds the chain.
    source: str
    #: The extreme rows of each state.
    rows: list
    #: How many numbers are unknown, if they lie in a box. Otherwise None.
    unknowns: int | None = None
    #: The range of each parameter by its name, and the expression for each entry.
    ranges: dict = field(default_factory=dict)
    expressions: list | None = None


@dataclass(frozen=True)
class Style:
    """How the numbers of one chain are drawn and written."""

    rng: object
    discrete: bool
    states: int
    #: The least and the greatest power of ten of a rate.
    powers: tuple
    #: Whether to draw from a few round numbers, which makes rows tie.
    ties: bool = False
    #: The chance that a transition exists, that it may vanish, and that a state is absorbing.
    density: float = 0.6
    vanishing: float = 0.2
    absorbing: float = 0.0
    #: Each state is written as this many copies of itself, which changes no answer.
    copies: int = 1
    #: Ends the names of parameters, which must differ between phases.
    suffix: str = ""

    def rate(self):
        if self.ties:
            return self.rng.choice([1, 2, 3]) * 10.0 ** self.rng.choice(self.powers)
        return float(f"{10 ** self.rng.uniform(*self.powers):.3g}")

    def targets(self, x):
        rng = self.rng
        others = [y for y in range(self.states) if y != x and rng.random() < self.density]
        most = 0 if rng.random() < self.absorbing else _MOST_TARGETS
        return rng.sample(others, min(len(others), most))

    def matrix(self):
        matrix = [[0.0] * self.states for _ in range(self.states)]
        for x, row in enumerate(matrix):
            for y in self.targets(x):
                row[y] = self.rate()
        for x, row in enumerate(matrix if self.discrete else []):
            if sum(row) > 1 or (sum(row) and self.rng.random() < 0.15):
                row[:] = [p / sum(row) for p in row]
            else:
                row[x] = 1 - sum(row)
        return matrix

    def ends(self, centre):
        rng = self.rng

        def lowered(q):
            return 0.0 if rng.random() < self.vanishing else q * rng.choice([0.3, 0.5, 0.999, 1])

        lower = [[q and lowered(q) for q in row] for row in centre]
        upper = [[q and q * rng.choice([1, 1.001, 2, 10]) for q in row] for row in centre]
        if self.discrete:
            upper = [[min(p, 1.0) for p in row] for row in upper]
            for x in (x for x in range(self.states) if centre[x][x]):
                if lower[x][x] == upper[x][x] or rng.random() < 0.5:
                    lower[x][x], upper[x][x] = rng.choice([0.0, centre[x][x] / 3]), 1.0
        return lower, upper

    def written(self, value, splitter="split"):
        """The source of `value`. `splitter` names the function that copies its states."""
        return f"{splitter}({value}, {self.copies})" if self.copies > 1 else str(value)

    def vector(self, values):
        return self.written(values, "np.repeat")

    def event(self, states):
        return self.written(set(states), "split_event")

    def call(self, method, arguments):
        return f"im.{'Discrete' if self.discrete else 'Continuous'}Chain.{method}({arguments})"

    def boxes(self, lower, upper):
        return [extreme_rows.box(*ends, self.discrete) for ends in zip(lower, upper, strict=True)]

    def box_example(self, kind, source, lower, upper):
        free = sum(a < b for a, b in zip(itertools.chain(*lower), itertools.chain(*upper)))
        is_box = not self.discrete or not free
        return Example(kind, source, self.boxes(lower, upper), free if is_box else None)


def precise(style):
    matrix = style.matrix()
    source = style.call("from_matrix", style.written(matrix))
    return style.box_example("precise", source, matrix, matrix)


def intervals(style):
    lower, upper = style.ends(style.matrix())
    source = style.call("from_intervals", f"{style.written(lower)}, {style.written(upper)}")
    return style.box_example("intervals", source, lower, upper)


def proportional(style):
    matrix = style.matrix()
    option, down, up = style.rng.choice(
        [("factor=2", 0.5, 2), ("relative=0.25", 0.75, 1.25), ("relative=1", 0, 2)]
    )
    lower, upper = ([[q * scale for q in row] for row in matrix] for scale in (down, up))
    for x in (x for x in range(style.states) if matrix[x][x]):
        lower[x][x], upper[x][x] = 0.0, 1.0
    if style.discrete:
        upper = [[min(p, 1.0) for p in row] for row in upper]
    source = style.call("from_matrix", f"{style.written(matrix)}, {option}")
    return style.box_example("relative or factor", source, lower, upper)


def rounded(style):
    matrix, step = style.matrix(), min(style.rate() / 4, 0.01)
    ceiling = 1.0 if style.discrete else float("inf")
    lower = [[max(q - step / 2, 0.0) for q in row] for row in matrix]
    upper = [[min(q + step / 2, ceiling) for q in row] for row in matrix]
    for x in () if style.discrete else range(style.states):
        upper[x][x] = 0.0
    source = style.call("from_matrix", f"{matrix}, rounded={step}")
    return style.box_example("rounded", source, lower, upper)


def exit_rates(style):
    centre = style.matrix()
    lower, upper = style.ends(centre)
    least = [sum(row) * style.rng.choice([0, 0.7, 0.95]) for row in centre]
    most = [sum(row) * style.rng.choice([1.0005, 1.5, 20]) for row in centre]
    exits = f"exit_rates=({style.vector(least)}, {style.vector(most)})"
    source = style.call(
        "from_intervals", f"{style.written(lower)}, {style.written(upper)}, {exits}"
    )
    return Example("exit rates", source, [*map(extreme_rows.with_total, lower, upper, least, most)])


def ball(style):
    centre, keep_zeros = style.matrix(), style.rng.random() < 0.5
    radii = [style.rng.choice([0.0, style.rate(), 2 * style.rate()]) for _ in centre]
    rows = [
        extreme_rows.ball(x, centre[x], radii[x], keep_zeros, style.discrete)
        for x in range(style.states)
    ]
    arguments = f"{style.written(centre)}, {style.vector(radii)}, keep_zeros={keep_zeros}"
    return Example("ball", style.call("from_ball", arguments), rows)


def vertices(style):
    matrices = [style.matrix() for _ in range(style.rng.randint(2, 3))]
    rows = [[extreme_rows.precise(row, style.discrete) for row in own] for own in zip(*matrices)]
    source = style.call("from_vertices", f"[{', '.join(map(style.written, matrices))}]")
    return Example("vertices", source, rows)


def contamination(style):
    matrix, epsilon = style.matrix(), min(style.rate(), 0.5)
    share = rational(epsilon)
    kept = [[(1 - share) * p for p in extreme_rows.precise(row, True)] for row in matrix]
    rows = [extreme_rows.plus_anywhere(x, row, share, True) for x, row in enumerate(kept)]
    source = style.call("from_contamination", f"{style.written(matrix)}, {epsilon}")
    return Example("contamination", source, rows)


def constraints(style):
    centre = style.matrix()
    lower, upper = style.ends(centre)
    rows, cuts = style.boxes(lower, upper), {}
    for x in style.rng.sample(range(style.states), 2):
        weights = [
            style.rng.choice([-3, -1, 0, 1, 2]) / q if q and y != x else 0.0
            for y, q in enumerate(centre[x])
        ]
        bound = dot(weights, centre[x]) + style.rng.choice([0.0137, 0.319])
        cuts[x] = [weights], [bound]
        rows[x] = extreme_rows.cut(rows[x], weights, bound, style.discrete)
    ends = f"{style.written(lower)}, {style.written(upper)}"
    source = style.call("from_constraints", f"{ends}, {style.written(cuts, 'split_constraints')}")
    return Example("constraints", source, rows)


def parameters(style):
    rng, states = style.rng, range(style.states)
    a, b, c = (name + style.suffix for name in "abc")
    highs = {name: min(style.rate(), 0.125) if style.discrete else style.rate() for name in (a, b)}
    ranges = {name: (high * rng.choice([0, 0.3, 1]), high) for name, high in highs.items()}
    ranges[c] = rng.choice([(0.0, 1.0), (0.01, 0.1), (0.9, 0.999999)])
    forms = [a, b, f"{a} + {b}", f"2 * {a}", f"{c} * {a}", f"(1 - {c}) * {a}", f"(1 - {c}) * {b}"]
    texts = [["0"] * style.states for _ in states]
    for x, row in enumerate(texts):
        for y in style.targets(x):
            row[y] = rng.choice(forms)
        if style.discrete:
            row[x] = f"1 - ({' + '.join(row)})"
    listed = [(x, y) for x in states for y in states if texts[x][y] != "0" or x == y]
    triples = f"[{', '.join(f'({x}, {y}, {texts[x][y]})' for x, y in listed)}]"
    built = style.call("from_transitions", style.written(triples, "split_transitions"))
    names = ", ".join(f"{p}=im.Parameter(*{ends}, name={p!r})" for p, ends in ranges.items())
    rows = [extreme_rows.of_parameters(row, ranges) for row in texts]
    unknowns = sum(low < high and name in triples for name, (low, high) in ranges.items())
    return Example("parameters", f"(lambda {names}: {built})()", rows, unknowns, ranges, texts)


def counts(style):
    rng, states = style.rng, range(style.states)
    seen = [[0] * style.states for _ in states]
    for x, row in enumerate(seen):
        for y in style.targets(x):
            row[y] = rng.choice([1, 2, 7, 100])
        row[x] = round(rng.choice([0, 1, 10]) / style.rate()) if style.discrete else 0
    spent = [float(f"{(sum(row) + 1) / style.rate():.3g}") for row in seen]
    strength = rng.choice([0, 0.5, 2, 2])
    times = "" if style.discrete else f", {style.vector(spent)}"
    source = style.call("from_counts", f"{style.written(seen)}{times}, strength={strength}")
    return Example("counts", source, _estimated(style, seen, spent, strength))


def paths(style):
    rng, states = style.rng, range(style.states)
    visits = [*states, *rng.choices(states, k=rng.choice([0, 5, 20]))]
    visits = visits if style.discrete else [x for x, _ in itertools.groupby(visits)]
    # Whole multiples of one power of two add up exactly.
    unit = 2.0 ** -round(style.powers[0] * 3.3)
    stays = [(x, rng.randint(1, 9) * unit) for x in visits]
    moves = Counter(itertools.pairwise(visits))
    seen = [[moves[x, y] for y in states] for x in states]
    spent = [sum(time for y, time in stays if y == x) for x in states]
    source = style.call("from_paths", [visits if style.discrete else stays])
    return Example("paths", source, _estimated(style, seen, spent, strength=2))


def _estimated(style, seen, spent, strength):
    def rows(x):
        imagined = rational(strength if any(seen[x]) or not style.discrete else 1)
        divisor = sum(seen[x]) + imagined if style.discrete else rational(spent[x])
        known = [count / divisor for count in seen[x]]
        return extreme_rows.plus_anywhere(x, known, imagined / divisor, style.discrete)

    return [rows(x) for x in range(style.states)]


def lumped(style):
    """The last two states of a larger chain are merged, so their block has the rows of both."""
    n = style.states
    kind = style.rng.choice([precise, intervals, ball, vertices, parameters])
    detailed, blocks = kind(replace(style, states=n + 1)), [*range(n), n - 1]
    rows = [[] for _ in range(n)]
    for x, own in zip(blocks, detailed.rows, strict=True):
        for *row, last in own:
            row[-1] += last
            row[x] *= style.discrete
            rows[x].append(row)
    rows = [*map(extreme_rows.distinct, rows)]
    return Example("lumped", f"{detailed.source}.lump({blocks})", rows)


def moves(style):
    """A jump that takes each state to one other, and often renews it."""
    rng, states = style.rng, range(style.states)
    targets = {x: rng.choice([x, 0, rng.choice(states)]) for x in states}
    rows = [[[fmpq(y == targets[x]) for y in states]] for x in states]
    return Example("moves", style.written(targets, "split_moves"), rows, unknowns=0)


def kinds(style):
    """The kinds of set that suit `style`. Intervals are used most, so they come most often."""
    found = [precise, *[intervals] * 3, proportional, ball, vertices, counts]
    found.append(contamination if style.discrete else exit_rates)
    if style.copies < 50:
        found += [constraints, parameters]
    if style.copies == 1:
        # A rounded matrix is dense.
        found += [lumped, paths, *[rounded] * (style.states <= _MOST_TARGETS + 1)]
    return found
