//! Brackets under hostile proposals, and mixtures and boxes against rationals.

use std::time::Instant;

use dashu_ratio::RBig;
use proptest::prelude::*;

use super::*;
use crate::certify::member_matrix::MemberMatrix;
use crate::model::{Chain, Homogeneous, Model, Parameter, UnknownMatrix};
use crate::numeric::testing::{exact, seeded};
use crate::numeric::{Enclosure, LAST_BITS, UNIT_ROUNDOFF};
use crate::query::{Options, Query, Side};
use crate::runtime::{Limits, Runtime};
use crate::sets::{Intervals, Parametric, Rows, Scratch, Term, Time};
use crate::solve::posed;

const SPLIT_ALL: Splitting = Splitting { most_intervals: usize::MAX, least_width: 0.0 };
const FINE: Tolerance = Tolerance { rtol: 1e-9, atol: 0.0 };

fn model_of(time: Time, terms: Vec<(usize, usize, Term)>, parameters: &[Parameter]) -> Homogeneous {
    let terms = Parametric::new(time, Rows::new(3, terms).unwrap());
    Homogeneous::new(UnknownMatrix::parametric(terms, parameters).unwrap())
}

/// A discrete model whose state 0 has these probabilities, and whose state 1 moves on to 2.
fn leaving(row: [[f64; 2]; 3]) -> Homogeneous {
    let from_first = (0..3).map(|y| (0, y, Term::Interval(row[y])));
    model_of(Time::Discrete, from_first.chain([(1, 2, Term::Interval([1.0; 2]))]).collect(), &[])
}

/// A model with a time at which its chance to be in state 1 is greatest inside the ranges, and that
/// greatest chance.
struct Case {
    model: Homogeneous,
    time: f64,
    greatest: RBig,
}

/// With the row `(a, b, c)` the chance after three steps is `a² b`. It is greatest where `c` is
/// least, and `a = 2 b`.
fn interval_case() -> Case {
    let model = leaving([[0.125, 0.875], [0.0, 0.875], [0.25, 0.5]]);
    Case { model, time: 3.0, greatest: exact(0.5 * 0.5 * 0.25) }
}

/// States 0 and 1 each move on with the probability `p`. The chance is `3 p (1 - p)²`, which is
/// greatest at a third.
fn parameter_case() -> Case {
    let minus_p = Term::product(-1.0, [0]);
    let one = Term::constant(1.0);
    let row = |x| [(x, x, one.clone()), (x, x, minus_p.clone()), (x, x + 1, Term::parameter(0))];
    let terms = (0..2).flat_map(row).collect();
    let model = model_of(Time::Discrete, terms, &[Parameter::new(0.125, 0.75).unwrap()]);
    Case { model, time: 3.0, greatest: exact(4.0) / exact(9.0) }
}

impl Case {
    /// The enclosure of the greatest chance, after `steps` have had their way with its bracket.
    fn narrowed(&self, steps: impl FnOnce(&mut Narrowing<Posed>) + Send) -> Enclosure {
        let query = Query::Expectation(vec![0.0, 1.0, 0.0]).into();
        let (times, options) = ([self.time], Options::starting_in(0));
        let unknowns = Unknowns::new(&self.model, SPLIT_ALL);
        let posed = Posed { unknowns, ..posed(&self.model, &query) };
        let mut brackets = Brackets::new(&posed, &times, &options, FINE).unwrap();
        let place = Place { side: Side::Upper, entry: 0 };
        let found = Runtime::run(Limits::default(), 0, |runtime| {
            let nested = Nested::new(runtime, Instant::now());
            steps(&mut brackets.narrowing(place, &nested));
            brackets.offer_to_all(place, FINE, &nested).unwrap();
            brackets.into_bounds(0, None)
        });
        found.unwrap().0.upper[0]
    }

    fn is_enclosed_by(&self, found: Enclosure) -> bool {
        exact(found.low) <= self.greatest && self.greatest <= exact(found.high)
    }
}

