//! A lumped set that asks the detailed one for every row.

use std::sync::Arc;

use super::blocks::Blocks;
use super::partition::Partition;
use super::targets::BlockTargets;
use crate::error::Result;
use crate::numeric::Lanes;
use crate::sets::estimate::Estimate;
use crate::sets::input::Request;
use crate::sets::row_set::RowSet;
use crate::sets::time::Time;

/// Merges each state `x` into the block `block_of[x]`. The detailed set is kept only if it can't
/// list its rows as intervals.
pub(crate) fn lumped(detailed: &Arc<dyn RowSet>, block_of: &[usize]) -> Result<Arc<dyn RowSet>> {
    let partition = Partition::new(block_of, detailed.states())?;
    // Each level of lumping would add a rounding to the entries of a row.
    if let Some((original, first_block_of)) = detailed.lumped_from() {
        let composed: Vec<usize> = first_block_of.iter().map(|&block| block_of[block]).collect();
        return lumped(original, &composed);
    }
    Ok(match Blocks::of(&**detailed, &partition) {
        Some(blocks) => Arc::new(blocks),
        None => Arc::new(Lumped::new(detailed.clone(), partition)),
    })
}

struct Lumped {
    detailed: Arc<dyn RowSet>,
    block_of: Vec<usize>,
    states_of: Vec<Vec<usize>>,
    merged: Vec<bool>,
    targets: BlockTargets,
}

impl Lumped {
    fn new(detailed: Arc<dyn RowSet>, partition: Partition) -> Self {
        let lumped_targets = |x: usize| detailed.targets(x).iter().map(|&y| partition.block(y));
        let targets = BlockTargets::new(partition.block_of, lumped_targets);
        let merged = partition.merged(&*detailed);
        let block_of = partition.block_of.to_vec();
        Self { detailed, block_of, states_of: partition.states_of, merged, targets }
    }
}

impl RowSet for Lumped {
    fn time(&self) -> Time {
        self.detailed.time()
    }

    fn states(&self) -> usize {
        self.states_of.len()
    }

    fn targets(&self, block: usize) -> &[u32] {
        self.targets.of_block(block)
    }

    fn minimise(&self, block: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.targets.minimise(&*self.detailed, self.states_of[block].iter().copied(), costs, row)
    }

    fn is_precise(&self) -> bool {
        self.states() == self.detailed.states() && self.detailed.is_precise()
    }

    fn lumped_from(&self) -> Option<(&Arc<dyn RowSet>, &[usize])> {
        Some((&self.detailed, &self.block_of))
    }

    fn is_merged(&self, block: usize) -> bool {
        self.merged[block]
    }

    fn hinted_rows(&self) -> usize {
        self.detailed.hinted_rows()
    }

    fn least_in_lanes(&self, block: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        let rows = self.states_of[block].iter().copied();
        self.targets.least_in_lanes(&*self.detailed, rows, costs, least, request);
    }
}
