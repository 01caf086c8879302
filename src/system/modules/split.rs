//! An event as a decision diagram over independent modules.

use super::boundary::{Boundary, Cluster, Source, StaticNode};
use super::module::Module;
use crate::error::Result;
use crate::system::diagram::{Connective, Diagram, Formula};
use crate::system::product::Span;
use crate::system::tree::{FaultTree, Gate, Links, is_uncertain};

#[derive(Debug)]
pub(crate) struct Split {
    /// One for each variable of the diagram.
    pub modules: Vec<Module>,
    pub diagram: Diagram,
    /// Whether the event is just the failure of the one module.
    pub is_whole: bool,
}

impl Split {
    /// With [`Span::UntilFailure`], the diagram holds once the event has held.
    pub fn new(tree: &FaultTree, links: &Links, event: usize, span: Span) -> Result<Self> {
        let Boundary { clusters, above } = Boundary::of(&tree.nodes, links, event, span);
        let keeps_failure =
            |node: &StaticNode| matches!(node.gate, Gate::And | Gate::Or | Gate::AtLeast(_));
        let is_whole = clusters.len() == 1 && above.iter().all(keeps_failure);
        let (formula, root) = formula(clusters.len(), &above);
        let diagram = Diagram::new(&formula, root, clusters.len())?;
        let is_permanent = links.permanent(&tree.nodes);
        let module = |cluster: Cluster| {
            let stays_failed = cluster.outputs.iter().all(|&x| is_permanent[x]);
            Module::new(tree, links, cluster, if stays_failed { Span::UntilFailure } else { span })
        };
        Ok(Self {
            modules: clusters.into_iter().map(module).collect::<Result<_>>()?,
            diagram,
            is_whole,
        })
    }

    /// The uncertain parameters that several modules have, in increasing order.
    pub fn shared(&self, ranges: &[[f64; 2]]) -> Vec<u32> {
        let all = self.modules.iter().flat_map(|module| &module.parameters).copied();
        let mut uncertain: Vec<u32> =
            all.filter(|&parameter| is_uncertain(ranges, parameter)).collect();
        uncertain.sort_unstable();
        uncertain
            .chunk_by(|a, b| a == b)
            .filter(|uses| uses.len() > 1)
            .map(|uses| uses[0])
            .collect()
    }
}

/// The product chain of all that bears on an `event`, as one module.
pub(crate) fn undivided(
    tree: &FaultTree,
    links: &Links,
    event: usize,
    span: Span,
) -> Result<Module> {
    let is_member = links.closure([event]);
    let members = (0..tree.nodes.len()).filter(|&x| is_member[x]).collect();
    let span = if links.permanent(&tree.nodes)[event] { Span::UntilFailure } else { span };
    Module::new(tree, links, Cluster { members, gate: Gate::Or, outputs: vec![event] }, span)
}

/// The formula of the static nodes `above` so many clusters, and its root.
fn formula(clusters: usize, above: &[StaticNode]) -> (Formula, usize) {
    let mut formula = Formula::default();
    let variables: Vec<usize> =
        (0..clusters).map(|i| formula.push(Connective::Variable(i))).collect();
    let mut places: Vec<usize> = Vec::new();
    for StaticNode { gate, inputs, triggers } in above {
        let place = |source: &Source| match *source {
            Source::Cluster(i) => variables[i],
            Source::Static(i) => places[i],
        };
        let inputs: Vec<usize> = inputs.iter().map(place).collect();
        let mut own = match *gate {
            Gate::And | Gate::Or if inputs.len() == 1 => inputs[0],
            Gate::And => formula.push(Connective::And(inputs)),
            Gate::Or => formula.push(Connective::Or(inputs)),
            Gate::AtLeast(needed) => formula.push(Connective::AtLeast(needed, inputs)),
            Gate::Not => formula.push(Connective::Not(inputs[0])),
            Gate::Xor => formula.push(Connective::Xor(inputs)),
            Gate::PriorityAnd(_) | Gate::PriorityOr(_) | Gate::Spare => {
                unreachable!("a dynamic gate is in a cluster")
            }
        };
        if !triggers.is_empty() {
            own = formula.push(Connective::Or(triggers.iter().map(place).chain([own]).collect()));
        }
        places.push(own);
    }
    (formula, places[places.len() - 1])
}
