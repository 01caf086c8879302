//! Long rows, against Bland's rule from the first corner.

use dashu_ratio::RBig;

use super::program::{Inequality, Program, exact};
use super::simplex::Cache;
use super::verified::EnclosedProgram;
use super::walks::Walks;
use crate::numeric::Enclosure;
use crate::sets::speed::LONG_ROW;
use crate::sets::tests::random::Random;

/// Cuts that pass near the centre of the intervals, and perhaps limits on the total.
fn program(random: &mut Random) -> Program {
    let centre: Vec<f64> = (0..LONG_ROW).map(|_| 0.1 + random.unit()).collect();
    let intervals =
        centre.iter().map(|mass| [random.pick(&[0.0, 0.5]) * mass, 2.0 * mass].map(exact));
    let intervals = intervals.collect();
    let mut inequalities: Vec<Inequality> = Vec::new();
    for _ in 0..1 + random.below(4) {
        let weights: Vec<f64> = centre.iter().map(|_| random.unit() - 0.5).collect();
        let bound = 0.01 + weights.iter().zip(&centre).map(|(a, b)| a * b).sum::<f64>();
        let sizes = weights.iter().map(|weight| exact(weight.abs())).collect();
        let weights = weights.into_iter().map(exact).collect();
        inequalities.push(Inequality { weights, sizes, bound, least: None });
    }
    if let Some(room) = random.pick(&[None, Some(0.0), Some(0.1)]) {
        let total: f64 = centre.iter().sum();
        let [weights, sizes] = [RBig::ONE, RBig::ZERO].map(|number| vec![number; LONG_ROW]);
        inequalities.push(Inequality {
            weights,
            sizes,
            bound: total + room,
            least: Some(total - room),
        });
    }
    Program { intervals, inequalities }
}

fn least(program: &Program, costs: &[f64]) -> RBig {
    let first = program.first_corner().unwrap();
    first.minimise(costs, &Cache::with_room(0), |corner| corner.value(costs))
}

#[test]
fn a_walk_from_a_guess_ends_at_the_least_value_whatever_is_cached() {
    let mut random = Random::new(1);
    for _ in 0..20 {
        let program = program(&mut random);
        let walks = Walks::new(program.first_corner().unwrap());
        let costs = random.function(LONG_ROW);
        let expected = least(&program, &costs);
        for room in [0, 10_000, 10_000] {
            let found =
                walks.minimise(&costs, &Cache::with_room(room), |corner| corner.value(&costs));
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_verified_value_encloses_the_given_and_the_widened_least_value() {
    let mut random = Random::new(2);
    let mut verified = 0;
    for _ in 0..40 {
        let program = program(&mut random);
        let costs: Vec<f64> = (0..LONG_ROW).map(|_| random.unit() - 0.5).collect();
        let guess = Walks::new(program.first_corner().unwrap()).guess(&costs).unwrap();
        let row = &mut [0.0; LONG_ROW];
        let Some(found) = EnclosedProgram::new(&program).least(&guess, &costs, row) else {
            continue;
        };
        assert!(exact(found.value) - exact(found.error) <= least(&program.widened(), &costs));
        assert!(exact(found.value) + exact(found.error) >= least(&program, &costs));
        verified += 1;
    }
    assert!(verified > 35);
}

#[test]
fn a_wrong_guess_is_refused_or_still_encloses_the_least_value() {
    let mut random = Random::new(3);
    let mut enclosed = 0;
    for _ in 0..150 {
        let mut program = program(&mut random);
        let costs: Vec<f64> = (0..LONG_ROW).map(|_| random.unit() - 0.5).collect();
        let mut guess = Walks::new(program.first_corner().unwrap()).guess(&costs).unwrap();
        let mut row = [0.0; LONG_ROW];
        EnclosedProgram::new(&program).least(&guess, &costs, &mut row);
        match random.below(4) {
            0 => guess.table.iter_mut().for_each(|entry| *entry *= 0.01),
            1 => program.inequalities.iter_mut().take(1).for_each(|cut| cut.bound -= 0.2),
            _ => {}
        }
        guess.slopes.iter_mut().for_each(|slope| *slope *= 1.0 + 1e-3 * (random.unit() - 0.5));
        for &j in guess.basic.iter().filter(|&&j| j < LONG_ROW) {
            row[j] += 1e-4 * (random.unit() - 0.5);
        }
        let found = EnclosedProgram::new(&program).enclose(&guess, &costs, &row);
        if let Some(Enclosure { low, high }) = found {
            assert!(exact(low) <= least(&program.widened(), &costs));
            assert!(exact(high) >= least(&program, &costs));
            enclosed += 1;
        }
    }
    assert!(enclosed > 60);
}
