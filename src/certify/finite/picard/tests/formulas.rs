//! Each formula of a Picard step, against rationals.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::certify::finite::picard::basis::{MOST_DEGREE, POINTS, PieceBasis, Points, StepPiece};
use crate::certify::finite::picard::error_line::{defect, least_end, line_start};
use crate::certify::finite::picard::path::{DriftSurvey, Path};
use crate::certify::finite::picard::step::moved;
use crate::certify::finite::testing::roundings;
use crate::certify::testing::number;
use crate::numeric::Lanes;
use crate::numeric::testing::{exact, seeded, size};

fn amount() -> impl Strategy<Value = f64> {
    number().prop_map(f64::abs)
}

fn length() -> impl Strategy<Value = f64> {
    (0.1..1.0, prop_oneof![4 => Just(1.0), 1 => Just(1e-30), 1 => Just(1e30)])
        .prop_map(|(a, b)| a * b)
}

/// The ends of what a `length` that is known within three roundings may be.
fn true_lengths(length: f64) -> [RBig; 2] {
    [-3, 3].map(|count| exact(length) * (RBig::ONE + roundings(count)))
}

fn piece() -> impl Strategy<Value = StepPiece> {
    let halve = |piece: StepPiece, &is_second: &bool| {
        piece.halves().map_or(piece, |halves| halves[usize::from(is_second)])
    };
    vec(any::<bool>(), 0..8).prop_map(move |choices| choices.iter().fold(StepPiece::WHOLE, halve))
}

/// Terms for one state.
fn terms() -> impl Strategy<Value = Vec<Vec<f64>>> {
    vec(vec(number(), 1), 1..=MOST_DEGREE)
}

fn lane(points: &Points, j: usize) -> f64 {
    points[j / Lanes::COUNT][j % Lanes::COUNT]
}

/// The control points of a polynomial on a `piece`, at this `degree`. It substitutes for `θ`, and
/// then changes the basis, which is not how [`PieceBasis`] finds them.
fn control_points(coefficients: &[RBig], piece: StepPiece, degree: usize) -> Vec<RBig> {
    let mut local = vec![RBig::ZERO; degree + 1];
    for coefficient in coefficients.iter().rev() {
        for k in (0..=degree).rev() {
            let carried =
                if k == 0 { coefficient.clone() } else { &local[k - 1] * exact(piece.length) };
            local[k] = &local[k] * exact(piece.start) + carried;
        }
    }
    let share = |j: usize, k: usize| {
        (0..k).fold(RBig::ONE, |share, i| share * RBig::from(j - i) / RBig::from(degree - i))
    };
    let point = |j: usize| (0..=j).fold(RBig::ZERO, |sum, k| sum + share(j, k) * &local[k]);
    (0..=degree).map(point).collect()
}

fn polynomial(constant: f64, terms: &[Vec<f64>]) -> Vec<RBig> {
    [constant].into_iter().chain(terms.iter().map(|term| term[0])).map(exact).collect()
}

fn mean(numbers: &[RBig]) -> RBig {
    numbers.iter().fold(RBig::ZERO, |sum, number| sum + number) / RBig::from(numbers.len())
}

