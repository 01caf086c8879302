//! Threads, deadlines, interruption and progress for one query.

mod checkpoint;
mod pools;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use checkpoint::{Abandoned, Catcher, WORK_PER_LOOK, Watch};
pub(crate) use checkpoint::{RATIONAL_WORK, checkpoint, waiting_for};
use pools::{ALL_CORES, kept_pool, new_pool};

use crate::error::{Error, Result};
use crate::numeric::{Enclosure, vectorised};

/// Below this many states and transitions, a pass is over before a second thread wakes.
pub(crate) const PARALLEL_FROM: usize = 10_000;

const REPORT_EVERY: Duration = Duration::from_millis(50);

/// How long past its time limit a solver may take to halt by itself, which saves more of its work,
/// before a [`checkpoint`] abandons it.
const GRACE_SECONDS: f64 = 0.05;

/// How far a query has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// A query runs again, more finely, until it meets its tolerance. Rounds count from 1.
    pub round: usize,
    /// The fraction of this round that is done, where that is known.
    pub fraction: f64,
    /// The bounds that earlier rounds have proved at the last time, if the query ends at a finite
    /// time and has an initial law.
    pub bounds: Option<Enclosure>,
}

/// Called about every 50 ms on the thread that asked. Breaking ends the query with
/// [`Error::Interrupted`]. It must not query the same chain, whose caches may be locked meanwhile.
pub type Observer<'a> = dyn Fn(Progress) -> ControlFlow<()> + Sync + 'a;

/// What a job may use, and who watches it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub threads: Option<usize>,
    pub max_seconds: Option<f64>,
    /// A job on one thread halts after so many, at the same place on every machine.
    pub max_evaluations: Option<u64>,
    pub observer: Option<&'a Observer<'a>>,
}

impl Limits<'_> {
    /// How many threads the job may use.
    pub fn thread_count(self) -> usize {
        self.threads.or_else(|| Some(kept_pool(ALL_CORES)?.current_num_threads())).unwrap_or(1)
    }
}

/// Why a solver gave up. What it has proved until then stays valid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halt {
    /// The query's `max_seconds` have passed.
    TimeLimit,
    /// The observer asked to stop.
    Interrupted,
    /// The only method left would take more work than a query may.
    WorkLimit,
    /// The search among constant chains has used the work that it may without a time limit, or a
    /// job has used its `max_evaluations`.
    SearchLimit,
    /// A system's modules leave a gap, and its product chain is too large to solve.
    ProductLimit,
    /// A step that the method needs can't be taken in floating point, as when its linear equations
    /// are singular.
    Breakdown,
}

pub(crate) type Halting<T = ()> = std::result::Result<T, Halt>;

/// What solvers see of a running query.
pub(crate) struct Runtime<'a> {
    pub parallel: bool,
    /// The pool that helps a job which runs outside it.
    helpers: Option<Arc<ThreadPool>>,
    started: Instant,
    max_seconds: f64,
    max_evaluations: u64,
    observer: Option<&'a Observer<'a>>,
    /// The thread that asked, on which alone the observer is called.
    caller: ThreadId,
    halted: AtomicBool,
    interrupted: AtomicBool,
    work: AtomicUsize,
    /// And that before.
    earlier_work: AtomicUsize,
    reports: AtomicU64,
    evaluations: AtomicU64,
    round: AtomicUsize,
    fraction: AtomicU64,
    bounds: Mutex<Option<Enclosure>>,
}

impl<'a> Runtime<'a> {
    /// Runs `job` on a model with `size` states and transitions.
    ///
    /// The observer is only ever called on the caller's thread: between pieces of a serial job, or
    /// while waiting for a parallel one.
    pub fn run<T: Send>(
        limits: Limits<'a>,
        size: usize,
        job: impl FnOnce(&Self) -> T + Send,
    ) -> Result<T> {
        Self::run_in(Self::pool(limits, size), limits, job)
    }