/// One round of a careless branch and bound.
#[derive(Debug, Clone)]
struct Round {
    selections: usize,
    /// For each trial, the cell, the unknown, and where to cut, as a fraction that may be outside.
    trials: Vec<(usize, usize, f64)>,
    rtol: f64,
    /// Halves with a bound above this are settled.
    enough: f64,
}

fn round() -> impl Strategy<Value = Round> {
    let fraction = prop_oneof![8 => -0.1..1.1, 1 => Just(f64::NAN), 1 => Just(1.0 - 1e-16)];
    let trials = prop::collection::vec((0..2_usize, 0..3_usize, fraction), 0..4);
    let rtol = prop::sample::select(vec![1e-9, 1e-9, 10.0, -1.0, f64::NAN]);
    (1..3_usize, trials, rtol, -0.6..0.3).prop_map(|(selections, trials, rtol, enough)| Round {
        selections,
        trials,
        rtol,
        enough,
    })
}

fn play(narrowing: &mut Narrowing<Posed>, rounds: &[Round]) {
    let mut cover = narrowing.cover(());
    for Round { selections, trials, rtol, enough } in rounds {
        (0..*selections).for_each(|_| cover.select_least());
        narrowing.raise_to(&cover);
        let mut splits = Vec::new();
        for &(selected, unknown, fraction) in trials {
            let Some(cell) = cover.selected().get(selected) else { continue };
            let unknown = unknown % cell.ranges().len();
            let [low, high] = cell.ranges()[unknown];
            let tolerance = Tolerance { rtol: *rtol, atol: 0.0 };
            let cut = low + fraction * (high - low);
            let Some(mut halves) = cover.halve(selected, unknown, cut) else { continue };
            narrowing.bound_generally(&mut halves, tolerance).unwrap();
            splits.push((halves, [(); 2]));
        }
        cover.split_selected(splits, |bound| bound > *enough);
        narrowing.raise_to(&cover);
    }
}

/// The matrix of `set` that is least against one cost for each target.
fn least(set: &Model, costs: [f64; 3]) -> MemberMatrix {
    MemberMatrix::least(set, |_, y| costs[y])
}

fn costs() -> impl Strategy<Value = [f64; 3]> {
    let wild = prop::sample::select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    prop::array::uniform3(prop_oneof![6 => -1.0..1.0, 1 => wild])
}

fn set_of(chain: &Chain) -> &Model {
    chain.timeline.model().unwrap()
}

