//! The lines of numbers that make up nearly all of a PRISM or Storm file. The package reads the
//! rest.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::arrays::{Column, column};
use super::refusal::on_line;
use super::signals::interruptible;
use crate::runtime::checkpoint;

/// Transitions, each with the line that it stands on.
#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct ScannedEntries {
    sources: Column<i32>,
    targets: Column<i32>,
    low: Column<f64>,
    high: Column<f64>,
    lines: Column<i32>,
}

#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct ScannedExplicit {
    entries: Py<ScannedEntries>,
    /// For each entry, which of its state's choices it belongs to, from 0.
    choices: Column<i32>,
    /// For each entry, the index of its action among the names.
    actions: Column<i32>,
    action_names: Vec<String>,
}

#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct ScannedDrn {
    entries: Py<ScannedEntries>,
    /// Every other line, after its number.
    other_lines: Py<PyList>,
}

/// The error is the problem with the line.
type Parsed<T> = Result<T, String>;

#[derive(Default)]
struct Entries {
    sources: Vec<i32>,
    targets: Vec<i32>,
    low: Vec<f64>,
    high: Vec<f64>,
    lines: Vec<i32>,
}

impl Entries {
    fn push(&mut self, source: i32, target: i32, [low, high]: [f64; 2], line: i32) {
        self.sources.push(source);
        self.targets.push(target);
        self.low.push(low);
        self.high.push(high);
        self.lines.push(line);
    }

    fn columns(self, py: Python) -> PyResult<Py<ScannedEntries>> {
        let columns = ScannedEntries {
            sources: column(py, self.sources),
            targets: column(py, self.targets),
            low: column(py, self.low),
            high: column(py, self.high),
            lines: column(py, self.lines),
        };
        Py::new(py, columns)
    }
}

/// The action of each entry, numbered from 1 in order of appearance; 0 where there is none.
#[derive(Default)]
struct Actions<'a> {
    numbers: HashMap<&'a str, i32>,
    of_entries: Vec<i32>,
}

impl<'a> Actions<'a> {
    /// Gives `name` to those of the first `entries` entries that have had no turn yet.
    fn extend_to(&mut self, entries: usize, name: &'a str) {
        let next = self.numbers.len() as i32 + 1;
        let number = if name.is_empty() { 0 } else { *self.numbers.entry(name).or_insert(next) };
        self.of_entries.resize(entries, number);
    }

    fn names(&self) -> Vec<&'a str> {
        let mut names = vec![""; self.numbers.len() + 1];
        for (&name, &number) in &self.numbers {
            names[number as usize] = name;
        }
        names
    }
}

/// What is left of a line. Words end at spaces and colons, except inside brackets.
struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn word(&mut self) -> &'a str {
        let rest = self.0.trim_ascii_start();
        let end = if rest.starts_with('[') {
            rest.find(']').map(|at| at + 1)
        } else {
            rest.bytes().position(|byte| byte <= b' ' || byte == b':')
        };
        let word;
        (word, self.0) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn colon(&mut self) -> bool {
        self.0.trim_ascii_start().strip_prefix(':').inspect(|rest| self.0 = rest).is_some()
    }

    /// Only the name of an action may follow, since a stray number means a misread line.
    fn action(mut self) -> Parsed<&'a str> {
        if self.0.is_empty() {
            return Ok("");
        }
        match (self.word(), self.0.trim_ascii()) {
            (name, "") if !name.starts_with(|c: char| c.is_ascii_digit() || "[.-%".contains(c)) => {
                Ok(name)
            }
            _ => Err("there are too many entries on this line".into()),
        }
    }

    /// The actions of a decision process may be whole numbers.
    fn choice_name(self) -> Parsed<&'a str> {
        let name = self.0.trim_ascii();
        if index(name).is_ok() { Ok(name) } else { self.action() }
    }
}

fn expected(what: &str, word: &str) -> String {
    match word {
        "" => format!("the line lacks {what}"),
        _ => format!("expected {what}, but found {:?}", word.chars().take(40).collect::<String>()),
    }
}

fn index(word: &str) -> Parsed<i32> {
    word.parse().ok().filter(|&index| index >= 0).ok_or_else(|| expected("a state's number", word))
}

fn number(word: &str) -> Option<f64> {
    let quotient = || {
        let (top, bottom) = word.split_once('/')?;
        Some(top.parse::<f64>().ok()? / bottom.parse::<f64>().ok()?)
    };
    word.parse().ok().or_else(quotient).filter(|value| value.is_finite())
}

