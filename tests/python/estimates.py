"""What the tests of the estimators share."""

import numpy as np
import pytest

import reference_data


def entries(chain):
    """The least and greatest value of each entry of the matrix."""
    columns = np.eye(len(chain.states))
    return [
        np.array([side(f) for f in columns]).T
        for side in (chain.lower_operator, chain.upper_operator)
    ]


def assert_same_set(chain, expected):
    assert chain.states == expected.states
    np.testing.assert_array_equal(entries(chain), entries(expected))


def public_table(name, **options):
    pandas = pytest.importorskip("pandas")
    cases = reference_data.folder()
    if cases is None or not (path := cases.parent / "public" / "data" / name).exists():
        pytest.skip(reference_data.MISSING)
    return pandas.read_csv(path, **options)
