"""Why an answer missed its tolerance, and what a user can do about it."""

import enum


class Shortfall(enum.Enum):
    """Each value is the reason, and then the remedy."""

    TIME_LIMIT = "max_seconds ran out", "raise max_seconds"
    WORK_LIMIT = "the solver reached its limit on work", "loosen rtol or atol"
    SEARCH_LIMIT = (
        "the search over constant unknowns reached its limit on work",
        "give max_seconds, which lets the search go on, or loosen rtol or atol",
    )
    PRODUCT_LIMIT = (
        "the system's modules leave a gap, and its product chain is too large or can't be built",
        "loosen rtol or atol, or give max_seconds, which lets a larger product be tried",
    )
    BREAKDOWN = "the solver's equations can't be solved in floating point", "loosen rtol or atol"
    STALLED = "more effort no longer helped", "loosen rtol or atol"

    def __init__(self, reason: str, remedy: str) -> None:
        self.reason = reason
        self.remedy = remedy
