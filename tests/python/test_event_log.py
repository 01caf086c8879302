"""`from_log`, against the paths that a log stands for."""

import datetime
import math
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import imarkov as im
from checks import assert_digits, refused
from estimates import assert_same_set, entries, public_table

pd = pytest.importorskip("pandas")

C, D = im.ContinuousChain, im.DiscreteChain
COLUMNS = {"id": "unit", "time": "day", "state": "status"}
LOG = pd.DataFrame(
    [("a", 0, "up"), ("a", 3, "down"), ("a", 4, "up"), ("b", 2, "up"), ("b", 7, "down")],
    columns=list(COLUMNS.values()),
)
#: Until day 10.
STAYS = [[("up", 3), ("down", 1), ("up", 6)], [("up", 5), ("down", 3)]]
STATES = ["down", "up"]
START = pd.Timestamp("2024-03-28")


def with_rows(*rows):
    return pd.concat([LOG, pd.DataFrame(rows, columns=LOG.columns)], ignore_index=True)


def dates(days):
    return START + pd.to_timedelta(days, unit="D")


def of_stays(kind, stays, **options):
    """In discrete time a path also shows the state at its end."""
    steps = [[s for s, time in path for _ in range(time)] + [path[-1][0]] for path in stays]
    return kind.from_paths(steps if kind is D else stays, **{"states": STATES, **options})


@pytest.mark.parametrize("kind", [C, D])
@pytest.mark.parametrize("options", [{}, {"confidence": 0.9}])
def test_a_shuffled_log_gives_the_chain_of_its_paths(kind, options):
    rng, rows, stays, ends = np.random.default_rng(0), [], [], {}
    for unit in range(40):
        states, lengths = rng.integers(1, 3, 6).cumsum() % 4, rng.integers(1, 5, 6)
        *times, ends[unit] = np.r_[0, lengths].cumsum() + rng.integers(-9, 9)
        rows += [(unit, time, state) for time, state in zip(times, states, strict=True)]
        stays.append(list(zip(states.tolist(), lengths.tolist(), strict=True)))
    log = pd.DataFrame(rows, columns=LOG.columns).sample(frac=1, random_state=0)
    chain = kind.from_log(log, **COLUMNS, end=ends, **options)
    assert_same_set(chain, of_stays(kind, stays, states=[0, 1, 2, 3], **options))


CLOCKS = {
    "floats": lambda days: days + 0.25,
    "integers past a float's digits": lambda days: days + 2**60,
    "nullable integers": lambda days: days.astype("Int16"),
    "objects": lambda days: days.astype(object),
    "timedeltas": lambda days: dates(days) - START,
    "dates": lambda days: dates(days).dt.date,
    "categories": lambda days: dates(days).astype("category"),
    **{unit: lambda days, unit=unit: dates(days).dt.as_unit(unit) for unit in ("s", "ms", "ns")},
    # Summer time begins on day 3.
    "a zone": lambda days: dates(days).dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"),
    "several zones": lambda days: pd.Series(
        time.tz_convert(datetime.timezone(datetime.timedelta(hours=i)))
        for i, time in enumerate(dates(days).dt.tz_localize("UTC"))
    ),
}


@pytest.mark.parametrize("kind", [C, D])
@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_every_kind_of_time_gives_the_same_chain(kind, clock):
    log, end = LOG.assign(day=clock(LOG["day"])), clock(pd.Series([10])).iloc[0]
    assert_same_set(kind.from_log(log, **COLUMNS, end=end, time_unit="d"), of_stays(kind, STAYS))


def test_rates_are_per_the_unit_of_time_and_the_end_may_be_finer_than_the_log():
    log = LOG.assign(day=dates(LOG["day"]).dt.as_unit("s"))
    chain = C.from_log(log, **COLUMNS, end="2024-04-07T00:00:00.5", time_unit="s")
    stays = [[(state, 86_400 * time) for state, time in path] for path in STAYS]
    assert_same_set(chain, C.from_paths([*stays, [("up", 0.5)], [("down", 0.5)]], states=STATES))


def test_a_period_is_a_step():
    log = LOG.assign(day=[pd.Period("2023-11", "M") + months for months in LOG["day"]])
    assert_same_set(D.from_log(log, **COLUMNS, end=pd.Period("2024-09", "M")), of_stays(D, STAYS))


def test_each_unit_may_have_its_own_end():
    expected = of_stays(C, [STAYS[0], [("up", 5), ("down", 1)]])
    ends = {"b": 8, "a": 10, "unused": 0}
    column = LOG["unit"].map(ends)
    for end in [ends, pd.Series(ends), column, "until"]:
        assert_same_set(C.from_log(LOG.assign(until=column), **COLUMNS, end=end), expected)


def test_repeated_rows_continue_a_stay_and_a_last_one_ends_it():
    log = with_rows(("a", 2, "up"), ("a", 3, "down"), ("a", 10, "up"), ("b", 10, "down"))
    assert_same_set(C.from_log(log, **COLUMNS), of_stays(C, STAYS))


