//! Tightens the modules until their errors are small enough, and then settles the parameters that
//! they share: Lemma "Shared parameters".

use super::combine::{Combined, Combiner};
use super::corner::pinned;
use super::findings::{Diligence, Finding, Findings, Inquiry, Reading, SIDES, Setting};
use super::module::Life;
use super::split::Split;
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::Halt;

/// The part of the tolerance that each module has at first. An error grows by the order of the cut
/// sets that matter.
const FIRST_FRACTION: f64 = 0.125;

/// The modules' errors together should take no more than this part.
const MODULES_PART: f64 = 0.5;

const MOST_ROUNDS: usize = 3;

/// Without a time limit, the search may solve so many more modules, and pass so many nodes of the
/// diagram.
const MOST_SOLVES: usize = 4_000;
const MOST_NODES: usize = 200_000_000;

/// Each step of a search costs at least as much as a diagram of this size.
const STEP_OVERHEAD: usize = 5_000;

/// The chance of the event at each time.
pub(crate) fn chances(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    let shared = split.shared(ranges);
    let mut fraction = FIRST_FRACTION;
    let mut round = 1;
    let (mut combiner, bounds) = loop {
        let mut combiner = Combiner::new(split, inquiry, fraction);
        let modules = combiner.modules(ranges)?;
        let places = (0..inquiry.times.len()).flat_map(|index| SIDES.map(|side| (index, side)));
        let bounds: Vec<_> = places
            .map(|(index, side)| (index, side, combiner.bound(&modules, ranges, index, side)))
            .collect();
        let miss =
            bounds.iter().map(|(.., bound)| inquiry.miss(bound.from_modules)).fold(0.0, f64::max);
        let can_tighten =
            combiner.halt.is_none() && split.modules.iter().any(|module| module.is_chain());
        if miss <= if shared.is_empty() { 1.0 } else { MODULES_PART }
            || !can_tighten
            || round == MOST_ROUNDS
        {
            break (combiner, bounds);
        }
        fraction *= FIRST_FRACTION / miss.min(1e3);
        round += 1;
    };

    let mut findings = inquiry.open();
    let first_solves = combiner.solves();
    let mut search =
        SharedSearch { combiner: &mut combiner, ranges, shared: &shared, first_solves, nodes: 0 };
    let mut starts = Vec::new();
    for (index, side, bound) in bounds {
        let finding = &mut findings.each[index];
        if shared.is_empty() {
            finding.narrow(side, bound.value, bound.member);
        } else {
            finding.narrow(side, outer_part(side, bound.value), None);
            if inquiry.diligence == Diligence::WithinSearch {
                continue;
            }
            let start = search.likely_corner(&bound);
            search.try_member(finding, index, side, &start)?;
            starts.push((index, side, start));
        }
    }
    for (index, side, start) in
        starts.into_iter().filter(|(_, side, _)| inquiry.options.sides().contains(side))
    {
        search.close(&mut findings.each[index], index, side, start)?;
    }
    findings.halt = combiner.halt;
    Ok(findings)
}

/// All that lies on the inner side of a bound's outer end.
fn outer_part(side: Side, value: Enclosure) -> Enclosure {
    side.conjugate(Enclosure::new(side.conjugate(value).low, f64::INFINITY))
}

struct SharedSearch<'a, 'b> {
    combiner: &'a mut Combiner<'b>,
    ranges: &'a [[f64; 2]],
    shared: &'a [u32],
    first_solves: usize,
    nodes: usize,
}

/// A box of the parameters, and the least that the minimised value can be in it.
struct SharedBox {
    ranges: Vec<[f64; 2]>,
    floor: f64,
}

impl SharedSearch<'_, '_> {
    /// For each shared parameter, the end that the first of its modules would like.
    fn likely_corner(&self, bound: &Combined) -> Vec<(u32, f64)> {
        let mut point: Vec<(u32, f64)> =
            self.shared.iter().map(|&p| (p, self.ranges[p as usize][0])).collect();
        for (module, &end) in self.combiner.split.modules.iter().zip(&bound.ends).rev() {
            if module
                .parameters
                .iter()
                .any(|parameter| self.shared.binary_search(parameter).is_ok())
            {
                for &(parameter, value) in module.corners(self.ranges)[end as usize].iter() {
                    if let Ok(place) = self.shared.binary_search(&parameter) {
                        point[place].1 = value;
                    }
                }
            }
        }
        point
    }

    fn bound(&mut self, ranges: &[[f64; 2]], index: usize, side: Side) -> Result<Combined> {
        self.nodes += STEP_OVERHEAD + self.combiner.split.diagram.size();
        let modules = self.combiner.modules(ranges)?;
        Ok(self.combiner.bound(&modules, ranges, index, side))
    }

