//! One list of targets for all the rows that a block chooses from.

use smallvec::{SmallVec, smallvec};

use crate::numeric::{DoubleDouble, Lanes};
use crate::runtime::checkpoint;
use crate::sets::estimate::{Estimate, least_of};
use crate::sets::input::{CostRoom, Request};
use crate::sets::row_set::{RowSet, runs};
use crate::sets::rows::Rows;
use crate::sets::union::{position, union};

pub(super) struct BlockTargets {
    /// The union of the targets of each block's rows.
    targets: Rows<()>,
    /// For each entry of each row, its position among its block's targets.
    positions: Rows<()>,
}

impl BlockTargets {
    /// The row `i` belongs to the block `block_of[i]`, and leads to the blocks `targets_of(i)`.
    pub fn new<T: Iterator<Item = u32>>(
        block_of: &[usize],
        targets_of: impl Fn(usize) -> T,
    ) -> Self {
        let mut rows: Vec<usize> = (0..block_of.len()).collect();
        rows.sort_by_key(|&row| block_of[row]);
        let mut targets = Rows::empty();
        for block in rows.chunk_by(|&a, &b| block_of[a] == block_of[b]) {
            for y in union(block.iter().flat_map(|&row| targets_of(row))) {
                targets.push(y, ());
            }
            targets.end_row();
        }
        let mut positions = Rows::empty();
        for (row, &block) in block_of.iter().enumerate() {
            let (listed, _) = targets.row(block);
            targets_of(row).for_each(|y| positions.push(position(listed, y) as u32, ()));
            positions.end_row();
        }
        Self { targets, positions }
    }

    pub fn of_block(&self, block: usize) -> &[u32] {
        self.targets.row(block).0
    }

    pub fn positions(&self, row: usize) -> &[u32] {
        self.positions.row(row).0
    }

    /// Minimises over the `rows` of `set` that form one block. `costs` and `least_row` follow that
    /// block's targets.
    pub fn minimise<S: RowSet + ?Sized>(
        &self,
        set: &S,
        rows: impl Iterator<Item = usize>,
        costs: &[f64],
        least_row: &mut [f64],
    ) -> Estimate {
        let (least, (row, masses)) = least_of(rows.map(|row| {
            let own_costs: SmallVec<[f64; 16]> =
                self.positions(row).iter().map(|&i| costs[i as usize]).collect();
            let mut masses: SmallVec<[f64; 16]> = smallvec![0.0; own_costs.len()];
            checkpoint(1 + own_costs.len());
            (set.minimise(row, &own_costs, &mut masses), (row, masses))
        }));
        // Many entries may lead to one block, and their sum may take only one more rounding.
        let mut sums: SmallVec<[DoubleDouble; 16]> = smallvec![DoubleDouble::ZERO; costs.len()];
        self.positions(row).iter().zip(masses).for_each(|(&i, mass)| sums[i as usize] += mass);
        least_row.iter_mut().zip(sums).for_each(|(mass, sum)| *mass = sum.head);
        least
    }

    /// [`RowSet::least_in_lanes`] for a block with these `rows` of `set`. The least of bounds on
    /// several values bounds their least, from either side.
    pub fn least_in_lanes<S: RowSet + ?Sized>(
        &self,
        set: &S,
        rows: impl Iterator<Item = usize> + Clone,
        costs: &[Lanes],
        least: &mut [Lanes],
        request: Request,
    ) {
        let mut room = CostRoom::default();
        for (costs, least) in runs(costs, costs.len() / least.len(), least) {
            *least = Lanes::splat(f64::INFINITY);
            for row in rows.clone() {
                let own_costs = room.hold(self.positions(row).iter().map(|&i| costs[i as usize]));
                checkpoint(1 + own_costs.len());
                let mut bound = [Lanes::ZERO];
                set.least_in_lanes(row, own_costs, &mut bound, request);
                *least = least.min(bound[0]);
            }
        }
    }
}
