//! The times from whose values a limit is enclosed: ever later ones, until the bounds meet.

use super::proposer::PolicyProposer;
use super::slack::Slack;
use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::unbounded::limit::{Limit, SideLimits, Snapshot};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::model::periods::PeriodicComponent;
use crate::numeric::Enclosure;
use crate::propose::effort::steered_run;
use crate::propose::refinement::refine;
use crate::query::{Effort, Question};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// The most ticks of the fastest clock, and in discrete time the most work, before giving up.
const MOST_TICKS: f64 = 1e24;
const MOST_WORK: f64 = 4e9;

/// The work of a discrete step beyond its transitions.
const WORK_PER_STEP: usize = 50;

/// Stands in for the rate of a chain that never moves, so that times stay finite.
const SLOWEST_RATE: f64 = 1e-100;

/// The ticks before the second snapshot: enough that the run outweighs the enclosing.
const FIRST_TICKS: f64 = 32.0;

/// The time doubles at first. After so many ticks the steps are implicit, and cost little more for
/// a much longer time, so each run is this multiple of the time so far.
const STIFF_TICKS: f64 = 1e5;
const STIFF_GROWTH: f64 = 7.0;

/// The errors of about this many runs add up before the values have mixed.
const RUNS_SHARING_ERROR: usize = 8;

/// Best rows change in the first few runs only, and much of the error that this leaves fades.
const RUNS_SHARING_AIM: usize = 2;

/// The bounds have stalled if a run leaves more than this part of their width.
const STALLED_WIDTH: f64 = 0.99;

/// Values have mixed once their limits are at most this many times as wide as they are, give or
/// take a relative rounding.
const MIXED_WIDTH: f64 = 4.0;
const MIXED_ROUNDING: f64 = 1e-13;

/// The steps for each state in which an oscillation may die, if a process can leave it.
const PATIENCE_PER_STATE: f64 = 4.0;

/// Where steps follow their errors, a run's fineness need only fade after about so many ticks.
const FADING_TICKS: f64 = 256.0;

/// A late run keeps at least this power of its round's fineness.
const LATE_FINENESS_POWER: f64 = 0.25;

/// Why a round took no later snapshot.
enum DoublingEnd {
    /// The answers are tight, or only a finer round can help.
    Mixed,
    OutOfTime,
    Oscillating(Error),
}

