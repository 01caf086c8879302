//! Builds a fault tree, and checks each element as it is added.

use std::collections::HashSet;
use std::sync::Arc;

use super::channels::Channels;
use super::component::Component;
use super::element::{Element, ForeignChain, Gate, Node, Role, Rule, title};
use super::expression::Expression;
use super::local::{Cause, LocalChain, Move};
use crate::error::{Error, ErrorKind, LARGEST, Result, check_amount, check_length};
use crate::model::Parameter;
use crate::numeric::{Enclosure, LAST_BITS};
use crate::query::Law;
use crate::runtime::checkpoint;
use crate::sets::{Rows, Time};

/// Components, the gates that combine their failures, and the rules between them.
///
/// An element's inputs must be added before it, so there can be no cycle. The order of the
/// components is that in which crews serve them. Names are only for messages, and may be empty.
/// See [`System`](crate::System) for an example.
#[derive(Debug, Clone, Default)]
pub struct FaultTree {
    pub(crate) nodes: Vec<Node>,
    pub(crate) ranges: Vec<[f64; 2]>,
    /// What any ranges of the parameters must meet.
    demands: Vec<Demand>,
}

/// An expression that must stay within some limits.
#[derive(Debug, Clone)]
struct Demand {
    node: usize,
    what: &'static str,
    value: Expression,
    allowed: Enclosure,
}

const ANY_RATE: Enclosure = Enclosure::new(0.0, LARGEST);
const ANY_PROBABILITY: Enclosure = Enclosure::new(0.0, 1.0);
const ANY_SCALE: Enclosure = Enclosure::new(1.0 / LARGEST, LARGEST);

impl FaultTree {
    /// A tree without elements.
    pub fn new() -> Self {
        Self::default()
    }

    /// A new parameter, which lies from `low` to `high`. Parameters are numbered from 0.
    pub fn parameter(&mut self, low: f64, high: f64) -> Result<Expression> {
        self.ranges.push(Parameter::new(low, high)?.range());
        Ok(Expression::parameter(self.ranges.len() as u32 - 1))
    }

    /// Adds a component.
    pub fn component(&mut self, name: &str, component: impl Into<Component>) -> Result<Element> {
        let earlier = self.demands.len();
        let role = self.role_of(component.into()).map_err(|error| {
            self.demands.truncate(earlier);
            error.prefixed(&format!("component '{name}': "))
        })?;
        self.add(name, role, &[])
    }

    /// Adds a gate.
    pub fn gate(&mut self, name: &str, gate: Gate, inputs: &[Element]) -> Result<Element> {
        self.add(name, Role::Gate(gate), inputs)
    }

    /// Adds a rule between some `elements`.
    pub fn rule(&mut self, name: &str, rule: Rule, elements: &[Element]) -> Result<()> {
        let role = Role::Rule(rule.clone());
        self.check_inputs(&role, elements)
            .and_then(|()| match rule {
                Rule::Dependency(chance) => self.demand("probability", chance, ANY_PROBABILITY),
                _ => Ok(()),
            })
            .map_err(|error| error.prefixed(&format!("{}: ", title(name, &role))))?;
        self.add(name, role, elements).map(drop)
    }

    fn add(&mut self, name: &str, role: Role, inputs: &[Element]) -> Result<Element> {
        checkpoint(1 + inputs.len());
        let in_place = |error: Error| error.prefixed(&format!("{}: ", title(name, &role)));
        self.check_inputs(&role, inputs).map_err(in_place)?;
        let inputs = inputs.iter().map(|input| input.0).collect();
        self.nodes.push(Node { name: name.into(), role, inputs });
        Ok(Element(self.nodes.len() - 1))
    }

    /// Refuses an element that isn't a component or gate of this tree.
    pub(crate) fn check_element(&self, Element(index): Element) -> Result<()> {
        match self.nodes.get(index) {
            Some(node) if !node.is_rule() => Ok(()),
            _ => Err(Error::new(ErrorKind::Mismatch, "an element belongs to another tree")),
        }
    }

