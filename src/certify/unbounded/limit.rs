//! The limit of the lower expectation. It differs from the long-run average, because a process may
//! steer toward one instant. It is enclosed from the values at a finite time, by way of the
//! [late states](super::late).
//!
//! Where end components are periodic, the values only converge along each residue of the period.
//! Those limits are enclosed in turn, by Lemma "Residues", and an answer takes in them all.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use super::late::LateStates;
use super::proposer::Proposer;
use crate::certify::Answers;
use crate::certify::finite::flow::{Run, integrate};
use crate::certify::operator::{Layout, Operator, shifted};
use crate::model::periods::{PeriodicComponent, common_period};
use crate::model::qualitative::Qualitative;
use crate::model::unrolled::Unrolled;
use crate::model::{Dynamics, Model};
use crate::numeric::{Enclosure, Lanes, extremes};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// The limit of the expectation of a terminal function, with its graph analysis.
pub(crate) struct Limit<'a> {
    dynamics: Dynamics<'a>,
    terminal: &'a [f64],
    late: LateStates,
    periodic: Vec<PeriodicComponent>,
    /// A multiple of the period of every end component, unless it is `usize::MAX`.
    period: usize,
    /// The chain unrolled by that period, with its late states, once it has been asked for.
    unrolled: OnceLock<Box<(Unrolled, LateStates)>>,
    runtime: &'a Runtime<'a>,
}

impl<'a> Limit<'a> {
    pub(super) fn new(
        dynamics: Dynamics<'a>,
        terminal: &'a [f64],
        components: Vec<Vec<usize>>,
        periodic: Vec<PeriodicComponent>,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Self> {
        let late = LateStates::new(dynamics.model, components, runtime)?;
        let period = common_period(&periodic);
        Ok(Self { dynamics, terminal, late, periodic, period, unrolled: OnceLock::new(), runtime })
    }

    pub fn model(&self) -> &'a Model {
        self.dynamics.model
    }

    pub fn periodic_components(&self) -> &[PeriodicComponent] {
        &self.periodic
    }

    pub fn period(&self) -> usize {
        self.period
    }

    /// From now on, tells the residues apart in every state, and not only in the periodic
    /// components that no process can leave. The period must be one by which the chain unrolls.
    pub fn unroll(&self) -> Halting {
        if self.unrolled.get().is_none() {
            let unrolled = Unrolled::new(self.dynamics, self.period, self.runtime)?;
            let dynamics = unrolled.dynamics();
            let states = (0..dynamics.model.states).collect();
            let components = Qualitative::new(dynamics, self.runtime).end_components(states)?;
            let late = LateStates::new(dynamics.model, components, self.runtime)?;
            self.unrolled.get_or_init(|| Box::new((unrolled, late)));
        }
        Ok(())
    }

    /// The values at time 0 on the `sides`, measured from `origin` if that is within their range.
    /// Lemma "Change of origin" adds it back.
    pub fn start(&self, sides: &'static [Side], origin: f64) -> Snapshot<'_> {
        let range = extremes(self.terminal.iter().copied());
        let origin = if range.contains(origin) { origin } else { 0.0 };
        let layout = Layout::new(sides).merged_if(self.model().precise);
        let values = shifted(layout, Some(self.terminal), origin, self.model().states);
        Snapshot { limit: self, sides, layout, origin, values }
    }
}

/// Enclosures of one function on the way to the limit, measured from an origin: the values at some
/// time, or their limits along some residue. It doesn't matter which time or residue.
#[derive(Clone)]
pub(crate) struct Snapshot<'a> {
    limit: &'a Limit<'a>,
    /// The only sides of which it knows.
    sides: &'static [Side],
    layout: Layout,
    origin: f64,
    values: Vec<Lanes>,
}

/// Encloses every limit point of the values along one residue of the period.
pub(crate) struct Residue<'a>(Snapshot<'a>);

