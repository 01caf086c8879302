//! Small chains, and the way to run a certificate on one.

use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::certify::periodic::{
    Cycle, CycleCandidate, CycleCertificate, CycleGain, CycleMap, CycleProposer, CycleTrial, Level,
    LineRequest, Sample,
};
use crate::certify::residual::Toward;
use crate::certify::unbounded::range_at_infinity;
use crate::numeric::Enclosure;
use crate::propose::effort::steered_run;
use crate::query::Effort;
use crate::runtime::{Halting, Runtime};
use crate::{Chain, Intervals, Options, Phase, Query, Rows, Side, Time};

pub const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

/// Numbers that no careful search would propose.
pub const WILD: [f64; 6] = [f64::NAN, f64::INFINITY, -f64::MAX, 1e150, -3.0, 0.0];

pub fn with_run<T: Send>(job: impl FnOnce(Run) -> T + Send) -> T {
    let effort = Effort::first(1e-6, 1e-30);
    let limits = Options::default().limits();
    Runtime::run(limits, 0, |runtime| {
        job(steered_run(runtime, Layout::new(Side::Lower.alone()), effort))
    })
    .unwrap()
}

pub fn discrete(states: usize, entries: &[(usize, usize, [f64; 2])]) -> Chain {
    let rows = Rows::new(states, entries.iter().copied()).unwrap();
    Chain::new(Intervals::new(Time::Discrete, rows).unwrap()).unwrap()
}

/// One step of each of the `phases`, for ever.
pub fn endless(phases: impl IntoIterator<Item = Chain>) -> Chain {
    let phases: Vec<Phase> = phases.into_iter().map(|chain| Phase::Run(chain, 1.0)).collect();
    Chain::phased(&phases, f64::INFINITY).unwrap()
}

/// Proposes by two closures, which get a run for their trials.
struct Scripted<'a, S, G> {
    run: Run<'a>,
    stopping: S,
    gain: G,
}

impl<S, G> CycleProposer for Scripted<'_, S, G>
where
    S: Fn(&mut CycleCertificate, Run) -> Halting + Sync,
    G: Fn(&mut CycleGain, Run) -> Halting + Sync,
{
    fn solve_stopping(&self, _: Side, certificate: &mut CycleCertificate) -> Halting {
        (self.stopping)(certificate, self.run)
    }

    fn solve_gain(&self, _: Side, gain: &mut CycleGain) -> Halting {
        (self.gain)(gain, self.run)
    }
}

/// The lower and the upper enclosure from each state, after the proposals of `stopping` and `gain`.
pub fn narrowed(
    chain: &Chain,
    query: &Query,
    origin: f64,
    stopping: impl Fn(&mut CycleCertificate, Run) -> Halting + Send + Sync,
    gain: impl Fn(&mut CycleGain, Run) -> Halting + Send + Sync,
) -> Halting<[Vec<Enclosure>; 2]> {
    let owned = query.checked(&chain.timeline).unwrap();
    with_run(|run| {
        let options = Options::default();
        let range = range_at_infinity(owned.question());
        let mut answers = Answers::new(&options, chain.states(), vec![range]);
        let starts = vec![true; chain.states()];
        let cycle = Cycle::new(&chain.timeline, owned.question(), &starts, run.runtime);
        cycle.narrow(origin, &mut answers, &Scripted { run, stopping, gain })?;
        Ok(SIDES.map(|side| (0..chain.states()).map(|x| answers.of_state(side, x)).collect()))
    })
}

/// The trial of these `levels`, measured from 0 and from the first of them.
pub fn trial<'a>(
    map: &'a CycleMap,
    levels: &[Level],
    toward: Toward,
    times: &[Vec<f64>],
    run: Run,
) -> Halting<CycleTrial<'a>> {
    let origins = [Level::default(), levels[0]];
    map.examine(CycleCandidate { levels, toward, origins: &origins, times }, run)
}

/// Submits `levels` as a bound in both directions. From above, each group tries to stay and to leave
/// at each of the `times`. From below, the lines have these `rises` in every state that moves.
pub fn submit(
    certificate: &mut CycleCertificate,
    levels: &[Level],
    times: &[Vec<f64>],
    rises: &[f64],
    run: Run,
) -> Halting {
    let map = certificate.map();
    let draw = |request: &LineRequest| {
        let dynamics = request.piece.dynamics();
        let line = |&rise: &f64| {
            (0..request.values.len())
                .map(|x| if dynamics.is_stopped(x) { 0.0 } else { rise })
                .collect()
        };
        Ok(rises.iter().map(line).collect())
    };
    let below = trial(map, levels, Toward::Below, times, run)?;
    certificate.check_subsolution(&below, &vec![1; map.groups()], &draw, |_| {})?;
    let above = trial(map, levels, Toward::Above, times, run)?;
    certificate.check_supersolution(&above, &vec![None; map.groups()]);
    for (piece, times) in above.times().iter().enumerate() {
        for time in 0..times.len() {
            let exits = vec![Some(Sample { trace: 0, piece, time }); map.groups()];
            certificate.check_supersolution(&above, &exits);
        }
    }
    Ok(())
}
