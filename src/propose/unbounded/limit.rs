//! The times from whose values a limit is enclosed: ever later ones, until the bounds meet.

use super::proposer::PolicyProposer;
use super::slack::Slack;
use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::unbounded::limit::{Limit, Residue, Residues, Snapshot};
use crate::error::{Error, ErrorKind, Result};
use crate::model::periods::PeriodicComponent;
use crate::model::qualitative::Qualitative;
use crate::model::unrolled::Unrolled;
use crate::model::{Dynamics, Model};
use crate::numeric::extremes;
use crate::propose::effort::steered_run;
use crate::propose::refinement::refine;
use crate::query::{Bearable, Effort, ErrorAim, Question, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// The most ticks of the fastest clock, and in discrete time the most work, before giving up.
const MOST_TICKS: f64 = 1e24;
const MOST_WORK: f64 = 2e10;

/// Comparing the residues of a period may have this much work. It goes through them twice, and for
/// this many more steps, in which the limits of the states that are soon left come right.
const MOST_COMPARING: usize = 1_000_000_000;
const SETTLING_STEPS: usize = 32;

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

/// Where steps follow their errors, a run's fineness need only fade after about so many ticks.
const FADING_TICKS: f64 = 256.0;

/// A late run keeps at least this power of its round's fineness.
const LATE_FINENESS_POWER: f64 = 0.25;

/// Why a round took no later snapshot.
enum DoublingEnd {
    /// The answers are tight, or only a finer round can help.
    Mixed,
    /// The latest time has passed.
    OutOfTime,
    /// Single steps have taken all the work that is allowed.
    OutOfWork,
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
        // A finer round can't help against an oscillation, or a lack of work.
        if matches!(ending, DoublingEnd::Mixed | DoublingEnd::OutOfTime) {
            let start = limit.start(open_sides(limit, answers), end.of(question.range()));
            ending = follow_until_mixed(limit, start, effort, answers, runtime)?;
        }
        Ok(())
    })?;
    match ending {
        DoublingEnd::Mixed => {}
        DoublingEnd::OutOfTime | DoublingEnd::OutOfWork => answers.note(Err(Halt::WorkLimit)),
        DoublingEnd::Oscillating(refusal) => return Ok(Err(refusal)),
    }
    Ok(Ok(()))
}

/// The sides on which some answer is too wide. A precise chain's are one.
fn open_sides(limit: &Limit, answers: &Answers) -> &'static [Side] {
    let is_open = |side: Side| answers.misses().any(|miss| miss.side == side);
    match [Side::Lower, Side::Upper].map(is_open) {
        [true, false] if !limit.model().precise => Side::Lower.alone(),
        [false, true] if !limit.model().precise => Side::Upper.alone(),
        _ => answers.options.sides(),
    }
}

/// The `effort` with one floor for all its steps and sides. Each run starts from the errors of the
/// last, and implicit steps would take one above their own floor for a large relative error.
fn with_one_floor(effort: Effort) -> Effort {
    let Some(aim) = effort.aim else { return effort };
    let floor = aim.bearable[0].floor.min(aim.bearable[1].floor);
    let bearable = aim.bearable.map(|bearable| Bearable { floor, ..bearable });
    Effort { floor, aim: Some(ErrorAim { bearable, ..aim }), ..effort }
}

/// One round, which takes ever later snapshots.
fn follow_until_mixed(
    limit: &Limit,
    mut snapshot: Snapshot,
    effort: Effort,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<DoublingEnd> {
    let clock = TimeScale::new(limit.model(), runtime);
    let proposer = PolicyProposer::new(Slack::of_effort(effort), runtime);
    let mut time = 0.0;
    let mut last_width = f64::INFINITY;
    loop {
        let residue = snapshot.narrow(answers, &proposer)?;
        if !answers.converged() && residue.compare(residues(limit), answers)? == Residues::Apart {
            return Ok(DoublingEnd::Oscillating(refusal(limit, &residue, answers, runtime)?));
        }
        let width = answers.misses().map(|miss| miss.value.width()).fold(0.0, f64::max);
        let has_stalled = width > STALLED_WIDTH * last_width;
        last_width = width;
        let is_done = |&side: &Side| {
            !answers.misses().any(|miss| miss.side == side)
                || (has_stalled && has_mixed(limit, &snapshot, &residue, side))
        };
        if snapshot.sides().iter().all(is_done) {
            return Ok(DoublingEnd::Mixed);
        }
        if let Some(ending) = clock.ending(time) {
            return Ok(ending);
        }
        if time == 0.0 && is_worth_unrolling(limit) {
            limit.unroll()?;
        }
        let run = steered_run(
            runtime,
            snapshot.layout(),
            clock.effort_after(time, with_one_floor(effort)),
        );
        let length = clock.length_after(time);
        snapshot = snapshot.advance(Run { elapsed: time, ..run }, length)?;
        time += length;
    }
}

/// How many residues to go through.
fn residues(limit: &Limit) -> usize {
    let affordable = MOST_COMPARING / (limit.model().size + WORK_PER_STEP);
    limit.period().saturating_mul(2).saturating_add(SETTLING_STEPS).min(affordable)
}

/// Whether unrolling is possible, and there are states whose residues nothing else tells apart.
fn is_worth_unrolling(limit: &Limit) -> bool {
    let closed = limit.periodic_components().iter().filter(|component| component.is_closed);
    let settled: usize = closed.flat_map(|component| &component.cyclic_classes).map(Vec::len).sum();
    settled < limit.model().states
        && (2..=Unrolled::longest_period(limit.model())).contains(&limit.period())
}

/// The time scale of a chain, in one round.
struct TimeScale<'a> {
    model: &'a Model,
    /// The largest exit rate.
    rate: f64,
    runtime: &'a Runtime<'a>,
    /// The evaluations of earlier rounds.
    earlier: u64,
}

