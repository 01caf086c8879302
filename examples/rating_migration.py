"""Is the five-year default risk of a medium-grade loan below the limit of 15%?

The counts are made up, for illustration. Each loan of a pool was rated at the start and at the end of
one year, and ratings are taken to follow one Markov chain from year to year.
"""

import numpy as np

import imarkov as im

GRADES = ["high", "medium", "low", "default"]
LIMIT, YEARS = 0.15, 5
#: From each grade but the last, to each grade.
PILOT = np.array([[184, 15, 1, 0], [12, 262, 23, 3], [0, 11, 80, 9]])
WHOLE_BOOK = np.array([[3671, 308, 17, 4], [251, 5223, 472, 54], [9, 214, 1592, 185]])


def default_risk(counts, **options):
    chain = im.DiscreteChain.from_counts(
        counts, absorbing=["default"], states=GRADES, initial="medium", time_unit="y", **options
    )
    return chain.probability("default", YEARS)


if __name__ == "__main__":
    for name, counts in {"pilot": PILOT, "whole book": WHOLE_BOOK}.items():
        estimate = default_risk(counts, strength=0).upper
        risk = default_risk(counts, confidence=0.95)
        print(f"The {name} has {counts.sum():,} loans, and gives an estimate of {estimate:.1%}.")
        print(f"  With 95% confidence the risk is in {risk}.")
        print(f"  Below {LIMIT:.0%}: {risk.below(LIMIT).value}")