    /// Tries the processes whose shared parameters stay at one `point`. Says whether that helped.
    fn try_member(
        &mut self,
        finding: &mut Finding,
        index: usize,
        side: Side,
        point: &[(u32, f64)],
    ) -> Result<bool> {
        let bound = self.bound(&pinned(self.ranges, point), index, side)?;
        let member = bound.member.map(|own| own.iter().chain(point).copied().collect::<Setting>());
        let before = finding.on(side);
        finding.attain(side, bound.value, member);
        Ok(finding.on(side) != before)
    }

    /// Whether to go on narrowing `value`.
    fn goes_on(&mut self, value: Enclosure) -> bool {
        let inquiry = self.combiner.inquiry;
        if inquiry.miss(value) <= 1.0 {
            return false;
        }
        let is_spent =
            self.combiner.solves() > self.first_solves + MOST_SOLVES || self.nodes > MOST_NODES;
        let at_limit =
            (is_spent && inquiry.options.max_seconds.is_none()).then_some(Halt::SearchLimit);
        let halt = inquiry.runtime.look_now().err().or(at_limit);
        self.combiner.halt = halt.or(self.combiner.halt);
        halt.is_none() && self.combiner.halt.is_none()
    }

    /// Moves to better corners, and then halves the box in the parameters that are constant.
    fn close(
        &mut self,
        finding: &mut Finding,
        index: usize,
        side: Side,
        mut point: Vec<(u32, f64)>,
    ) -> Result<()> {
        let (mut place, mut untried) = (0, point.len());
        while untried > 0 && self.goes_on(finding.on(side)) {
            let (parameter, value) = point[place];
            let [low, high] = self.ranges[parameter as usize];
            point[place].1 = if value == low { high } else { low };
            if self.try_member(finding, index, side, &point)? {
                untried = point.len();
            } else {
                point[place].1 = value;
            }
            (place, untried) = ((place + 1) % point.len(), untried - 1);
        }

        let constant: Vec<u32> =
            self.shared.iter().copied().filter(|&parameter| self.is_constant(parameter)).collect();
        let mut boxes = vec![SharedBox {
            ranges: self.ranges.to_vec(),
            floor: side.conjugate(finding.on(side)).low,
        }];
        while self.goes_on(finding.on(side)) {
            let Some(SharedBox { ranges, floor }) = boxes.pop() else { break };
            let Some((parameter, middle)) = self.cut(&constant, &ranges) else { break };
            for end in 0..2 {
                let mut half = ranges.clone();
                half[parameter as usize][end] = middle;
                let floor = floor.max(side.conjugate(self.bound(&half, index, side)?.value).low);
                boxes.insert(
                    boxes.partition_point(|other| other.floor > floor),
                    SharedBox { ranges: half, floor },
                );
            }
            let least = boxes[boxes.len() - 1].floor;
            finding.narrow(side, side.conjugate(Enclosure::new(least, f64::INFINITY)), None);
            let nearest = |&(own, value): &(u32, f64)| {
                let [low, high] = ranges[own as usize];
                (own, if own == parameter { middle } else { value.clamp(low, high) })
            };
            let trial: Vec<(u32, f64)> = point.iter().map(nearest).collect();
            if self.try_member(finding, index, side, &trial)? {
                point = trial;
            }
        }
        Ok(())
    }

    /// Whether a process can't change a `parameter`. Chances at the start are drawn only once.
    fn is_constant(&self, parameter: u32) -> bool {
        let mut holders = self
            .combiner
            .split
            .modules
            .iter()
            .filter(|module| module.parameters.contains(&parameter));
        self.combiner.inquiry.reading == Reading::Constant
            || holders.all(|module| matches!(module.life, Life::Fixed(_)))
    }

    /// The one of the `parameters` that has most of its first range left, and the middle of that.
    fn cut(&self, parameters: &[u32], ranges: &[[f64; 2]]) -> Option<(u32, f64)> {
        /// A narrower part leaves a gap that no halving closes.
        const NARROWEST: f64 = 1e-9;
        let left = |&parameter: &u32| {
            let [[low, high], [first_low, first_high]] =
                [ranges, self.ranges].map(|all| all[parameter as usize]);
            (high - low) / (first_high - first_low)
        };
        let widest = parameters.iter().copied().max_by(|a, b| left(a).total_cmp(&left(b)))?;
        let [low, high] = ranges[widest as usize];
        (left(&widest) > NARROWEST).then_some((widest, low.midpoint(high)))
    }
}
