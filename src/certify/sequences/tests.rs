//! Logarithms against rationals, and proposals that are wrong or poor.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Contest, Log, Maximal, MoveTable, Pair, StatesByTime, Trellis, step_from};
use crate::model::Model;
use crate::numeric::testing::{exact, seeded};
use crate::numeric::{Enclosure, UNIT_ROUNDOFF};
use crate::{Chain, Intervals, Rows, Time};

/// The natural logarithm of a number from 1/2 to 2, to 1e-24.
fn ln(x: &RBig) -> RBig {
    let z = (x - RBig::ONE) / (x + RBig::ONE);
    (0..25u8)
        .map(|k| z.pow((2 * k + 1).into()) * RBig::from(2) / RBig::from(2 * k + 1))
        .fold(RBig::ZERO, |sum, term| sum + term)
}

const STATES: usize = 3;
const TIMES: usize = 4;

/// Moves and likelihoods in eighths. The bounds need not come from one set of rows.
fn trellis<'a>(moves: &[[u8; 2]], observations: &'a [(f64, [&'a [f64]; 2])]) -> Trellis {
    let ends = |&[low, width]: &[u8; 2]| {
        Enclosure::new(f64::from(low) / 8.0, f64::from(low + width) / 8.0)
    };
    let row = |row: &[[u8; 2]]| (0..).zip(row.iter().map(ends)).collect();
    let table = MoveTable::new(STATES, moves.chunks(STATES).map(row));
    Trellis::new(STATES, vec![table], vec![0; TIMES], observations.chunks(1))
}

fn everything() -> impl Iterator<Item = Vec<usize>> {
    let digits = |code: usize| (0..TIMES as u32).map(|k| code / STATES.pow(k) % STATES).collect();
    (0..STATES.pow(TIMES as u32)).map(digits)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_logarithm_holds_four_roundings_of_its_number(
        fraction in 1.0..2.0f64,
        exponent in prop_oneof![-1..1i32, -1074..-1020, 300..330],
    ) {
        let value = fraction * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        let two = RBig::from(2);
        let unit = two.pow(exponent.unsigned_abs() as _);
        let fraction = if exponent < 0 { exact(value) * unit } else { exact(value) / unit };
        let [below, above] = [Log::below(value), Log::above(value)].map(|Log(fixed)| {
            (RBig::from(fixed) / two.pow(60) - RBig::from(exponent)) * ln(&two) - ln(&fraction)
        });
        let roundings = |count: f64| exact(count * UNIT_ROUNDOFF);
        prop_assert!(roundings(-12.0) < below && below < roundings(-4.001));
        prop_assert!(roundings(4.001) < above && above < roundings(12.0));
    }

    #[test]
    fn a_round_keeps_every_sequence_whatever_its_rivals_and_fronts(
        moves in vec([1..4u8, 0..2u8], STATES * STATES),
        likelihoods in vec(0.1..1.0f64, STATES * TIMES),
        choices in vec(1..1usize << STATES, TIMES),
        most_vectors in 0..3usize,
    ) {
        let observations: Vec<_> = likelihoods.chunks(STATES).map(|each| (0.0, [each; 2])).collect();
        let new = || Maximal::new(trellis(&moves, &observations)).unwrap().for_markov_processes();
        let mut rivals = StatesByTime::new();
        for choice in choices {
            rivals.push((0..STATES as u32).filter(|x| choice >> x & 1 == 1));
        }
        let (plain, mut narrowed) = (new(), new());
        let contest = Contest { rivals, most_vectors, loss: |_, _| f64::NAN };
        narrowed.narrow(contest, &mut |_, _| Ok(())).unwrap();
        for sequence in everything() {
            prop_assert_eq!(narrowed.contains(&sequence), plain.contains(&sequence));
        }
    }
}

#[test]
fn only_a_ratio_that_every_row_has_is_proved() {
    let rows =
        Rows::new(3, [(0, 0, [0.0, 1.0]), (0, 1, [0.25, 0.5]), (0, 2, [0.125, 0.5])]).unwrap();
    let chain = Chain::new(Intervals::new(Time::Discrete, rows).unwrap()).unwrap();
    let model: &Model = &chain.timeline.stages[0].model;
    let mut table = MoveTable::new(3, [step_from(model, 0)]);
    let mut proves =
        |ratio| table.prove_ratio(0, Pair { candidate: 1, rival: 2 }, ratio, (model, 0));
    assert!(proves(0.25 - 1e-13));
    assert!(![0.25f64.next_up(), 1.0, -1.0, f64::INFINITY, f64::NAN].into_iter().any(proves));
}
