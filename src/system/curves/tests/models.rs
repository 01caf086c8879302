//! Small systems, built module by module.

use std::sync::Arc;

use crate::query::{Answer, Options};
use crate::runtime::Runtime;
use crate::sets::Rows;
use crate::system::curves::{Curve, Integral, Quadrature, Untied};
use crate::system::diagram::{Connective, Diagram, Formula};
use crate::system::product::{CyclePhase, Explored};
use crate::system::tree::Expression;

pub type Moves = Vec<(usize, usize, Expression)>;

/// A module that starts in state 0. In a jump, what isn't moved stays.
pub fn module(
    failed: &[bool],
    rates: Moves,
    jumps: Vec<Moves>,
    cycle: &[(f64, Option<usize>)],
) -> Explored {
    let (states, mut expressions) = (failed.len(), Vec::new());
    let mut rows = |moves: Moves| {
        let numbered = |(x, y, entry)| {
            expressions.push(entry);
            (x, y, expressions.len() as u32 - 1)
        };
        Rows::new(states, moves.into_iter().filter(|entry| !entry.2.is_zero()).map(numbered))
            .unwrap()
    };
    let staying = |mut moves: Moves| {
        for x in 0..states {
            let moved: Expression = moves.iter().filter(|m| m.0 == x).map(|m| m.2.clone()).sum();
            moves.push((x, x, moved.complement()));
        }
        moves
    };
    let (rates, jumps) = (rows(rates), jumps.into_iter().map(staying).map(rows).collect());
    let (start, events) = (vec![(0, 1.0.into())], vec![failed.to_vec()]);
    let phase =
        |&(duration, jump): &(f64, _)| CyclePhase { length: duration.try_into().unwrap(), jump };
    Explored {
        expressions,
        rates,
        start,
        jumps,
        cycle: cycle.iter().map(phase).collect(),
        events,
        choices: 0,
    }
}

/// Modules with their parameters.
#[derive(Default)]
pub struct Model {
    pub ranges: Vec<[f64; 2]>,
    pub curves: Vec<Curve>,
}

impl Model {
    pub fn parameter(&mut self, low: f64, high: f64) -> Expression {
        self.ranges.push([low, high]);
        Expression::parameter(self.ranges.len() as u32 - 1)
    }

    pub fn add(&mut self, module: Explored) {
        self.curves.push(Curve::Markov(Arc::new(module)));
    }

    /// The diagram of a `top` connective over all modules.
    pub fn diagram(&self, top: impl Fn(&mut Formula, Vec<usize>) -> Connective) -> Diagram {
        let mut formula = Formula::default();
        let variables = (0..self.curves.len()).map(|i| formula.push(Connective::Variable(i)));
        let variables = variables.collect();
        let top = top(&mut formula, variables);
        let root = formula.push(top);
        Diagram::new(&formula, root, self.curves.len()).unwrap()
    }

    pub fn untied(&self) -> Self {
        let Untied { curves, ranges } = Untied::new(&self.curves, &self.ranges);
        Self { ranges, curves }
    }

    pub fn at_least(&self, count: usize) -> Diagram {
        self.diagram(|_, all| Connective::AtLeast(count, all))
    }

    pub fn average(&self, diagram: &Diagram, times: &[f64], rtol: f64) -> Quadrature {
        self.ask(diagram, rtol, |integral, options, runtime| {
            integral.average(times, options, runtime)
        })
    }

    pub fn mean_time(&self, diagram: &Diagram, rtol: f64) -> Quadrature {
        self.ask(diagram, rtol, |integral, options, runtime| integral.mean_time(options, runtime))
    }

    fn ask(
        &self,
        diagram: &Diagram,
        rtol: f64,
        query: impl Fn(Integral, &Options, &Runtime) -> Option<Quadrature> + Sync,
    ) -> Quadrature {
        let integral = Integral { diagram, curves: &self.curves, ranges: &self.ranges };
        let options = Options { rtol, ..Options::default() };
        let job = |runtime: &Runtime| query(integral, &options, runtime);
        Runtime::run(options.limits(), 0, job).unwrap().expect("the modules are small")
    }
}

/// Checks that an `answer` holds two `values` that are known to 13 digits, to within `rtol`.
#[track_caller]
pub fn assert_tight(answer: Answer, values: [f64; 2], rtol: f64) {
    for (found, value) in [answer.lower, answer.upper].into_iter().zip(values) {
        let holds = found.low <= value * (1.0 + 1e-13) && value * (1.0 - 1e-13) <= found.high;
        assert!(holds && found.width() <= rtol * value, "{found:?} for {value:e}");
    }
}
