use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::oracle::*;
use crate::numeric::Enclosure;
use crate::numeric::testing::{exact, seeded, size};
use crate::query::{Options, Side};
use crate::system::diagram::chance::{Chances, UNIT};
use crate::system::diagram::deviation::bound_from_corner;
use crate::system::diagram::quota::Quota;
use crate::system::diagram::search::CornerSearch;
use crate::system::diagram::{Connective, Formula, Polarity};

fn whole(ranges: &[[f64; 2]]) -> Vec<Enclosure> {
    ranges.iter().map(|&[low, high]| Enclosure::new(low, high)).collect()
}

/// The extreme for an adversary who reveals the variables in any order, and picks each probability
/// after seeing the variables before it. `known` and `set` have a bit for each.
fn against_adversary(
    case: &Case,
    side: Side,
    ranges: &[[f64; 2]],
    known: usize,
    set: usize,
) -> RBig {
    let moves = (0..case.variables).filter(|own| known >> own & 1 == 0).flat_map(|own| {
        let [low, high] = [set, set | 1 << own]
            .map(|set| against_adversary(case, side, ranges, known | 1 << own, set));
        ranges[own].map(|p| &low + exact(p) * (&high - &low))
    });
    extreme_of(side, moves).unwrap_or_else(|| u8::from(case.table[set]).into())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_diagram_has_the_truth_table_and_the_polarities_of_its_formula(case in cases(8)) {
        let diagram = case.diagram();
        for (set, &value) in case.table.iter().enumerate() {
            let branch = |&test: &bool, &high: &bool, &low: &bool| if test { high } else { low };
            assert_eq!(diagram.fold(|value| value, |own| set >> own & 1 == 1, branch), value);
            for own in 0..case.variables {
                let raised = case.table[set | 1 << own];
                assert!(match diagram.polarity(own) {
                    Polarity::Positive => raised >= value,
                    Polarity::Negative => raised <= value,
                    Polarity::Absent => raised == value,
                    Polarity::Both => true,
                });
            }
        }
    }

    #[test]
    fn the_value_over_a_box_encloses_every_corner(case in cases(6), ranges in boxes(6)) {
        let (diagram, corners) = (case.diagram(), case.at_corners(&ranges));
        let value = diagram.value(&whole(&ranges[..case.variables]));
        assert!(corners.iter().all(|corner| encloses(value, corner)));
        if (0..case.variables).all(|own| diagram.polarity(own) != Polarity::Both) {
            for (side, end) in SIDES.into_iter().zip([value.low, value.high]) {
                let extreme = extreme_of(side, &corners).unwrap();
                assert!(size(&(exact(end) - extreme)) <= extreme * exact(1e-13));
            }
        }
    }

    #[test]
    fn an_extreme_is_that_of_the_corners(case in cases(7), ranges in boxes(7)) {
        let (diagram, ranges) = (case.diagram(), &ranges[..case.variables]);
        let (corners, options) = (case.at_corners(ranges), Options { atol: 0.0, ..Options::default() });
        for side in SIDES {
            let [sharp, blurred] = [answers(ranges), blurred(ranges)].map(|variables| {
                running(&options, |runtime| diagram.extreme(side, &variables, &options, runtime))
            });
            for found in [&sharp, &blurred] {
                let ends = found.ends.iter().enumerate();
                let corner: usize = ends.map(|(own, &end)| (end as usize) << own).sum();
                assert!(encloses(found.value, extreme_of(side, &corners).unwrap()));
                assert!(encloses(found.value, &corners[corner]) && found.halt.is_none());
            }
            assert!(sharp.value.width() <= options.allowed(sharp.value, UNIT));
        }
    }

    #[test]
    fn a_bound_from_any_corner_or_a_search_cut_short_is_valid(
        case in cases(6), ranges in boxes(6), ends in vec(0..2_usize, 6), work in 0..2000_usize,
    ) {
        for subdiagram in &case.diagram().subdiagrams {
            let (decisions, inputs) = (&subdiagram.decisions, subdiagram.slots.len());
            let means = (0..1 << inputs).map(|corner: usize| {
                let mut values = vec![exact(0.25), exact(-1.0)];
                decisions.sweep(&mut values, |input, high, low| {
                    low + exact(ranges[input][corner >> input & 1]) * (high - low)
                });
                values.swap_remove(decisions.root)
            });
            let (least, payoffs) = (means.min().unwrap(), [0.25, -1.0]);
            let chances: Vec<_> = whole(&ranges[..inputs]).into_iter().map(Chances::new).collect();
            let ends: Vec<Side> = ends.iter().map(|&end| SIDES[end]).collect();
            let from_corner = bound_from_corner(decisions, &payoffs, &chances, &ends, f64::MIN);
            let searched = running(&Options::default(), |runtime| {
                let search = CornerSearch::new(decisions, &payoffs, &chances);
                search.run(|best| best, &mut Quota::new(work, runtime)).bound
            });
            assert!(exact(from_corner.unwrap().0) <= least && exact(searched) <= least);
        }
    }

    #[test]
    fn a_path_sum_holds_against_an_adversary(
        case in cases(4), ranges in boxes(4), watching in vec(prop::bool::weighted(0.7), 4),
    ) {
        let (diagram, count) = (case.diagram(), case.variables);
        let variables = answers(&ranges[..count]);
        let [low, high] = SIDES.map(|side| diagram.path_sum(side, &variables, &watching[..count]));
        for (corner, side) in [0b0000, 0b0101, 0b1111].into_iter().flat_map(|at| SIDES.map(|side| (at, side))) {
            let fixed = |own: usize| [ranges[own][corner >> own & 1]; 2];
            let ranges: Vec<_> =
                (0..count).map(|own| if watching[own] { ranges[own] } else { fixed(own) }).collect();
            assert!(encloses(Enclosure::new(low, high), &against_adversary(&case, side, &ranges, 0, 0)));
        }
    }

    #[test]
    fn the_gradient_is_the_difference_of_the_cofactors(case in cases(6), point in vec(0.0..1.0, 6)) {
        let gradient = case.diagram().gradient(&point[..case.variables]);
        for (own, slope) in gradient.into_iter().enumerate() {
            let mut ranges: Vec<_> = point.iter().map(|&p| [p, p]).collect();
            ranges[own] = [0.0, 1.0];
            let corners = case.at_corners(&ranges);
            assert!(size(&(exact(slope) - (&corners[1 << own] - &corners[0]))) < exact(1e-14));
        }
    }
}

