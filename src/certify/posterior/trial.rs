//! Trials of the sign of `g(μ)`, which move the brackets by Lemma "Generalised Bayes rule".

use std::ops::Range;

use super::brackets::PosteriorBrackets;
use super::message::{Message, Paths, least_product};
use super::record::Record;
use super::scaled::{SIDES, Scaled};
use super::schedule::Cutting;
use crate::numeric::{Enclosure, extremes};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// The generalised Bayes rule for some of the initial laws. Every method may be called with any
/// numbers, and in any order.
pub(crate) struct BayesRule<'r, 'a> {
    brackets: &'r mut PosteriorBrackets<'a>,
    laws: Range<usize>,
    paths: Paths<'r>,
    /// The least and minus the greatest probability of the evidence after its point. They are the
    /// same for every level, so trials share them.
    evidence: Message,
}

impl<'r, 'a> BayesRule<'r, 'a> {
    pub fn new(
        brackets: &'r mut PosteriorBrackets<'a>,
        laws: Range<usize>,
        runtime: &'r Runtime<'r>,
    ) -> Halting<Self> {
        let record = brackets.record;
        let mut possible = record.reachable(&brackets.laws[laws.clone()], runtime)?;
        for (mask, viable) in possible.iter_mut().zip(&brackets.viable) {
            if mask.iter().zip(&**viable).any(|(&reachable, &viable)| reachable && !viable) {
                *mask = mask.iter().zip(&**viable).map(|(&a, &b)| a && b).collect();
            }
        }
        let paths = Paths { record, possible, runtime };
        Ok(Self { brackets, laws, paths, evidence: Message::of_evidence(record) })
    }

    pub fn brackets(&self) -> &PosteriorBrackets<'a> {
        self.brackets
    }

    /// The indices of its laws.
    pub fn laws(&self) -> Range<usize> {
        self.laws.clone()
    }

    pub fn record(&self) -> &Record<'r> {
        self.paths.record
    }

    /// Whether each state is possible at the start.
    pub fn starts(&self) -> &[bool] {
        &self.paths.possible[0]
    }

    /// Forgets the probabilities of the evidence, so that a finer schedule computes them again.
    pub fn restart(&mut self) {
        self.evidence = Message::of_evidence(self.paths.record);
    }

    /// Makes `evidence` that of everything after `point`. That is cheapest for decreasing points.
    fn move_evidence_to<'s>(&mut self, point: usize, schedule: &mut impl Cutting<'s>) -> Halting {
        if self.evidence.point < point {
            self.restart();
        }
        while self.evidence.point > point {
            self.evidence.step_back(&self.paths, schedule)?;
        }
        Ok(())
    }

    /// Whether the enclosures leave open that some process gives the evidence the probability 0.
    pub fn may_avoid_evidence<'s>(&mut self, schedule: &mut impl Cutting<'s>) -> Halting<bool> {
        self.restart();
        self.move_evidence_to(0, schedule)?;
        let least = |x: usize| self.evidence.values.at(Side::Lower, x);
        Ok(self.brackets.laws[self.laws()].iter().any(|law| law.least(least).low <= 0.0))
    }

    /// Prepares trials at `time`, and narrows its brackets to the values of the possible states.
    pub fn turn_to<'s>(&mut self, time: usize, schedule: &mut impl Cutting<'s>) -> Halting {
        let point = self.paths.record.asked[time];
        self.move_evidence_to(point, schedule)?;
        let values = extremes(self.possible(point).map(|x| self.brackets.f[x]));
        for law in self.laws() {
            for side in SIDES {
                self.brackets.narrow(law, time, side, side.conjugate(values));
            }
        }
        Ok(())
    }

    /// Starts a pass that tries the `levels` of the lower and the upper side at `time`. None if
    /// neither side has a level.
    pub fn trial<'s>(
        &mut self,
        time: usize,
        levels: [Option<f64>; 2],
        schedule: &mut impl Cutting<'s>,
    ) -> Halting<Option<Trial<'_, 'r, 'a>>> {
        let levels = SIDES.map(|side| {
            let range = self.brackets.range(side);
            levels[side as usize].filter(|&level| range.contains(level))
        });
        let wanted = SIDES.map(|side| Some((side, levels[side as usize]?)));
        let Some(either) = wanted[0].or(wanted[1]) else { return Ok(None) };
        let point = self.paths.record.asked[time];
        self.move_evidence_to(point, schedule)?;

        let evidence = &self.evidence.values;
        let f = self.brackets.f;
        let mut values = Scaled::new(f.len(), evidence.exponent(Side::Upper), |side, x| {
            // The lanes of a side without a level repeat the other's, and so ask for no more work.
            let (side, level) = wanted[side as usize].unwrap_or(either);
            let excess = Enclosure::point(side.sign() * f[x]) - Enclosure::point(level);
            least_product(excess, evidence, x)
        });
        values.rescale(&self.paths.possible[point]);
        Ok(Some(Trial { rule: self, time, levels, message: Message { values, point } }))
    }

    fn possible(&self, point: usize) -> impl Iterator<Item = usize> {
        let mask = &self.paths.possible[point];
        (0..mask.len()).filter(|&x| mask[x])
    }
}

