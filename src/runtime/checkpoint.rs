//! Stops work that has no way to return a halt, such as a set's `minimise` or a search of a graph.
//!
//! The steps of which such work is made call [`checkpoint`]: minimising a row, storing or
//! reading one, and following a node's edges. So a loop over them can be stopped, whether or not
//! its author thought of that. A checkpoint unwinds the stack, and never returns a result that is
//! half done. In a program that is built to abort on a panic, it does nothing.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use scoped_tls_hkt::scoped_thread_local;

/// The work, in transitions, between two looks at the clock.
pub(super) const WORK_PER_LOOK: usize = 20_000;

/// An operation on rationals takes about as long as so many transitions of a pass.
pub(crate) const RATIONAL_WORK: usize = 50;

/// Says whether the work of a thread is to be abandoned.
#[derive(Clone, Copy)]
pub(super) struct Watch<'a> {
    pub is_over: &'a (dyn Fn(Catcher) -> bool + Sync),
    pub catcher: Catcher,
}

/// What a checkpoint would unwind to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Catcher {
    /// The start of the job, which then has no result.
    Job,
    /// A solver, which keeps what it has proved.
    Solver,
}

/// What the stack is unwound with. The runtime knows the reason.
pub(super) struct Abandoned;

scoped_thread_local!(static WATCH: for<'a> Watch<'a>);

thread_local! {
    static WORK_SINCE_LOOK: Cell<usize> = const { Cell::new(0) };
}

/// Accounts for `work`, counted in transitions, and unwinds if this thread's job is to stop.
#[inline]
pub(crate) fn checkpoint(work: usize) {
    let is_due = WORK_SINCE_LOOK.with(|since| {
        since.set(since.get() + work);
        since.get() >= WORK_PER_LOOK
    });
    if is_due {
        look();
    }
}

#[cold]
fn look() {
    WORK_SINCE_LOOK.set(0);
    if cfg!(panic = "unwind") && Watch::current(|watch| (watch.is_over)(watch.catcher)) {
        resume_unwind(Box::new(Abandoned));
    }
}

/// Runs a library's `job`, which has no checkpoints. If that is much `work` it gets a thread of its
/// own, on which it runs to its end even if this one stops waiting.
pub(crate) fn waiting_for<T: Send + 'static>(
    work: usize,
    job: impl Fn() -> T + Send + Sync + 'static,
) -> T {
    const MUCH_WORK: usize = 100_000;
    const LOOK_EVERY: Duration = Duration::from_millis(10);
    let (job, (sender, receiver)) = (Arc::new(job), mpsc::channel());
    let shared = job.clone();
    if work >= MUCH_WORK && thread::Builder::new().spawn(move || sender.send(shared())).is_ok() {
        loop {
            match receiver.recv_timeout(LOOK_EVERY) {
                Ok(result) => return result,
                Err(mpsc::RecvTimeoutError::Timeout) => look(),
                // It has panicked, and will do so again here.
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
    }
    job()
}

impl Watch<'_> {
    /// For code that must not be unwound.
    pub const NEVER: Self = Self { is_over: &|_| false, catcher: Catcher::Job };

    /// Reads the watch of this thread.
    pub fn current<T>(read: impl FnOnce(Watch) -> T) -> T {
        if WATCH.is_set() { WATCH.with(read) } else { read(Watch::NEVER) }
    }

    /// Runs `work`, whose checkpoints ask this watch.
    pub fn over<T>(self, work: impl FnOnce() -> T) -> T {
        WATCH.set(self, work)
    }

    /// As [`over`](Self::over), and stops the unwinding of a checkpoint.
    pub fn catching<T>(self, work: impl FnOnce() -> T) -> Result<T, Abandoned> {
        catch_unwind(AssertUnwindSafe(|| self.over(work)))
            .map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