@pytest.mark.parametrize("kind", [C, D])
def test_a_last_stay_without_an_end_is_left_out_with_a_warning(kind):
    with pytest.warns(im.ModelWarning, match=r"unit 'a', from row 2, .* end=") as caught:
        chain = kind.from_log(LOG, **COLUMNS)
    assert [warning.filename for warning in caught] == [__file__]
    cut = [[*path[:-1], (path[-1][0], 0)] for path in STAYS]
    assert_same_set(chain, of_stays(kind, cut))
    last_rows = LOG.groupby("unit")["day"].max()
    assert_same_set(kind.from_log(LOG, **COLUMNS, end=last_rows), chain)


def test_lives_that_all_end_in_an_absorbing_state_need_no_end():
    chain = C.from_log(LOG.drop(index=2), **COLUMNS, absorbing="down")
    lives = [[("up", time), ("down", math.inf)] for time in (3, 5)]
    assert_same_set(chain, C.from_paths(lives, states=STATES))


def test_a_row_for_every_step_needs_no_end_and_a_gap_in_them_is_doubted():
    path = ["up", "up", "down", "up", "up", "up", "down"]
    log = pd.DataFrame({"day": range(7), "status": path})
    expected = D.from_paths([path], states=STATES)
    assert_same_set(D.from_log(log, id=None, time="day", state="status"), expected)
    with pytest.warns(im.ModelWarning, match="no row, after row 3, though row 1"):
        chain = D.from_log(log.drop(index=4), id=None, time="day", state="status")
    assert_same_set(chain, expected)


def test_columns_may_be_levels_of_the_index_or_in_a_dict():
    for log in [LOG.set_index(["unit", "day"]), LOG.to_dict("list")]:
        assert_same_set(C.from_log(log, **COLUMNS, end=10), of_stays(C, STAYS))


def test_categories_give_the_states_and_their_order():
    order = ["up", "spare", "down"]
    log = LOG.assign(
        status=pd.Categorical(LOG["status"], order), unit=LOG["unit"].astype("category")
    )
    with pytest.warns(im.ModelWarning, match="'spare' was never seen to move"):
        chain = D.from_log(log, **COLUMNS, end=10)
    assert chain.states == tuple(order) and entries(chain)[1][1] == pytest.approx([1, 1, 1])
    assert_same_set(C.from_log(log, **COLUMNS, end=10, states=STATES), of_stays(C, STAYS))


STAMPED = LOG.assign(day=dates(LOG["day"]))
DAILY = {"time_unit": "d"}
UNMASKED_NAN = pd.arrays.FloatingArray(np.array([0, 3, 4, np.nan, 7]), np.zeros(5, bool))
NUMBERED = LOG.assign(unit=[1, 1, 1, 0, 0], to=[9, 9, 9, 8, 8]).iloc[[0, 3, 1, 2, 4]].reset_index()
FAULTS = {
    "unmasked NaN as time": (LOG.assign(day=UNMASKED_NAN), {}, ["row 3", "day is", "missing"]),
    "unmasked NaN as id": (LOG.assign(unit=UNMASKED_NAN), {}, ["row 3", "unit is", "missing"]),
    "unmasked NaN as end": (LOG.assign(to=UNMASKED_NAN), {"end": "to"}, ["row 3", "missing"]),
    "spaces as state": (with_rows(("a", 1, " ")), {}, ["row 5", "status is ' '", "missing"]),
    "padded state": (with_rows(("a", 1, "up ")), {}, ["row 5", "'up '", "row 0", "'up'"]),
    "id as number and text": (LOG.assign(unit=[1, 1, "1", 2, 2]), {}, ["row 2", "'1'", "row 0"]),
    "ends of some rows": (
        NUMBERED,
        {"end": NUMBERED.drop_duplicates("unit")["to"]},
        ["by row or by id"],
    ),
    "an end in months": (LOG, {"end": np.timedelta64(1, "M")}, ["end has"]),
    "ends in months": (LOG, {"end": dict.fromkeys("ab", np.timedelta64(1, "M"))}, ["end has"]),
    "no id": (with_rows((None, 1, "up")), {}, ["row 5", "unit is", "missing"]),
    "no time": (with_rows(("a", math.nan, "up")), {}, ["row 5", "day is nan", "missing"]),
    "no date": (STAMPED.assign(day=STAMPED["day"].shift()), DAILY, ["row 0", "day is NaT"]),
    "no state": (with_rows(("a", 1, None)), {}, ["row 5", "status is", "missing"]),
    "blank state": (with_rows(("a", 1, "")), {}, ["row 5", "status is ''", "missing"]),
    "list as state": (with_rows(("a", 1, ["up"])), {}, ["row 5", "tuple"]),
    "endless time": (with_rows(("a", math.inf, "up")), {}, ["row 5", "day is inf"]),
    "two states": (with_rows(("b", 2, "down")), {}, ["row 3 and row 5", "'b'", "'up' and 'down'"]),
    "after the end": (LOG, {"end": 5}, ["row 4", "day is 7", "end at 5"]),
    "labelled rows": (LOG.set_axis(list("vwxyz")), {"end": 5}, ["row 'z'"]),
    "rows labelled alike": (LOG.set_axis([0] * 5), {"end": 5}, ["row 0 (position 4)"]),
    "absorbing": (LOG, {"absorbing": ["down"]}, ["row 2", "'down' -> 'up'", "absorbing"]),
    "not allowed": (LOG, {"allowed": [("down", "up")]}, ["row 1", "'up' -> 'down'", "allowed="]),
    "unlisted state": (LOG, {"states": ["up"]}, ["row 1", "'down'", "states="]),
    "two ends": (LOG.assign(to=[9, 9, 8, 9, 9]), {"end": "to"}, ["row 2", "row 0", "'a'"]),
    "no end in a row": (LOG.assign(to=[9, 9, 9, None, 9]), {"end": "to"}, ["row 3", "missing"]),
    "no end for an id": (LOG, {"end": {"a": 9}}, ["row 3", "no time for unit 'b'"]),
    "ends of other rows": (LOG, {"end": pd.Series([9] * 8)}, ["by row or by id"]),
    "endless end": (LOG, {"end": math.inf}, ["end is inf"]),
    "a list of ends": (LOG, {"end": [9, 9]}, ["end is a list", "{id: time}"]),
    "an ambiguous date": (STAMPED, {"end": "05/06/2024", **DAILY}, ["'05/06/2024'"]),
    "a number as the last date": (STAMPED, {"end": 10, **DAILY}, ["timestamps", "end has numbers"]),
    "one time zone": (STAMPED, {"end": "2024-05-01T00:00Z", **DAILY}, ["without a time zone"]),
    "no unit": (STAMPED, {}, ["'day'", "time_unit="]),
    "text": (LOG.assign(day="01-02-2024"), {}, ["'01-02-2024'", "to_datetime"]),
    "unknown column": (LOG, {"time": "dya"}, ["'dya'", "did you mean 'day'"]),
    "one column twice": (LOG, {"id": "status"}, ["one column"]),
    "several ids": (LOG, {"id": ["unit", "day"]}, ["a list", "one heading"]),
    "huge integers": (LOG.assign(day=[2**70 + day for day in LOG["day"]]), {}, ["64 bits"]),
    "no rows": (LOG.iloc[:0], {}, ["no rows"]),
    "no frame": (LOG.to_numpy(), {}, ["data frame"]),
}


