//! Posteriors stay in their brackets, whatever is proposed.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::chains::{chain, encloses};
use crate::certify::finite::flow::Run;
use crate::certify::posterior::scaled::Scaled;
use crate::certify::posterior::{
    BayesRule, Cutting, Passage, PosteriorBrackets, Record, Remains, SIDES, SignProof,
};
use crate::numeric::Enclosure;
use crate::numeric::testing::{exact, seeded};
use crate::propose::effort::steered_run;
use crate::query::Effort;
use crate::runtime::{Halt, Halting, Runtime};
use crate::{Options, Side, Time};

/// Cuts off the last step of a run, but says that the rest is longer by `excess`.
struct Careless<'a> {
    run: Run<'a>,
    signs: SignProof,
    excess: f64,
}

impl<'a> Cutting<'a> for Careless<'a> {
    fn cut(&mut self, &Passage { length, .. }: &Passage) -> Option<[f64; 2]> {
        (self.excess != 0.0).then_some([1.0, length - 1.0 + self.excess])
    }

    fn attempt(&mut self, _: &Passage) -> (Run<'a>, SignProof) {
        (self.run, self.signs)
    }

    fn recut(&mut self, &Passage { length, .. }: &Passage, _: Remains) -> Option<[f64; 2]> {
        (length > 2.0).then_some([1.0, length - 1.0])
    }

    fn note_smallest(&mut self, _: f64) {}
}

const STEPS: usize = 3;

/// Two states in discrete time, from state 0. The function is 1 in state 1.
#[derive(Debug, Clone)]
struct Hidden {
    /// The interval for each state's probability of going to state 1.
    to_one: Vec<[f64; 2]>,
    /// At each time from 0.
    likelihoods: Vec<Option<[f64; 2]>>,
}

fn hidden() -> impl Strategy<Value = Hidden> {
    let interval = select(&[[0.0, 0.5], [0.25, 0.75], [0.5, 1.0], [0.5, 0.5], [0.0, 0.0]][..]);
    let likelihood = select(&[[0.0, 1.0], [1.0, 0.0], [0.25, 3.0], [2.0, 0.5]][..]);
    (vec(interval, 2), vec(prop::option::of(likelihood), STEPS + 1))
        .prop_map(|(to_one, likelihoods)| Hidden { to_one, likelihoods })
}

impl Hidden {
    /// The posteriors at `time` of all processes that pick an end of the interval by their whole
    /// past. Every other process is a mixture of those. The sums are exact in floating point.
    fn posteriors(&self, time: usize) -> Vec<RBig> {
        let under = |process: usize| {
            let mut evidence = 0.0;
            let mut joint = 0.0;
            for path in (0..2 << STEPS).step_by(2) {
                let state = |k: usize| (path >> k) & 1;
                let mut weight = 1.0;
                for k in 0..=STEPS {
                    weight *= self.likelihoods[k].map_or(1.0, |seen| seen[state(k)]);
                }
                for k in 0..STEPS {
                    let past = (1 << k) - 1 + (path >> 1) % (1 << k);
                    let to_one = self.to_one[state(k)][(process >> past) & 1];
                    weight *= if state(k + 1) == 1 { to_one } else { 1.0 - to_one };
                }
                evidence += weight;
                joint += weight * state(time) as f64;
            }
            (evidence > 0.0).then(|| exact(joint) / exact(evidence))
        };
        (0..1 << ((1 << STEPS) - 1)).filter_map(under).collect()
    }

