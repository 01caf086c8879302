//! The states of the Markov reading, from a pass in each direction. See Lemma "Fronts".

use std::ops::Range;

use super::duel::{Duel, OwnMove};
use super::front::{MergingLoss, ParetoFront};
use super::logarithm::Log;
use super::trellis::{StatesByTime, Trellis};
use crate::runtime::{Halt, Halting};
use crate::sets::Rows;

/// The most threats that are stored, over all times. Each takes 16 bytes.
const MOST_THREATS: usize = 100_000_000;

/// What is proposed for one round. Any choice is valid, and more of each drops more states.
pub(crate) struct Contest {
    /// The states that rivals may use while they are apart from the candidate. Each time has some.
    pub rivals: StatesByTime,
    /// How many vectors a state may keep at one time.
    pub most_vectors: usize,
    pub loss: MergingLoss,
}

/// Hears of some work, and of the fraction of the round that is done, and may end the round.
pub(super) type Spend<'a> = dyn FnMut(usize, f64) -> Halting + 'a;

/// For each time and state, a front of the threats to the unbeaten endings from there.
pub(super) struct Threats {
    contest: Contest,
    times: usize,
    /// The states that have such an ending, with the place of their front. The last time is first.
    places: Rows<Range<u32>>,
    values: Vec<Log>,
    /// Whether some front, of threats or of leads, had too many vectors.
    pub has_merged: bool,
}

impl Threats {
    /// The backward pass, over the endings that keep to the `candidates`.
    pub fn new(
        trellis: &Trellis,
        candidates: &StatesByTime,
        contest: Contest,
        spend: &mut Spend,
    ) -> Halting<Self> {
        let times = trellis.times();
        let (places, values) = (Rows::empty(), Vec::new());
        let mut threats = Self { contest, times, places, values, has_merged: false };
        for &state in candidates.at(times - 1) {
            let rivals = threats.contest.rivals.at(times - 1).iter();
            let at_end: Vec<_> =
                rivals.map(|&x| if x == state { Log::ZERO } else { Log::ONE }).collect();
            threats.store(state, &at_end)?;
        }
        threats.places.end_row();
        let mut fronts = Vec::new();
        for time in (1..times).rev() {
            let mut spend = |work| spend(work, 0.5 - 0.5 * time as f64 / times as f64);
            let sources = candidates.at(time - 1);
            threats.has_merged |=
                threats.step_back(trellis, time, sources, &mut fronts, &mut spend)?;
            for (&state, front) in sources.iter().zip(&fronts) {
                threats.store(state, &front.values)?;
            }
            threats.places.end_row();
        }
        Ok(threats)
    }

    fn store(&mut self, state: u32, front: &[Log]) -> Halting {
        let start = self.values.len();
        if start + front.len() > MOST_THREATS {
            return Err(Halt::WorkLimit);
        }
        if !front.is_empty() {
            self.values.extend_from_slice(front);
            self.places.push(state, start as u32..self.values.len() as u32);
        }
        Ok(())
    }

    /// Writes the `fronts` of the `sources`, from those at `time`. Returns whether it merged vectors.
    fn step_back(
        &self,
        trellis: &Trellis,
        time: usize,
        sources: &[u32],
        fronts: &mut Vec<ParetoFront>,
        spend: &mut impl FnMut(usize) -> Halting,
    ) -> Halting<bool> {
        let Contest { ref rivals, most_vectors, loss } = self.contest;
        let (before, after) = (rivals.before(time), rivals.at(time));
        let duel = Duel::new(trellis, time, before, after);
        let (targets, places) = self.at(time);
        let first = places.first().map_or(0, |place| place.start);
        let vectors = |place: &Range<u32>| {
            (place.start - first) as usize / after.len()..(place.end - first) as usize / after.len()
        };
        let mut weighed = self.values[first as usize..].to_vec();
        let mut pulled = Vec::new();
        for (&target, place) in targets.iter().zip(places) {
            for vector in vectors(place) {
                let threats = &mut weighed[vector * after.len()..][..after.len()];
                duel.weigh(threats, target);
                duel.pull_back(threats, target, &mut pulled);
            }
            spend(vectors(place).len() * duel.work())?;
        }

        let (mut departures, mut new, mut has_merged) = (Vec::new(), Vec::new(), false);
        for (&source, front) in sources.iter().zip(emptied(fronts, sources.len())) {
            let row = trellis.moves(time).row(source as usize);
            departures.clear();
            departures.extend(after.iter().map(|&x| row.least(x)));
            let mut work = after.len();
            for (i, to) in row.among(targets) {
                let own = OwnMove { target: targets[i], to };
                for vector in vectors(&places[i]) {
                    work += after.len();
                    if duel.is_left_behind(&departures, own, &weighed[vector * after.len()..]) {
                        continue;
                    }
                    let products = before.iter().zip(&pulled[vector * before.len()..]);
                    new.clear();
                    new.extend(products.map(|(&x, &product)| {
                        if x == source { Log::ZERO } else { product / to.probability.most }
                    }));
                    work += new.len() + front.values.len();
                    has_merged |= front.insert(&mut new, most_vectors, loss);
                }
            }
            spend(work)?;
        }
        Ok(has_merged)
    }

