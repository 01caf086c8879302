//! One query at every point of a grid of parameters.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use imarkov::{
    Bounds, Chain, Error, ErrorKind, Options, ParameterGrid, Parametric, Progress, Result, Rows,
    Term, Time,
};

/// State 0 is left at the rate of parameter 0, and entered at that of parameter 1.
fn pump() -> Parametric {
    let terms = [(0, 1, Term::parameter(0)), (1, 0, Term::parameter(1))];
    Parametric::new(Time::Continuous, Rows::new(2, terms).unwrap())
}

fn down_at_1(ranges: &[[f64; 2]], options: &Options) -> Result<Bounds> {
    Chain::new(pump().set(ranges)?)?.expectation(&[0.0, 1.0], &[1.0], options)
}

fn on_threads(threads: usize) -> Options<'static> {
    Options { threads: Some(threads), ..Options::starting_in(0) }
}

#[test]
fn each_point_has_the_closed_form_on_both_sides_whatever_the_threads() {
    let fails = [[0.1, 0.2], [1.0, 3.0], [2.0, 2.0]];
    let repairs = [[0.5, 1.0], [4.0, 4.0], [0.0, 9.0]];
    let grid = ParameterGrid::new(vec![fails.into(), repairs.into()]).unwrap();
    let exact = |fail: f64, repair: f64| fail / (fail + repair) * -(-fail - repair).exp_m1();
    for threads in [1, 2, 4, 16] {
        let found = grid.across(&on_threads(threads), down_at_1).unwrap();
        assert_eq!(found.len(), grid.points());
        for (point, bounds) in found.into_iter().enumerate() {
            let (fail, repair) = (fails[point / 3], repairs[point % 3]);
            assert_eq!(grid.ranges(point), Some(vec![fail, repair]));
            assert_eq!(bounds, down_at_1(&[fail, repair], &Options::starting_in(0)));
            let bounds = bounds.unwrap();
            assert!(bounds.converged);
            assert!(bounds.lower[0].contains(exact(fail[0], repair[1])));
            assert!(bounds.upper[0].contains(exact(fail[1], repair[0])));
        }
    }
    assert_eq!(grid.ranges(9), None);
}

#[test]
fn a_point_that_fails_loses_no_other() {
    let grid = ParameterGrid::new(vec![vec![[1.0; 2], [-1.0; 2], [2.0; 2]], vec![[1.0; 2]]]);
    let found = grid.unwrap().across(&on_threads(2), down_at_1).unwrap();
    assert!(matches!(found[..], [Ok(_), Err(Error::Transition { from: 0, to: 1, .. }), Ok(_)]));
}

#[test]
fn the_points_that_are_left_over_divide_the_threads() {
    let threads_of = |points: usize| -> Vec<usize> {
        let grid = ParameterGrid::new(vec![vec![[1.0; 2]; points]]).unwrap();
        let found = grid.across(&on_threads(3), |_, options| Ok(options.threads.unwrap()));
        found.unwrap().into_iter().map(Result::unwrap).collect()
    };
    assert_eq!(threads_of(2), [2, 2]);
    assert_eq!(threads_of(3), [1, 1, 1]);
    assert_eq!(threads_of(7), [1, 1, 1, 1, 1, 1, 3]);
}

#[test]
fn an_observer_stops_endless_points_and_the_finished_ones_are_kept() {
    let grid = ParameterGrid::new(vec![(0..8).map(|i| [f64::from(i); 2]).collect()]).unwrap();
    // So long a period is taken step by step.
    let states = 20_000;
    let moves = (0..states).map(|x| (x, (x + 1) % states, Term::constant(1.0)));
    let ring = Parametric::new(Time::Discrete, Rows::new(states, moves).unwrap());
    let ring = Chain::new(ring.set(&[]).unwrap()).unwrap();
    let positions: Vec<f64> = (0..states).map(|x| x as f64).collect();
    for threads in [1, 2] {
        let started = AtomicUsize::new(0);
        // The first half of the points end at once, and the others only when they are told to.
        let query = |ranges: &[[f64; 2]], options: &Options| {
            started.fetch_add(1, Relaxed);
            if ranges[0][0] < 4.0 {
                return Ok(());
            }
            ring.expectation(&positions, &[1e9], options).map(drop)
        };
        let observer = |progress: Progress| {
            if progress.fraction < 0.5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = Options { observer: Some(&observer), ..on_threads(threads) };
        let found = grid.across(&options, query).unwrap();
        assert!(found[..4].iter().all(Result::is_ok));
        assert!(found[4..].iter().all(|outcome| *outcome == Err(Error::Interrupted)));
        assert!(started.into_inner() <= 4 + threads);
    }
}

#[test]
fn bad_grids_and_options_are_refused() {
    let refusal = |axis: Vec<[f64; 2]>| ParameterGrid::new(vec![vec![[1.0; 2]], axis]).unwrap_err();
    assert_eq!(refusal(vec![]).to_string(), "parameter 1 has no ranges; give at least one");
    for range in [[2.0, 1.0], [f64::NAN; 2], [0.0, f64::INFINITY]] {
        let error = refusal(vec![[1.0; 2], range]);
        assert_eq!(error.kind(), ErrorKind::InvalidNumber);
        assert!(error.to_string().starts_with(&format!("parameter 1 lies in {range:?}")));
    }
    let vast = ParameterGrid::new(vec![vec![[1.0; 2]; 1000]; 10]);
    assert_eq!(vast.unwrap_err().kind(), ErrorKind::TooLarge);

    let grid = ParameterGrid::new(vec![vec![[1.0; 2]]; 2]).unwrap();
    let no_threads = grid.across(&on_threads(0), down_at_1);
    assert_eq!(no_threads.unwrap_err().kind(), ErrorKind::InvalidNumber);
}
