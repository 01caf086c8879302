"""Bounds as text, rounded outward so that what is printed is still a bound."""

import html
import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

_DIGITS = 6
#: Of an input: the digits that its range shows, and those beyond which it has only rounding errors.
_RANGE_DIGITS, _TYPED_DIGITS = 4, 12
#: As many as tell any two floats apart.
_MOST_DIGITS = 17
#: The powers of ten that are written without an exponent.
_PLAIN_EXPONENTS = range(-4, 9)
#: How many rows of a result are printed.
MOST_ROWS = 20


def rounded_down(value: float, digits: int = _DIGITS) -> str:
    """Text for a number no greater than `value`."""
    return _rounded(value, ROUND_FLOOR, digits)


def rounded_up(value: float, digits: int = _DIGITS) -> str:
    """Text for a number no less than `value`."""
    return _rounded(value, ROUND_CEILING, digits)


def rounded(value: float, digits: int = _DIGITS) -> str:
    """Text for a number that is no bound, such as a nominal value."""
    return _rounded(value, ROUND_HALF_EVEN, digits)


def given_range(low: float, high: float) -> str:
    """Text for an input. A range is rounded outward from its decimals, so that 0.1 stays 0.1."""
    first, last = (Decimal(f"{end:.{_TYPED_DIGITS}g}") for end in (low, high))
    if first == last:
        return rounded(low)
    ends = _rounded(first, ROUND_FLOOR, _RANGE_DIGITS), _rounded(last, ROUND_CEILING, _RANGE_DIGITS)
    return " to ".join(ends)


def _rounded(value: float | Decimal, rounding: str, digits: int) -> str:
    if not math.isfinite(value) or value == 0:
        return f"{value:g}"
    # An availability shows its nines, and then as many digits as any other number.
    nines = int(-math.log10(1 - value)) if 0.9 < value < 1 else 0
    context = Context(prec=min(digits + nines, _MOST_DIGITS), rounding=rounding)
    kept = Decimal(value).normalize(context)
    return f"{kept:f}" if kept.adjusted() in _PLAIN_EXPONENTS else f"{kept:e}"


def html_table(headings: list[str], rows: Iterable[list[str]], notes: list[str]) -> str:
    """The table that a notebook shows."""

    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    below = "".join(f"<p>{note}</p>" for note in notes)
    # The classes keep MathJax from reading names with dollar signs as formulas.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>{below}</div>"
    )
