//! Small chains, and the way to run a certificate on one.

use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::certify::periodic::Cycle;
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

/// The lower and the upper enclosure from each state, after `narrow`.
pub fn narrowed(
    chain: &Chain,
    query: &Query,
    narrow: impl FnOnce(&Cycle, Run, &mut Answers) -> Halting<Vec<()>> + Send,
) -> Halting<[Vec<Enclosure>; 2]> {
    let owned = query.checked(&chain.timeline).unwrap();
    with_run(|run| {
        let options = Options::default();
        let range = range_at_infinity(owned.question());
        let mut answers = Answers::new(&options, chain.states(), vec![range]);
        let cycle = Cycle::new(&chain.timeline, owned.question(), &vec![true; chain.states()]);
        narrow(&cycle, run, &mut answers)?;
        Ok(SIDES.map(|side| (0..chain.states()).map(|x| answers.of_state(side, x)).collect()))
    })
}
