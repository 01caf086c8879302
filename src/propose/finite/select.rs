//! Chooses between explicit and implicit steps: by their estimated work at first, and then by
//! the work that the implicit steps have taken.
//!
//! Explicit steps always open, since they are the cheaper through the first transient, and a chain
//! that mixes early needs nothing more.

use super::discrete::iterate;
use super::explicit::Explicit;
use super::implicit::{Ending, Implicit, incoming_error, raise_ceiling};
use super::work::{StepBudget, Work};
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::{Checkpoint, Integration};
use crate::runtime::{Halt, Halting};
use crate::sets::Time;

/// The work that is worth spending on explicit steps after implicit steps have failed: 100 seconds.
const LAST_RESORT: f64 = 1e11;

/// The most of the caller's own error that implicit steps carry as a relative one. More would
/// spread the error of one state over all.
const MOST_INCOMING: f64 = 1e-3;

/// The opening may add this fraction of the allowed relative error. What it loses beyond that stays
/// absolute, and values that grow may outgrow it.
const OPENING_ERROR: f64 = 0.5;

/// With a focus it may also leave this fraction to be carried.
const OPENING_CARRIED: f64 = 0.1;

/// After an opening, no more than this many times the allowed error is carried as a relative one.
const MOST_CARRIED: f64 = 100.0;

/// Implicit steps give way to a longer opening if they take the work of this many steps more than
/// explicit steps would for the same time.
const HEAD_START: f64 = 40.0;

/// In an imprecise chain, explicit steps take about this many times their first round's work, if
/// best rows change.
const REFINEMENTS: f64 = 10.0;

/// Trials of implicit steps end once the opening has had this fraction of the explicit work.
const LONGEST_OPENING: f64 = 0.25;

/// Each opening has at least this many times the work of the last.
const OPENING_GROWTH: f64 = 3.0;

/// A trial may have this fraction of the explicit work, within the work of these numbers of
/// steps.
const TRIAL_WORK: f64 = 0.15;
const TRIAL_STEPS: [f64; 2] = [12.0, 20.0];

/// The first may have this fraction if that is more, and each later one half of the last.
const FIRST_LONG_TRIAL: f64 = 0.05;

/// A trial is hopeless from the start if its absolute error is this fraction of some weight.
const HOPELESS_ERROR: f64 = 0.1;

/// Picard steps spread their errors by the worst rows, which can swamp a value that the best rows
/// keep small. So where they break down, they try again with this many times less error in each step.
const PICARD_CAUTIONS: [f64; 2] = [1.0, 200.0];

/// Takes an integration to its last time.
pub(crate) fn steer<'a>(integration: &mut Integration<'a>, run: Run<'a>) -> Halting {
    if integration.dynamics().model.time == Time::Discrete {
        return iterate(integration, run);
    }
    let uniformisation = Explicit::new(integration, run);
    for caution in PICARD_CAUTIONS {
        let Some(with_picard_steps) = uniformisation.with_picard_steps(integration, caution) else {
            break;
        };
        let start = integration.checkpoint();
        match select(integration, run, with_picard_steps) {
            Err(Halt::Breakdown) => integration.restore(&start),
            Err(Halt::WorkLimit) => {
                integration.restore(&start);
                break;
            }
            outcome => return outcome,
        }
    }
    select(integration, run, uniformisation)
}

/// The same in continuous time, by these `explicit` steps or by implicit ones.
fn select<'a>(
    integration: &mut Integration<'a>,
    run: Run<'a>,
    mut explicit: Explicit<'a>,
) -> Halting {
    // Implicit steps meet the tolerance at once, which may spare a dearer round.
    let to_finish = Work::estimate(integration, explicit.needed_passes(), run);
    let to_finish = to_finish.filter(|work| work.implicit < work.explicit);
    if let Some(work) = to_finish.or_else(|| Work::estimate(integration, explicit.passes(), run)) {
        let incoming = incoming_error(integration, run).min(MOST_INCOMING);
        let allowed = run.effort.relative;
        let most_relative = (incoming + OPENING_ERROR * allowed).min(MOST_CARRIED * allowed);
        let mut selection = Selection { run, explicit: &mut explicit, work, most_relative };
        if selection.work.implicit < selection.work.explicit || selection.is_last_hope() {
            selection.prefer_implicit(integration)?;
        } else {
            selection.try_implicit(integration)?;
        }
    }
    if integration.next_time().is_none() {
        return Ok(());
    }
    explicit.advance(integration, f64::INFINITY)
}

/// Takes an integration of a small probability to its one time, for a bound from above that is only
/// good to a digit or so. The run needs a focus.
pub(crate) fn steer_to_ceiling<'a>(integration: &mut Integration<'a>, run: Run<'a>) -> Halting {
    match integration.dynamics().model.time {
        Time::Discrete => iterate(integration, run),
        Time::Continuous => raise_ceiling(integration, run),
    }
}