    /// As [`run`](Self::run), on so many `threads` of the job's own. They may wait for queries that
    /// run in a shared pool, as that pool's threads could not without a deadlock.
    pub fn run_apart<T: Send>(
        limits: Limits<'a>,
        threads: usize,
        job: impl FnOnce(&Self) -> T + Send,
    ) -> Result<T> {
        Self::run_in((threads > 1).then(|| new_pool(threads)).flatten(), limits, job)
    }

    fn run_in<T: Send>(
        pool: Option<Arc<ThreadPool>>,
        limits: Limits<'a>,
        job: impl FnOnce(&Self) -> T + Send,
    ) -> Result<T> {
        let runtime = Self::new(limits, pool.is_some());
        let result = match pool {
            None => runtime.watched(job),
            Some(pool) => runtime.supervise(&pool, job),
        };
        result.filter(|_| !runtime.interrupted.load(Relaxed)).ok_or(Error::Interrupted)
    }

    /// The result of `job`, unless a [`checkpoint`] abandons it.
    fn watched<T>(&self, job: impl FnOnce(&Self) -> T) -> Option<T> {
        let is_over = |catcher| self.is_over(catcher);
        Watch { is_over: &is_over, catcher: Catcher::Job }.catching(|| job(self)).ok()
    }

    /// Runs a `solver` that a [`checkpoint`] may abandon at the time limit. Whatever it changes
    /// outside itself must be valid at every moment, as answers that only narrow are.
    pub fn abandonable<T>(&self, solver: impl FnOnce() -> Halting<T>) -> Halting<T> {
        let is_over = |catcher| self.is_over(catcher);
        let watch = Watch { is_over: &is_over, catcher: Catcher::Solver };
        watch.catching(solver).unwrap_or_else(|Abandoned| Err(self.reason()))
    }

    fn is_over(&self, catcher: Catcher) -> bool {
        let is_overdue = self.look() > self.max_seconds + GRACE_SECONDS;
        self.interrupted.load(Relaxed) || (is_overdue && catcher == Catcher::Solver)
    }

    /// As [`run`](Self::run), for a `job` of one pass, which has no time limit. Handing that to the
    /// pool and back would take a good part of its time, so the caller's thread takes a portion.
    pub fn run_once<T>(
        limits: Limits<'a>,
        size: usize,
        job: impl FnOnce(&Self) -> Halting<T>,
    ) -> Result<T> {
        let limits = Limits { max_seconds: None, ..limits };
        let runtime = Self { helpers: Self::pool(limits, size), ..Self::new(limits, false) };
        let result = runtime.watched(job).and_then(Halting::ok);
        result.filter(|_| !runtime.interrupted.load(Relaxed)).ok_or(Error::Interrupted)
    }

    fn pool(limits: Limits, size: usize) -> Option<Arc<ThreadPool>> {
        let threaded = size >= PARALLEL_FROM && limits.threads != Some(1);
        threaded.then(|| kept_pool(limits.threads.unwrap_or(ALL_CORES))).flatten()
    }

    fn new(limits: Limits<'a>, parallel: bool) -> Self {
        Self {
            parallel,
            helpers: None,
            started: Instant::now(),
            max_seconds: limits.max_seconds.unwrap_or(f64::INFINITY),
            max_evaluations: limits.max_evaluations.unwrap_or(u64::MAX),
            observer: limits.observer,
            caller: thread::current().id(),
            halted: false.into(),
            interrupted: false.into(),
            work: 0.into(),
            earlier_work: 0.into(),
            reports: 0.into(),
            evaluations: 0.into(),
            round: 0.into(),
            fraction: 0.into(),
            bounds: None.into(),
        }
    }

