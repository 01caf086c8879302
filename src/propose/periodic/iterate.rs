//! A candidate with its policy for the groups, which one round leaves to the next.

use super::exits::{Exit, finer_times};
use super::layers::Layering;
use super::origins::Origins;
use crate::certify::finite::flow::Run;
use crate::certify::periodic::{CycleCandidate, CycleMap, CycleTrial, Level, Sample};
use crate::certify::residual::Toward;
use crate::numeric::Enclosure;
use crate::runtime::{Halt, Halting, Runtime};

/// A free node is held at the end of the range once so many steps in a row have taken it past.
const OVERSHOOTS_TO_HOLD: u8 = 2;

#[derive(Clone)]
pub(super) struct Iterate {
    /// For each unknown.
    pub levels: Vec<Level>,
    /// For each cycle.
    pub gain: f64,
    /// For each group; `None` if it is never left.
    pub exits: Vec<Option<Exit>>,
    pub origins: Origins,
    pub layering: Layering,
    /// The most cycles that a process takes to end.
    pub cycles: f64,
    /// Whether the values seem to lie beyond floating point.
    pub is_hopeless: bool,
    /// For each piece, further times at which exits are looked for.
    watched: Vec<Vec<f64>>,
    /// For each unknown, how many steps in a row have taken it out of the range.
    overshoots: Vec<u8>,
}

impl Iterate {
    pub fn new(map: &CycleMap) -> Self {
        Self {
            levels: vec![Level::default(); map.unknowns()],
            gain: 0.0,
            exits: vec![None; map.groups()],
            origins: Origins::new(map),
            layering: Layering::quickest(map),
            cycles: 1.0,
            is_hopeless: false,
            watched: vec![Vec::new(); map.pieces().len()],
            overshoots: vec![0; map.unknowns()],
        }
    }

    /// Takes the candidate back through one cycle of `map`.
    pub fn examine<'a>(
        &self,
        map: &'a CycleMap,
        toward: Toward,
        run: Run,
    ) -> Halting<CycleTrial<'a>> {
        let origins = self.origins.among(&self.levels);
        let times = self.layers(map).into_iter().zip(&self.watched);
        let times: Vec<Vec<f64>> = times.map(|(own, more)| [&own[..], more].concat()).collect();
        map.examine(
            CycleCandidate { levels: &self.levels, toward, origins: &origins, times: &times },
            run,
        )
    }

    /// For each piece, the times at which its layers meet.
    pub fn layers(&self, map: &CycleMap) -> Vec<Vec<f64>> {
        let mut times = self.layering.times(map);
        for exit in self.exits.iter().flatten() {
            let times = &mut times[exit.piece];
            if let Err(place) = times.binary_search_by(|time| time.total_cmp(&exit.time)) {
                times.insert(place, exit.time);
            }
        }
        times
    }

    /// Whether each unknown keeps its value: a group that is never left, or a free node that is
    /// held at the end of the range.
    pub fn held(&self) -> Vec<bool> {
        let free =
            self.overshoots[self.exits.len()..].iter().map(|&count| count >= OVERSHOOTS_TO_HOLD);
        self.exits.iter().map(Option::is_none).chain(free).collect()
    }

    /// Lets every free node move again.
    pub fn release(&mut self) {
        self.overshoots.fill(0);
    }

    /// Brings the free nodes into the `range`, and gives each group that is better off where it is
    /// an end of its payoff. Past the range, the slack would lead a process to build a trap.
    pub fn confine(&mut self, range: Enclosure, payoffs: &[Enclosure], toward: Toward) {
        for ((level, exit), payoff) in self.levels.iter_mut().zip(&mut self.exits).zip(payoffs) {
            if toward == Toward::Below && level.enclosure().high > payoff.low {
                *exit = None;
            }
            if exit.is_none() {
                *level = Level::of(toward.end(*payoff));
            }
        }
        for (level, count) in self.levels.iter_mut().zip(&mut self.overshoots).skip(payoffs.len()) {
            let beyond =
                |end: f64| if end.is_finite() { level.beyond(Level::of(end)).head } else { -end };
            let overshoots = toward.sign() * beyond(toward.end(range)) > 0.0;
            if *count < OVERSHOOTS_TO_HOLD {
                *count = if overshoots { *count + 1 } else { 0 };
            }
            if *count == OVERSHOOTS_TO_HOLD {
                *level = Level::of(toward.end(range));
            } else if beyond(range.low) < 0.0 {
                *level = Level::of(range.low);
            } else if beyond(range.high) > 0.0 {
                *level = Level::of(range.high);
            }
        }
    }

    /// Gives each group the exit that gains most in `trial`, and says whether one may gain.
    pub fn improve_exits(&mut self, trial: &CycleTrial, runtime: &Runtime) -> Halting<bool> {
        let mut may_gain = false;
        for (group, exit) in self.exits.iter_mut().enumerate() {
            let Some(best) = Exit::best(trial, group, runtime)? else { continue };
            let change = |exit: &Exit| exit.change(trial, group).low;
            if exit.as_ref().is_none_or(|exit| change(&best) < change(exit)) {
                *exit = Some(best);
            }
            may_gain = true;
        }
        Ok(may_gain)
    }

    /// Looks for exits at more times after the `doubtful` samples of `trial`.
    pub fn watch(&mut self, trial: &CycleTrial, doubtful: &[Sample]) -> Halting {
        self.watched = finer_times(trial, doubtful).ok_or(Halt::WorkLimit)?;
        Ok(())
    }

    /// What `trial` leaves of each unknown's equation.
    pub fn changes(&self, trial: &CycleTrial) -> Vec<Enclosure> {
        let of_group = |(group, exit): (usize, &Option<Exit>)| match exit {
            Some(exit) => exit.change(trial, group),
            None => Enclosure::ZERO,
        };
        let of_free = trial.residuals().map(|residual| residual - Enclosure::point(self.gain));
        self.exits.iter().enumerate().map(of_group).chain(of_free).collect()
    }
}