@pytest.mark.parametrize("kind", [C, D])
@pytest.mark.parametrize(("log", "options", "mentions"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_log_is_refused(kind, log, options, mentions):
    with refused(*mentions):
        kind.from_log(log, **COLUMNS | options)


def test_both_passes_through_a_repeated_hour_count_in_a_long_log_of_several_zones():
    start = datetime.datetime(2024, 10, 26, 22, tzinfo=datetime.UTC)
    failure = datetime.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    rows = [(unit, start, "up") for unit in range(40)]
    rows += [(unit, failure.replace(fold=unit % 2), "down") for unit in range(40)]
    log, options = pd.DataFrame(rows, columns=LOG.columns), {"absorbing": ["down"], "strength": 0}
    chain = C.from_log(log, **COLUMNS, time_unit="h", **options)
    assert_digits(chain.hitting_time("down", initial="up"), "3.00000", "3.00000")


def test_discrete_times_must_be_whole_steps_apart():
    with refused("row 4", "from 7.0 to row 5", "whole number of steps"):
        D.from_log(with_rows(("b", 7.5, "up")), **COLUMNS)
    with refused("row 2", "to the end"):
        D.from_log(STAMPED, **COLUMNS, end="2024-04-07T12:00", **DAILY)
    months = STAMPED.assign(day=STAMPED["day"].dt.to_period("M"))
    with refused("period[M]", "time_unit"):
        D.from_log(months, **COLUMNS, **DAILY)
    with refused("periods", "to_timestamp"):
        C.from_log(months, **COLUMNS)


def test_the_public_clinic_visits_read_as_jumps_miss_the_panel_estimate():
    visits = public_table("msm/cav.csv")
    end = visits.groupby("PTNUM")["years"].max()
    chain = C.from_log(visits, id="PTNUM", time="years", state="state", end=end, absorbing=4)
    assert_digits(chain.probability(4, 10, initial=1), "0.5095", "0.5187")


def test_the_public_rating_history_has_the_counts_that_pandas_finds():
    log = public_table("credit/rating_data_raw.csv", parse_dates=["Date"], date_format="%d-%m-%Y")
    end = pd.Timestamp("2005-12-31")
    options = {"id": "CustomerId", "time": "Date", "state": "Rating", "end": end, "time_unit": "y"}
    with pytest.raises(im.ModelError, match="row 80 and row 81 put CustomerId 43"):
        C.from_log(log, **options)
    log = log.drop_duplicates(["CustomerId", "Date"], keep="last").sort_values("Date")
    following = log.groupby("CustomerId")[["Rating", "Date"]].shift(-1)
    counts = pd.crosstab(log["Rating"], following["Rating"])
    days = (following["Date"].fillna(end) - log["Date"]).dt.days.groupby(log["Rating"]).sum()
    expected = C.from_counts(counts, days / 365, confidence=0.95)
    assert_same_set(C.from_log(log, **options, confidence=0.95), expected)
