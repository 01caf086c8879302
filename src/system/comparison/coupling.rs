//! Two systems as one, in which the components that both have are the same. See Lemma "Coupled systems".
//!
//! What is left of each is the event that it is failed while the other isn't. All that the two have
//! in common then cancels before any bound is taken.

use std::collections::HashMap;
use std::sync::Arc;

use super::asked::{AskedSystem, LARGE_MODULE};
use crate::model::Parameter;
use crate::system::diagram::Polarity;
use crate::system::modules::{Life, Module, Statistic};
use crate::system::product::Span;
use crate::system::queries::{Measure, System};
use crate::system::tree::{Element, FaultTree, Gate, Node, Role, Rule};

/// Two questions with the same difference as the `new` and the `old`, if that is of any use.
pub(super) fn coupled(new: &AskedSystem, old: &AskedSystem) -> Option<[AskedSystem; 2]> {
    let has_crews = |asked: &AskedSystem| asked.system.structure.links.crews.is_some();
    let measure = at_single_times(new).filter(|&own| at_single_times(old) == Some(own))?;
    if has_crews(new) || has_crews(old) {
        return None;
    }
    let mut joint = JointTree::default();
    let [in_new, in_old] = [new, old].map(|asked| joint.add(asked));
    let JointTree { mut tree, parameters, shared, .. } = joint;
    if shared == 0 {
        return None;
    }
    let top = tree.gate("", Gate::Or, &[in_new.top, in_old.top]).ok()?;
    let mut only = |failed: Element, other: Element| {
        let works = tree.gate("", Gate::Not, &[other]).ok()?;
        tree.gate("", Gate::And, &[failed, works]).ok()
    };
    let events = [only(in_new.event, in_old.event)?, only(in_old.event, in_new.event)?];
    let system = System::new(tree, top).ok()?;
    let of = |event: Element| {
        let split = system.structure.split(event.0, Span::Whole).ok()?;
        // The quadrature has no outer end for a module that can both help and harm.
        let is_unate =
            (0..split.modules.len()).all(|i| split.diagram.polarity(i) != Polarity::Both);
        let is_bounded = is_unate || measure.statistic().0 == Statistic::Chance;
        let has_one_order =
            split.modules.iter().all(|module| has_one_order(module, &system.ranges));
        (is_bounded && has_one_order)
            .then(|| AskedSystem::new(&system, measure, event, &parameters).ok())?
    };
    Some([of(events[0])?, of(events[1])?])
}

/// Whether no order of failures is open in a `module`. Each of the two questions would choose its own.
fn has_one_order(module: &Module, ranges: &[[f64; 2]]) -> bool {
    match &module.life {
        Life::Markov(markov) => {
            markov.merged(ranges, LARGE_MODULE).is_ok_and(|own| own.choices == 0)
        }
        Life::Foreign(..) => false,
        Life::Fixed(_) | Life::Weibull(_) => true,
    }
}

/// The measure as one that only looks at the event at single times, if it is one.
fn at_single_times(asked: &AskedSystem) -> Option<Measure> {
    let structure = &asked.system.structure;
    match asked.measure {
        Measure::HittingProbability => structure.links.permanent(&structure.tree.nodes)
            [asked.event.0]
            .then_some(Measure::Probability),
        Measure::HittingTime => None,
        measure => Some(measure),
    }
}

#[derive(Default)]
struct JointTree {
    tree: FaultTree,
    parameters: Vec<Parameter>,
    numbers: HashMap<Parameter, u32>,
    /// By name, the solitary components of the first system that the second hasn't claimed.
    unclaimed: HashMap<Arc<str>, Vec<usize>>,
    /// How many it has claimed.
    shared: usize,
}

/// Where a system is in the joint tree.
struct Placed {
    top: Element,
    event: Element,
}

impl JointTree {
    fn add(&mut self, asked: &AskedSystem) -> Placed {
        let numbers: Vec<u32> = asked.parameters.iter().map(|own| self.number(own)).collect();
        let structure = &asked.system.structure;
        let (nodes, links) = (&structure.tree.nodes, &structure.links);
        let is_dynamic = |&x: &usize| links.is_dynamic[x] || nodes[x].is_rule();
        let is_tied = links.closure((0..nodes.len()).filter(is_dynamic));
        let is_first = self.tree.nodes.is_empty();
        let mut places: Vec<usize> = Vec::new();
        for (x, node) in nodes.iter().enumerate() {
            let role = renumbered(&node.role, &numbers);
            let is_solitary =
                node.inputs.is_empty() && !is_tied[x] && links.influences[x].is_empty();
            let twin = if is_solitary && !is_first { self.claim(&node.name, &role) } else { None };
            places.push(twin.unwrap_or(self.tree.nodes.len()));
            if is_solitary && is_first {
                self.unclaimed.entry(node.name.clone()).or_default().push(places[x]);
            }
            if twin.is_none() {
                let inputs = node.inputs.iter().map(|&input| places[input]).collect();
                self.tree.nodes.push(Node { name: node.name.clone(), role, inputs });
            }
        }
        Placed { top: Element(places[structure.top.0]), event: Element(places[asked.event.0]) }
    }

    fn number(&mut self, parameter: &Parameter) -> u32 {
        *self.numbers.entry(parameter.clone()).or_insert_with(|| {
            self.parameters.push(parameter.clone());
            self.tree.ranges.push(parameter.range());
            self.parameters.len() as u32 - 1
        })
    }

    /// A component of the first system that has this `name`, and the law of this `role`.
    fn claim(&mut self, name: &str, role: &Role) -> Option<usize> {
        let has_same_law = |&x: &usize| match (&self.tree.nodes[x].role, role) {
            (Role::Component(own), Role::Component(other)) => own == other,
            (
                Role::Weibull { shape, scale },
                Role::Weibull { shape: other_shape, scale: other_scale },
            ) => shape == other_shape && scale == other_scale,
            _ => false,
        };
        let unclaimed = self.unclaimed.get_mut(name)?;
        let twin = unclaimed.remove(unclaimed.iter().position(has_same_law)?);
        self.shared += 1;
        Some(twin)
    }
}

/// The same `role`, with a new number for each parameter.
fn renumbered(role: &Role, numbers: &[u32]) -> Role {
    let number = |parameter: u32| numbers[parameter as usize];
    match role {
        Role::Component(local) => Role::Component(Arc::new(local.renumbered(number))),
        Role::Weibull { shape, scale } => {
            Role::Weibull { shape: *shape, scale: scale.renumbered(number) }
        }
        Role::Rule(Rule::Dependency(chance)) => {
            Role::Rule(Rule::Dependency(chance.renumbered(number)))
        }
        other => other.clone(),
    }
}
