"""The times of a log and of its end, on one clock."""

import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._base.durations import SECONDS, TimeUnit
from .._base.errors import ModelError

Instants = NDArray[np.int64] | Floats

#: The ticks in a second, at each resolution that pandas has.
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
#: The unit that each kind of period lasts, under its old and its new names in pandas.
_PERIODS = {"S": "s", "T": "min", "H": "h", "D": "d", "A": "y", "Y": "y"}
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
#: Floats hold every whole number up to this.
_EXACT = 2**53


class Clock(NamedTuple):
    times: Instants
    ends: Instants | None
    #: The length of a unit of time.
    unit: float


def on_one_clock(
    times: "pd.Series[Any]", ends: "pd.Series[Any] | None", unit: TimeUnit | None, *, discrete: bool
) -> Clock:
    """No value may be missing."""
    what = f"the column {times.name!r}"
    columns = [typed_times(what, times), *([] if ends is None else [typed_times("end", ends)])]
    kind, *_ = kinds = [_kind(column) for column in columns]
    if kinds[-1] != kind:
        raise ModelError(f"{what} has {kind}, but end has {kinds[-1]}; give both alike")
    length = 1
    if isinstance(columns[0].dtype, pd.PeriodDtype):
        _check_periods(what, columns[0].dtype, unit, discrete=discrete)
        instants: list[Instants] = [column.astype(np.int64).to_numpy() for column in columns]
    elif columns[0].dtype.kind not in "mM":
        instants = _numbers(what, columns)
    elif unit is None:
        meaning = "the length of a step" if discrete else "what the rates are per"
        raise ModelError(f"{what} has {kind}; give {meaning} in time_unit=, such as 'd'")
    else:
        finest = max((column.dt.unit for column in columns), key=_TICKS.__getitem__)
        instants = [_ticks(what, column, finest) for column in columns]
        length = SECONDS[unit] * _TICKS[finest]
    return Clock(instants[0], None if ends is None else instants[1], length)


def typed_times(what: str, column: Any) -> Any:
    """The column as numbers, timestamps, timedeltas or periods."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    if column.dtype.type is datetime.date:
        column = column.astype(object)
    if column.dtype.kind in "iufmM" or isinstance(column.dtype, pd.PeriodDtype):
        return column
    content = pd.api.types.infer_dtype(column)
    try:
        if content in _NUMBERS:
            numbers = pd.to_numeric(column)
            if content == "integer" and numbers.dtype.kind not in "iu":
                raise OverflowError("an integer has over 64 bits")
            return numbers
        if content in ("timedelta", "timedelta64"):
            return pd.to_timedelta(column)
        if content == "period":
            return pd.Series(pd.PeriodIndex(column))
        if content in ("date", "datetime", "datetime64"):
            are_local = {getattr(time, "tzinfo", None) is None for time in column.unique()}
            if len(are_local) > 1:
                raise ValueError("only some have a time zone")
            # The cache would take both passes through a repeated hour for one, as they are equal.
            return pd.to_datetime(column, utc=not are_local.pop(), cache=False)
    except (ValueError, OverflowError) as error:
        raise ModelError(f"{what} has times that don't fit one clock: {error}") from None
    times = (int, float, datetime.date, datetime.timedelta)
    odd = next((value for value in column if not isinstance(value, times)), column.iloc[0])
    raise ModelError(
        f"{what} has {odd!r}; give only numbers, or only timestamps, and convert text with "
        "pandas.to_datetime and its format="
    )


def _kind(column: Any) -> str:
    if isinstance(column.dtype, pd.PeriodDtype):
        return f"periods of {column.dt.freq.freqstr}"
    if column.dtype.kind == "M":
        return f"timestamps with{'out' if column.dt.tz is None else ''} a time zone"
    return "timedeltas" if column.dtype.kind == "m" else "numbers"


def _check_periods(what: str, dtype: Any, unit: TimeUnit | None, *, discrete: bool) -> None:
    if not discrete or dtype.freq.n != 1:
        raise ModelError(
            f"{what} has periods, which only a DiscreteChain takes, as one step each; convert "
            "them with .dt.to_timestamp()"
        )
    name = dtype.freq.rule_code.partition("-")[0].removesuffix("E")
    if unit not in (None, _PERIODS.get(name, name)):
        raise ModelError(f"{what} has the type {dtype}, but time_unit is {unit!r}; leave that out")


def _numbers(what: str, columns: list[Any]) -> list[Instants]:
    if all(column.dtype.kind in "iu" and column.max() < 2**63 for column in columns):
        return [column.to_numpy(np.int64) for column in columns]
    for column in columns:
        if column.dtype.kind in "iu" and max(int(column.max()), -int(column.min())) > _EXACT:
            raise ModelError(
                f"{what} and end must both be floats, or both be integers of 64 bits with a sign"
            )
    return [column.to_numpy(np.float64) for column in columns]


def _ticks(what: str, column: Any, resolution: str) -> NDArray[np.int64]:
    """With a time zone they count from midnight in Greenwich, so summer time changes no length."""
    try:
        ticks = column.dt.as_unit(resolution).to_numpy(f"{column.dtype.kind}8[{resolution}]")
    except (ValueError, OverflowError) as error:
        raise ModelError(f"{what} and end don't fit one clock: {error}") from None
    return np.asarray(ticks).view(np.int64)
