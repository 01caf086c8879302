use dashu_ratio::RBig;
use proptest::prelude::*;

use super::oracle::*;
use crate::numeric::Enclosure;
use crate::numeric::testing::{exact, seeded};
use crate::query::{Answer, Options};
use crate::system::diagram::{Connective, Formula, Importance};

/// A rational, or infinity.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Finite(RBig),
    Infinite,
}

fn worth(numerator: &RBig, denominator: &RBig) -> Worth {
    match (numerator.is_zero(), denominator.is_zero()) {
        (true, true) => Worth::Finite(RBig::ONE),
        (false, true) => Worth::Infinite,
        _ => Worth::Finite(numerator / denominator),
    }
}

/// The three measures of a variable, at all corners that count.
fn measures(case: &Case, ranges: &[[f64; 2]], own: usize) -> [Vec<Worth>; 3] {
    let mut held = ranges.to_vec();
    held[own] = [0.0, 1.0];
    let (values, cofactors) = (case.at_corners(ranges), case.at_corners(&held));
    let mut all = [const { Vec::new() }; 3];
    for (corner, value) in values.iter().enumerate() {
        let (if_false, if_true) = (&cofactors[corner & !(1 << own)], &cofactors[corner | 1 << own]);
        all[0].push(Worth::Finite(if_true - if_false));
        if !(if_false.is_zero() && if_true.is_zero()) {
            all[1].push(worth(if_true, value));
            all[2].push(worth(value, if_false));
        }
    }
    all
}

fn importance(case: &Case, variables: &[Answer], options: &Options) -> Vec<Importance> {
    running(options, |runtime| case.diagram().importance(variables, options, runtime))
}

/// Checks each end of each measure, and that `is_tight` holds of its enclosure.
fn check(case: &Case, ranges: &[[f64; 2]], found: &[Importance], is_tight: fn(Enclosure) -> bool) {
    for (own, found) in found.iter().enumerate() {
        let answers = [found.birnbaum, found.achievement, found.reduction];
        for (answer, values) in answers.into_iter().zip(measures(case, ranges, own)) {
            for (side, end) in SIDES.into_iter().zip([answer.lower, answer.upper]) {
                match extreme_of(side, &values) {
                    Some(Worth::Finite(value)) => assert!(encloses(end, value), "{own}: {found:?}"),
                    Some(Worth::Infinite) => assert_eq!(end.high, f64::INFINITY),
                    None => assert!(end.low <= end.high),
                }
                assert!(is_tight(end), "{own}: {found:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn importance_is_that_of_the_corners(case in cases(6), ranges in boxes(6)) {
        let ranges = &ranges[..case.variables];
        let found = importance(&case, &answers(ranges), &Options::default());
        // A difference of good and harm can cancel, whatever the method.
        check(&case, ranges, &found, |end| end.width() <= 1e-6 * end.low.abs().min(1e300) + 1e-14);
    }

    #[test]
    fn importance_is_enclosed_if_the_ends_are_blurred_or_there_is_no_time(
        case in cases(5), ranges in boxes(5),
    ) {
        let ranges = &ranges[..case.variables];
        let hurried = Options { max_seconds: Some(0.0), ..Options::default() };
        check(&case, ranges, &importance(&case, &blurred(ranges), &Options::default()), |_| true);
        let found = running(&hurried, |runtime| {
            while runtime.look_now().is_ok() {}
            case.diagram().importance(&answers(ranges), &hurried, runtime)
        });
        check(&case, ranges, &found, |_| true);
    }
}

#[test]
fn a_tiny_difference_keeps_its_digits_in_any_order() {
    for rare in 0..3 {
        let mut formula = Formula::default();
        let inputs = (0..3).map(|own| formula.push(Connective::Variable(own))).collect();
        formula.push(Connective::AtLeast(2, inputs));
        let shared = formula.push(Connective::Variable(3));
        let pair = formula.push(Connective::And(vec![rare, shared]));
        formula.push(Connective::Or(vec![3, pair]));
        let mut ranges = [[0.25; 2]; 4];
        ranges[rare] = [1e-60; 2];
        let case = Case::new(formula, 4);
        let found = importance(&case, &answers(&ranges), &Options::default());
        check(&case, &ranges, &found, |end| end.width() <= 1e-6 * end.low);
        assert!(exact(found[3].birnbaum.upper.high) < exact(1e-60));
    }
}