/// One backward pass, on its way from the time that was asked for to the start.
pub(crate) struct Trial<'t, 'r, 'a> {
    rule: &'t mut BayesRule<'r, 'a>,
    time: usize,
    levels: [Option<f64>; 2],
    message: Message,
}

/// The ends of a message's enclosures, over the possible states.
#[derive(Clone, Copy)]
pub(crate) struct Spans {
    pub lows: Enclosure,
    pub highs: Enclosure,
}

/// What one trial found out about one law and side.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub law: usize,
    pub side: Side,
    pub level: f64,
    /// Has the sign of `g(level)`, if it has one sign.
    pub value: Enclosure,
    /// The unit of `value`, as a power of two.
    pub exponent: i64,
    /// The point of the record at which the pass ended. Values compare only at the same point.
    pub point: usize,
    /// The bracket after the trial.
    pub bracket: Enclosure,
}

impl Trial<'_, '_, '_> {
    /// The number of links that are left to pass.
    pub fn links_left(&self) -> usize {
        self.message.point
    }

    /// Passes one more link, if one is left.
    pub fn step_back<'s>(&mut self, schedule: &mut impl Cutting<'s>) -> Halting {
        if self.links_left() == 0 {
            return Ok(());
        }
        self.message.step_back(&self.rule.paths, schedule)
    }

    pub fn spans(&self, side: Side) -> Spans {
        let Message { values, point } = &self.message;
        let all = || self.rule.possible(*point).map(|x| values.at(side, x));
        Spans {
            lows: extremes(all().map(|value| value.low)),
            highs: extremes(all().map(|value| value.high)),
        }
    }

    /// Ends the pass, and moves the brackets of the rule's laws from `first_law` on by each sign
    /// that it proves. Before the start that takes the same sign in all possible states, by
    /// Lemma "Early end".
    pub fn conclude(self, first_law: usize) -> Vec<Probe> {
        let Message { values, point } = &self.message;
        let mut probes = Vec::new();
        for side in SIDES {
            let Some(level) = self.levels[side as usize] else { continue };
            let in_all_states = (*point > 0).then(|| {
                let Spans { lows, highs } = self.spans(side);
                lows.hull(highs)
            });
            for law in self.rule.laws().filter(|&law| law >= first_law) {
                let brackets = &mut *self.rule.brackets;
                let at_start = || brackets.laws[law].least(|x| values.at(side, x));
                let value = in_all_states.unwrap_or_else(at_start);
                if value.low >= 0.0 {
                    brackets.narrow(law, self.time, side, Enclosure::new(level, f64::INFINITY));
                } else if value.high < 0.0 {
                    brackets.narrow(law, self.time, side, Enclosure::new(f64::NEG_INFINITY, level));
                }
                let bracket = brackets.get(law, self.time, side);
                let exponent = values.exponent(side);
                probes.push(Probe { law, side, level, value, exponent, point: *point, bracket });
            }
        }
        probes
    }
}
