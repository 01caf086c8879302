"""Large chains whose exact bounds follow from small ones, or from a formula."""

import math
from functools import partial

from flint import arb, ctx

import judges
from cases import Case
from exact import rational
from judges import Exactly
from random_sets import Style
from timelines import Earnings, Phase, Timeline


def components(most_states, rng):
    """Independent components with intervals of rates, which form a Kronecker sum.

    Each component's rates may depend on the others' states, but nothing is gained by that if the
    function is a sum over the components, or a product of non-negative factors.
    """
    sizes, wanted = [], _log_uniform(rng, 16, most_states)
    while math.prod(sizes) * (size := rng.choice([2, 2, 3])) <= wanted:
        sizes.append(size)
    powers = rng.choice([(-1, 0), (-1, 1), (-4, 0), (-6, 1)])
    styles = [Style(rng, False, size, powers, density=1, vanishing=0.05) for size in sizes]
    ends = [style.ends(style.matrix()) for style in styles]
    timelines = [
        Timeline(False, [Phase(style.boxes(*own), math.inf)])
        for style, own in zip(styles, ends, strict=True)
    ]
    sums = ", ".join(f"kronecker_sum({list(matrices)})" for matrices in zip(*ends, strict=True))
    source = f"im.ContinuousChain.from_intervals({sums})"

    def case(rng):
        functions = [[rng.choice([0.0, 0.25, 1.0, 3.0]) for _ in range(size)] for size in sizes]
        time = rng.choice([0.1, 1.0, 5.0, 10.0 ** -powers[0]])
        query, arguments, combine, least = rng.choice(_sums_and_products(functions, time))

        def knowledge(sign):
            parts = zip(timelines, functions, strict=True)
            values = [sign * least(timeline, f, sign)[0] for timeline, f in parts]
            yield 0, Exactly(sign * combine(values))

        options = {"threads": 2} | rng.choice([{}, {"initial": 0}, {"initial": 0}])
        judge = partial(judges.faults, knowledge)
        return Case(source, query, arguments, options, judge, "intervals", math.prod(sizes))

    return case


def _sums_and_products(functions, time):
    """Each query with its arguments, how to combine the components, and the least value of one."""
    total = f"combined(np.add, {functions})"
    factors = [[1 + v for v in f] for f in functions]
    failed = (
        f"combined(np.logical_or, {[[x == len(f) - 1 for x in range(len(f))] for f in functions]})"
    )

    def at_time(timeline, f, sign, shift=0):
        return timeline.carry([sign * rational(v + shift) for v in f], None, time)

    def limit(timeline, f, sign):
        return timeline.late_values([sign * rational(v) for v in f])[0]

    def failing(timeline, f, sign):
        last = len(f) - 1
        return timeline.carry([0] * last + [sign], None, time, Earnings(stopped={last}))

    def average(horizon):
        return lambda timeline, f, sign: timeline.average(horizon, Earnings(f).times(sign))

    def discounted(timeline, f, sign):
        return timeline.total(math.inf, Earnings(f, discount=1 / time).times(sign))

    def any_of(chances):
        return 1 - math.prod(1 - chance for chance in chances)

    product = f"combined(np.multiply, {factors})"
    return [
        ("expectation", f"{total}, {time}", sum, at_time),
        ("expectation", f"{product}, {time}", math.prod, partial(at_time, shift=1)),
        ("expectation", f"{total}, inf", sum, limit),
        ("hitting_probability", f"{failed}, {time}", any_of, failing),
        ("time_average", f"{total}, {time}", sum, average(time)),
        ("time_average", f"{total}, inf", sum, average(math.inf)),
        ("accumulated", f"{total}, discount_rate={1 / time}", sum, discounted),
    ]


def queues(most_states, rng):
    """Birth and death. Each answer is monotone in the load, so its bounds are at the ends."""
    states = _log_uniform(rng, 7, most_states)
    arrivals = rng.choice([(0.5, 0.75), (1.0, 1.0), (0.875, 1.125), (1.5, 2.0)])
    # The mean time to fill up must stay within the range of floats.
    services = rng.choice([(0.0, 0.0), (0.25, 0.5), *[(1.0, 1.0), (1.0, 1.5)] * (states < 300)])
    lower, upper = (f"queue({states}, {a}, {s})" for a, s in zip(arrivals, services, strict=True))
    source = f"im.ContinuousChain.from_intervals({lower}, {upper})"
    light, heavy = (arrivals[0], services[1]), (arrivals[1], services[0])

    def case(rng):
        level = rng.choice([states - 1, states // 2, min(states - 1, 20)])
        time = level * rng.choice([0.25, 0.5, 1.0])
        reached = f"np.arange({states}) >= {level}"
        questions = [
            ("hitting_time", f"{{{level}}}", _time_to_reach, 0, (heavy, light)),
            ("hitting_probability", f"{{{level}}}, avoid={{0}}", _ruin, 1, (light, heavy)),
            ("time_average", f"{reached}, inf", partial(_tail, states), 0, (light, heavy)),
            ("probability", f"{reached}, inf", partial(_tail, states), 0, (light, heavy)),
        ]
        if not any(services):
            births = partial(_births, time)
            questions += [("probability", f"{reached}, {time}", births, 0, (light, heavy))] * 4
        query, arguments, formula, start, loads = rng.choice(questions)

        def knowledge(sign):
            # The tail of a Poisson law loses some bits for each level.
            with ctx.workprec(256 + 4 * level):
                value = formula(level, *map(arb, loads[sign < 0]))
            yield 0, Exactly(sign * value.mid().fmpq())

        judge, options = partial(judges.faults, knowledge), {"initial": start, "threads": 2}
        return Case(source, query, arguments, options, judge, "intervals", states)

    return case


def _geometric(ratio, terms):
    return arb(terms) if ratio == 1 else (1 - ratio**terms) / (1 - ratio)


def _time_to_reach(level, arrival, service):
    return sum(_geometric(service / arrival, k + 1) for k in range(level)) / arrival


def _ruin(level, arrival, service):
    """The probability of reaching `level` from 1, before 0."""
    return 1 / _geometric(service / arrival, level)


def _tail(states, level, arrival, service):
    """The stationary probability of `level` or more."""
    return _geometric(service / arrival, states - level) / _geometric(service / arrival, states)


def _births(time, level, arrival, _):
    """The probability that a Poisson process has reached `level`."""
    return (arrival * time).gamma_lower(level, regularized=1)


def _log_uniform(rng, least, most):
    return round(least * (most / least) ** rng.random())
