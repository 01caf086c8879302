//! Rauzy's algorithm: the minimal sets of true inputs at which one subdiagram is true, as a
//! zero-suppressed diagram.

use foldhash::HashMap;

use crate::runtime::checkpoint;
use crate::system::diagram::decisions::NodeTable;

/// The family without a set.
pub(super) const NO_SETS: u32 = 0;

/// The family whose only set is empty.
pub(super) const EMPTY_SET: u32 = 1;

/// The sets of `without`, and those of `with` with `input` added. Both have only lower inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SetNode {
    pub input: u32,
    pub with: u32,
    pub without: u32,
}

/// Families in which no set contains another.
pub(super) struct Antichains {
    /// Each after its parts. The first two stand for [`NO_SETS`] and [`EMPTY_SET`].
    pub nodes: Vec<SetNode>,
    /// The least and the greatest order of each one's sets.
    orders: Vec<[u32; 2]>,
    places: HashMap<SetNode, u32>,
    unabsorbed: HashMap<[u32; 2], u32>,
}

/// What remains to be done in [`Antichains::unabsorbed`], which works on a stack of families.
enum Errand {
    /// Push the sets of one family that contain no set of another.
    Sift([u32; 2]),
    /// The same for the family on top of the stack, which it replaces.
    SiftAgain(u32),
    /// Replace the two on top by their node, which is the result of that sifting.
    Join(u32, [u32; 2]),
}

impl Antichains {
    /// The families, and the place of the function's, unless that takes over `most` siftings.
    pub fn of(decisions: &NodeTable, most: usize) -> Option<(Self, u32)> {
        let nodes = vec![SetNode { input: 0, with: NO_SETS, without: NO_SETS }; 2];
        let orders = vec![[u32::MAX, 0], [0, 0]];
        let mut all =
            Self { nodes, orders, places: HashMap::default(), unabsorbed: HashMap::default() };
        let mut minimal = vec![NO_SETS, EMPTY_SET];
        for node in &decisions.nodes[decisions.outcomes()..] {
            let without = minimal[node.low as usize];
            let with = all.unabsorbed([minimal[node.high as usize], without], most)?;
            minimal.push(all.place(SetNode { input: node.input, with, without }));
        }
        Some((all, minimal[decisions.root]))
    }

    pub fn siftings(&self) -> usize {
        self.unabsorbed.len()
    }

    fn place(&mut self, node: SetNode) -> u32 {
        if node.with == NO_SETS {
            return node.without;
        }
        *self.places.entry(node).or_insert_with(|| {
            let [with, without] = [node.with, node.without].map(|part| self.orders[part as usize]);
            self.orders.push([without[0].min(with[0] + 1), without[1].max(with[1] + 1)]);
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    /// The sets of the first family that contain no set of the second.
    fn unabsorbed(&mut self, pair: [u32; 2], most: usize) -> Option<u32> {
        let (mut errands, mut results) = (vec![Errand::Sift(pair)], Vec::new());
        while let Some(errand) = errands.pop() {
            checkpoint(1);
            match errand {
                Errand::Sift(pair) => results.extend(self.sift(pair, &mut errands)),
                Errand::SiftAgain(others) => errands.push(Errand::Sift([results.pop()?, others])),
                Errand::Join(input, pair) => {
                    let (without, with) = (results.pop()?, results.pop()?);
                    let result = self.place(SetNode { input, with, without });
                    self.unabsorbed.insert(pair, result);
                    results.push(result);
                }
            }
            if self.siftings() > most {
                return None;
            }
        }
        results.pop()
    }

    /// The result of a sifting if it is known. Otherwise it adds the errands that will push it.
    fn sift(&self, [sets, mut others]: [u32; 2], errands: &mut Vec<Errand>) -> Option<u32> {
        if sets <= EMPTY_SET {
            return Some(if others == EMPTY_SET { NO_SETS } else { sets });
        }
        let SetNode { input, with, without } = self.nodes[sets as usize];
        // A set with a higher input lies in none of these.
        while others > EMPTY_SET && self.nodes[others as usize].input > input {
            checkpoint(1);
            others = self.nodes[others as usize].without;
        }
        if self.orders[others as usize][0] > self.orders[sets as usize][1] {
            return Some(sets);
        } else if others == EMPTY_SET || others == sets {
            return Some(NO_SETS);
        } else if let Some(&known) = self.unabsorbed.get(&[sets, others]) {
            return Some(known);
        }
        let other = self.nodes[others as usize];
        let (others_with, others_without) =
            if other.input == input { (other.with, other.without) } else { (NO_SETS, others) };
        errands.extend([
            Errand::Join(input, [sets, others]),
            Errand::Sift([without, others_without]),
            Errand::SiftAgain(others_without),
            Errand::Sift([with, others_with]),
        ]);
        None
    }
}
