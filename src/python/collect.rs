//! Reads transitions between named states. The loop is here so that it costs little beside the
//! user's rule.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyIterator, PyList, PyTuple};

use super::arrays::{Column, column};
use super::enums::PyTime;
use super::signals::unless_refused;
use crate::Error;
use crate::error::ErrorKind;
use crate::sets::clamp_probability;

/// A rule may give so many transitions for each of `max_states`, which counts as at least
/// `LEAST_STATES` for this. The same holds for a PRISM program.
const TRANSITIONS_PER_STATE: usize = 50;
const LEAST_STATES: usize = 1_000_000;

/// Transitions between the states' numbers.
#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct Collected {
    /// In order of appearance.
    states: Py<PyList>,
    sources: Column<i32>,
    targets: Column<i32>,
    low: Column<f64>,
    high: Column<f64>,
    /// Each value that is neither a number nor a pair, after the position of its transition.
    others: Py<PyList>,
}

struct Collector<'py> {
    states: Bound<'py, PyList>,
    index: Bound<'py, PyDict>,
    sources: Vec<i32>,
    targets: Vec<i32>,
    lows: Vec<f64>,
    highs: Vec<f64>,
    others: Bound<'py, PyList>,
}

fn refusal(problem: String) -> PyErr {
    Error::new(ErrorKind::Mismatch, problem).into()
}

/// The items of a tuple or list of exactly `N`.
fn items<'py, const N: usize>(
    object: &Bound<'py, PyAny>,
) -> PyResult<Option<[Bound<'py, PyAny>; N]>> {
    if let Ok(tuple) = object.cast::<PyTuple>() {
        let mut items = tuple.iter();
        let all = || std::array::from_fn(|_| items.next().expect("counted"));
        return Ok((tuple.len() == N).then(all));
    }
    let listed = || {
        if !(object.is_instance_of::<PyList>() || object.hasattr("__array__")?) {
            return Ok(Vec::new());
        }
        object.try_iter()?.take(N + 1).collect()
    };
    Ok(unless_refused(object.py(), listed())?.and_then(|items| items.try_into().ok()))
}

fn is_builtin_number(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>()
}

/// NumPy would turn its times into counts of nanoseconds, and a masked value into NaN.
fn number(value: &Bound<PyAny>) -> PyResult<Option<f64>> {
    const NOT_NUMBERS: [&str; 3] = ["timedelta64", "datetime64", "MaskedConstant"];
    if !is_builtin_number(value) {
        let kind = value.get_type().name()?;
        if NOT_NUMBERS.iter().any(|&name| kind == name) {
            return Ok(None);
        }
    }
    unless_refused(value.py(), value.extract())
}

/// The ends of a number or a pair.
fn ends(value: &Bound<PyAny>) -> PyResult<Option<[f64; 2]>> {
    Ok(match if is_builtin_number(value) { None } else { items::<2>(value)? } {
        Some([low, high]) => number(&low)?.zip(number(&high)?).map(Into::into),
        None => number(value)?.map(|point| [point; 2]),
    })
}

impl<'py> Collector<'py> {
    fn new(py: Python<'py>) -> Self {
        Self {
            states: PyList::empty(py),
            index: PyDict::new(py),
            sources: Vec::new(),
            targets: Vec::new(),
            lows: Vec::new(),
            highs: Vec::new(),
            others: PyList::empty(py),
        }
    }

    fn number(&mut self, state: &Bound<'py, PyAny>) -> PyResult<i32> {
        let unhashable = || {
            refusal(format!("{state:?} can't be a state; use a hashable value, such as a tuple"))
        };
        if let Some(known) =
            unless_refused(state.py(), self.index.get_item(state))?.ok_or_else(unhashable)?
        {
            return known.extract();
        }
        let number = self.states.len() as i32;
        self.index.set_item(state, number)?;
        self.states.append(state)?;
        Ok(number)
    }

    fn add(
        &mut self,
        pair: [i32; 2],
        ends: Option<[f64; 2]>,
        value: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        if ends.is_none() {
            self.others.append((self.sources.len(), value))?;
        }
        let [low, high] = ends.unwrap_or_default();
        self.sources.push(pair[0]);
        self.targets.push(pair[1]);
        self.lows.push(low);
        self.highs.push(high);
        Ok(())
    }

    fn finish(self) -> Collected {
        let py = self.states.py();
        Collected {
            states: self.states.unbind(),
            sources: column(py, self.sources),
            targets: column(py, self.targets),
            low: column(py, self.lows),
            high: column(py, self.highs),
            others: self.others.unbind(),
        }
    }
}

#[pyfunction]
pub(super) fn collect<'py>(transitions: Bound<'py, PyAny>) -> PyResult<Collected> {
    let mut collector = Collector::new(transitions.py());
    for transition in transitions.try_iter()? {
        transitions.py().check_signals()?;
        let transition = transition?;
        let Some([source, target, value]) = items(&transition)? else {
            return Err(refusal(format!("{transition:?} is not a (source, target, value) triple")));
        };
        let pair = [collector.number(&source)?, collector.number(&target)?];
        collector.add(pair, ends(&value)?, value)?;
    }
    Ok(collector.finish())
}

#[pyfunction]
pub(super) fn explore<'py>(
    starts: Vec<Bound<'py, PyAny>>,
    rule: Bound<'py, PyAny>,
    max_states: usize,
    time: PyTime,
) -> PyResult<Collected> {
    let mut collector = Collector::new(rule.py());
    for start in &starts {
        collector.number(start)?;
    }
    let most_transitions = TRANSITIONS_PER_STATE.saturating_mul(max_states.max(LEAST_STATES));
    let mut source = 0;
    while source < collector.states.len() {
        let state = collector.states.get_item(source)?;
        let mut moves = rule.call1((&state,))?;
        let is_plain = moves.is_instance_of::<PyList>() || moves.is_instance_of::<PyIterator>();
        if !is_plain && moves.hasattr("items")? && !moves.hasattr("columns")? {
            moves = moves.call_method0("items")?;
        }
        let malformed = |what: &Bound<PyAny>| {
            refusal(format!("state {state:?}: the rule gave {what:?}; yield (target, value) pairs"))
        };
        for item in unless_refused(rule.py(), moves.try_iter())?.ok_or_else(|| malformed(&moves))? {
            rule.py().check_signals()?;
            let item = item?;
            let [target, value] = items(&item)?.ok_or_else(|| malformed(&item))?;
            let ends = ends(&value)?.map(|ends| {
                if time == PyTime::Discrete { ends.map(clamp_probability) } else { ends }
            });
            if ends == Some([0.0; 2]) {
                continue;
            }
            let pair = [source as i32, collector.number(&target)?];
            collector.add(pair, ends, value)?;
            if collector.sources.len() > most_transitions {
                return Err(refusal(format!(
                    "the rule gave more than {most_transitions} transitions, the last from \
                     {state:?}; see that it ends, or raise max_states"
                )));
            }
            if collector.states.len() > max_states {
                return Err(refusal(format!(
                    "the rule reached more than max_states={max_states} states, the last being \
                     {target:?}; bound the states in the rule, or raise max_states"
                )));
            }
        }
        source += 1;
    }
    Ok(collector.finish())
}
