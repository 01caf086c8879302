//! The backward passes of one round: which levels they try, and how far they go.

use super::bisection::Bisection;
use super::cuts::Cuts;
use crate::certify::posterior::{BayesRule, SIDES, Spans};
use crate::query::{Options, Side};
use crate::runtime::{Halting, Runtime};

/// The links that a pass takes before it looks at the signs. Each look in vain doubles that.
const FIRST_DEPTH: usize = 4;

/// A chain that hasn't forgotten its past by then needs several more runs, and only probes of one
/// depth compare. So the second look is after this many.
const SECOND_DEPTH: usize = 12;

/// Narrows every bracket of `rule` as far as the enclosures that `cuts` give allow.
pub(super) fn round(
    rule: &mut BayesRule,
    cuts: &mut Cuts,
    options: &Options,
    runtime: &Runtime,
) -> Halting {
    rule.restart();
    let times = rule.brackets().times();
    for time in (0..times).rev() {
        rule.turn_to(time, cuts)?;
        bisect(rule, time, cuts, options)?;
        runtime.reach(1.0 - time as f64 / times as f64);
    }
    Ok(())
}

/// Serves the laws in turn. Every trial also tells the later ones on which side of it they lie.
fn bisect(rule: &mut BayesRule, time: usize, cuts: &mut Cuts, options: &Options) -> Halting {
    let laws = rule.laws();
    let ranges = SIDES.map(|side| rule.brackets().range(side));
    let start = |law: usize| {
        SIDES
            .map(|side| Bisection::new(ranges[side as usize], rule.brackets().get(law, time, side)))
    };
    let mut bisections: Vec<[Bisection; 2]> = laws.clone().map(start).collect();
    let next_level = |bisections: &[Bisection; 2], side: Side| {
        let tolerance = |bracket| options.allowed(bracket, ranges[side as usize]);
        bisections[side as usize].next(tolerance).filter(|_| options.sides().contains(&side))
    };
    let mut depth = FIRST_DEPTH;
    for law in laws.clone() {
        loop {
            let levels = SIDES.map(|side| next_level(&bisections[law - laws.start], side));
            let Some(mut trial) = rule.trial(time, levels, cuts)? else { break };
            let links = trial.links_left();
            while trial.links_left() > 0 {
                trial.step_back(cuts)?;
                if trial.links_left() > 0 && links - trial.links_left() == depth {
                    if SIDES.iter().all(|&side| is_conclusive(trial.spans(side))) {
                        break;
                    }
                    depth = (2 * depth).max(SECOND_DEPTH);
                }
            }
            for probe in trial.conclude(law) {
                bisections[probe.law - laws.start][probe.side as usize].learn(probe);
            }
        }
    }
    Ok(())
}

/// Whether earlier links, which only mix the values, can't show more about their sign.
fn is_conclusive(Spans { lows, highs }: Spans) -> bool {
    let is_open_for_good = lows.high < 0.0 && highs.low >= 0.0;
    lows.low >= 0.0 || highs.high < 0.0 || is_open_for_good
}
