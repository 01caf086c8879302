//! The period with which the values of a discrete chain oscillate, and their course along each of
//! its residues.

use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::numeric::{Lanes, UNDERFLOW};
use crate::propose::uniform::uniform_numbers;
use crate::runtime::{Halting, Runtime};

/// The weights of a fourth difference, in which a smooth course hardly shows.
const FOURTH_DIFFERENCE: [f64; 5] = [1.0, -4.0, 6.0, -4.0, 1.0];

/// Each period is judged at this many steps, or at one for each of its residues if that is more.
const FEWEST_SAMPLES: usize = 8;

/// The shortest period is taken whose roughness is within this factor of the least, or is no more
/// than rounding explains.
const NEARLY_AS_SMOOTH: f64 = 10.0;
const ROUNDING: f64 = 1e-12;

/// A layer is extrapolated from the values at this many earlier steps of its residue.
const SAMPLES_PER_LAYER: usize = 6;

/// One number for each step, which sums up the relative changes of all the values.
pub(super) struct Pulse {
    last: Vec<Lanes>,
    /// Values below this size don't matter.
    floor: f64,
    beats: Vec<f64>,
}

impl Pulse {
    /// The steps that show any period up to the `longest`.
    pub fn steps_to_show(longest: usize) -> usize {
        (FOURTH_DIFFERENCE.len() - 1) * longest + longest.max(FEWEST_SAMPLES)
    }

    pub fn new(integration: &Integration, run: Run) -> Self {
        let floor = (run.effort.floor / run.effort.relative).max(UNDERFLOW);
        Self { last: integration.lanes().to_vec(), floor, beats: Vec::new() }
    }

    /// Takes in the values one step after the last.
    pub fn note(&mut self, integration: &Integration) {
        // Each value has a factor of its own, so that changes don't cancel.
        let mut factors = uniform_numbers();
        let mut beat = 0.0;
        for (last, &now) in self.last.iter_mut().zip(integration.lanes()) {
            let (change, size) = (now - *last, now.abs() + last.abs() + self.floor);
            // The first lane of each pair will do for its side.
            for (lane, factor) in [0, 2].into_iter().zip(&mut factors) {
                beat += factor * change[lane] / size[lane];
            }
            *last = now;
        }
        self.beats.push(beat);
    }

    /// The period, up to the `longest`, along whose residues the values are smoothest.
    pub fn period(&self, longest: usize, runtime: &Runtime) -> Halting<usize> {
        if self.beats.len() < Self::steps_to_show(longest) {
            return Ok(1);
        }
        let roughness = |period: usize| {
            let difference = |back: usize| {
                let earlier = self.beats.iter().rev().skip(back).step_by(period);
                earlier.zip(FOURTH_DIFFERENCE).map(|(beat, weight)| beat * weight).sum::<f64>()
            };
            runtime.spend(Self::steps_to_show(period))?;
            Ok((0..period.max(FEWEST_SAMPLES)).map(difference).map(f64::abs).fold(0.0, f64::max))
        };
        let roughnesses: Vec<f64> = (1..=longest).map(roughness).collect::<Halting<_>>()?;
        let least = roughnesses.iter().copied().fold(f64::INFINITY, f64::min);
        let is_smooth = |&roughness: &f64| roughness <= (NEARLY_AS_SMOOTH * least).max(ROUNDING);
        Ok(1 + roughnesses.iter().position(is_smooth).unwrap_or(0))
    }
}

/// What the values would be now, if the time had each other residue. With these as its layers, an
/// unrolled chain doesn't oscillate.
pub(super) struct Layers {
    period: usize,
    /// How many more steps are to be noted before *now*.
    steps_left: usize,
    /// By layer, and then by state.
    guesses: Vec<Vec<Lanes>>,
}

impl Layers {
    pub fn new(states: usize, period: usize) -> Self {
        let guesses = vec![vec![Lanes::ZERO; states]; period];
        Self { period, steps_left: SAMPLES_PER_LAYER * period, guesses }
    }

    /// How many steps it needs.
    pub fn steps(&self) -> usize {
        self.steps_left
    }

    /// Takes in the `values` after the next step, with their weight in Lagrange's formula.
    pub fn note(&mut self, values: &[Lanes]) {
        self.steps_left -= 1;
        let (age, period) = (self.steps_left, self.period);
        let others = (0..SAMPLES_PER_LAYER).map(|turn| age % period + turn * period);
        let factor = |other: usize| other as f64 / (other as f64 - age as f64);
        let weight: f64 = others.filter(|&other| other != age).map(factor).product();
        let layer = (period - age % period) % period;
        for (guess, &value) in self.guesses[layer].iter_mut().zip(values) {
            *guess += value * weight;
            if age < period {
                // A value of the wrong sign would cost the small ones their digits.
                let has_sign = |lane: usize| guess[lane].signum() * value[lane] > 0.0;
                *guess = Lanes(std::array::from_fn(|lane| {
                    if has_sign(lane) { guess[lane] } else { value[lane] }
                }));
            }
        }
    }

    pub fn guess(&self, layer: usize, state: usize) -> Lanes {
        self.guesses[layer][state]
    }
}