    /// The lower and upper bracket at each time after `trials`, or none if the evidence is refused.
    fn after(
        &self,
        signs: SignProof,
        excess: f64,
        trials: impl FnOnce(&mut BayesRule, &mut Careless) -> Halting + Send,
    ) -> Halting<Option<Vec<[Enclosure; 2]>>> {
        let row = |(x, &[low, high]): (usize, &[f64; 2])| {
            [(x, 0, [1.0 - high, 1.0 - low]), (x, 1, [low, high])]
        };
        let entries: Vec<_> = self.to_one.iter().enumerate().flat_map(row).collect();
        let chain = chain(Time::Discrete, 2, &entries);
        let seen = |k: usize| Some((k as f64, [&self.likelihoods[k].as_ref()?[..]; 2]));
        let observations = (0..=STEPS).filter_map(seen);
        let record = Record::new(&chain.timeline, observations, &ASKED.map(|k| k as f64)).unwrap();
        let options = Options::starting_in(0);
        let job = |runtime: &Runtime| {
            let Ok(mut brackets) = PosteriorBrackets::new(&record, &[0.0, 1.0], &options, runtime)?
            else {
                return Ok(None);
            };
            let effort = Effort::first(1e-6, 1e-30);
            let run = steered_run(runtime, Scaled::layout(), effort);
            let mut rule = BayesRule::new(&mut brackets, 0..1, runtime)?;
            trials(&mut rule, &mut Careless { run, signs, excess })?;
            let of_time = |time| SIDES.map(|side| side.conjugate(brackets.get(0, time, side)));
            Ok(Some((0..ASKED.len()).map(of_time).collect()))
        };
        Runtime::run(options.limits(), 0, job).unwrap()
    }
}

/// The times that are asked for.
const ASKED: [usize; 2] = [1, STEPS];

/// Tries `level` on both sides at the time with this index, over at most so many `links`.
fn try_level(
    rule: &mut BayesRule,
    schedule: &mut Careless,
    time: usize,
    level: f64,
    links: usize,
) -> Halting {
    if let Some(mut trial) = rule.trial(time, [Some(level), Some(-level)], schedule)? {
        (0..links).try_for_each(|_| trial.step_back(schedule))?;
        trial.conclude(0);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_trials_in_any_order_keep_the_posterior_in_its_bracket(
        hidden in hidden(),
        signs in select(&[SignProof::Graph, SignProof::Rows][..]),
        trials in vec((0..ASKED.len(), -3..3i32, 0..10usize), 6),
    ) {
        let truth = ASKED.map(|time| {
            let all = hidden.posteriors(time);
            Some([all.iter().min()?.clone(), all.iter().max()?.clone()])
        });
        let found = hidden.after(signs, 0.0, |rule, schedule| {
            for &(time, nudge, links) in &trials {
                let ends = truth[time].iter().flatten().map(|end| end.to_f64().value());
                let near = ends.map(|end| end + f64::from(nudge).powi(21) * 1e-16);
                for level in near.chain([0.5, f64::NAN, f64::INFINITY]) {
                    try_level(rule, schedule, time, level, links)?;
                }
                rule.turn_to(links % ASKED.len(), schedule)?;
            }
            Ok(())
        });
        let found = found.unwrap();
        prop_assert_eq!(found.is_some(), truth[0].is_some());
        for (found, truth) in found.into_iter().flatten().zip(truth.iter().flatten()) {
            prop_assert!(encloses(found[0], &truth[0]) && encloses(found[1], &truth[1]));
        }
    }
}

#[test]
fn a_proved_sign_moves_a_bracket_and_a_wrong_length_is_refused() {
    // Without evidence, state 1 has a probability from 1/4 to 3/4.
    let hidden = Hidden { to_one: vec![[0.25, 0.75]; 2], likelihoods: vec![None; STEPS + 1] };
    let after = |excess: f64| {
        hidden.after(SignProof::Graph, excess, |rule, schedule| {
            [0.2, 0.3, 0.8].into_iter().try_for_each(|level| try_level(rule, schedule, 0, level, 9))
        })
    };
    let brackets = after(0.0).unwrap().unwrap()[0];
    assert_eq!(brackets[Side::Lower as usize], Enclosure::new(0.2, 0.3));
    assert_eq!(brackets[Side::Upper as usize], Enclosure::new(0.3, 0.8));
    assert_eq!(after(1.0), Err(Halt::Breakdown));
}
