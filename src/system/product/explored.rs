//! A product chain in numbers, and the chains that it gives for some ranges of its parameters.

use std::iter::repeat_n;

use dashu_ratio::RBig;

use crate::error::Result;
use crate::model::{Chain, Homogeneous, Parameter, Phase, UnknownMatrix};
use crate::numeric::DoubleDouble;
use crate::query::Law;
use crate::sets::{Intervals, Parametric, Rows, Time};
use crate::system::tree::{Expression, is_uncertain};

const ANY_CHOICE: [f64; 2] = [0.0, 1.0];

/// The states that some components can reach, and the moves between them.
#[derive(Debug, Clone)]
pub(crate) struct Explored {
    /// The values that the entries of the matrices point to.
    pub expressions: Vec<Expression>,
    /// Entries with one target add up, and none leads back to its source.
    pub rates: Rows<u32>,
    /// The states in which it may start, with their probabilities.
    pub start: Vec<(usize, Expression)>,
    /// The distinct matrices of probabilities by which proof tests move it.
    pub jumps: Vec<Rows<u32>>,
    /// They repeat for ever, and there are none without tests.
    pub cycle: Vec<CyclePhase>,
    /// The states in which each of the events that were asked for holds.
    pub events: Vec<Vec<bool>>,
    /// So many more parameters follow those of the tree. Each lies in `[0, 1]`, and chooses between
    /// orders of simultaneous failures.
    pub choices: usize,
}

/// A time without tests, and the jump that ends it.
#[derive(Debug, Clone)]
pub(crate) struct CyclePhase {
    pub length: RBig,
    pub jump: Option<usize>,
}

impl CyclePhase {
    /// The float nearest to its length.
    pub fn duration(&self) -> f64 {
        self.length.to_f64().value()
    }
}

/// One matrix of the chain, with its duration. A jump has none.
pub(crate) struct Sojourn {
    /// An index into [`Matrices::terms`].
    pub matrix: usize,
    pub duration: Option<f64>,
}

/// The chain as phases of terms.
pub(crate) struct Matrices {
    pub terms: Vec<Parametric>,
    pub phases: Vec<Sojourn>,
    pub repeat: f64,
}

impl Explored {
    pub fn states(&self) -> usize {
        self.rates.states()
    }

    /// Whether its chains have one more state, which they start in and leave at time 0. A set of
    /// initial laws can't say that the components start independently, but a jump can.
    pub fn has_prelude(&self) -> bool {
        self.start.len() > 1
    }

    /// About the length of its cycle, which is 0 without tests.
    pub fn period(&self) -> f64 {
        self.cycle.iter().map(CyclePhase::duration).sum()
    }

    /// Where its chains start.
    pub fn first_state(&self) -> usize {
        if self.has_prelude() { self.states() } else { self.start[0].0 }
    }

    pub fn law(&self) -> Law {
        Law::state(self.first_state())
    }

    /// The event with this `index`, over the states of its chains.
    pub fn mask(&self, index: usize) -> Vec<bool> {
        self.events[index].iter().copied().chain(self.has_prelude().then_some(false)).collect()
    }

    /// The `ranges` of the tree's parameters, and then those of the choices.
    pub fn all_ranges(&self, ranges: &[[f64; 2]]) -> Vec<[f64; 2]> {
        ranges.iter().copied().chain(repeat_n(ANY_CHOICE, self.choices)).collect()
    }

    /// The chain in which each row picks its own values from the `ranges` of the tree's parameters.
    pub fn chain(&self, ranges: &[[f64; 2]]) -> Result<Chain> {
        let used = self.parameters();
        let place = |parameter| used.partition_point(|&other| other < parameter) as u32;
        let range = |parameter: u32| ranges.get(parameter as usize).copied().unwrap_or(ANY_CHOICE);
        let ranges: Vec<[f64; 2]> = used.iter().copied().map(range).collect();
        if let Some(intervals) = self.independent_rates(&ranges, place) {
            return Chain::new(Intervals::new(Time::Continuous, intervals)?);
        }
        let Matrices { terms, phases, repeat } = self.matrices(place);
        let sets = terms.into_iter().map(|terms| Chain::new(terms.set(&ranges)?));
        let sets = sets.collect::<Result<Vec<Chain>>>()?;
        match &phases[..] {
            [_] if repeat == 1.0 => Ok(sets[0].clone()),
            _ => Chain::phased(&Sojourn::over(&phases, &sets), repeat),
        }
    }

