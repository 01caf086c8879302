use std::ops::ControlFlow;

use dashu_int::UBig;

use super::oracle::{Case, answers, running};
use crate::error::{ErrorKind, Result};
use crate::numeric::Enclosure;
use crate::query::Options;
use crate::runtime::Runtime;
use crate::system::diagram::{Connective, Diagram, Formula};

/// The diagram of what `root` makes of so many variables, whose places are their numbers.
fn built(variables: usize, root: impl FnOnce(&mut Formula) -> Connective) -> Result<Diagram> {
    let mut formula = Formula::default();
    (0..variables).for_each(|own| _ = formula.push(Connective::Variable(own)));
    let root = root(&mut formula);
    let root = formula.push(root);
    Diagram::new(&formula, root, variables)
}

fn assert_near(found: Enclosure, expected: f64) {
    assert!(
        [found.low, found.high].iter().all(|end| (end / expected - 1.0).abs() < 1e-9),
        "{found:?}"
    );
}

/// Gates that are an OR and an AND by turns, each over the one before it and a new variable.
fn chain(formula: &mut Formula, variables: usize) -> usize {
    (1..variables).fold(0, |below, own| {
        formula.push([Connective::And, Connective::Or][own % 2](vec![below, own]))
    })
}

#[test]
fn a_deep_chain_reaches_the_fixed_point_of_its_two_gates() {
    const DEPTH: usize = 20_000;
    let diagram = built(DEPTH, |formula| Connective::Or(vec![chain(formula, DEPTH)])).unwrap();
    // h = 1/2 + h/4.
    assert_near(diagram.value(&[Enclosure::point(0.5); DEPTH]), 2.0 / 3.0);
    let family = diagram.cut_sets(None).unwrap();
    assert_eq!(*family.count(), UBig::from(DEPTH / 2 + 1));
    assert_eq!(family.iter().nth(1), Some(vec![DEPTH - 3, DEPTH - 2]));
}

#[test]
fn a_deep_chain_whose_foot_is_shared_stays_small() {
    const DEPTH: usize = 5000;
    let root = |formula: &mut Formula| Connective::Xor(vec![chain(formula, DEPTH), 0]);
    let diagram = built(DEPTH, root).unwrap();
    let mut point = [Enclosure::point(0.5); DEPTH];
    point[0] = Enclosure::point(0.25);
    assert_near(diagram.value(&point), 0.75 * 2.0 / 3.0 + 0.25 / 3.0);
    assert!(diagram.size() < 4 * DEPTH);
}

#[test]
fn a_long_chain_of_shared_events_has_its_truth_table() {
    let mut formula = Formula::default();
    (0..8).for_each(|own| _ = formula.push(Connective::Variable(own)));
    (0..300).fold(0, |below, step: usize| {
        // A gate that is seldom true, so that what lies below it keeps its effect.
        let rare = formula
            .push(Connective::And([1, 3, 5].map(|k| (step * k + step / 8 + k) % 8).to_vec()));
        let gate = [Connective::Xor, Connective::Or, Connective::Xor, Connective::Xor][step % 4];
        let own = formula.push(gate(vec![below, if step % 4 == 1 { rare } else { step % 7 }]));
        let one = formula.push(Connective::Or(vec![step % 8, (step + 3) % 8, (step / 5) % 8]));
        formula.push(if step.is_multiple_of(3) {
            Connective::Not(own)
        } else {
            Connective::And(vec![own, one])
        })
    });
    let case = Case::new(formula, 8);
    let diagram = case.diagram();
    for (set, &value) in case.table.iter().enumerate() {
        let point: Vec<_> = (0..8).map(|own| Enclosure::point((set >> own & 1) as f64)).collect();
        assert_eq!(diagram.value(&point), Enclosure::point(f64::from(value)));
    }
    assert!(case.table.contains(&true) && case.table.contains(&false));
}

#[test]
fn a_wide_gate_has_the_importance_of_a_series_system() {
    const WIDTH: usize = 2000;
    let diagram = built(WIDTH, |_| Connective::Or((0..WIDTH).collect())).unwrap();
    let (variables, options) = (answers(&[[1e-5, 1e-4]; WIDTH]), Options::default());
    for found in running(&options, |runtime| diagram.importance(&variables, &options, runtime)) {
        assert_near(found.birnbaum.lower, (1.0 - 1e-4_f64).powi(WIDTH as i32 - 1));
        assert_near(found.birnbaum.upper, (1.0 - 1e-5_f64).powi(WIDTH as i32 - 1));
    }
}

#[test]
fn a_large_majority_with_a_common_cause_is_counted_and_not_listed() {
    const CHANNELS: usize = 201;
    let diagram = built(CHANNELS + 1, |formula| {
        let channel = |own| formula.push(Connective::Or(vec![own, CHANNELS]));
        Connective::AtLeast(101, (0..CHANNELS).map(channel).collect())
    });
    let diagram = diagram.unwrap();
    // Half of the time the common cause strikes, and otherwise a majority fails by symmetry.
    assert_near(diagram.value(&[Enclosure::point(0.5); CHANNELS + 1]), 0.75);
    let majorities =
        (0..101).fold(UBig::ONE, |count, taken| count * (CHANNELS - taken) / (taken + 1));
    let family = diagram.cut_sets(None).unwrap();
    assert_eq!(*family.count(), majorities + 1_u8);
    let orders: Vec<_> = family.most_likely(&[0.1; CHANNELS + 1], 3).iter().map(Vec::len).collect();
    assert_eq!(orders, [1, 101, 101]);
}

#[test]
fn a_diagram_past_the_limit_is_refused() {
    let refused = built(10_000, |_| Connective::AtLeast(5000, (0..10_000).collect()));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn building_a_diagram_can_be_interrupted() {
    const PRIME: usize = 401;
    // Pairs along the edges of an expander, for which no order is good.
    let root = |formula: &mut Formula| {
        let edges =
            (1..PRIME).flat_map(|own| [1, 7, 61].map(|step| [own, (own * step + 1) % PRIME]));
        Connective::Or(edges.map(|edge| formula.push(Connective::And(edge.to_vec()))).collect())
    };
    let options = Options { observer: Some(&|_| ControlFlow::Break(())), ..Options::default() };
    let result = Runtime::run(options.limits(), 0, |_| built(PRIME, root));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Interrupted);
}