/// Both strategies either report the last time, or leave the rest to explicit steps.
struct Selection<'s, 'a> {
    run: Run<'a>,
    explicit: &'s mut Explicit<'a>,
    work: Work,
    /// The most of an opening's error that implicit steps carry as a relative one.
    most_relative: f64,
}

impl<'a> Selection<'_, 'a> {
    fn is_last_hope(&self) -> bool {
        self.work.all_passes > LAST_RESORT
    }

    /// For a horizon on which implicit steps should be the cheaper. They may not be at first, while
    /// values rise from 0 by high powers of the time, so the opening goes on as long as they lag.
    fn prefer_implicit(&mut self, integration: &mut Integration<'a>) -> Halting {
        let Work { step, explicit, .. } = self.work;
        let dynamics = integration.dynamics();
        let explicit = if dynamics.model.precise { explicit } else { REFINEMENTS * explicit };
        let harmless = self.run.focus.map_or(0.0, |_| OPENING_CARRIED * self.run.effort.relative);

        // With a focus, implicit steps usually cross the first transient as quickly.
        let mut opening = if self.run.focus.is_some() { 0.0 } else { step };
        let mut before = integration.checkpoint();
        let mut sound_sides = None;
        let mut method = loop {
            let Some(mut method) = self.open(integration, opening)? else { return Ok(()) };
            if opening > 0.0 && method.error_beside_weight() > harmless {
                // The opening has lost too much, so the implicit steps do without it.
                drop(method);
                integration.restore(&before);
                break self.implicit(integration)?;
            }
            if let Some(earlier) = sound_sides.take() {
                method.resume(earlier, integration);
            }
            before = integration.checkpoint();
            let budget =
                StepBudget { fixed: HEAD_START * step, per_time: explicit / integration.horizon() };
            let ending = if opening == 0.0 {
                method.try_to_finish(integration, budget)?
            } else {
                method.finish(integration, budget)?
            };
            match ending {
                Ending::Reached => return Ok(()),
                Ending::Misled => {
                    opening = step;
                    sound_sides = Some(method.without_misled());
                }
                Ending::OverBudget => {
                    opening = (OPENING_GROWTH * opening).max(method.work() / REFINEMENTS)
                }
                Ending::Stuck => return self.give_up(integration, &before),
            }
            integration.restore(&before);
        };
        if let Some(earlier) = sound_sides {
            method.resume(earlier, integration);
        }
        let budget = StepBudget::of(if self.is_last_hope() { f64::INFINITY } else { explicit });
        match method.finish(integration, budget)? {
            Ending::Reached => Ok(()),
            _ => self.give_up(integration, &before),
        }
    }

    /// Leaves all from the checkpoint `before` to explicit steps, unless they would never end.
    fn give_up(&self, integration: &mut Integration<'a>, before: &Checkpoint<'a>) -> Halting {
        integration.restore(before);
        if self.is_last_hope() { Err(Halt::WorkLimit) } else { Ok(()) }
    }

    /// For a horizon on which they should be the dearer, since best rows may keep changing. Often
    /// none does once the transient has died, so ever longer openings are each followed by a trial.
    fn try_implicit(&mut self, integration: &mut Integration<'a>) -> Halting {
        let Work { step, explicit, .. } = self.work;
        let [fewest, most] = TRIAL_STEPS;
        let short_trial = (TRIAL_WORK * explicit).clamp(fewest * step, most * step);
        let mut long_trial = FIRST_LONG_TRIAL * explicit;
        let mut opening = step;
        while opening < LONGEST_OPENING * explicit {
            let Some(mut method) = self.open(integration, opening)? else { return Ok(()) };
            let opened = integration.checkpoint();
            if method.error_beside_weight() < HOPELESS_ERROR
                && method.finish(integration, StepBudget::of(short_trial.max(long_trial)))?
                    == Ending::Reached
                && method.error_beside_weight() <= self.run.effort.relative
            {
                return Ok(());
            }
            integration.restore(&opened);
            opening = (OPENING_GROWTH * opening).max(method.work().min(long_trial));
            long_trial /= 2.0;
        }
        Ok(())
    }

    /// Takes explicit steps as far as this much `work` reaches from time 0, and starts implicit steps there.
    /// `None` if no time is left for them.
    fn open(
        &mut self,
        integration: &mut Integration<'a>,
        work: f64,
    ) -> Halting<Option<Implicit<'a>>> {
        let limit = self.explicit.time_covered_by(work / self.work.pass);
        self.explicit.advance(integration, limit)?;
        if integration.next_time().is_none() {
            return Ok(None);
        }
        self.implicit(integration).map(Some)
    }

    /// Implicit steps from the present values.
    fn implicit(&self, integration: &Integration<'a>) -> Halting<Implicit<'a>> {
        let most_relative = if integration.now() == 0.0 {
            MOST_INCOMING.max(self.most_relative)
        } else {
            self.most_relative
        };
        Implicit::new(integration, self.run, most_relative)
    }
}
