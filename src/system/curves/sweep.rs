//! One pass of the quadrature, with pieces as long as its tolerance allows.

use super::interval::Interval;
use super::profile::Profile;
use super::ticks::{LEVELS, enclosed};
use super::track::{Track, TrackPosition};
use crate::numeric::Enclosure;
use crate::runtime::{Halt, Halting, Runtime};
use crate::system::diagram::Diagram;

/// The work of one node of the diagram, where a product of two intervals counts 1.
const NODE_WORK: usize = 60;

/// The most work of one pass, which takes about ten seconds.
const MOST_WORK: usize = 10_000_000_000;

/// The error of a piece's mean grows as the cube of its length.
const GROWTH: f64 = 8.0;

/// No piece is cut for an error below this many times the rounding in the value at its start...
const NOISE: f64 = 16.0;

/// ...or below this share of its mean.
const FINEST_RTOL: f64 = 1e-11;

/// The average of a member's probability.
#[derive(Debug, Clone, Copy)]
pub(super) struct Average {
    pub value: Enclosure,
    /// The average of the end of the band is no further from it than this.
    pub regret: f64,
    /// Nor is the end of the band above this at any time of the average.
    pub highest: f64,
}

/// A member of the whole system.
pub(super) struct Sweep<'a> {
    pub diagram: &'a Diagram,
    pub tracks: Vec<Track<'a>>,
}

impl Sweep<'_> {
    /// The averages `from` one time to some `ends`, which don't fall. Before each end, no piece should have a
    /// wider mean than its entry of `widths`.
    pub fn run(
        &self,
        from: u128,
        ends: &[u128],
        widths: &[f64],
        runtime: &Runtime,
    ) -> Halting<Vec<Average>> {
        let work = self.work();
        let mut pieces_left = MOST_WORK / work;
        let mut piece = |positions: &[TrackPosition], now, length| {
            runtime.spend(work)?;
            pieces_left = pieces_left.checked_sub(1).ok_or(Halt::WorkLimit)?;
            Ok(self.piece(positions, now, length))
        };
        let mut positions: Vec<TrackPosition> = self.tracks.iter().map(Track::start).collect();
        let first = piece(&positions, 0, 0)?.0;
        let (mut now, mut level, mut noise) = (0, LEVELS, None);
        let (mut total, mut regret) = (Enclosure::ZERO, Enclosure::ZERO);
        let top = |profile: &Profile| {
            (Enclosure::from(profile.range) + Enclosure::point(profile.regret)).high
        };
        let mut highest = top(&first);
        let mut averages = Vec::with_capacity(ends.len());
        while now < from {
            let cut = self.test(&mut positions, now).min(from);
            (positions, now) = (piece(&positions, now, cut - now)?.1, cut);
        }
        for (&end, &width) in ends.iter().zip(widths) {
            while now < end {
                let cut = self.test(&mut positions, now).min(end);
                let length = (cut - now).min(1 << level);
                let (profile, next) = piece(&positions, now, length)?;
                let error = profile.mean.width();
                if error > width && length > 1 {
                    let rounding = match noise {
                        Some(rounding) => rounding,
                        None => *noise.insert(piece(&positions, now, 0)?.0.mean.width()),
                    };
                    if error > NOISE * rounding + FINEST_RTOL * profile.mean.high {
                        level = (length - 1).ilog2();
                        continue;
                    }
                }
                noise = None;
                if GROWTH * error <= width || error > width {
                    level = level.max(length.ilog2() + 1).min(LEVELS);
                }
                let weight = enclosed(length);
                total = total + weight.product_with(profile.mean.into());
                regret = regret + weight.times(profile.regret);
                highest = highest.max(top(&profile));
                (positions, now) = (next, now + length);
            }
            let length = enclosed(end - from);
            let per_tick = |sum: Enclosure| sum.over(length.low).hull(sum.over(length.high));
            averages.push(match end {
                0 => Average { value: first.mean.into(), regret: first.regret, highest },
                _ => Average { value: per_tick(total), regret: per_tick(regret).high, highest },
            });
        }
        Ok(averages)
    }

    /// Whether one piece between each two tests up to `horizon` is within the limit on work.
    pub fn is_affordable(&self, horizon: u128) -> bool {
        let tests = |track: &Track| match track {
            Track::Markov(ladder, _) => ladder.phases_until(horizon),
            _ => 0.0,
        };
        self.tracks.iter().map(tests).fold(0.0, f64::max) <= (MOST_WORK / self.work()) as f64
    }

    /// Does the tests that are due `now`, and gives the time of the next.
    fn test(&self, positions: &mut [TrackPosition], now: u128) -> u128 {
        self.tracks.iter().zip(&mut *positions).for_each(|(track, at)| track.test(at, now));
        positions.iter().map(|at| at.next_test).fold(u128::MAX, u128::min)
    }

    fn work(&self) -> usize {
        NODE_WORK * self.diagram.size() + self.tracks.iter().map(Track::work).sum::<usize>()
    }

    fn piece(
        &self,
        positions: &[TrackPosition],
        now: u128,
        length: u128,
    ) -> (Profile, Vec<TrackPosition>) {
        let each = self.tracks.iter().zip(positions);
        let (profiles, next): (Vec<Profile>, _) =
            each.map(|(track, position)| track.piece(position, now, length)).unzip();
        let constant = |holds: bool| Profile::constant(Interval::point(holds.into()));
        (self.diagram.fold(constant, |variable| profiles[variable], Profile::branch), next)
    }
}
