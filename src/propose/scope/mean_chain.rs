//! One chain that stands for all the phases of a question: each stage counts by its part of the
//! time, and a jump as a rate. It also stands for a discrete chain.

use crate::certify::finite::horizon::FiniteHorizon;
use crate::model::{Model, Moment};
use crate::query::{Kind, Question};
use crate::sets::Scratch;

/// The guesses lose their last digits if the process can jump more often than this.
const MOST_TICKS: f64 = 1e13;

pub(super) struct MeanChain<'h> {
    /// Each model, with the factor on its rows.
    parts: Vec<(&'h Model, f64)>,
    pub question: Question<'h>,
    has_jump_rewards: bool,
    pub states: usize,
    /// The time over which the question gathers its answer.
    pub duration: f64,
    /// About how often the fastest process can jump in all.
    pub ticks: f64,
}

impl<'h> MeanChain<'h> {
    /// `None` if no time passes.
    pub fn new(horizon: &FiniteHorizon<'h>) -> Option<Self> {
        let (timeline, question) = (horizon.timeline(), horizon.question());
        let time = horizon.times().last().map(|time| time.high).filter(|&time| time > 0.0)?;
        let end = *horizon.moments().last()?;
        let mut lengths = vec![0.0; timeline.stages.len()];
        let legs = timeline.legs([Moment::default(), end]).filter(|leg| leg.length > 0.0);
        legs.for_each(|leg| lengths[leg.stage] += leg.length);

        let part = |model: &'h Model| {
            let stages = timeline.stages.iter().zip(&lengths);
            let own = stages.filter(|(stage, _)| std::ptr::eq(&*stage.model, model));
            (model, own.map(|(_, length)| length).sum::<f64>() / time)
        };
        let ticks = timeline.most_jumps(end);
        let duration = time.min(1.0 / question.discount).min(time * MOST_TICKS / ticks);
        let parts = timeline.models().map(part).collect();
        let has_jump_rewards =
            question.definitions.iter().any(|each| each.jump_rewards().is_some());
        Some(Self { parts, question, has_jump_rewards, states: timeline.states, duration, ticks })
    }

    /// Calls `visit` with each target of `x`, and its rate in the rows that are least against
    /// `cost`. A target may come several times. Mass that may go anywhere is left out.
    pub fn least_row(
        &self,
        x: usize,
        cost: impl Fn(usize) -> f64,
        scratch: &mut Scratch,
        mut visit: impl FnMut(usize, f64),
    ) {
        for &(model, factor) in &self.parts {
            let moves = |y: usize| y != x && y < model.states;
            scratch.minimise(&*model.set, x, |y| if moves(y) { cost(y) } else { 0.0 });
            let mean = scratch.row.iter().sum::<f64>() / scratch.row.len() as f64;
            let entries = model.set.targets(x).iter().zip(&scratch.row).zip(&scratch.costs);
            for ((&y, &rate), &cost) in entries.filter(|((y, _), _)| moves(**y as usize)) {
                // A row with a bounded total can't serve all the targets that another would.
                let is_neglected = rate == 0.0 && cost == OUTWARD;
                visit(y as usize, factor * if is_neglected { mean } else { rate });
            }
        }
    }

    /// The terminal value or the reward of `x`.
    pub fn value(&self, x: usize) -> f64 {
        let all = self.question.definitions;
        all.iter().map(|definition| definition.values()[x]).sum::<f64>() / all.len() as f64
    }

    /// The reward for a jump, spread over the duration.
    #[inline(always)]
    pub fn jump_value(&self, x: usize, y: usize) -> f64 {
        if !self.has_jump_rewards {
            return 0.0;
        }
        let all = self.question.definitions;
        let rewards = all.iter().filter_map(|definition| definition.jump_rewards());
        rewards.map(|rewards| rewards.between(x, y)).sum::<f64>() / all.len() as f64 / self.duration
    }

    /// What a mean value comes to in the answer.
    pub fn in_answer(&self, value: f64) -> f64 {
        if self.question.kind == Kind::Total { value * self.duration } else { value }
    }
}

/// The cost of a move away from the start, for the process that strays furthest.
pub(super) const OUTWARD: f64 = -1.0;
