//! Systems through the crate's public interface, against closed forms.

use imarkov::{
    Channels, Component, Enclosure, ErrorKind, FaultTree, Gate, Measure, Options, ProofTest,
    Result, Rule, System, Ties,
};

/// The closed forms are computed in floating point.
fn holds(enclosure: Enclosure, value: f64) -> bool {
    enclosure.low <= value * (1.0 + 1e-13) && value * (1.0 - 1e-13) <= enclosure.high
}

#[test]
fn a_tested_pair_has_the_average_of_its_product_and_not_the_product_of_its_averages() -> Result<()>
{
    let (mut tree, interval) = (FaultTree::new(), 8760.0);
    let rate = tree.parameter(1e-6, 3e-6)?;
    let tested = Channels {
        undetected: rate,
        tests: vec![ProofTest::every(interval)],
        ..Channels::default()
    };
    let pair = [tree.component("a", tested.clone())?, tree.component("b", tested)?];
    let top = tree.gate("both", Gate::And, &pair)?;
    let average =
        System::new(tree, top)?.time_average(top, &[10.0 * interval], &Options::default())?;

    // The series of the mean of (1 - exp(-x s))² for s from 0 to 1.
    let exact = |x: f64| {
        let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
        (2..20).map(|n| (2_f64.powi(n) - 2.0) * (-x).powi(n) / factorial(n + 1)).sum::<f64>()
    };
    assert!(average.converged);
    assert!(holds(average.lower[0], exact(1e-6 * interval)));
    assert!(holds(average.upper[0], exact(3e-6 * interval)));
    Ok(())
}

#[test]
fn the_order_of_a_trigger_s_dependents_is_left_open() -> Result<()> {
    let mut tree = FaultTree::new();
    let mut unit = |name| tree.component(name, Component::failing(1.0));
    let (a, b, trigger) = (unit("a")?, unit("b")?, unit("trigger")?);
    let top = tree.gate("", Gate::PriorityAnd(Ties::InOrder), &[a, b])?;
    tree.rule("", Rule::Dependency(1.0.into()), &[trigger, a, b])?;
    let system = System::new(tree, top)?;

    // `a` comes first, or the trigger does and then takes `a` first.
    let ever = system.hitting_probability(top, &[f64::INFINITY], &Options::default())?;
    assert!(ever.converged && holds(ever.lower[0], 1.0 / 3.0) && holds(ever.upper[0], 2.0 / 3.0));

    let product = system.chain(&[top])?;
    let options = Options { start: Some(product.start), ..Options::default() };
    let flat =
        product.chain.hitting_probability(&product.failed[0], None, &[f64::INFINITY], &options)?;
    assert!(holds(flat.lower[0], 1.0 / 3.0) && holds(flat.upper[0], 2.0 / 3.0));
    Ok(())
}

#[test]
fn a_shared_constant_is_searched_for_across_modules() -> Result<()> {
    let mut tree = FaultTree::new();
    let rate = tree.parameter(0.1, 3.0)?;
    let pair = [
        tree.component("a", Component::failing(&rate))?,
        tree.component("b", Component::failing(&rate))?,
    ];
    let top = tree.gate("", Gate::Xor, &pair)?;
    let options = Options { rtol: 1e-3, ..Options::default() };
    let found = System::new(tree, top)?.homogeneous().answer(
        Measure::Probability,
        top,
        &[1.0],
        &options,
    )?;

    // 2 p (1 - p) is greatest where p is a half.
    assert!(found.bounds.converged && found.bounds.upper[0].contains(0.5));
    let best = found.upper_parameters[0].as_ref().expect("the search has converged")[0];
    assert!((best - 2_f64.ln()).abs() < 0.05);
    Ok(())
}

#[test]
fn a_small_tree_has_its_cut_sets_and_importance() -> Result<()> {
    let mut tree = FaultTree::new();
    let mut part = |name, chance| tree.component(name, Component::fixed(chance));
    let (a, b, c) = (part("a", 0.5)?, part("b", 0.25)?, part("c", 0.125)?);
    let both = tree.gate("", Gate::And, &[a, b])?;
    let top = tree.gate("", Gate::Or, &[both, c])?;
    let system = System::new(tree, top)?;

    let sets = system.cut_sets(top, None, &Options::default())?;
    let elements = |set: Vec<usize>| set.into_iter().map(|event| sets.events()[event][0]).collect();
    let listed: Vec<Vec<_>> = sets.iter().map(elements).collect();
    assert!(sets.count() == Some(2) && listed[0] == [c] && listed[1].len() == 2);

    let importance = system.importance(top, 0.0, &Options::default())?;
    let of_c = importance.events.iter().position(|event| *event == [c]).expect("c is an event");
    assert!(holds(importance.birnbaum.at(of_c)?.guaranteed(), 1.0 - 0.5 * 0.25));
    Ok(())
}

#[test]
fn the_elements_and_parameters_of_another_tree_are_refused() -> Result<()> {
    let mut other = FaultTree::new();
    let rate = other.parameter(1.0, 2.0)?;
    let foreign = other.component("a", Component::failing(&rate))?;
    let mut tree = FaultTree::new();
    assert_eq!(
        tree.component("b", Component::failing(rate)).unwrap_err().kind(),
        ErrorKind::Mismatch
    );
    assert_eq!(tree.gate("", Gate::Or, &[foreign]).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(System::new(tree, foreign).unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}
