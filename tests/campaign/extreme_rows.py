"""The exact extreme rows of each kind of set, for one state.

The sets are those that docs/guarantee.md defines: their limits give way by `LAST_BITS`.
A row is a list of rationals. Its diagonal is a probability in discrete time, and 0 otherwise.
"""

import itertools
import math

from flint import fmpq

from exact import dot, rational

LAST_BITS = fmpq(1, 2**51)


def distinct(rows):
    # Hashing a rational is slow, and hashing its two halves isn't.
    return list({tuple((int(q.p), int(q.q)) for q in row): row for row in rows}.values())


def precise(row, discrete):
    row = [*map(rational, row)]
    total = sum(row)
    return [p / total for p in row] if discrete else row


def box(lower, upper, discrete):
    if discrete:
        return laws(lower, upper)
    return [*map(list, _corners([*map(rational, lower)], [*map(rational, upper)]))]


def laws(lower, upper):
    """The extreme probability vectors within intervals."""
    if list(lower) == list(upper):
        return [precise(lower, True)]
    if sum(rational(p) + rational(math.ulp(p)) / 2 for p in lower if p) >= 1:
        upper = [high if low else 0 for low, high in zip(lower, upper, strict=True)]
    return with_total(lower, upper, 1, 1)


def with_total(lower, upper, least, most):
    """The corners whose total is in range, and the points where an edge meets an end of it."""
    lower = [rational(low) * (1 - LAST_BITS) for low in lower]
    upper = [rational(high) * (1 + LAST_BITS) for high in upper]
    least, most, rows = rational(least), rational(most), []
    for corner in _corners(lower, upper):
        if least <= (total := sum(corner)) <= most:
            rows.append(list(corner))
        for end in [least] if least == most else [least, most]:
            for y, entry in enumerate(corner if total < end else ()):
                if (raised := entry + end - total) < upper[y]:
                    rows.append([*corner[:y], raised, *corner[y + 1 :]])
    return rows


def ball(x, centre, radius, keep_zeros, discrete):
    """Mass moves to one receiver, from the other entries in every order."""
    # A centre that misses 1 by rounding is rescaled in floats before any mass moves.
    total = math.fsum(centre) if discrete else 1
    budget = rational(radius / 2 * float(1 + LAST_BITS))
    start = [rational(q / total) for q in centre]
    start[x] = start[x] if discrete else budget

    def moves(row, receiver, left):
        givers = [y for y, q in enumerate(row) if q and y != receiver and left]
        if not givers:
            yield row
        for y in givers:
            after, moved = list(row), min(row[y], left)
            after[y], after[receiver] = row[y] - moved, row[receiver] + moved
            yield from moves(after, receiver, left - moved)

    receivers = [y for y, q in enumerate(start) if q or y == x and not discrete or not keep_zeros]
    rows = (row for receiver in receivers for row in moves(start, receiver, budget))
    return distinct(
        precise([q * (discrete or y != x) for y, q in enumerate(row)], discrete) for row in rows
    )


def plus_anywhere(x, row, mass, discrete):
    """`row`, with `mass` added to any one entry."""
    return [
        [q + mass * (y == z and (discrete or y != x)) for y, q in enumerate(row)]
        for z in range(len(row))
    ]


def cut(rows, weights, bound, discrete):
    """A cut keeps some corners of a box, and meets the edges from those to the others."""
    relaxed = [rational(weight) - LAST_BITS * abs(rational(weight)) for weight in weights]
    slacks = [(row, rational(bound) - dot(relaxed, row)) for row in rows]
    kept, lost = [e for e in slacks if e[1] >= 0], [e for e in slacks if e[1] < 0]
    # Along an edge one rate changes, or two probabilities do.
    changing = 2 if discrete else 1
    return [row for row, _ in kept] + [
        [(p * -t + q * s) / (s - t) for p, q in zip(inside, outside, strict=True)]
        for (inside, s), (outside, t) in itertools.product(kept, lost)
        if sum(p != q for p, q in zip(inside, outside, strict=True)) <= changing
    ]


def of_parameters(texts, ranges):
    """The rows of expressions `texts` at the corners of `{name: (low, high)}`."""
    subtracts = any("-" in text for text in texts)
    reach = [_widened(*ends) if subtracts else ends for ends in ranges.values()]
    code = compile(f"[{', '.join(texts)}]", "row", "eval")
    points = (dict(zip(ranges, map(rational, at), strict=True)) for at in itertools.product(*reach))
    return distinct([*map(fmpq, eval(code, {}, point))] for point in points)


def _widened(low, high):
    """In a row that subtracts, each end of a range gives way by one float, unless it is exact."""
    return [
        math.nextafter(end, outward) if low < high and not (end * 256.0).is_integer() else end
        for end, outward in [(low, -math.inf), (high, math.inf)]
    ]


def _corners(lower, upper):
    ends = ((low,) if low == high else (low, high) for low, high in zip(lower, upper, strict=True))
    return itertools.product(*ends)
