//! Long-run averages stay enclosed, whatever is proposed.

use super::chains::{WILD, discrete, endless, narrowed, trial};
use crate::certify::finite::flow::Run;
use crate::certify::periodic::{CycleGain, Level};
use crate::certify::residual::Toward;
use crate::runtime::Halt;
use crate::{Chain, Intervals, Phase, Query, Reward, Rows, Time};

#[test]
fn any_bias_and_origin_enclose_the_average() {
    // State 0 is left for good. Then 1 has a share of the time from 1/2 to 2/3, and earns 6.
    let moves = [(0, 1, [1.0; 2]), (1, 1, [0.5, 0.75]), (1, 2, [0.25, 0.5])];
    let phase = discrete(3, &[&moves[..], &[(2, 1, [0.5; 2]), (2, 2, [0.5; 2])]].concat());
    let chain = endless([phase.clone(), phase]);
    let average = Query::TimeAverage(Reward::new(vec![100.0, 6.0, 0.0]));
    let after = |origin: f64, biases: &[f64]| {
        let propose = |gain: &mut CycleGain, run: Run| {
            for &bias in biases {
                // The bias is that of the minimised question.
                let levels = [Level::of(gain.map().side().sign() * bias)];
                gain.narrow(&trial(gain.map(), &levels, Toward::Below, &[], run)?);
            }
            Ok(())
        };
        narrowed(&chain, &average, origin, |_, _| Ok(()), propose).unwrap()
    };
    for (origin, bias) in WILD.into_iter().flat_map(|origin| WILD.map(|bias| (origin, bias))) {
        let [lower, upper] = after(origin, &[bias]);
        assert!(lower[0].contains(3.0) && upper[0].contains(4.0), "{origin}, {bias}");
    }
    // These are the exact biases of the two sides.
    let [lower, upper] = after(1.0, &[6.0, 8.0, f64::NAN]);
    assert!(lower[0].contains(3.0) && lower[0].width() < 1e-12);
    assert!(upper[0].contains(4.0) && upper[0].width() < 1e-12);
}

#[test]
fn a_cycle_whose_jumps_could_overflow_the_solvers_proves_nothing() {
    let rates = Rows::new(2, [(0, 1, 1e100), (1, 0, 1e100)]).unwrap();
    let swap = Chain::new(Intervals::precise(Time::Continuous, rates).unwrap()).unwrap();
    let chain = Chain::phased(&[Phase::Run(swap, 1e50)], f64::INFINITY).unwrap();
    let reward = Reward::new(vec![0.0; 2]).with_transitions([(0, 1, 1e100)]);
    let search = |_: &mut CycleGain, _: Run| panic!("a search has begun");
    let found = narrowed(&chain, &Query::TimeAverage(reward), 0.0, |_, _| Ok(()), search);
    assert_eq!(found, Err(Halt::Breakdown));
}
