"""Small chains in two parameters, and every query on one of their matrices, by dense algebra."""

import math

import numpy as np
from scipy.linalg import expm

from schedules import evaluate, hitting_times, stationary_law


def random_model(seed, discrete):
    """A function from two parameters to transitions, in which each pulls both ways."""
    rng = np.random.default_rng(seed)
    kinds, weights = rng.integers(0, 5, (4, 2)), rng.uniform(0.2, 0.5, (4, 2))

    def transitions(a, b):
        for x in range(4):
            row = [
                w * [a, b, a * b, 1 - a, 0.5][k] for k, w in zip(kinds[x], weights[x], strict=True)
            ]
            yield from ((x, (x + 1 + i) % 4, v if discrete else 4 * v) for i, v in enumerate(row))
            if discrete:
                yield x, x, 1 - sum(row)

    return transitions, rng.random(4)


def matrix_of(transitions, discrete):
    matrix = np.zeros((4, 4))
    for x, y, value in transitions:
        matrix[x, y] += value
    return matrix + np.diag(discrete - matrix.sum(axis=1))


def answers(matrix, discrete, f):
    """What `questions` asks of one matrix."""
    step, last = matrix if discrete else expm(matrix), np.arange(4) == 3
    return [
        (step @ step @ f)[0],
        evaluate([(3, matrix)], discrete, f=last, stopped=last)[0],
        evaluate([(3, matrix)], discrete, rates=f, discount=0.2)[0],
        hitting_times(matrix, discrete, last)[0],
        stationary_law(matrix, discrete) @ f,
        stationary_law(matrix, discrete) @ f,
        step[0] @ (step @ step).diagonal(),
        (step[0] * f) @ step @ (1 - f) / (step[0] @ step @ (1 - f)),
    ]


def questions(chain, f, **options):
    yield chain.expectation(f, 2, **options)
    yield chain.hitting_probability(3, 3, **options)
    yield chain.accumulated(f, 3, discount_rate=0.2, **options)
    yield chain.hitting_time(3, **options)
    yield chain.time_average(f, math.inf, **options)
    yield chain.expectation(f, math.inf, **options)
    yield chain.joint_expectation(np.eye(4), [1, 3], **options)
    yield chain.posterior(f, 1, [(2, 1 - f)], **options)
