//! The reason that a search gives for ending.

use std::time::Instant;

use super::*;
use crate::certify::homogeneous::{Brackets, Nested};
use crate::model::{Chain, Homogeneous, Parameter, UnknownMatrix};
use crate::query::{Options, Query, Stop};
use crate::runtime::{Limits, Runtime};
use crate::sets::{Intervals, Parametric, Rows, Term, Time};
use crate::solve::posed;

/// 0 -> 1 -> 2, both at one unknown rate.
fn shared_rate() -> Homogeneous {
    let terms = Rows::new(3, [(0, 1, Term::parameter(0)), (1, 2, Term::parameter(0))]).unwrap();
    let terms = Parametric::new(Time::Continuous, terms);
    let rate = Parameter::new(0.5, 2.0).unwrap();
    Homogeneous::new(UnknownMatrix::parametric(terms, &[rate]).unwrap())
}

/// Why the search for the chance to be in 1 at time 1 ends, if it starts after so many
/// `evaluations`. Its runtime has no deadline, so only the search's own budget can end it early.
fn stop(model: &Homogeneous, max_seconds: Option<f64>, evaluations: usize) -> Stop {
    let query = Query::Expectation(vec![0.0, 1.0, 0.0]).into();
    let unlimited = Options { rtol: 3e-2, ..Options::starting_in(0) };
    let options = Options { max_seconds, ..unlimited.clone() };
    let posed = posed(model, &query);
    let mut brackets =
        Brackets::new(&posed, &[1.0], &unlimited, general_tolerance(&options)).unwrap();
    let found = Runtime::run(Limits::default(), 0, |runtime| {
        runtime.count(evaluations);
        let outcome = search(
            &mut brackets,
            &options,
            SearchPass::Branching,
            &Nested::new(runtime, Instant::now()),
        );
        brackets.into_bounds(0, outcome.err())
    });
    found.unwrap().0.stop()
}

#[test]
fn a_search_that_has_no_work_left_says_so() {
    assert_eq!(stop(&shared_rate(), None, 0), Stop::Converged);
    assert_eq!(stop(&shared_rate(), None, 1 << 30), Stop::SearchLimit);
}

#[test]
fn a_time_limit_takes_the_place_of_the_limit_on_work() {
    assert_eq!(stop(&shared_rate(), Some(f64::INFINITY), 1 << 30), Stop::Converged);
    assert_eq!(stop(&shared_rate(), Some(0.0), 0), Stop::TimeLimit);
}

#[test]
fn a_gap_that_no_split_can_close_is_not_blamed_on_the_budget() {
    let rates = Rows::new(3, [(0, 1, [0.5, 2.0]), (1, 2, [0.5, 2.0])]).unwrap();
    let chain = Chain::new(Intervals::new(Time::Continuous, rates).unwrap()).unwrap();
    let model = Homogeneous::new(UnknownMatrix::within(&chain).unwrap());
    let options = Options { rtol: 1e-5, ..Options::starting_in(0) };
    let found = model.answer(&Query::Expectation(vec![0.0, 1.0, 0.0]), &[1.0], &options).unwrap();
    assert_eq!(found.bounds.stop(), Stop::Stalled);
}
