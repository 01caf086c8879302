use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::certify::finite::testing::{SIDES, encloses};
use crate::certify::operator::shifted;
use crate::numeric::testing::{exact, seeded};

/// The least or the greatest of two linear functions with non-negative weights.
fn bound(rows: &[Vec<f64>], side: Side, function: &[f64]) -> RBig {
    let product = |(&p, &value): (&f64, &f64)| exact(p) * exact(value);
    let worth =
        |row: &Vec<f64>| row.iter().zip(function).map(product).fold(RBig::ZERO, |a, b| a + b);
    let worths = rows.iter().map(worth);
    if side == Side::Lower { worths.min() } else { worths.max() }.unwrap()
}

/// The tightest enclosure of that bound, for all the functions that `lanes` enclose.
fn flow(rows: &[Vec<f64>], layout: Layout, lanes: &[Lanes]) -> Vec<Lanes> {
    let enclose = |side: Side| {
        let entries = lanes.iter().map(|&entry| layout.unpack(entry, side));
        let (low, high): (Vec<_>, Vec<_>) = entries.map(|entry| (entry.low, entry.high)).unzip();
        let [low, high] = [low, high].map(|ends| bound(rows, side, &ends));
        let [below, above] = [&low, &high].map(|end| end.to_f64().value());
        Enclosure::new(
            if exact(below) > low { below.next_down() } else { below },
            if exact(above) < high { above.next_up() } else { above },
        )
    };
    vec![layout.pack(enclose)]
}

fn frame(centre: &[f64], axes: &[Vec<f64>], point: &[f64]) -> Frame {
    Frame { centre: centre.to_vec(), axes: axes.to_vec(), coordinates: vec![point.to_vec()] }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_interpolated_value_encloses_the_exact_one(
        rows in vec(vec(0.0..1.0, 3), 1..3),
        centre in vec(-1.0..1.0, 3),
        axes in vec(vec(-2.0..2.0, 3), 2),
        point in vec(-0.49..0.49, 2),
        misfit in prop_oneof![Just(0.0), -0.1..0.1],
    ) {
        let layout = Layout::new(SIDES);
        let near = |x: usize| centre[x] + point[0] * axes[0][x] + point[1] * axes[1][x] + misfit;
        let function: Vec<f64> = (0..3).map(near).collect();
        let lanes = shifted(layout, Some(&function), 0.0, 3);
        let frames = [(); 2].map(|()| frame(&centre, &axes, &point));
        let (interpolation, anchors) = Interpolation::new(layout, &[&lanes], &frames).unwrap();
        let values: Vec<_> = anchors.iter().map(|anchor| flow(&rows, layout, anchor)).collect();
        for &side in SIDES {
            let found = interpolation.value(0, &values, side, 0).hull();
            prop_assert!(encloses(found, &bound(&rows, side, &function)));
            prop_assert!(rows.len() > 1 || misfit != 0.0 || found.width() < 1e-13);
        }
    }
}

#[test]
fn a_point_outside_the_polytope_or_a_frame_of_another_shape_is_refused() {
    let layout = Layout::new(&[Side::Lower]);
    let lanes = shifted(layout, Some(&[1.0]), 0.0, 1);
    let is_taken = |frame: Frame| Interpolation::new(layout, &[&lanes], &[frame]).is_some();
    let axes = [vec![1.0], vec![1.0]];
    assert!(is_taken(frame(&[0.0], &axes, &[0.5, -0.5])));
    assert!(!is_taken(frame(&[0.0], &axes, &[1e-20, -1.0])));
    assert!(!is_taken(frame(&[0.0], &axes, &[0.5])));
    assert!(!is_taken(frame(&[f64::NAN], &axes, &[0.5, 0.5])));
}
