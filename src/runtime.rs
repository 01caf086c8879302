//! Threads, deadlines, interruption and progress for one query.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::numeric::{Enclosure, vectorised};

/// Below this many states and transitions, a pass is over before a second thread wakes.
pub(crate) const PARALLEL_FROM: usize = 10_000;

/// The work, in transitions, between two looks at the clock.
const WORK_PER_LOOK: usize = 20_000;

const REPORT_EVERY: Duration = Duration::from_millis(50);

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
/// [`Error::Interrupted`].
pub type Observer<'a> = dyn Fn(Progress) -> ControlFlow<()> + Sync + 'a;

/// What a job may use, and who watches it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub threads: Option<usize>,
    pub max_seconds: Option<f64>,
    pub observer: Option<&'a Observer<'a>>,
}

impl Limits<'_> {
    /// How many threads the job may use.
    pub fn thread_count(self) -> usize {
        self.threads.or_else(|| Some(pool(0)?.current_num_threads())).unwrap_or(1)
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
    /// The search among constant chains has used the work that it may without a time limit.
    SearchLimit,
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
    observer: Option<&'a Observer<'a>>,
    halted: AtomicBool,
    interrupted: AtomicBool,
    work: AtomicUsize,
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
            None => Some(job(&runtime)),
            Some(pool) => runtime.supervise(&pool, job),
        };
        result.filter(|_| !runtime.interrupted.load(Relaxed)).ok_or(Error::Interrupted)
    }

    /// As [`run`](Self::run), for a `job` of one pass. Handing that to the pool and back would take
    /// a good part of its time, so the caller's thread takes a portion instead.
    pub fn run_once<T>(
        limits: Limits<'a>,
        size: usize,
        job: impl FnOnce(&Self) -> Halting<T>,
    ) -> Result<T> {
        let runtime =
            Self { helpers: Self::pool(limits, size), ..Self::new(Limits::default(), false) };
        job(&runtime).map_err(|_| Error::Interrupted)
    }

    fn pool(limits: Limits, size: usize) -> Option<Arc<ThreadPool>> {
        let threaded = size >= PARALLEL_FROM && limits.threads != Some(1);
        threaded.then(|| pool(limits.threads.unwrap_or(0))).flatten()
    }

    fn new(limits: Limits<'a>, parallel: bool) -> Self {
        Self {
            parallel,
            helpers: None,
            started: Instant::now(),
            max_seconds: limits.max_seconds.unwrap_or(f64::INFINITY),
            observer: limits.observer,
            halted: false.into(),
            interrupted: false.into(),
            work: 0.into(),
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
            scope.spawn(move |_| drop(sender.send(job(self))));
            loop {
                match receiver.recv_timeout(REPORT_EVERY) {
                    Err(mpsc::RecvTimeoutError::Timeout) => self.report(),
                    finished => return finished.ok(),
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
        let stop = |observer: &Observer| observer(progress).is_break();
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

    /// Looks at the clock, and says whether to go on.
    pub fn look_now(&self) -> Halting {
        self.spend(WORK_PER_LOOK)
    }

    #[cold]
    fn reason(&self) -> Halt {
        if self.interrupted.load(Relaxed) { Halt::Interrupted } else { Halt::TimeLimit }
    }

    fn look(&self) {
        self.work.store(0, Relaxed);
        let elapsed = self.started.elapsed().as_secs_f64();
        if elapsed > self.max_seconds {
            self.halted.store(true, Relaxed);
        }
        let due = (elapsed / REPORT_EVERY.as_secs_f64()) as u64;
        if !self.parallel && self.reports.swap(due, Relaxed) != due {
            self.report();
        }
    }

    /// `job` on each of the `items`, side by side if there are threads.
    pub fn each<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        job: impl Fn(I) -> Halting<T> + Send + Sync,
    ) -> Halting<Vec<T>> {
        if self.parallel {
            items.into_iter().collect::<Vec<I>>().into_par_iter().map(job).collect()
        } else {
            items.into_iter().map(job).collect()
        }
    }

    /// `job` once on each thread. No thread that waits within it can take on another's.
    pub fn on_each_thread(&self, job: impl Fn() -> Halting + Sync) -> Halting {
        if self.parallel { rayon::broadcast(|_| job()).into_iter().collect() } else { job() }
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
        let Some(pool) = &self.helpers else {
            return (0..portions.len())
                .into_par_iter()
                .try_for_each(|_| work(rayon::current_thread_index().unwrap_or(0)));
        };
        // A job with helpers has no deadline and no observer, so none of them can halt.
        pool.in_place_scope(|scope| {
            (1..portions.len()).for_each(|own| scope.spawn(move |_| work(own).unwrap_or(())));
            work(0)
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
        self.evaluations.fetch_add(evaluations as u64, Relaxed);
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

/// A pool of `threads`, or of one per core for 0; none if the system refuses the threads.
fn new_pool(threads: usize) -> Option<Arc<ThreadPool>> {
    ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new)
}

/// As [`new_pool`], but kept for later queries. Those that run at once share the pool for all cores.
/// One that asks for a number of threads gets them to itself, since a thread that waits in a shared
/// pool may take on another query, and then holds up its own until that has ended.
///
/// A forked child inherits pools without their threads, so pools belong to a process id. It may
/// also inherit the lock, held: then it makes a pool for this query alone.
fn pool(threads: usize) -> Option<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let key = (std::process::id(), threads);
    let Ok(mut pools) = POOLS.try_lock() else { return new_pool(threads) };
    let is_free = |pool: &Arc<ThreadPool>| threads == 0 || Arc::strong_count(pool) == 1;
    if let Some((_, pool)) = pools.iter().find(|entry| entry.0 == key && is_free(&entry.1)) {
        return Some(pool.clone());
    }
    new_pool(threads).inspect(|pool| pools.push((key, pool.clone())))
}