fn rates_from_first(rates: [[f64; 2]; 2]) -> Chain {
    let rows = Rows::new(3, [(0, 1, rates[0]), (0, 2, rates[1])]).unwrap();
    Chain::new(Intervals::new(Time::Continuous, rows).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_cuts_in_any_order_leave_the_outer_end_valid(
        rounds in prop::collection::vec(round(), 1..24),
    ) {
        for case in [interval_case(), parameter_case()] {
            prop_assert!(case.is_enclosed_by(case.narrowed(|narrowing| play(narrowing, &rounds))));
        }
    }

    #[test]
    fn any_values_of_the_parameters_leave_the_inner_end_valid(
        values in prop::collection::vec(-0.5..1.5, 1..6),
    ) {
        let case = parameter_case();
        let found = case.narrowed(|narrowing| {
            for value in values {
                let slice = narrowing.slice(vec![value], &[], FINE).unwrap();
                assert_eq!(slice.is_some(), (0.125..=0.75).contains(&value));
                slice.inspect(|slice| narrowing.offer_slice(slice));
            }
        });
        prop_assert!(case.is_enclosed_by(found));
    }

    #[test]
    fn any_mixture_leaves_the_inner_end_valid(
        shifts in prop::collection::vec((costs(), 0..4_usize, 0..2 * WHOLE_WEIGHT), 1..8),
    ) {
        let case = interval_case();
        let found = case.narrowed(|narrowing| {
            let slice = narrowing.slice(Vec::new(), narrowing.lineup().whole(), FINE);
            let slice = slice.unwrap().unwrap();
            // The general bound of the slice is beyond every member, and must not be taken.
            narrowing.offer_slice(&slice);
            let set = set_of(slice.chain());
            let mut mixture = Mixture::pure(least(set, [0.0; 3]));
            for (costs, from, weight) in shifts {
                mixture.shift(0, from % mixture.parts(0).len(), &least(set, costs), weight);
                assert!(narrowing.offer_mixtures(&slice, &[&mixture], FINE).unwrap().is_finite());
            }
        });
        prop_assert!(case.is_enclosed_by(found));
    }

    #[test]
    fn the_thin_set_holds_the_rational_mixture_of_rows_that_are_eight_roundings_off(
        ends in prop::array::uniform2((1e-3..1.0, 1.0..1e3)),
        shifts in prop::collection::vec((costs(), 0..4_usize, 0..WHOLE_WEIGHT), 1..8),
    ) {
        let chain = rates_from_first(ends.map(|(low, high)| [low, high]));
        let set = set_of(&chain);
        let mut mixture = Mixture::pure(least(set, [0.0; 3]));
        let mut weights = vec![(mixture.parts(0)[0].row().to_vec(), WHOLE_WEIGHT)];
        for (costs, from, wanted) in shifts {
            let (from, to) = (from % mixture.parts(0).len(), least(set, costs));
            let mut left = wanted;
            for (_, weight) in weights.iter_mut().filter(|(row, _)| row == mixture.parts(0)[from].row()) {
                let taken = left.min(*weight);
                *weight -= taken;
                left -= taken;
            }
            weights.push((to.rows().iter(0).collect(), wanted - left));
            mixture.shift(0, from, &to, wanted);
        }

        let thin = mixture.enclosing_set().unwrap();
        let [lows, highs] = [1.0, -1.0].map(|cost| {
            let mut scratch = Scratch::default();
            scratch.minimise(&*thin.set, 0, |_| cost);
            scratch.row
        });
        let off = exact(8.0 * UNIT_ROUNDOFF);
        for entry in 0..2 {
            let terms = weights.iter().map(|(row, weight)| exact(row[entry].1) * RBig::from(*weight));
            let truth = terms.fold(RBig::ZERO, |sum, term| sum + term) / RBig::from(WHOLE_WEIGHT);
            prop_assert!(exact(lows[entry]) <= &truth / (RBig::ONE + &off));
            prop_assert!(&truth / (RBig::ONE - &off) <= exact(highs[entry]));
            prop_assert!(highs[entry] - lows[entry] < 1e-14 * highs[entry]);
        }
    }

    #[test]
    fn tightening_keeps_every_widened_row_and_little_more(
        lows in prop::array::uniform3(0.0..0.3_f64),
        highs in prop::array::uniform3(0.35..1.0_f64),
    ) {
        let model = leaving([0, 1, 2].map(|i| [lows[i], highs[i]]));
        let unknowns = Unknowns::new(&model, SPLIT_ALL);
        for (i, &[low, high]) in unknowns.whole().iter().enumerate() {
            let left_by = |ends: [f64; 3], widening: f64| {
                let others = exact(ends[(i + 1) % 3]) + exact(ends[(i + 2) % 3]);
                RBig::ONE - others * (RBig::ONE + exact(widening))
            };
            let least = exact(lows[i]).max(left_by(highs, LAST_BITS));
            let most = exact(highs[i]).min(left_by(lows, -LAST_BITS));
            prop_assert!(exact(low) <= least && least <= exact(low + 1e-14));
            prop_assert!(exact(high - 1e-14) <= most && most <= exact(high));
        }
    }
}

#[test]
fn halving_the_least_box_closes_in_on_the_greatest_value() {
    let case = parameter_case();
    let general = case.narrowed(|_| {});
    let honest = Round { selections: 1, trials: vec![(0, 0, 0.5)], rtol: 1e-9, enough: 1.0 };
    let found = case.narrowed(|narrowing| {
        play(narrowing, &vec![honest; 40]);
        let slice = narrowing.slice(vec![0.33], &[], FINE).unwrap().unwrap();
        narrowing.offer_slice(&slice);
    });
    assert!(general.width() > 0.5 && found.width() < 0.01, "{general:?} {found:?}");
    assert!(case.is_enclosed_by(found));
}

#[test]
fn a_mixture_at_the_optimum_brings_the_inner_end_within_rounding() {
    let case = interval_case();
    let found = case.narrowed(|narrowing| {
        let intervals = [[0.25, 0.75], [0.0, 0.5], [0.25, 0.5]];
        let slice = narrowing.slice(Vec::new(), &intervals, FINE).unwrap().unwrap();
        let set = set_of(slice.chain());
        let mut mixture = Mixture::pure(least(set, [0.0, 1.0, 2.0]));
        mixture.shift(0, 0, &least(set, [1.0, 0.0, 2.0]), WHOLE_WEIGHT / 2);
        narrowing.offer_mixtures(&slice, &[&mixture], FINE).unwrap();
    });
    assert!(case.is_enclosed_by(found) && found.low > 0.0625 - 1e-13);
}

#[test]
fn a_matrix_from_another_set_is_no_member() {
    let case = interval_case();
    let wider = leaving([[0.625, 0.75], [0.25, 0.375], [0.0, 0.125]]);
    let found = case.narrowed(|narrowing| {
        let slice = narrowing.slice(Vec::new(), narrowing.lineup().whole(), FINE);
        let slice = slice.unwrap().unwrap();
        let foreign = Mixture::pure(least(set_of(wider.general()), [0.0, 0.0, 1.0]));
        let unfinished = Mixture::pure(MemberMatrix::empty(set_of(slice.chain())));
        for mixtures in [&[&foreign][..], &[&unfinished], &[]] {
            assert_eq!(narrowing.offer_mixtures(&slice, mixtures, FINE), Ok(f64::INFINITY));
        }
        assert!(narrowing.bracket().member().is_none());
    });
    assert!(case.is_enclosed_by(found));
}

#[test]
#[should_panic(expected = "another query")]
fn a_cover_of_another_query_is_refused() {
    parameter_case().narrowed(|own| {
        let cover = own.cover(());
        interval_case().narrowed(|other| other.raise_to(&cover));
    });
}

#[test]
fn a_box_that_only_rescaling_makes_feasible_gives_no_members() {
    // The second entry is at most 2e-13, since the first takes the rest.
    let model = leaving([[1.0 - 2e-13, 1.0], [1e-13, 5e-13], [0.0; 2]]);
    let unknowns = Unknowns::new(&model, Splitting { least_width: 1e-12, ..SPLIT_ALL });
    let with_second = |range| [[1.0 - 2e-13, 1.0], range];
    assert!(unknowns.contained(&[], &with_second([1e-13, 3e-13])).is_some());
    assert!(unknowns.contained(&[], &with_second([3e-13, 5e-13])).is_none());

    let rescaled = unknowns.covering(&with_second([3e-13, 5e-13])).unwrap();
    assert!(least(set_of(&rescaled), [0.0; 3]).rows().row(0).1[1] > 2.9e-13);
}

#[test]
fn a_box_whose_set_would_close_an_optional_entry_gets_no_bound() {
    let model = leaving([[0.2, 0.8], [0.0, 0.1], [0.2, 0.4]]);
    let unknowns = Unknowns::new(&model, SPLIT_ALL);
    // These low ends leave 5.6e-17 for the second entry, but a set takes them to fill the row.
    let full = [[0.7, 0.8], [0.0, 0.1], [0.3, 0.4]];
    let closed = least(set_of(leaving(full).general()), [0.0, -1.0, 0.0]);
    assert_eq!(closed.rows().row(0).0, [0, 2]);

    assert!(unknowns.covering(&full).is_none());
    assert!(unknowns.covering(&[[0.7, 0.8], [0.0, 0.1], [0.29, 0.4]]).is_some());
}

#[test]
fn a_mixture_whose_products_may_underflow_has_no_thin_set() {
    let chain = rates_from_first([[5e-324, 1e-323], [1.0, 2.0]]);
    let mut mixture = Mixture::pure(least(set_of(&chain), [1.0; 3]));
    mixture.shift(0, 0, &least(set_of(&chain), [-1.0; 3]), WHOLE_WEIGHT / 2);
    assert!(mixture.enclosing_set().is_none());
}

/// State 0 moves to 1 with a probability in this range, to 2 with the probability `other`, and
/// stays with the rest.
fn parameter_beside_intervals([low, high]: [f64; 2], other: f64) -> Homogeneous {
    let rest = Term::Interval([0.0, 0.25]);
    let terms = vec![(0, 0, rest), (0, 1, Term::parameter(0)), (0, 2, Term::constant(other))];
    model_of(Time::Discrete, terms, &[Parameter::new(low, high).unwrap()])
}

#[test]
fn a_parameter_that_only_rescaling_makes_feasible_gives_no_member() {
    let [too_low, too_high] = [0.25 - 9e-13, 0.5 + 9e-13];
    let model = parameter_beside_intervals([too_low, too_high], 0.5);
    let case = Case { model, time: 1.0, greatest: exact(0.5) };
    let found = case.narrowed(|narrowing| {
        let slice = narrowing.slice(vec![too_high], &[], FINE).unwrap();
        if let Some(slice) = slice {
            let mixture = Mixture::pure(least(set_of(slice.chain()), [0.0; 3]));
            narrowing.offer_mixtures(&slice, &[&mixture], FINE).unwrap();
        }
    });
    assert!(case.is_enclosed_by(found), "{found:?}");
    assert!(Unknowns::new(&case.model, SPLIT_ALL).contained(&[too_low], &[]).is_none());
}

#[test]
fn a_parameter_may_fill_its_row_to_within_rounding() {
    // As floats, 0.9 and 0.1 sum to a little more than 1, and 0.7 and 0.3 to a little less.
    for (ends, other) in [([0.65, 0.9], 0.1), ([0.45, 0.7], 0.3), ([0.05, 0.3], 0.7)] {
        let model = parameter_beside_intervals(ends, other);
        let unknowns = Unknowns::new(&model, SPLIT_ALL);
        assert!(ends.iter().all(|&end| unknowns.contained(&[end], &[]).is_some()), "{ends:?}");
    }
}

#[test]
fn the_whole_box_keeps_the_rows_that_a_set_gains_by_rescaling() {
    let model = leaving([[1e-30, 0.5], [0.5, 0.9], [0.5 + LAST_BITS, 0.9]]);
    let unknowns = Unknowns::new(&model, SPLIT_ALL);
    let most_staying = |chain: &Chain| {
        Scratch::default().minimise(&*set_of(chain).set, 0, |y| -f64::from(y == 0)).value
    };
    let whole = unknowns.covering(unknowns.whole()).unwrap();
    assert_eq!(most_staying(&whole), most_staying(model.general()));
}

#[test]
fn a_difference_that_an_interval_just_completes_is_taken_exactly() {
    for most in (1..50).map(|percent| f64::from(percent) / 100.0) {
        let stay = [Term::constant(1.0), Term::product(-1.0, [0])].map(|term| (0, 0, term));
        let terms = stay.into_iter().chain([(0, 1, Term::Interval([0.0, most]))]).collect();
        let model = model_of(Time::Discrete, terms, &[Parameter::new(0.0, most).unwrap()]);
        assert!(Unknowns::new(&model, SPLIT_ALL).contained(&[most], &[]).is_some(), "{most}");
    }
}