    /// The forward pass: the states in which an unbeaten beginning fits an unbeaten ending.
    pub fn candidates(&mut self, trellis: &Trellis, spend: &mut Spend) -> Halting<StatesByTime> {
        let Contest { ref rivals, most_vectors, loss } = self.contest;
        let mut candidates = StatesByTime::new();
        // The start has no rivals, and one vector whose entry is never read.
        let mut sources = &[0][..];
        let mut earlier = vec![ParetoFront { values: vec![Log::ZERO] }];
        let (mut fronts, mut carried, mut next) = (Vec::new(), Vec::new(), Vec::new());
        let mut has_merged = false;
        for time in 0..self.times {
            let (before, after) = (rivals.before(time), rivals.at(time));
            let duel = Duel::new(trellis, time, before, after);
            let (targets, places) = self.at(time);
            emptied(&mut fronts, targets.len());
            for (&source, held) in sources.iter().zip(&earlier) {
                let row = trellis.moves(time).row(source as usize);
                for leads in held.values.chunks_exact(before.len().max(1)) {
                    duel.carry(leads, row, &mut carried);
                    let mut work = duel.work();
                    for (i, to) in row.among(targets) {
                        work += before.len() + places[i].len();
                        if duel.advance(
                            leads,
                            &carried,
                            OwnMove { target: targets[i], to },
                            &mut next,
                        ) && self.fits(&places[i], &next)
                        {
                            work += next.len() + fronts[i].values.len();
                            has_merged |= fronts[i].insert(&mut next, most_vectors, loss);
                        }
                    }
                    spend(work, 0.5 + 0.5 * time as f64 / self.times as f64)?;
                }
            }
            let kept = targets.iter().zip(&fronts).filter(|(_, front)| !front.values.is_empty());
            candidates.push(kept.map(|(&state, _)| state));
            sources = targets;
            std::mem::swap(&mut earlier, &mut fronts);
        }
        self.has_merged |= has_merged;
        Ok(candidates)
    }

    /// Whether a beginning that is in `state` at `time` may have an unbeaten ending. It has these
    /// `leads` in these `states`.
    pub fn allow(&self, time: usize, state: u32, states: &[u32], leads: &[Log]) -> bool {
        let (targets, places) = self.at(time);
        let lead = |x: &u32| states.binary_search(x).map_or(Log::ZERO, |i| leads[i]);
        let leads: Vec<Log> = self.contest.rivals.at(time).iter().map(lead).collect();
        targets.binary_search(&state).is_ok_and(|i| self.fits(&places[i], &leads))
    }

    fn at(&self, time: usize) -> (&[u32], &[Range<u32>]) {
        self.places.row(self.times - 1 - time)
    }

    /// Whether, for some vector of the front at `place`, no rival's lead times its threat is above 1.
    fn fits(&self, place: &Range<u32>, leads: &[Log]) -> bool {
        let mut front =
            self.values[place.start as usize..place.end as usize].chunks_exact(leads.len());
        front.any(|threats| {
            leads.iter().zip(threats).all(|(&lead, &threat)| lead * threat <= Log::ONE)
        })
    }
}

/// The first so many `fronts`, without their vectors but with their memory.
fn emptied(fronts: &mut Vec<ParetoFront>, count: usize) -> &mut [ParetoFront] {
    fronts.resize_with(count, ParetoFront::default);
    fronts.iter_mut().for_each(|front| front.values.clear());
    fronts
}
