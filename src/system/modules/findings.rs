//! What a system is asked, and what has been proved of it.

use std::sync::Arc;
use std::time::Instant;

use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::{Accumulation, Answer, Bounds, Options, Query, Reward, Side};
use crate::runtime::{Halt, Runtime};
use crate::system::product::Span;

/// A number that says how likely an event is, or how soon it comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Statistic {
    /// The chance that it holds at a time. Where the process stops at the event, that is the chance
    /// of having reached it.
    Chance,
    /// The part of the time up to then for which it holds.
    Average,
    /// The mean time until it first holds.
    MeanTime,
}

/// Which processes count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    General,
    Constant,
    /// The outer ends hold for all processes, and the inner ends come from constant chains.
    Both,
}

/// How far a query goes to meet its tolerance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Diligence {
    Full,
    /// The caller searches the parameters itself. So this query doesn't, and it takes the product
    /// chain only where the modules have no answer.
    WithinSearch,
}

/// One query, as each of its parts sees it.
#[derive(Clone)]
pub(crate) struct Inquiry<'a> {
    pub statistic: Statistic,
    pub reading: Reading,
    pub diligence: Diligence,
    pub times: &'a [f64],
    /// Its time limit counts from `started`.
    pub options: Options<'a>,
    pub started: Instant,
    pub runtime: &'a Runtime<'a>,
}

/// Values for some parameters.
pub(crate) type Setting = Arc<[(u32, f64)]>;

/// The answer at one time.
#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub answer: Answer,
    /// Outside the general reading, a constant chain for each side with a value in its enclosure.
    /// The parameters that it leaves out are precise, or don't matter.
    pub members: [Option<Setting>; 2],
}

/// The answers at all the times.
#[derive(Debug, Clone)]
pub(crate) struct Findings {
    pub each: Vec<Finding>,
    pub halt: Option<Halt>,
}

pub(crate) const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

impl Statistic {
    /// The query about the event that holds in the `failed` states.
    pub fn query(self, span: Span, failed: Vec<bool>) -> Query {
        let indicator = || failed.iter().map(|&holds| f64::from(holds)).collect();
        match self {
            Self::Chance if span == Span::Whole => Query::Expectation(indicator()),
            Self::Chance => Query::HittingProbability { target: failed, avoid: None },
            Self::Average => Query::TimeAverage(Reward::new(indicator())),
            Self::MeanTime => Query::Accumulated(
                Accumulation::of(Reward::new(vec![1.0; failed.len()])).until(failed),
            ),
        }
    }

    /// The side to which failures lean where the statistic is on this `side`.
    pub fn leaning(self, side: Side) -> Side {
        if self == Self::MeanTime { side.opposite() } else { side }
    }

    pub fn range(self) -> Enclosure {
        Enclosure::new(0.0, if self == Self::MeanTime { f64::INFINITY } else { 1.0 })
    }
}