/// Narrows `answers` to the `limit` of `question`, or refuses if the values oscillate.
pub(crate) fn solve_limit(
    limit: &Limit,
    question: Question,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<Result<()>> {
    let mut ending = DoublingEnd::Mixed;
    refine(runtime, answers, question.first_guess(answers.options), |end, effort, answers| {
        // No finer round would end otherwise.
        if matches!(ending, DoublingEnd::Mixed) {
            let start = limit.start(answers.options.sides(), end.of(question.range()));
            ending = follow_until_mixed(limit, start, effort, answers, runtime)?;
        }
        Ok(())
    })?;
    match ending {
        DoublingEnd::Mixed => {}
        DoublingEnd::OutOfTime => answers.note(Err(Halt::WorkLimit)),
        DoublingEnd::Oscillating(refusal) => return Ok(Err(refusal)),
    }
    Ok(Ok(()))
}

/// One round, which takes ever later snapshots.
fn follow_until_mixed(
    limit: &Limit,
    mut snapshot: Snapshot,
    effort: Effort,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<DoublingEnd> {
    let clock = TimeScale::new(limit.model());
    // An oscillation that no process can leave is there for good; another gets time to die.
    let patience = match limit.components() {
        [_] => 0.0,
        _ => clock.latest.min(PATIENCE_PER_STATE * limit.model().states as f64),
    };
    let proposer = PolicyProposer::new(Slack::of_effort(effort), runtime);
    let mut time = 0.0;
    let mut last_width = f64::INFINITY;
    loop {
        let found = snapshot.narrow(answers, &proposer)?;
        let width = answers.misses().map(|miss| miss.value.width()).fold(0.0, f64::max);
        let has_stalled = width > STALLED_WIDTH * last_width;
        last_width = width;
        let is_done = |found: &SideLimits| {
            !answers.misses().any(|miss| miss.side == found.side)
                || (has_stalled && has_mixed(limit, &snapshot, found))
        };
        if found.iter().all(is_done) {
            return Ok(DoublingEnd::Mixed);
        }
        if has_stalled && time > patience {
            let oscillates = |component: &&PeriodicComponent| {
                has_classes_apart(&snapshot, component)
                    && may_be_entered(limit.model(), component, answers)
            };
            if let Some(component) = limit.periodic_components().iter().find(oscillates) {
                return Ok(DoublingEnd::Oscillating(refusal(component)));
            }
        }
        if time > clock.latest {
            return Ok(DoublingEnd::OutOfTime);
        }
        let run = steered_run(runtime, snapshot.layout(), clock.effort_after(time, effort));
        let length = clock.length_after(time);
        snapshot = snapshot.advance(Run { elapsed: time, ..run }, length)?;
        time += length;
    }
}

/// The time scale of a chain.
struct TimeScale {
    time: Time,
    /// The largest exit rate.
    rate: f64,
    /// No run starts after this time.
    latest: f64,
}

impl TimeScale {
    fn new(model: &Model) -> Self {
        let rate = model.largest_exit_rate().max(SLOWEST_RATE);
        let latest = match model.time {
            Time::Continuous => MOST_TICKS / rate,
            Time::Discrete => MOST_WORK / (model.size + WORK_PER_STEP) as f64,
        };
        Self { time: model.time, rate, latest }
    }

    /// The length of the run that starts at `elapsed`.
    fn length_after(&self, elapsed: f64) -> f64 {
        let is_stiff = self.time == Time::Continuous && elapsed * self.rate > STIFF_TICKS;
        let growth = if is_stiff { STIFF_GROWTH } else { 1.0 };
        (growth * elapsed).max(FIRST_TICKS / self.rate)
    }

    /// The effort of that run. As the values mix, a change of row matters less and less.
    fn effort_after(&self, elapsed: f64, of_round: Effort) -> Effort {
        let fading = 1.0 + self.rate * elapsed / of_round.aim.map_or(1.0, |_| FADING_TICKS);
        let faded = of_round
            .with_fineness(|fineness| (fineness / fading).max(fineness.powf(LATE_FINENESS_POWER)));
        // To meet the tolerance at once, a grid would have to keep to this run's part of the error.
        let sharing = RUNS_SHARING_ERROR as f64;
        let aim = faded.with_fineness(|fineness| sharing * fineness).shared(RUNS_SHARING_AIM).aim;
        Effort { aim, ..faded.shared(RUNS_SHARING_ERROR) }
    }
}

/// Whether the limits `found` for the late states are nearly as narrow as the snapshot itself.
fn has_mixed(limit: &Limit, snapshot: &Snapshot, found: &SideLimits) -> bool {
    let value = |x: usize| snapshot.value(found.side, x);
    let widest = limit.late_states().map(|x| value(x).width()).fold(0.0, f64::max);
    limit.late_states().all(|x| {
        found.limits[x].width() <= MIXED_WIDTH * widest + MIXED_ROUNDING * value(x).magnitude()
    })
}

/// Whether all values in one cyclic class lie below all those in another, on some side. If no
/// process can leave the component they then do so for ever, by Lemma "Oscillation".
fn has_classes_apart(snapshot: &Snapshot, component: &PeriodicComponent) -> bool {
    snapshot.layout().sides().iter().any(|&side| {
        let hulls = component.cyclic_classes.iter().map(|class| snapshot.hull(side, class));
        let common = hulls.fold(Enclosure::ANYTHING, Enclosure::meet);
        common.low > common.high
    })
}

/// Whether the process may reach `component` from a state in which it may start.
fn may_be_entered(model: &Model, component: &PeriodicComponent, answers: &Answers) -> bool {
    let mut leads_there = vec![false; model.states];
    leads_there[component.cyclic_classes[0][0]] = true;
    model.mark_ancestors(&mut leads_there, |_| true);
    answers.starts(model.states).into_iter().zip(leads_there).any(|(starts, leads)| starts && leads)
}

fn refusal(component: &PeriodicComponent) -> Error {
    let problem = format!(
        "the chain returns to it only at multiples of {} steps, so expectations there oscillate \
         and have no limit; ask for time_average instead",
        component.cyclic_classes.len()
    );
    Error::new(ErrorKind::Undefined, problem).in_state(component.cyclic_classes[0][0])
}
