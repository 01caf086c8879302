//! Counts the moves and the stays in a log of events, whose rows come in any order.

use foldhash::HashMap;
use pyo3::prelude::*;

use super::arrays::{Array, Column, column, copied};
use super::enums::PyTime;
use super::signals::interruptible;
use crate::Time;
use crate::error::{Error, ErrorKind};
use crate::numeric::DoubleDouble;
use crate::runtime::checkpoint;

/// Whole ticks of a clock, which a float can't always hold, or numbers.
#[derive(FromPyObject)]
pub(super) enum Instants<'py> {
    Ticks(Array<'py, i64>),
    Numbers(Array<'py, f64>),
}

impl Instants<'_> {
    fn exactly(&self) -> Vec<DoubleDouble> {
        let of_ticks = |&t: &i64| DoubleDouble::sum((t >> 32 << 32) as f64, (t as u32).into());
        match self {
            Self::Ticks(ticks) => ticks.as_array().iter().map(of_ticks).collect(),
            Self::Numbers(numbers) => numbers.as_array().iter().map(|&t| t.into()).collect(),
        }
    }
}

#[derive(Clone, Copy)]
struct Event {
    id: u32,
    state: u32,
    time: DoubleDouble,
    row: usize,
}

/// What a log adds up to. Rows are given by their positions.
#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct LogCounts {
    sources: Column<u32>,
    targets: Column<u32>,
    counts: Column<f64>,
    /// For each of those moves, the first row that makes it.
    rows: Column<usize>,
    /// For each state. In discrete time, the steps that stay in it.
    time_spent: Column<f64>,
    /// Two rows that give one id two states at one time.
    clash: Option<(usize, usize)>,
    /// A row that isn't a whole number of steps before the next one, or without that before the end.
    uneven: Option<(usize, Option<usize>)>,
    /// For each state, a row that enters it and is the last that is known of its id.
    last_entries: Vec<Option<usize>>,
    /// For each state, a row after which it is taken to last for steps that have no row.
    gaps: Vec<Option<usize>>,
    /// For each state, a row that only repeats it, and isn't the last of its id.
    repeats: Vec<Option<usize>>,
}

#[derive(Default)]
struct Tally {
    is_discrete: bool,
    /// The length of a unit of time, or of a step.
    unit: f64,
    /// The count of each move, and its first row.
    moves: HashMap<(u32, u32), (f64, usize)>,
    time_spent: Vec<DoubleDouble>,
    clash: Option<(usize, usize)>,
    uneven: Option<(usize, Option<usize>)>,
    last_entries: Vec<Option<usize>>,
    gaps: Vec<Option<usize>>,
    repeats: Vec<Option<usize>>,
}

impl Tally {
    /// Adds the `events` of one id, which are in order of time.
    fn add(&mut self, events: &[Event], end: Option<DoubleDouble>) {
        let last = events[events.len() - 1];
        let mut entry = events[0];
        for pair in events.windows(2) {
            checkpoint(1);
            let (before, event) = (pair[0], pair[1]);
            if before.time == event.time {
                if before.state != event.state {
                    self.clash.get_or_insert((before.row, event.row));
                }
                continue;
            }
            self.stay(before, event.time, Some(event.row));
            if before.state != event.state {
                let (count, row) =
                    self.moves.entry((before.state, event.state)).or_insert((0.0, event.row));
                (*count, *row) = (*count + 1.0, event.row.min(*row));
                entry = event;
                if self.is_discrete {
                    // The last step of the stay is the move.
                    self.time_spent[before.state as usize] += -self.unit;
                }
            } else if event.time != last.time {
                self.repeats[event.state as usize].get_or_insert(event.row);
            }
        }
        if let Some(end) = end {
            self.stay(last, end, None);
        } else if entry.time == last.time {
            self.last_entries[last.state as usize].get_or_insert(entry.row);
        }
    }

    /// Adds the time from an `event` to `until`, which is that of the `next` row if there is one.
    fn stay(&mut self, event: Event, until: DoubleDouble, next: Option<usize>) {
        let length = until - event.time;
        self.time_spent[event.state as usize] += length;
        if self.is_discrete {
            let steps = (length.head / self.unit).round();
            if length != DoubleDouble::product(steps, self.unit) {
                self.uneven.get_or_insert((event.row, next));
            }
            if steps > f64::from(u8::from(next.is_some())) {
                self.gaps[event.state as usize].get_or_insert(event.row);
            }
        }
    }

    fn in_units(&self, time: DoubleDouble) -> f64 {
        let rough = time.head / self.unit;
        rough + (time - DoubleDouble::product(rough, self.unit)).head / self.unit
    }
}

/// The columns of a log. Ids and states are numbered from 0.
#[derive(FromPyObject)]
pub(super) struct Log<'py> {
    ids: Array<'py, u32>,
    times: Instants<'py>,
    states: Array<'py, u32>,
    /// For each id.
    ends: Option<Instants<'py>>,
    /// The length of a unit of time.
    unit: f64,
}

/// Adds up a `log` that has so many `states`.
#[pyfunction]
pub(super) fn log_counts(py: Python, time: PyTime, log: Log, states: usize) -> PyResult<LogCounts> {
    let columns = copied(&log.ids).into_iter().zip(copied(&log.states)).zip(log.times.exactly());
    let mut events: Vec<Event> = columns
        .enumerate()
        .map(|(row, ((id, state), time))| Event { id, state, time, row })
        .collect();
    let ends = log.ends.as_ref().map(Instants::exactly);
    let times = events.iter().map(|event| &event.time).chain(ends.iter().flatten());
    if let Some(time) = times.map(|time| time.head).find(|time| !time.is_finite()) {
        let problem = format!("the log has the time {time:?}; give a finite number");
        return Err(Error::new(ErrorKind::InvalidNumber, problem).into());
    }
    let mut tally = Tally {
        is_discrete: Time::from(time) == Time::Discrete,
        unit: log.unit,
        time_spent: vec![DoubleDouble::ZERO; states],
        last_entries: vec![None; states],
        gaps: vec![None; states],
        repeats: vec![None; states],
        ..Tally::default()
    };
    interruptible(py, || {
        events.sort_unstable_by_key(|event| event.id);
        for own in events.chunk_by_mut(|a, b| a.id == b.id) {
            let order = |event: &Event| (event.time, event.row);
            own.sort_unstable_by(|a, b| order(a).partial_cmp(&order(b)).expect("no time is NaN"));
            tally.add(own, ends.as_ref().map(|ends| ends[own[0].id as usize]));
        }
        PyResult::Ok(())
    })?;
    let mut moves: Vec<_> = tally.moves.drain().collect();
    moves.sort_unstable_by_key(|&(pair, _)| pair);
    Ok(LogCounts {
        sources: column(py, moves.iter().map(|&((x, _), _)| x).collect()),
        targets: column(py, moves.iter().map(|&((_, y), _)| y).collect()),
        counts: column(py, moves.iter().map(|&(_, (count, _))| count).collect()),
        rows: column(py, moves.iter().map(|&(_, (_, row))| row).collect()),
        time_spent: column(py, tally.time_spent.iter().map(|&t| tally.in_units(t)).collect()),
        clash: tally.clash,
        uneven: tally.uneven,
        last_entries: tally.last_entries,
        gaps: tally.gaps,
        repeats: tally.repeats,
    })
}