    /// The constant chains, and the tree's number for each of their first parameters.
    pub fn homogeneous(&self, ranges: &[[f64; 2]]) -> Result<(Homogeneous, Vec<u32>)> {
        let mut used = self.parameters();
        let place = |parameter| used.partition_point(|&other| other < parameter) as u32;
        let Matrices { terms, phases, repeat } = self.matrices(place);
        let unknown = |&parameter: &u32| {
            let [low, high] = ranges.get(parameter as usize).copied().unwrap_or(ANY_CHOICE);
            Parameter::new(low, high)
        };
        let parameters = used.iter().map(unknown).collect::<Result<Vec<_>>>()?;
        let matrices = terms.into_iter().map(|terms| UnknownMatrix::parametric(terms, &parameters));
        let matrices = matrices.collect::<Result<Vec<_>>>()?;
        let model =
            Homogeneous::phased_with(&parameters, &Sojourn::over(&phases, &matrices), repeat)?;
        used.retain(|&parameter| (parameter as usize) < ranges.len());
        Ok((model, used))
    }

    /// The parameters that occur, in increasing order.
    pub fn parameters(&self) -> Vec<u32> {
        let all = self.expressions.iter().chain(self.start.iter().map(|(_, chance)| chance));
        let mut used: Vec<u32> = all.flat_map(Expression::parameters).collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The terms of each matrix, in which each parameter has a new `number`.
    pub fn matrices(&self, number: impl Fn(u32) -> u32) -> Matrices {
        let size = self.states() + usize::from(self.has_prelude());
        let matrix = |time: Time, rows: Option<&Rows<u32>>, prelude: &[(usize, Expression)]| {
            let mut terms = Rows::empty();
            let mut add_row = |row: &mut dyn Iterator<Item = (usize, &Expression)>| {
                for (y, expression) in row {
                    expression.terms(&number).for_each(|term| terms.push(y as u32, term));
                }
                terms.end_row();
            };
            for x in 0..self.states() {
                let row = rows.into_iter().flat_map(|rows| rows.iter(x));
                add_row(&mut row.map(|(y, entry)| (y, &self.expressions[entry as usize])));
            }
            if size > self.states() {
                add_row(&mut prelude.iter().map(|(y, chance)| (*y, chance)));
            }
            Parametric::new(time, terms)
        };
        let mut terms = vec![matrix(Time::Continuous, Some(&self.rates), &[])];
        terms.extend(self.jumps.iter().map(|jump| matrix(Time::Discrete, Some(jump), &[])));
        let mut phases = Vec::new();
        if self.has_prelude() {
            phases.push(Sojourn { matrix: terms.len(), duration: None });
            terms.push(matrix(Time::Discrete, None, &self.start));
        }
        let run = |duration| Sojourn { matrix: 0, duration: Some(duration) };
        for phase in &self.cycle {
            let (duration, jump) = (phase.duration(), phase.jump);
            phases.push(run(duration));
            phases.extend(jump.map(|jump| Sojourn { matrix: 1 + jump, duration: None }));
        }
        if self.cycle.is_empty() {
            phases.push(run(f64::INFINITY));
        }
        Matrices { terms, phases, repeat: if self.cycle.is_empty() { 1.0 } else { f64::INFINITY } }
    }

    /// The rates as intervals, if the chain is plain and no row has a parameter twice. That takes a
    /// small part of the time and memory of terms. Those with one target are added, and rounded once
    /// as in Lemma "Restriction". Each parameter has the range at its `place`.
    fn independent_rates(
        &self,
        ranges: &[[f64; 2]],
        place: impl Fn(u32) -> u32,
    ) -> Option<Rows<[f64; 2]>> {
        if self.has_prelude() || !self.cycle.is_empty() {
            return None;
        }
        let entry = |expression: &Expression| {
            let parameter = expression.parameters().next().map(&place);
            let ends = expression.plain_range(|parameter| ranges[place(parameter) as usize])?;
            Some((ends, parameter.filter(|&parameter| is_uncertain(ranges, parameter))))
        };
        let entries: Vec<([f64; 2], Option<u32>)> =
            self.expressions.iter().map(entry).collect::<Option<_>>()?;
        let mut last_row = vec![usize::MAX; ranges.len()];
        let (mut rows, mut row) = (Rows::empty(), Vec::new());
        for x in 0..self.states() {
            row.clear();
            row.extend(self.rates.iter(x).map(|(y, entry)| (y, entries[entry as usize])));
            for parameter in row.iter().filter_map(|(_, (_, uncertain))| *uncertain) {
                if std::mem::replace(&mut last_row[parameter as usize], x) == x {
                    return None;
                }
            }
            for alike in row.chunk_by(|a, b| a.0 == b.0) {
                let sum = |end: usize| {
                    alike.iter().map(|(_, (ends, _))| ends[end]).sum::<DoubleDouble>().head
                };
                rows.push(alike[0].0 as u32, [sum(0), sum(1)]);
            }
            rows.end_row();
        }
        Some(rows)
    }
}

impl Sojourn {
    /// The `phases`, with each index replaced by one of the `matrices`.
    fn over<C: Clone>(phases: &[Self], matrices: &[C]) -> Vec<Phase<C>> {
        phases
            .iter()
            .map(|phase| Phase::new(matrices[phase.matrix].clone(), phase.duration))
            .collect()
    }
}
