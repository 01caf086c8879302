//! The nodes of a fault tree.

use std::sync::Arc;

use super::expression::Expression;
use super::local::LocalChain;
use crate::model::Chain;
use crate::query::Law;

/// A component or gate of one [`FaultTree`](crate::FaultTree), and the event that it is failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element(pub(crate) usize);

/// How a gate's failure follows from those of its inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gate {
    /// It is failed while all of them are.
    And,
    /// While any is.
    Or,
    /// While at least so many are.
    AtLeast(usize),
    /// While its one input isn't.
    Not,
    /// While an odd number are.
    Xor,
    /// While all are, if they failed from left to right.
    PriorityAnd(Ties),
    /// While the first is, if no other was failed before it.
    PriorityOr(Ties),
    /// It uses one input at a time, from the left, and is failed while none is left to use. The
    /// others wait. Gates may share a spare, which serves the first to need it.
    Spare,
}

/// What a priority gate makes of inputs that fail at the same instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ties {
    /// They have failed in order.
    InOrder,
    /// They haven't.
    OutOfOrder,
}

/// Changes how some elements fail, and never fails itself.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// With this probability, a failure of the first element fails all the others for as long as it
    /// lasts. They fail just after it, in an order that isn't known.
    Dependency(Expression),
    /// An element can't fail until the one on its left has.
    InSequence,
    /// An element can't fail while another is failed.
    Exclusive,
}

impl Gate {
    /// Whether only the present failures of its inputs matter.
    pub(crate) fn is_static(self) -> bool {
        !matches!(self, Self::PriorityAnd(_) | Self::PriorityOr(_) | Self::Spare)
    }

    /// Whether a failure of an input can end its own.
    pub(crate) fn negates(self) -> bool {
        matches!(self, Self::Not | Self::Xor)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    /// Empty if it has none.
    pub name: Arc<str>,
    pub role: Role,
    /// Each comes before it in the tree.
    pub inputs: Vec<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Role {
    Component(Arc<LocalChain>),
    Weibull { shape: f64, scale: Expression },
    Foreign(Arc<ForeignChain>),
    Gate(Gate),
    Rule(Rule),
}

/// The chain of a component whose set has no terms.
#[derive(Debug)]
pub(crate) struct ForeignChain {
    pub chain: Chain,
    pub start: Law,
    pub failed: Vec<bool>,
}

impl Node {
    pub fn gate(&self) -> Option<Gate> {
        if let Role::Gate(gate) = self.role { Some(gate) } else { None }
    }

    pub fn local_chain(&self) -> Option<&LocalChain> {
        if let Role::Component(local) = &self.role { Some(local) } else { None }
    }

    pub fn is_spare_gate(&self) -> bool {
        self.gate() == Some(Gate::Spare)
    }

    /// The inputs that it watches: those of a gate or restriction, or the trigger of a dependency.
    pub fn causes(&self) -> &[usize] {
        if self.is_dependency() { &self.inputs[..1] } else { &self.inputs }
    }

    pub fn is_rule(&self) -> bool {
        matches!(self.role, Role::Rule(_))
    }

    pub fn is_sure_dependency(&self) -> bool {
        matches!(&self.role, Role::Rule(Rule::Dependency(chance)) if chance.is_one())
    }

    pub fn is_dependency(&self) -> bool {
        matches!(self.role, Role::Rule(Rule::Dependency(_)))
    }

    /// Whether it is a rule that forbids some failures.
    pub fn is_restriction(&self) -> bool {
        matches!(self.role, Role::Rule(Rule::InSequence | Rule::Exclusive))
    }

    /// Its parameters, some of them more than once.
    pub fn parameters(&self) -> Vec<u32> {
        match &self.role {
            Role::Component(local) => {
                local.expressions().flat_map(Expression::parameters).collect()
            }
            Role::Weibull { scale: value, .. } | Role::Rule(Rule::Dependency(value)) => {
                value.parameters().collect()
            }
            _ => Vec::new(),
        }
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        title(&self.name, &self.role)
    }
}

pub(super) fn title(name: &str, role: &Role) -> String {
    let noun = match role {
        Role::Gate(_) => "gate",
        Role::Rule(_) => "rule",
        _ => "component",
    };
    if name.is_empty() { format!("a {noun}") } else { format!("{noun} '{name}'") }
}
