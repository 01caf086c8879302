//! Totals and hitting probabilities stay enclosed, whatever is proposed.

use proptest::collection::vec;
use proptest::prelude::*;

use super::chains::{WILD, discrete, endless, narrowed, submit};
use super::oracle::{MOVING, Size, chain_of, extreme_sizes, forks};
use crate::certify::finite::flow::Run;
use crate::certify::periodic::{CycleCertificate, CycleRole, Level};
use crate::numeric::testing::seeded;
use crate::numeric::{DoubleDouble, Enclosure};
use crate::runtime::{Halt, Halting};
use crate::{Accumulation, Chain, Options, Query, Reward};

/// Submits each of the `guesses`, moved by each of the `offsets`.
fn submit_all(
    certificate: &mut CycleCertificate,
    guesses: &[Vec<f64>],
    offsets: &[Vec<f64>],
    run: Run,
) -> Halting {
    let map = certificate.map();
    for (guess, offset) in guesses.iter().flat_map(|g| offsets.iter().map(move |o| (g, o))) {
        let mut levels = vec![Level::default(); map.unknowns()];
        for (x, role) in map.roles().iter().enumerate() {
            if let CycleRole::Unknown(unknown) = *role {
                let base = DoubleDouble { head: map.side().sign() * guess[x], tail: offset[x] };
                levels[unknown] = Level::of(base);
            }
        }
        submit(certificate, &levels, &[], &[], run)?;
    }
    Ok(())
}

fn offsets() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let near = (-1.0..1.0f64, -17..1).prop_map(|(digits, power)| digits * 10f64.powi(power));
    let offset = prop_oneof![6 => near, 1 => prop::sample::select(&WILD[..])];
    vec(prop_oneof![vec(offset.clone(), MOVING), offset.prop_map(|all| vec![all; MOVING])], 1..4)
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn decided_values_and_any_candidates_enclose_the_best_policy(
        forks in forks(),
        rewards in vec(prop::sample::select(&[0.0, 0.0, 1.0][..]), MOVING),
        sign in prop::option::weighted(0.7, prop::sample::select(&[1.0, -1.0][..])),
        offsets in offsets(),
    ) {
        let target: Vec<bool> = (0..=MOVING).map(|x| x == MOVING).collect();
        let (query, sizes) = match sign {
            None => (
                Query::HittingProbability { target, avoid: None },
                extreme_sizes(&forks, &[0.0; MOVING], 1.0),
            ),
            Some(sign) => {
                let rates = rewards.iter().map(|reward| sign * reward).chain([0.0]).collect();
                let total = Accumulation::of(Reward::new(rates)).until(target);
                (Query::Accumulated(total), extreme_sizes(&forks, &rewards, 0.0))
            }
        };
        let sign = sign.unwrap_or(1.0);
        let guess = |sizes: &Vec<Size>| sizes.iter().map(|size| sign * size.rounded()).collect();
        let guesses: Vec<Vec<f64>> = sizes.iter().map(guess).collect();
        let chain = chain_of(&forks);
        let solved = query.answer(&chain, &[f64::INFINITY], &Options::default()).unwrap();
        prop_assert!(solved.converged);
        let propose = |certificate: &mut CycleCertificate, run: Run| {
            submit_all(certificate, &guesses, &offsets, run)
        };
        let mut found = narrowed(&chain, &query, 0.0, propose, |_, _| Ok(())).unwrap();
        for (found, solved) in found.iter_mut().zip([solved.lower, solved.upper]) {
            found.iter_mut().zip(solved).for_each(|(found, solved)| *found = found.meet(solved));
        }
        if sign < 0.0 {
            found.reverse();
        }
        for (sizes, found) in sizes.iter().zip(found) {
            for (size, found) in sizes.iter().zip(found) {
                prop_assert!(size.is_in(found.times(sign)), "{size:?} is not in {found:?}");
            }
        }
    }
}

/// State 0 leaves for 1 with a probability from 1/4 to 1/2 in each step.
fn leaving() -> Chain {
    endless([discrete(2, &[(0, 0, [0.5, 0.75]), (0, 1, [0.25, 0.5]), (1, 1, [1.0; 2])])])
}

#[test]
fn only_a_strict_inequality_makes_a_candidate_a_bound() {
    let steps = Query::Accumulated(Reward::new(vec![1.0, 0.0]).into());
    let after = |candidate: f64| {
        let propose = |certificate: &mut CycleCertificate, run: Run| {
            let level = Level::of(certificate.map().side().sign() * candidate);
            submit(certificate, &[level], &[], &[], run)
        };
        let found = narrowed(&leaving(), &steps, 0.0, propose, |_, _| Ok(()));
        found.unwrap().map(|side| [side[0].low, side[0].high])
    };
    // The mean number of steps is from 2 to 4.
    let nothing = [0.0, f64::INFINITY];
    assert_eq!(after(1.5), [[1.5, f64::INFINITY]; 2]);
    assert_eq!(after(2.0), [nothing, [2.0, f64::INFINITY]]);
    assert_eq!(after(4.0), [[0.0, 4.0], nothing]);
    assert_eq!(after(4.5), [[0.0, 4.5]; 2]);
}

#[test]
fn a_least_total_keeps_clear_of_an_infinite_one() {
    // State 0 may go to 1, which earns for ever, or to 2, which earns nothing.
    let choice = [(0, 1, [0.0, 1.0]), (0, 2, [0.0, 1.0]), (1, 1, [1.0; 2]), (2, 2, [1.0; 2])];
    let total = Query::Accumulated(Reward::new(vec![1.0, 1e-9, 0.0]).into());
    let chain = endless([discrete(3, &choice)]);
    let bounds = total.answer(&chain, &[f64::INFINITY], &Options::default()).unwrap();
    assert!(bounds.converged && bounds.lower[0].contains(1.0));
    assert_eq!(bounds.upper[0], Enclosure::point(f64::INFINITY));
}

#[test]
fn a_total_of_both_signs_proves_nothing() {
    let total = Query::Accumulated(Reward::new(vec![1.0, -1.0]).into());
    let found = narrowed(&leaving(), &total, 0.0, |_, _| Ok(()), |_, _| Ok(()));
    assert_eq!(found, Err(Halt::Breakdown));
}

#[test]
fn a_mean_time_may_have_its_own_target_in_each_phase() {
    // The path is 0, 1, 2, and state 2 is a target in the first phase only.
    let path = discrete(3, &[(0, 1, [1.0; 2]), (1, 2, [1.0; 2]), (2, 2, [1.0; 2])]);
    let until = |target: [bool; 3]| {
        Query::Accumulated(Accumulation::of(Reward::new(vec![1.0; 3])).until(target))
    };
    let query = Query::ByPhase(vec![until([false, false, true]), until([false; 3])]);
    let chain = endless([path.clone(), path]);
    let bounds = query.answer(&chain, &[f64::INFINITY], &Options::default()).unwrap();
    assert!(bounds.converged && bounds.lower[0].contains(2.0) && bounds.upper[1].contains(2.0));
}