/// The farthest that a computed point of state 0 lies outward of the exact one. None lies inward.
fn farthest_move(path: Path, basis: &PieceBasis) -> RBig {
    let mut truth =
        control_points(&polynomial(path.centre[0], path.terms), basis.piece, basis.degree);
    truth.push(mean(&truth));
    let found = path.points(0, basis);
    let moves = truth
        .iter()
        .enumerate()
        .map(|(j, truth)| (exact(lane(&found, j)) - truth) * exact(lane(&basis.outward, j)));
    moves
        .inspect(|outward| assert!(*outward >= RBig::ZERO, "a point has moved inward"))
        .max()
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn control_points_are_moved_down_and_their_mean_up(centre in number(), terms in terms(), piece in piece()) {
        let path = Path { centre: &[centre], terms: &terms, length: 1.0 };
        let scale = terms.iter().fold(centre.abs(), |sum, term| sum + term[0].abs());
        prop_assert!(farthest_move(path, PieceBasis::of(terms.len(), piece)) <= exact(1e-14 * scale + 1e-260));
    }

    #[test]
    fn a_survey_encloses_the_drift_and_the_deviation_that_any_drifts_imply(
        (centre, terms, piece) in (number(), terms(), piece()),
        (rate, length) in (amount(), length()),
        drifts in prop_oneof![vec(number(), POINTS), number().prop_map(|drift| vec![drift; POINTS])],
        (low, width) in (number(), prop_oneof![Just(0.0), amount()]),
    ) {
        let degree = terms.len();
        let (path, basis) = (Path { centre: &[centre], terms: &terms, length }, PieceBasis::of(degree, piece));
        let mut earlier = DriftSurvey::default();
        if piece.start > 0.0 {
            earlier.drift = [low, low + width];
        }
        let (groups, _) = drifts.as_chunks();
        let found = path.extend(0, rate, basis, [&Lanes(groups[0]), &Lanes(groups[1])], earlier);

        // The drift at an exact point may differ by this much from that at the moved one.
        let moved = exact(rate) * farthest_move(path, basis);
        let drifts: Vec<RBig> = drifts.into_iter().map(exact).collect();
        let [low, high] = earlier.drift.map(exact);
        let part = exact(piece.length);
        let least = &low + &part * mean(&drifts[..=degree]);
        let most = high + &part * (&drifts[degree + 1] + &moved);
        prop_assert!(exact(found.drift[0]) <= &least - &part * &moved && most <= exact(found.drift[1]));

        let gap = (most - least + &part * &moved).max(&part * &moved);
        let rise = control_points(&polynomial(0.0, &terms), piece, degree + 1);
        let square = control_points(&[RBig::ZERO, RBig::ZERO, RBig::ONE], piece, degree + 1);
        let [steady, growth] = found.deviation.map(exact);
        let mut integral = low;
        for j in 0..=degree + 1 {
            for length in true_lengths(length) {
                let distance = size(&(&length * &integral - &rise[j])) + length * &gap;
                prop_assert!(distance <= &steady + &growth * &square[j], "control point {j}");
            }
            integral += &part * &drifts[j] / RBig::from(degree + 1);
        }
    }

    #[test]
    fn a_defect_covers_its_formula(
        (length, rate) in (length(), amount()),
        deviation in [amount(), amount()],
        spreads in [-1.0..2.0, -1.0..2.0],
    ) {
        // No row drains an error faster than the rate.
        let spreads: [f64; 2] = [0, 1].map(|i| spreads[i] * rate * deviation[i]);
        let part = |i: usize| RBig::from(2) * exact(rate) * exact(deviation[i]) + exact(spreads[i]);
        let [_, longest] = true_lengths(length);
        let truth = longest * (part(0) + part(1) / RBig::from(3));
        let found = exact(defect(length, rate, deviation, spreads));
        prop_assert!(truth <= found && found <= truth * exact(1.0 + 1e-14) + exact(1e-230));
    }

    #[test]
    fn a_line_covers_its_conditions(
        (error, defect, length) in (amount(), amount(), length()),
        (rate, spread) in (amount(), number()),
    ) {
        let start = line_start(error, defect);
        prop_assert!(exact(start) >= exact(error) + exact(defect));
        let end = least_end(start, length, rate * defect, spread);
        for length in true_lengths(length) {
            prop_assert!(exact(end) >= exact(start) + length * (exact(rate) * exact(defect) + exact(spread)));
        }
    }

    #[test]
    fn a_moved_centre_holds_every_value_that_it_stands_for(
        (centre, error, length) in (proptest::option::of(number()), amount(), length()),
        (low, width) in (number(), prop_oneof![Just(0.0), amount()]),
    ) {
        // Without a centre of its own, the sum cancels.
        let centre = centre.unwrap_or(-length * low);
        let drift = [low, low + width];
        let [new_centre, new_error] = moved(centre, error, length, drift).map(exact);
        for (length, drift) in true_lengths(length).iter().flat_map(|length| drift.map(|drift| (length, drift))) {
            let miss = size(&(exact(centre) + length * exact(drift) - &new_centre));
            prop_assert!(miss + exact(error) <= new_error);
        }
    }
}
