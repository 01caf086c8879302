//! One independent part of a system, and its own chance to be failed.

use std::sync::Arc;

use super::boundary::Cluster;
use super::corner::corner;
use super::findings::{Finding, Findings, Inquiry, Reading, SIDES, Setting};
use super::markov::MarkovModule;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::Enclosure;
use crate::query::{Answer, Options};
use crate::system::curves::Weibull;
use crate::system::product::{Circuit, Span, Watched};
use crate::system::tree::{Expression, FaultTree, ForeignChain, Links, Node, Role, is_uncertain};

#[derive(Debug)]
pub(crate) struct Module {
    pub life: Life,
    /// Its nodes in the tree.
    pub nodes: Vec<Node>,
    /// Those whose failures make up its own.
    pub outputs: Vec<usize>,
    /// In increasing order.
    pub parameters: Vec<u32>,
}

/// How a module's chance to be failed is found.
#[derive(Debug)]
pub(crate) enum Life {
    Fixed(Expression),
    Weibull(Weibull),
    Foreign(Arc<ForeignChain>, Span),
    Markov(Box<MarkovModule>),
}

impl Module {
    /// A `cluster` of the tree, whose process runs for this `span`.
    pub(super) fn new(
        tree: &FaultTree,
        links: &Links,
        Cluster { members, gate, outputs }: Cluster,
        span: Span,
    ) -> Result<Self> {
        let nodes: Vec<Node> = members.iter().map(|&x| tree.nodes[x].clone()).collect();
        let single = match &nodes[..] {
            [Node { role: Role::Component(local), .. }] => local.fixed_chance().map(Life::Fixed),
            [Node { role: Role::Weibull { shape, scale }, .. }] => {
                Some(Life::Weibull(Weibull { shape: *shape, scale: scale.clone() }))
            }
            [Node { role: Role::Foreign(foreign), .. }] => {
                Some(Life::Foreign(foreign.clone(), span))
            }
            _ => None,
        };
        let life = match single {
            Some(life) => life,
            None => {
                let circuit =
                    Circuit::new(&tree.nodes, links, &members, Watched::Combined(gate, &outputs))?;
                Life::Markov(Box::new(MarkovModule::new(circuit, span, tree.ranges.len())))
            }
        };
        let mut parameters: Vec<u32> = nodes.iter().flat_map(Node::parameters).collect();
        parameters.sort_unstable();
        parameters.dedup();
        Ok(Self { life, nodes, outputs, parameters })
    }

    /// Whether its process may have something to choose after the start.
    pub fn can_react(&self, ranges: &[[f64; 2]]) -> bool {
        let has_range = self.parameters.iter().any(|&p| is_uncertain(ranges, p));
        match self.life {
            Life::Fixed(_) => false,
            Life::Foreign(..) => true,
            _ => has_range || self.nodes.iter().any(Node::is_dependency),
        }
    }

    /// Whether a solver of chains finds its values, so that it has every statistic.
    pub fn is_chain(&self) -> bool {
        matches!(self.life, Life::Markov(_) | Life::Foreign(..))
    }

    pub fn has_tests(&self) -> bool {
        let is_tested =
            |node: &Node| matches!(&node.role, Role::Component(own) if !own.tests.is_empty());
        self.nodes.iter().any(is_tested)
    }

    /// Whether each of its constant chains has a limit, as one without tests or phases does.
    pub fn has_limit(&self) -> bool {
        match &self.life {
            Life::Markov(markov) if markov.span == Span::Whole => !self.has_tests(),
            Life::Foreign(foreign, _) => foreign.chain.timeline.final_stage().is_some(),
            _ => true,
        }
    }

    /// Its own statistic at each time. Only a chain has any but the chance.
    pub fn solve(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
        let each = match &self.life {
            Life::Markov(module) => return module.solve(ranges, inquiry),
            Life::Foreign(foreign, span) => return self.solve_foreign(foreign, *span, inquiry),
            Life::Fixed(chance) => {
                let extremes = chance.extremes(ranges);
                let [lower, upper] = [extremes.values.lower, extremes.values.upper]
                    .map(|end| end.meet(Enclosure::new(0.0, 1.0)));
                let members = extremes.corners.map(|corner| Some(Setting::from(corner)));
                vec![Finding { answer: Answer { lower, upper }, members }; inquiry.times.len()]
            }
            Life::Weibull(life) => {
                let [shortest, longest] = life.scale.extremes(ranges).corners.map(Setting::from);
                let members = [Some(longest), Some(shortest)];
                let at = |&time: &f64| Finding {
                    answer: life.probability(time, ranges),
                    members: members.clone(),
                };
                inquiry.times.iter().map(at).collect()
            }
        };
        Ok(Findings { each, halt: None })
    }

    fn solve_foreign(
        &self,
        foreign: &ForeignChain,
        span: Span,
        inquiry: &Inquiry,
    ) -> Result<Findings> {
        if inquiry.reading == Reading::Constant {
            let problem = format!(
                "{}: its kind of set has no constant reading within a system; give it intervals or parameters",
                self.nodes[0].title()
            );
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        let options = Options { start: Some(foreign.start.clone()), ..inquiry.options_now() };
        let query = inquiry.statistic.query(span, foreign.failed.clone());
        let findings = inquiry.counted(&query.answer(&foreign.chain, inquiry.times, &options)?);
        Ok(if inquiry.reading == Reading::Both { findings.outer() } else { findings })
    }

    /// Likely values of its parameters for each side.
    pub fn corners(&self, ranges: &[[f64; 2]]) -> [Setting; 2] {
        SIDES.map(|side| corner(&self.nodes, ranges, side))
    }
}
