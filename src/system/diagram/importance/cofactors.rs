//! Follows a function with one input true and with it false at once, by Lemma "Cofactors".
//!
//! What the two have in common then never has to cancel, and each node's choice of an end holds for
//! both.

use crate::numeric::Enclosure;
use crate::query::{Answer, Side};
use crate::system::diagram::chance::Chances;
use crate::system::diagram::decisions::{NodeTable, Onward};
use crate::system::diagram::descent::Descent;
use crate::system::diagram::extreme::ChanceRange;
use crate::system::diagram::quota::Quota;
use crate::system::diagram::search::{CornerSearch, Minimum};

/// What each of the four outcomes pays.
pub(super) type Payoffs = [f64; 4];

/// Pays 1 if the function is true with the input false.
pub(super) const IF_FALSE: Payoffs = [0.0, 1.0, 0.0, 1.0];

/// Pays 1 if the function is true with the input true.
pub(super) const IF_TRUE: Payoffs = [0.0, 0.0, 1.0, 1.0];

/// The diagram of both cofactors in an input, unless it has over `most` nodes. It has one more
/// input, the context, which comes first and negates both if it is true.
pub(super) fn paired(decisions: &NodeTable, held: usize, most: usize) -> Option<NodeTable> {
    let branches = |node: u32, height: usize| match decisions.nodes[node as usize] {
        own if decisions.height(node as usize) == height => [own.high, own.low],
        _ => [node; 2],
    };
    let onward = |[if_true, if_false]: [u32; 2]| {
        let pair = [branches(if_true, held + 1)[0], branches(if_false, held + 1)[1]];
        Onward::Test(decisions.height(pair[0].max(pair[1]) as usize), pair)
    };
    let root = onward([decisions.root as u32; 2]);
    NodeTable::explored((decisions.inputs() + 1, 4), most, root, |height, pair| {
        if height == 0 {
            let outcome = (2 * pair[0] + pair[1]) as usize;
            return [3 - outcome, outcome].map(Onward::Outcome);
        }
        let [if_true, if_false] = pair.map(|node| branches(node, height));
        [0, 1].map(|branch| onward([if_true[branch], if_false[branch]]))
    })
}

/// A diagram of both cofactors, with the ranges of its inputs.
pub(super) struct Cofactors<'a> {
    decisions: &'a NodeTable,
    ranges: Vec<ChanceRange>,
    whole: Vec<Chances>,
}

impl<'a> Cofactors<'a> {
    pub fn new(decisions: &'a NodeTable, context: ChanceRange, inputs: &[ChanceRange]) -> Self {
        let ranges = [&[context], inputs].concat();
        Self { decisions, whole: ranges.iter().map(|range| range.whole()).collect(), ranges }
    }

    pub fn search(
        &self,
        payoffs: Payoffs,
        enough: impl Fn(f64) -> f64,
        quota: &mut Quota,
    ) -> Minimum {
        CornerSearch::new(self.decisions, &payoffs, &self.whole).run(enough, quota)
    }

    /// No less than the mean payoff at an exact corner.
    pub fn at_most(&self, payoffs: Payoffs, corner: &Descent) -> f64 {
        let ends = self.ranges.iter().zip(&corner.ends);
        let corner: Vec<Chances> = ends.map(|(range, &end)| range.end(end)).collect();
        -self.decisions.least(&payoffs.map(|payoff| -payoff), &corner, &mut Vec::new())
    }

    /// The range of the difference of the cofactors' probabilities, to about a relative `slack`.
    pub fn difference(&self, slack: f64, quota: &mut Quota) -> Answer {
        let [lower, upper] = [(Side::Lower, 0.5), (Side::Upper, 1.0)].map(|(side, share)| {
            let payoffs = std::array::from_fn(|at| side.sign() * (IF_TRUE[at] - IF_FALSE[at]));
            let enough = |best: f64| best - slack * best.abs();
            let least = quota.lending(share, |quota| self.search(payoffs, enough, quota));
            side.conjugate(Enclosure::new(least.bound, self.at_most(payoffs, &least.best)))
        });
        Answer { lower, upper }
    }
}