impl<'a> Snapshot<'a> {
    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn sides(&self) -> &'static [Side] {
        self.sides
    }

    /// The snapshot `length` later, by Lemma "Flow". None is left if the run halts on the way.
    pub fn advance(mut self, run: Run, length: f64) -> Halting<Self> {
        let run = Run { layout: self.layout, ..run };
        integrate(run, self.limit.dynamics, &mut self.values, &[length], &mut |_, _| {})?;
        Ok(self)
    }

    /// The value of `state` on `side`, measured from the origin.
    pub fn value(&self, side: Side, state: usize) -> Enclosure {
        self.layout.unpack(self.values[state], side)
    }

    /// Narrows `answers` by what these values prove about all limit points, and returns what they
    /// prove about those along their own residue.
    pub fn narrow(&self, answers: &mut Answers, proposer: &impl Proposer) -> Halting<Residue<'a>> {
        let Limit { dynamics, late, periodic, unrolled, .. } = self.limit;
        let states = dynamics.model.states;
        let mut limits = self.enclose(dynamics.model, late, &self.values[..states], proposer)?;
        answers.record_on(self.sides, 0, Enclosure::point(self.origin), |side, x| {
            limits.value(side, x)
        });
        if let Some((unrolled, late)) =
            unrolled.get().map(Box::as_ref).filter(|_| !answers.converged())
        {
            let layers = self.layers()?;
            let of_layers = self.enclose(unrolled.dynamics().model, late, &layers, proposer)?;
            (0..states).for_each(|x| limits.meet(x, |side| of_layers.value(side, x)));
        }
        // Lemma "Oscillation".
        let closed = periodic.iter().filter(|component| component.is_closed);
        for class in closed.flat_map(|component| &component.cyclic_classes) {
            let hulls = [Side::Lower, Side::Upper].map(|side| {
                class
                    .iter()
                    .fold(self.value(side, class[0]), |all, &x| all.hull(self.value(side, x)))
            });
            class.iter().for_each(|&x| limits.meet(x, |side| hulls[side as usize]));
        }
        Ok(Residue(limits))
    }

    /// The limits from the states of this chain, which come first among those of a `model` with
    /// these `late` states and these `values`.
    fn enclose(
        &self,
        model: &Model,
        late: &LateStates,
        values: &[Lanes],
        proposer: &impl Proposer,
    ) -> Halting<Self> {
        let Self { limit, layout, .. } = *self;
        let found = limit.runtime.each(layout.sides(), |&side| {
            let minimised = |&lanes: &Lanes| side.conjugate(layout.unpack(lanes, side));
            let values: Vec<Enclosure> = values.iter().map(minimised).collect();
            late.enclose(model, &values, proposer, limit.runtime)
        })?;
        let of_side = |side: Side| &found[usize::from(side != layout.sides()[0])];
        let lanes = |x: usize| layout.pack(|side| side.conjugate(of_side(side)[x]));
        let values = (0..limit.model().states).map(lanes).chain([Lanes::ZERO]).collect();
        Ok(Self { values, ..*self })
    }

    fn meet(&mut self, state: usize, other: impl Fn(Side) -> Enclosure) {
        self.values[state] = self.layout.pack(|side| self.value(side, state).meet(other(side)));
    }

    /// The values at each step of the next period, one after the other.
    fn layers(&self) -> Halting<Vec<Lanes>> {
        let mut layers = Vec::new();
        self.each_step(self.limit.period, |_, snapshot| {
            layers.extend(&snapshot.values[..self.limit.model().states]);
            ControlFlow::Continue(())
        })?;
        Ok(layers)
    }

    /// Shows `visit` these values and those after each further step, by Lemma "Discrete steps", up
    /// to `count` in all or until it breaks off. The chain is discrete.
    fn each_step(
        &self,
        count: usize,
        mut visit: impl FnMut(usize, &Self) -> ControlFlow<()>,
    ) -> Halting {
        let mut operator =
            Operator::new(self.limit.dynamics, self.layout.roles(), self.limit.runtime);
        let (mut now, mut next) = (self.clone(), self.values.clone());
        for step in 0..count {
            if visit(step, &now).is_break() {
                break;
            }
            operator.bound(&mut now.values, &mut next)?;
            std::mem::swap(&mut now.values, &mut next);
        }
        Ok(())
    }
}

/// What the limits along the residues show.
#[derive(PartialEq)]
pub(crate) enum Residues {
    /// For some answer, two of them are proved to be further apart than the tolerance.
    Apart,
    MayAgree,
}

impl Residue<'_> {
    /// The limit from `state` on `side`, measured from the origin.
    pub fn limit(&self, side: Side, state: usize) -> Enclosure {
        self.0.value(side, state)
    }

    pub fn sides(&self) -> &'static [Side] {
        self.0.sides
    }

    /// Goes through so many residues in turn. If that `count` is at least the period, narrows each of
    /// the `answers` to the hull of its limits along the last period of them: Lemma "Residues".
    pub fn compare(&self, count: usize, answers: &mut Answers) -> Halting<Residues> {
        let Snapshot { limit, sides, origin, .. } = self.0;
        if limit.period == 1 {
            return Ok(Residues::MayAgree);
        }
        let (options, origin) = (answers.options, Enclosure::point(origin));
        let range = extremes(limit.terminal.iter().copied());
        let wanted = match options.start {
            Some(_) => vec![true],
            None => answers.starts(limit.model().states),
        };
        let answer = |limits: &Snapshot, side: Side, entry: usize| match &options.start {
            Some(law) => side.conjugate(law.least(|x| side.conjugate(limits.value(side, x)))),
            None => limits.value(side, entry),
        };

        let mut commons = [(); 2].map(|()| vec![Enclosure::ANYTHING; wanted.len()]);
        let mut hulls = commons.clone();
        let mut verdict = Residues::MayAgree;
        self.0.each_step(count, |step, limits| {
            for &side in sides {
                let entries = commons[side as usize].iter_mut().zip(&mut hulls[side as usize]);
                for (entry, (common, hull)) in entries.enumerate().filter(|each| wanted[each.0]) {
                    let found = answer(limits, side, entry);
                    *hull = if count - step == limit.period { found } else { hull.hull(found) };
                    *common = common.meet(found);
                    let gap = common.low - common.high;
                    if gap > 0.0 && gap > options.allowed(origin + found, range) {
                        verdict = Residues::Apart;
                    }
                }
            }
            if verdict == Residues::Apart {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        if verdict == Residues::MayAgree {
            // Under any initial law, a constant is its own mean.
            let entry = |x: usize| if options.start.is_some() { 0 } else { x };
            answers.record_on(sides, 0, origin, |side, x| hulls[side as usize][entry(x)]);
        }
        Ok(verdict)
    }
}
