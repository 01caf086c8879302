//! A group whose best exit lies between the times at which values are known.

use std::f64::consts::LN_2;

use super::chains::{WILD, narrowed, submit};
use crate::certify::finite::flow::Run;
use crate::certify::periodic::{CycleCertificate, Level};
use crate::numeric::Enclosure;
use crate::{Chain, Intervals, Options, Phase, Query, Rows, Time};

/// State 0 may wait, or set out along 1, 2 and 3. The cycle ends after the time 2. A process in 2
/// has then reached the target 4, and one in 1 or 3 has lost.
///
/// With a time `s` to go, the chance from 1 is `exp(-s) - exp(-2s)`, which is 1/4 at `s = ln 2`.
fn well_timed() -> (Chain, Query) {
    let rates = Rows::new(5, [(0, 1, [0.0, 1.0]), (1, 2, [1.0; 2]), (2, 3, [2.0; 2])]).unwrap();
    let moves = Rows::new(5, [(0, 0, 1.0), (1, 3, 1.0), (2, 4, 1.0), (3, 3, 1.0), (4, 4, 1.0)]);
    let phases = [
        Phase::Run(Chain::new(Intervals::new(Time::Continuous, rates).unwrap()).unwrap(), 2.0),
        Phase::Jump(
            Chain::new(Intervals::precise(Time::Discrete, moves.unwrap()).unwrap()).unwrap(),
        ),
    ];
    let target = (0..5).map(|x| x == 4).collect();
    (
        Chain::phased(&phases, f64::INFINITY).unwrap(),
        Query::HittingProbability { target, avoid: None },
    )
}

/// The greatest chance from state 0, as far as proposing `chance` with these `times` proves it.
fn proved(chance: f64, times: Vec<f64>, rises: &[f64]) -> Enclosure {
    let (chain, query) = well_timed();
    let propose = |certificate: &mut CycleCertificate, run: Run| {
        if certificate.map().groups() == 0 {
            return Ok(());
        }
        let times = [Vec::new(), times.clone()];
        // The free states are never met at the start of a cycle, so any bounds will do for them.
        [-1.0, 0.0].into_iter().try_for_each(|free: f64| {
            let levels = [-chance, free, free].map(Level::of);
            submit(certificate, &levels, &times, rises, run)
        })
    };
    narrowed(&chain, &query, 0.0, propose, |_, _| Ok(())).unwrap()[1][0]
}

#[test]
fn values_at_a_few_times_rule_out_no_exit_between_them() {
    // At the times 0 and 2 no exit gives more than 0.12, and at 1 none gives more than 0.233.
    let rises = [&WILD[..], &[1.0, -0.001]].concat();
    assert_eq!(proved(0.12, vec![], &rises), Enclosure::new(0.0, 1.0));
    assert_eq!(proved(0.24, vec![1.0], &rises), Enclosure::new(0.0, 1.0));
}

#[test]
fn lines_between_close_times_rule_out_every_exit() {
    let times: Vec<f64> = (1..200).map(|step| f64::from(step) / 100.0).collect();
    assert_eq!(proved(0.27, times.clone(), &[-0.011]), Enclosure::new(0.0, 0.27));
    assert_eq!(proved(0.249, times, &[-0.011, 0.0]), Enclosure::new(0.249, 1.0));
}

#[test]
fn an_exit_proves_only_what_it_attains() {
    assert_eq!(proved(0.249_999, vec![LN_2], &[]).low, 0.249_999);
    assert_eq!(proved(0.250_001, vec![LN_2], &[]).low, 0.0);
}

#[test]
fn the_search_finds_the_best_instant() {
    let (chain, query) = well_timed();
    let options = Options { rtol: 1e-9, ..Options::starting_in(0) };
    let bounds = query.answer(&chain, &[f64::INFINITY], &options).unwrap();
    assert!(bounds.converged && bounds.upper[0].contains(0.25));
}