    fn supervise<T: Send>(
        &self,
        pool: &ThreadPool,
        job: impl FnOnce(&Self) -> T + Send,
    ) -> Option<T> {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(self.watched(job))));
            loop {
                match receiver.recv_timeout(REPORT_EVERY) {
                    Err(mpsc::RecvTimeoutError::Timeout) => self.report(),
                    finished => return finished.ok().flatten(),
                }
            }
        })
    }

    fn report(&self) {
        let progress = Progress {
            round: self.round.load(Relaxed),
            fraction: f64::from_bits(self.fraction.load(Relaxed)),
            bounds: self.bounds.lock().map_or(None, |bounds| *bounds),
        };
        let stop = |observer: &Observer| Watch::NEVER.over(|| observer(progress)).is_break();
        if !self.interrupted.load(Relaxed) && self.observer.is_some_and(stop) {
            self.interrupted.store(true, Relaxed);
            self.halted.store(true, Relaxed);
        }
    }

    /// Accounts for `work`, counted in transitions, and says whether to go on.
    #[inline]
    pub fn spend(&self, work: usize) -> Halting {
        if self.work.fetch_add(work, Relaxed) + work >= WORK_PER_LOOK {
            self.look();
        }
        if self.halted.load(Relaxed) { Err(self.reason()) } else { Ok(()) }
    }

    /// All the work that has been accounted for.
    pub fn spent(&self) -> usize {
        self.earlier_work.load(Relaxed) + self.work.load(Relaxed)
    }

    /// Looks at the clock, and says whether to go on.
    pub fn look_now(&self) -> Halting {
        self.look();
        self.spend(0)
    }

    /// The observer for a query within this one, on any thread. It stops that query when this is interrupted.
    pub fn relay(&self) -> impl Fn(Progress) -> ControlFlow<()> + Sync {
        |_| match self.look_now() {
            Err(Halt::Interrupted) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }

    #[cold]
    fn reason(&self) -> Halt {
        if self.interrupted.load(Relaxed) {
            Halt::Interrupted
        } else if self.evaluations() > self.max_evaluations {
            Halt::SearchLimit
        } else {
            Halt::TimeLimit
        }
    }

    /// Halts or reports if that is due, and returns the seconds since the start.
    fn look(&self) -> f64 {
        self.earlier_work.fetch_add(self.work.swap(0, Relaxed), Relaxed);
        let elapsed = self.started.elapsed().as_secs_f64();
        if elapsed > self.max_seconds {
            self.halted.store(true, Relaxed);
        }
        let due = (elapsed / REPORT_EVERY.as_secs_f64()) as u64;
        if self.reports.load(Relaxed) != due && thread::current().id() == self.caller {
            self.reports.store(due, Relaxed);
            self.report();
        }
        elapsed
    }

    /// `job` on each of the `items`, side by side if there are threads.
    pub fn each<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        job: impl Fn(I) -> Halting<T> + Send + Sync,
    ) -> Halting<Vec<T>> {
        if self.parallel {
            let items = items.into_iter().collect::<Vec<I>>().into_par_iter();
            Watch::current(|watch| items.map(|item| watch.over(|| job(item))).collect())
        } else {
            items.into_iter().map(job).collect()
        }
    }

    /// `job` once on each thread. No thread that waits within it can take on another's.
    pub fn on_each_thread(&self, job: impl Fn() -> Halting + Sync) -> Halting {
        if !self.parallel {
            return job();
        }
        Watch::current(|watch| rayon::broadcast(|_| watch.over(&job)).into_iter().collect())
    }

    /// `job` on each of many `pieces`. A thread starts with the same portion on every call, which
    /// is then still in its cache, and goes on to help the others from the far end of theirs.
    pub fn in_pieces<P: Send>(
        &self,
        mut pieces: impl Iterator<Item = P>,
        job: impl Fn(P) -> Halting + Sync,
    ) -> Halting {
        let threads = match &self.helpers {
            Some(pool) => pool.current_num_threads(),
            None if self.parallel => rayon::current_num_threads(),
            None => return pieces.try_for_each(job),
        };
        let mut pieces: Vec<Option<P>> = pieces.map(Some).collect();
        let length = pieces.len().div_ceil(threads).max(1);
        let portions: Vec<_> =
            pieces.chunks_mut(length).map(|portion| Mutex::new(portion.iter_mut())).collect();
        let work = |own: usize| {
            (0..portions.len()).try_for_each(|distance| {
                let next = || {
                    let mut portion = portions[(own + distance) % portions.len()].lock().ok()?;
                    if distance == 0 { portion.next() } else { portion.next_back() }?.take()
                };
                std::iter::from_fn(next).try_for_each(&job)
            })
        };
        Watch::current(|watch| {
            let work = |own: usize| watch.over(|| work(own));
            let Some(pool) = &self.helpers else {
                return (0..portions.len())
                    .into_par_iter()
                    .try_for_each(|_| work(rayon::current_thread_index().unwrap_or(0)));
            };
            // A helper halts only on an interrupt, after which the job has no result.
            pool.in_place_scope(|scope| {
                (1..portions.len()).for_each(|own| scope.spawn(move |_| work(own).unwrap_or(())));
                work(0)
            })
        })
    }

    /// `job` on each of the `items` and its index, which is a little arithmetic for one state. The
    /// closure must be marked `#[inline(always)]`.
    pub fn fill<T: Send>(&self, items: &mut [T], job: impl Fn(usize, &mut T) + Sync) -> Halting {
        let mut nothing = vec![(); items.len()];
        self.fill_both(
            items,
            &mut nothing,
            #[inline(always)]
            |index, item, ()| job(index, item),
        )
    }

    /// The same on two lists side by side, as far as both go.
    pub fn fill_both<T: Send, U: Send>(
        &self,
        items: &mut [T],
        others: &mut [U],
        job: impl Fn(usize, &mut T, &mut U) + Sync,
    ) -> Halting {
        /// Fewer items than this are done before a second thread wakes.
        const BLOCK: usize = 8192;
        let block = |(block, (items, others)): (usize, (&mut [T], &mut [U]))| {
            let work = items.len();
            vectorised(
                #[inline(always)]
                || {
                    for (i, (item, other)) in items.iter_mut().zip(others).enumerate() {
                        job(block * BLOCK + i, item, other);
                    }
                },
            );
            self.spend(work)
        };
        if items.len() <= BLOCK {
            return block((0, (items, others)));
        }
        self.in_pieces(items.chunks_mut(BLOCK).zip(others.chunks_mut(BLOCK)).enumerate(), block)
    }

    /// Counts applications of the operator to one vector.
    pub fn count(&self, evaluations: usize) {
        let before = self.evaluations.fetch_add(evaluations as u64, Relaxed);
        if before + evaluations as u64 > self.max_evaluations {
            self.halted.store(true, Relaxed);
        }
    }

    pub fn evaluations(&self) -> u64 {
        self.evaluations.load(Relaxed)
    }

    pub fn start_round(&self) {
        self.round.fetch_add(1, Relaxed);
        self.reach(0.0);
    }

    /// Notes the bounds that an observer is to see.
    pub fn show(&self, bounds: Option<Enclosure>) {
        if let Ok(mut shown) = self.bounds.lock() {
            *shown = bounds;
        }
    }

    /// Notes how much of the current round is done.
    pub fn reach(&self, fraction: f64) {
        self.fraction.store(fraction.to_bits(), Relaxed);
    }
}

/// How many rows a thread takes at a time, if each has `work_per_row` states and transitions.
pub(crate) fn rows_per_block(work_per_row: usize) -> usize {
    /// A block of this much work stays in a core's own cache.
    const BLOCK: usize = 2048;
    /// Kernels take rows in groups of this many, unless one row alone fills as many blocks.
    const GROUP: usize = 16;
    let rows = (BLOCK / work_per_row).max(1);
    if work_per_row > BLOCK * GROUP { rows } else { rows.next_multiple_of(GROUP) }
}