impl<'a> TimeScale<'a> {
    fn new(model: &'a Model, runtime: &'a Runtime<'a>) -> Self {
        let rate = model.largest_exit_rate().max(SLOWEST_RATE);
        Self { model, rate, runtime, earlier: runtime.evaluations() }
    }

    /// The evaluations that this round has spent on a discrete chain, whose steps may have to be
    /// taken one by one.
    fn discrete_evaluations(&self) -> f64 {
        let is_discrete = self.model.time == Time::Discrete;
        if is_discrete { (self.runtime.evaluations() - self.earlier) as f64 } else { 0.0 }
    }

    /// Why no run should start at `elapsed`, if none should.
    fn ending(&self, elapsed: f64) -> Option<DoublingEnd> {
        let work = self.discrete_evaluations() * (self.model.size + WORK_PER_STEP) as f64;
        if work > MOST_WORK {
            return Some(DoublingEnd::OutOfWork);
        }
        (elapsed * self.rate > MOST_TICKS).then_some(DoublingEnd::OutOfTime)
    }

    /// The length of the run that starts at `elapsed`.
    fn length_after(&self, elapsed: f64) -> f64 {
        let is_stiff = elapsed * self.rate > STIFF_TICKS.max(self.discrete_evaluations());
        let growth = if is_stiff { STIFF_GROWTH } else { 1.0 };
        (growth * elapsed).max(FIRST_TICKS / self.rate)
    }

    /// The effort of that run. As the values mix, a change of row matters less and less. A fine
    /// round without an aim comes only after that has proved wrong.
    fn effort_after(&self, elapsed: f64, of_round: Effort) -> Effort {
        let fading = of_round.aim.map_or(1.0, |_| 1.0 + self.rate * elapsed / FADING_TICKS);
        let faded = of_round
            .with_fineness(|fineness| (fineness / fading).max(fineness.powf(LATE_FINENESS_POWER)));
        // To meet the tolerance at once, a grid would have to keep to this run's part of the error.
        let sharing = RUNS_SHARING_ERROR as f64;
        let aim = faded.with_fineness(|fineness| sharing * fineness).shared(RUNS_SHARING_AIM).aim;
        Effort { aim, ..faded.shared(RUNS_SHARING_ERROR) }
    }
}

/// Whether each state's limit along a `residue` is nearly as narrow as its value in the snapshot.
fn has_mixed(limit: &Limit, snapshot: &Snapshot, residue: &Residue, side: Side) -> bool {
    (0..limit.model().states).all(|x| {
        let value = snapshot.value(side, x);
        let explained = MIXED_WIDTH * value.width() + MIXED_ROUNDING * value.magnitude();
        residue.limit(side, x).width() <= explained
    })
}

/// Names the periodic component whose classes are furthest apart, among those that the process may
/// reach from a state in which it may start.
fn refusal(
    limit: &Limit,
    residue: &Residue,
    answers: &Answers,
    runtime: &Runtime,
) -> Halting<Error> {
    let model = limit.model();
    let mut reached = answers.starts(model.states);
    let starts = (0..model.states).filter(|&x| reached[x]).collect();
    let downstream = Qualitative::new(Dynamics::plain(model), runtime).downstream_of(starts)?;
    downstream.into_iter().for_each(|x| reached[x] = true);
    let spread = |PeriodicComponent { cyclic_classes, .. }: &PeriodicComponent| {
        let of_side = |&side: &Side| {
            extremes(cyclic_classes.iter().map(|class| residue.limit(side, class[0]).low)).width()
        };
        let widest = residue.sides().iter().map(of_side).fold(0.0, f64::max);
        if reached[cyclic_classes[0][0]] { widest } else { f64::NEG_INFINITY }
    };
    let components = limit.periodic_components();
    let component = (components.iter())
        .fold(&components[0], |best, next| if spread(next) > spread(best) { next } else { best });
    let problem = format!(
        "the chain returns to it only at multiples of {} steps, so the expectation oscillates \
         and has no limit; ask for time_average instead",
        component.cyclic_classes.len()
    );
    Ok(Error::new(ErrorKind::Undefined, problem).in_state(component.cyclic_classes[0][0]))
}