    fn check_inputs(&self, role: &Role, inputs: &[Element]) -> Result<()> {
        inputs.iter().try_for_each(|&input| self.check_element(input))?;
        let allowed = match *role {
            Role::Gate(Gate::Not) => 1..=1,
            Role::Gate(Gate::AtLeast(needed)) => needed.max(1)..=usize::MAX,
            Role::Rule(Rule::Dependency(_)) => 2..=usize::MAX,
            Role::Gate(_) | Role::Rule(_) => 1..=usize::MAX,
            _ => 0..=0,
        };
        if !allowed.contains(&inputs.len()) {
            let problem = format!("it has {} inputs, and needs {}", inputs.len(), allowed.start());
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        let mut seen = HashSet::new();
        let is_static = matches!(role, Role::Gate(gate) if gate.is_static());
        match inputs.iter().find(|&input| !is_static && !seen.insert(input)) {
            Some(twice) => {
                let problem =
                    format!("it lists {} twice; list it once", self.nodes[twice.0].title());
                Err(Error::new(ErrorKind::Ambiguous, problem))
            }
            None => Ok(()),
        }
    }

    fn role_of(&mut self, component: Component) -> Result<Role> {
        Ok(match component {
            Component::Channels(channels) => Role::Component(self.of_channels(channels)?.into()),
            Component::Rates { rates, start, failed } => {
                Role::Component(self.of_rates(&rates, start, failed)?.into())
            }
            Component::Weibull { shape, scale } => {
                check_amount("shape", shape)?;
                self.demand("shape", shape.into(), ANY_SCALE)?;
                self.demand("scale", scale.clone(), ANY_SCALE)?;
                Role::Weibull { shape, scale }
            }
            Component::Chain { chain, start, failed } => {
                check_length("event", failed.len(), chain.states())?;
                start.check(chain.states())?;
                if chain.time() == Time::Discrete {
                    return Err(Error::new(ErrorKind::Mismatch, "its chain must be continuous"));
                }
                Role::Foreign(Arc::new(ForeignChain { chain, start, failed }))
            }
        })
    }

    fn of_channels(&mut self, mut channels: Channels) -> Result<LocalChain> {
        channels.check()?;
        for (what, rate) in channels.rates() {
            self.demand(what, rate, ANY_RATE)?;
        }
        for (what, chance) in channels.probabilities() {
            self.demand(what, chance, ANY_PROBABILITY)?;
        }
        channels.sort_tests(&self.ranges);
        for share in channels.shares().into_iter().take(channels.tests.len()).skip(1) {
            self.demand("difference between two tests' coverages", share, ANY_PROBABILITY)?;
        }
        let local = channels.local_chain()?;
        let failure = channels.undetected.clone() + &channels.detected;
        (failure * &channels.dormancy).check_form("rate while it waits", self.ranges.len())?;
        local.expressions().try_for_each(|rate| rate.check_form("rate", self.ranges.len()))?;
        Ok(local)
    }

    fn of_rates(
        &mut self,
        rates: &Rows<Expression>,
        mut start: Vec<(usize, Expression)>,
        failed: Vec<bool>,
    ) -> Result<LocalChain> {
        let states = rates.states();
        check_length("event", failed.len(), states)?;
        let mut moves = vec![Vec::new(); states];
        for (x, moves) in moves.iter_mut().enumerate() {
            let (targets, entries) = rates.row(x);
            for (&target, rate) in targets.iter().zip(entries).filter(|(y, _)| **y as usize != x) {
                if target as usize == states {
                    return Err(Error::new(ErrorKind::Unsupported, "each rate needs one target"));
                }
                self.demand("rate", rate.clone(), ANY_RATE)?;
                if !rate.is_zero() {
                    moves.push(Move { target, rate: rate.clone(), cause: Cause::Unaided });
                }
            }
        }
        for (state, chance) in &start {
            Law::state(*state).check(states)?;
            self.demand("initial probability", chance.clone(), ANY_PROBABILITY)?;
        }
        let total = start.iter().map(|(_, chance)| chance.clone()).sum();
        self.demand("total initial probability", total, Enclosure::point(1.0))?;
        // A failure at the start that a restriction forbids leaves it in the first of these.
        start.sort_by_key(|&(state, _)| failed[state]);
        Ok(LocalChain {
            names: (0..states).map(|x| x.to_string()).collect(),
            failed,
            moves,
            start: start.into_iter().map(|(x, chance)| (x as u32, chance)).collect(),
            tests: Vec::new(),
            dormancy: None,
        })
    }

    /// Checks a `value` of the node that is added next, and keeps the check for other ranges.
    fn demand(&mut self, what: &'static str, value: Expression, allowed: Enclosure) -> Result<()> {
        if value.is_zero() && allowed.contains(0.0) {
            return Ok(());
        }
        value.check_form(what, self.ranges.len())?;
        let demand = Demand { node: self.nodes.len(), what, value, allowed };
        demand.check(&self.ranges)?;
        if demand.value.parameters().next().is_some() {
            self.demands.push(demand);
        }
        Ok(())
    }

    /// Refuses other `ranges` for the parameters, if they leave a rate or probability invalid.
    pub(crate) fn check_ranges(&self, ranges: &[[f64; 2]]) -> Result<()> {
        if ranges.len() != self.ranges.len() {
            let (given, wanted) = (ranges.len(), self.ranges.len());
            let problem = format!("there are {given} ranges for {wanted} parameters");
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        ranges.iter().try_for_each(|&[low, high]| Parameter::new(low, high).map(drop))?;
        self.demands.iter().try_for_each(|demand| {
            let place = || format!("{}: ", self.nodes[demand.node].title());
            demand.check(ranges).map_err(|error| error.prefixed(&place()))
        })
    }
}

impl Demand {
    /// What only rounding can have put outside the limits passes.
    fn check(&self, ranges: &[[f64; 2]]) -> Result<()> {
        let Self { what, value, allowed, .. } = self;
        let [least, most] =
            value.plain_range(|parameter| ranges[parameter as usize]).unwrap_or_else(|| {
                let values = value.extremes(ranges).values;
                [values.lower.high, values.upper.low]
            });
        let Enclosure { low, high } = *allowed;
        let slack = if low == high { LAST_BITS } else { 0.0 };
        let outside = match (least < low - slack, most > high + slack) {
            (true, _) => least,
            (_, true) => most,
            _ => return Ok(()),
        };
        let problem = format!("the {what} can be {outside:?}; keep it from {low:?} to {high:?}");
        Err(Error::new(ErrorKind::InvalidNumber, problem))
    }
}