impl Inquiry<'_> {
    /// The options with the time that is left.
    pub fn options_now(&self) -> Options<'_> {
        self.options.after(self.started)
    }

    /// The same with a `fraction` of the tolerance.
    pub fn scaled(&self, fraction: f64) -> Self {
        Self { options: self.options.scaled(fraction), ..self.clone() }
    }

    /// The same with one of so many equal `parts` of the time that is left.
    pub fn with_part_of_time(&self, parts: usize) -> Self {
        let mut part = self.clone();
        let left = self.options_now().max_seconds;
        part.options.max_seconds =
            left.map(|left| self.started.elapsed().as_secs_f64() + left / parts as f64);
        part
    }

    /// Builds something, unless the time runs out first.
    pub fn in_time<T>(&self, build: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.runtime.abandonable(|| Ok(build())).ok().transpose()
    }

    /// Has `answer` deal apart with the times that are `special`, and with the others.
    pub fn by_parts(
        &self,
        special: impl Fn(f64) -> bool,
        mut answer: impl FnMut(bool, &Inquiry) -> Result<Findings>,
    ) -> Result<Findings> {
        let mut findings = self.open();
        for is_special in [false, true] {
            let places = || (0..self.times.len()).filter(|&i| special(self.times[i]) == is_special);
            let times: Vec<f64> = places().map(|i| self.times[i]).collect();
            if !times.is_empty() {
                let part = answer(is_special, &Inquiry { times: &times, ..self.clone() })?;
                places().zip(part.each).for_each(|(i, finding)| findings.each[i] = finding);
                findings.halt = findings.halt.or(part.halt);
            }
        }
        Ok(findings)
    }

    /// The findings of work that gave up at once.
    pub fn nothing(&self, halt: Halt) -> Findings {
        Findings { halt: Some(halt), ..self.open() }
    }

    /// What is known before any work.
    pub fn open(&self) -> Findings {
        let range = self.statistic.range();
        let finding = Finding::from(Answer { lower: range, upper: range });
        Findings { each: vec![finding; self.times.len()], halt: None }
    }

    /// The findings in a chain's `bounds`, whose work is counted.
    pub fn counted(&self, bounds: &Bounds) -> Findings {
        self.runtime.count(bounds.evaluations as usize);
        let answers =
            bounds.lower.iter().zip(&bounds.upper).map(|(&lower, &upper)| Answer { lower, upper });
        Findings { each: answers.map(Finding::from).collect(), halt: bounds.halt }
    }

    /// What a user gets, for values that lie in this `range`.
    pub fn bounds(&self, findings: &Findings, range: Enclosure) -> Bounds {
        let [lower, upper] = SIDES
            .map(|side| findings.each.iter().map(|finding| finding.on(side).meet(range)).collect());
        let (ranges, evaluations) = (vec![range; findings.each.len()], self.runtime.evaluations());
        let mut bounds = Bounds {
            lower,
            upper,
            converged: false,
            evaluations,
            ranges,
            start_states: None,
            halt: findings.halt,
        };
        bounds.converged = bounds.meets(&self.options);
        bounds
    }

    /// How many times wider than the tolerance allows `value` is.
    pub fn miss(&self, value: Enclosure) -> f64 {
        match value.width() {
            0.0 => 0.0,
            f64::INFINITY => f64::INFINITY,
            width => width / self.options.allowed(value, self.statistic.range()),
        }
    }

    /// The greatest miss on one `side`.
    pub fn miss_on(&self, findings: &Findings, side: Side) -> f64 {
        findings.each.iter().map(|finding| self.miss(finding.on(side))).fold(0.0, f64::max)
    }

    /// The same on the sides that are wanted.
    pub fn worst_miss(&self, findings: &Findings) -> f64 {
        self.options.sides().iter().map(|&side| self.miss_on(findings, side)).fold(0.0, f64::max)
    }

    pub fn is_met(&self, findings: &Findings) -> bool {
        self.worst_miss(findings) <= 1.0
    }
}

impl From<Answer> for Finding {
    fn from(answer: Answer) -> Self {
        Self { answer, members: [None, None] }
    }
}

impl Finding {
    pub fn on(&self, side: Side) -> Enclosure {
        if side == Side::Lower { self.answer.lower } else { self.answer.upper }
    }

    /// A constant chain with a value in the enclosure on one `side`. If that reaches the far end of
    /// the other's, any will do.
    pub fn member(&self, side: Side) -> Option<Setting> {
        let holds_all =
            side.conjugate(self.on(side)).high >= side.conjugate(self.answer.guaranteed()).high;
        self.members[side as usize].clone().or_else(|| holds_all.then(Setting::default))
    }

    /// Takes in another enclosure of the exact bound on one `side`, with the `member` that gave its
    /// inner end.
    pub fn narrow(&mut self, side: Side, value: Enclosure, member: Option<Setting>) {
        let held = self.on(side);
        let [inner, held_inner] = [value, held].map(|value| side.conjugate(value).high);
        let known = &mut self.members[side as usize];
        if inner < held_inner || (inner == held_inner && known.is_none()) {
            *known = member;
        }
        *if side == Side::Lower { &mut self.answer.lower } else { &mut self.answer.upper } =
            held.meet(value);
    }

    /// The same for a process with a value in this enclosure.
    pub fn attain(&mut self, side: Side, value: Enclosure, member: Option<Setting>) {
        let at_most = Enclosure::new(f64::NEG_INFINITY, side.conjugate(value).high);
        self.narrow(side, side.conjugate(at_most), member);
    }

    /// Only the outer ends, which hold for any fewer processes too.
    pub fn outer(&self) -> Self {
        let all = self.answer.guaranteed();
        Answer { lower: all, upper: all }.into()
    }

    /// That of 1 minus the value.
    pub fn complement(self) -> Self {
        let (Answer { lower, upper }, [least, greatest]) = (self.answer, self.members);
        let one = Enclosure::point(1.0);
        Self {
            answer: Answer { lower: one - upper, upper: one - lower },
            members: [greatest, least],
        }
    }
}

impl Findings {
    /// Takes in `other` findings on the same question.
    pub fn narrow(&mut self, other: Self) {
        for (own, other) in self.each.iter_mut().zip(other.each) {
            for side in SIDES {
                own.narrow(side, other.on(side), other.members[side as usize].clone());
            }
        }
        self.halt = other.halt;
    }

    pub fn outer(&self) -> Self {
        Self { each: self.each.iter().map(Finding::outer).collect(), halt: self.halt }
    }
}