fn of_two(gate: fn(Vec<usize>) -> Connective) -> Case {
    let mut formula = Formula::default();
    let inputs = [0, 1].map(|own| formula.push(Connective::Variable(own)));
    formula.push(gate(inputs.to_vec()));
    Case::new(formula, 2)
}

#[test]
fn a_rare_event_keeps_its_digits_and_one_that_underflows_stays_enclosed() {
    let both = of_two(Connective::And).diagram();
    let rare = both.value(&[Enclosure::point(1e-100); 2]);
    assert!(encloses(rare, &(exact(1e-100) * exact(1e-100))) && rare.width() < 1e-214);
    assert!(encloses(both.value(&[Enclosure::point(1e-200); 2]), &(exact(1e-200) * exact(1e-200))));
    assert_eq!(both.value(&[Enclosure::ZERO, Enclosure::point(0.3)]), Enclosure::ZERO);
}

#[test]
fn a_path_sum_of_an_exclusive_or_adds_the_products_along_its_paths() {
    let diagram = of_two(Connective::Xor).diagram();
    let variables = answers(&[[0.001, 0.002], [0.01, 0.03]]);
    let [low, high] = SIDES.map(|side| diagram.path_sum(side, &variables, &[true; 2]));
    assert!((low - (0.001 * 0.97 + 0.998 * 0.01)).abs() < 1e-15);
    // One minus the least products along the two other paths is the better bound here.
    assert!((high - (1.0 - 0.001 * 0.01 - 0.998 * 0.97)).abs() < 1e-14);
}