fn value(word: &str) -> Parsed<[f64; 2]> {
    let interval = || {
        let (low, high) = word.strip_prefix('[')?.strip_suffix(']')?.split_once(',')?;
        Some([number(low.trim_ascii())?, number(high.trim_ascii())?])
    };
    (number(word).map(|point| [point; 2]).or_else(interval))
        .ok_or_else(|| expected("a number, a fraction or [low,high]", word))
}

/// Reads each line with text on it, past the first `after`.
fn each_line<'a>(
    text: &'a str,
    after: usize,
    mut read: impl FnMut(i32, &'a str) -> Parsed<()>,
) -> PyResult<()> {
    (1..i32::MAX).zip(text.lines()).skip(after).try_for_each(|(number, line)| {
        checkpoint(1 + line.len());
        match line.trim_ascii() {
            "" => Ok(()),
            line => read(number, line).map_err(|problem| on_line(number, &problem)),
        }
    })
}

/// Lines of `indices` whole numbers and a value: `state`, `source target` or
/// `source choice target`. The last two may be in row form, `source value:target ...`, with a line
/// for each choice.
#[pyfunction]
pub(super) fn scan_explicit<'a>(
    py: Python,
    text: &'a str,
    after: usize,
    indices: usize,
) -> PyResult<ScannedExplicit> {
    let mut entries = Entries::default();
    let mut actions = Actions::default();
    let mut choices = Vec::new();
    let mut rows_of = HashMap::new();
    let read = |line, text: &'a str| {
        if text.starts_with('#') {
            return Ok(());
        }
        let mut words = Words(text);
        let source = index(words.word())?;
        let after_source = words.0;
        let mut word = words.word();
        let mut choice = 0;
        if indices == 1 {
            entries.push(source, source, value(word)?, line);
        } else if word.is_empty() || words.0.starts_with(':') {
            choice = *rows_of.entry(source).and_modify(|rows| *rows += 1).or_insert(0);
            let is_repeated = entries.sources.last() == Some(&source) || choice > 0;
            if is_repeated && (indices == 2 || word.is_empty()) {
                return Err(match word {
                    "" => expected("a target", ""),
                    _ => format!("state {source} has a row already; join the two"),
                });
            }
            let mut rest = after_source;
            while words.colon() {
                entries.push(source, index(words.word())?, value(word)?, line);
                let action = if words.colon() { words.word() } else { "" };
                // The action of a choice ends its row.
                if indices == 2 || !action.is_empty() {
                    actions.extend_to(entries.lines.len(), action);
                }
                rest = words.0;
                word = words.word();
            }
            words = Words(rest);
        } else {
            if indices == 3 {
                choice = index(word).map_err(|_| expected("a choice's number", word))?;
                word = words.word();
            }
            entries.push(source, index(word)?, value(words.word())?, line);
        }
        choices.resize(entries.lines.len(), choice);
        let action = if indices == 3 { words.choice_name() } else { words.action() };
        actions.extend_to(entries.lines.len(), action?);
        Ok(())
    };
    interruptible(py, || each_line(text, after, read))?;
    Ok(ScannedExplicit {
        entries: entries.columns(py)?,
        choices: column(py, choices),
        action_names: actions.names().into_iter().map(String::from).collect(),
        actions: column(py, actions.of_entries),
    })
}

/// The lines `target : value`, whose source is the count of `state` lines so far less one, and
/// every other line with its number.
#[pyfunction]
pub(super) fn scan_drn<'a>(py: Python, text: &'a str, after: usize) -> PyResult<ScannedDrn> {
    let mut entries = Entries::default();
    let mut others = Vec::new();
    let mut source = -1;
    let read = |line, text: &'a str| {
        let mut words = Words(text);
        let first = words.word();
        if !first.starts_with(|c: char| c.is_ascii_digit()) {
            source += i32::from(first == "state");
            others.push((line, text));
        } else if source >= 0 && words.colon() {
            entries.push(source, index(first)?, value(words.0.trim_ascii())?, line);
        } else {
            return Err(expected("`target : value` below a state", text));
        }
        Ok(())
    };
    interruptible(py, || each_line(text, after, read))?;
    let other_lines = PyList::empty(py);
    others
        .into_iter()
        .try_for_each(|other| py.check_signals().and_then(|()| other_lines.append(other)))?;
    Ok(ScannedDrn { entries: entries.columns(py)?, other_lines: other_lines.unbind() })
}
