//! One query at every point of a grid of parameters, with the points side by side.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, ErrorKind, Result};
use crate::query::Options;
use crate::runtime::{Halt, Limits, Runtime};

/// The most points in a grid. Their results still fit in a few gigabytes.
const MOST_POINTS: usize = 10_000_000;

/// Every combination of some ranges for each parameter.
///
/// Points count from 0, and the last parameter varies fastest.
#[derive(Debug, Clone, PartialEq)]
pub struct ParameterGrid {
    axes: Vec<Vec<[f64; 2]>>,
    points: usize,
}

impl ParameterGrid {
    /// The grid in which parameter `i` takes each `[low, high]` of `axes[i]` in turn. It may have
    /// ten million points.
    pub fn new(axes: Vec<Vec<[f64; 2]>>) -> Result<Self> {
        let mut points: usize = 1;
        for (i, axis) in axes.iter().enumerate() {
            check_axis(axis).map_err(|error| error.prefixed(&format!("parameter {i} ")))?;
            points = points.saturating_mul(axis.len());
        }
        if points > MOST_POINTS {
            let problem = format!("the grid has more than {MOST_POINTS} points; split it");
            return Err(Error::new(ErrorKind::TooLarge, problem));
        }
        Ok(Self { axes, points })
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.points
    }

    /// The range of each parameter at `point`, if the grid has that point.
    pub fn ranges(&self, point: usize) -> Option<Vec<[f64; 2]>> {
        (point < self.points).then(|| self.ranges_at(point))
    }

    fn ranges_at(&self, point: usize) -> Vec<[f64; 2]> {
        let mut stride = self.points;
        let range = |axis: &Vec<[f64; 2]>| {
            stride /= axis.len();
            axis[point / stride % axis.len()]
        };
        self.axes.iter().map(range).collect()
    }

    /// The outcome of `query` at each point, in order. It gets the point's ranges, and the options
    /// that it must pass on.
    ///
    /// The points share the threads of `options`, and each has the whole of `max_seconds`. The
    /// observer sees the fraction of the points that are done. If it stops the work, the finished
    /// points keep their outcomes, and the others have [`Error::Interrupted`].
    ///
    /// ```
    /// use imarkov::{Chain, Options, ParameterGrid, Parametric, Rows, Term, Time};
    ///
    /// // A pump fails at the rate of parameter 0, and is repaired at that of parameter 1.
    /// let terms = Rows::new(2, [(0, 1, Term::parameter(0)), (1, 0, Term::parameter(1))])?;
    /// let pump = Parametric::new(Time::Continuous, terms);
    /// let fail = vec![[1.0, 2.0], [2.0, 4.0]];
    /// let repair = vec![[4.0; 2], [6.0; 2], [12.0; 2]];
    ///
    /// let grid = ParameterGrid::new(vec![fail, repair])?;
    /// let down = grid.across(&Options::starting_in(0), |ranges, options| {
    ///     Chain::new(pump.set(ranges)?)?.expectation(&[0.0, 1.0], &[f64::INFINITY], options)?.at(0)
    /// })?;
    ///
    /// // In the long run it is down with the probability fail / (fail + repair).
    /// assert_eq!(grid.ranges(5), Some(vec![[2.0, 4.0], [12.0; 2]]));
    /// assert!(down[5].clone()?.upper.contains(4.0 / 16.0));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn across<T: Send>(
        &self,
        options: &Options,
        query: impl Fn(&[[f64; 2]], &Options) -> Result<T> + Sync,
    ) -> Result<Vec<Result<T>>> {
        let points: Vec<usize> = (0..self.points).collect();
        let unfinished = points.iter().map(|_| Err(Error::Interrupted));
        let outcomes = Mutex::new(unfinished.collect::<Vec<_>>());
        let keep = |point: usize, outcome: Result<T>| {
            outcomes.lock().unwrap_or_else(PoisonError::into_inner)[point] = outcome;
        };
        match self.each_of(&points, options, query, keep) {
            Ok(()) | Err(Error::Interrupted) => {
                Ok(outcomes.into_inner().unwrap_or_else(PoisonError::into_inner))
            }
            Err(error) => Err(error),
        }
    }

    /// As [`across`](Self::across) at some of the grid's `points`. It hands each outcome to `keep`
    /// as it comes, so only the chains that are being solved exist at one time.
    pub(crate) fn each_of<T>(
        &self,
        points: &[usize],
        options: &Options,
        query: impl Fn(&[[f64; 2]], &Options) -> Result<T> + Sync,
        keep: impl Fn(usize, Result<T>) + Sync,
    ) -> Result<()> {
        options.check_numbers()?;
        let limits = Limits { max_seconds: None, ..options.limits() };
        let threads = limits.thread_count();
        // A point is solved fastest on one thread, while there is a point for every thread. Those
        // that are left over would leave cores idle, so they divide all the threads among them.
        let left_over = points.len() % threads;
        let first_left_over = points.len() - left_over;
        let threads_each = threads.div_ceil(left_over.max(1));
        let workers = threads.min(points.len());
        let taken = AtomicUsize::new(0);
        let finished = Mutex::new(0);
        let count_finished = |runtime: &Runtime| {
            // Under the lock, so that a smaller fraction never replaces a greater.
            let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
            *finished += 1;
            runtime.reach(f64::from(*finished) / points.len() as f64);
        };

        let work = |runtime: &Runtime| {
            let observer =
                |_| runtime.look_now().map_or(ControlFlow::Break(()), ControlFlow::Continue);
            let threaded = Options {
                observer: Some(&observer),
                threads: Some(threads_each),
                ..options.clone()
            };
            let serial = Options { threads: Some(1), ..threaded.clone() };
            loop {
                runtime.look_now()?;
                let turn = taken.fetch_add(1, Relaxed);
                let Some(&point) = points.get(turn) else { return Ok(()) };
                let own = if turn < first_left_over { &serial } else { &threaded };
                let outcome = query(&self.ranges_at(point), own);
                if !matches!(outcome, Err(Error::Interrupted)) {
                    keep(point, outcome);
                    count_finished(runtime);
                }
            }
        };
        let outcome = Runtime::run_apart(limits, workers, |runtime| {
            runtime.start_round();
            runtime.on_each_thread(|| work(runtime))
        })?;
        outcome.map_err(|_: Halt| Error::Interrupted)
    }
}

fn check_axis(axis: &[[f64; 2]]) -> Result<()> {
    if axis.is_empty() {
        return Err(Error::new(ErrorKind::Mismatch, "has no ranges; give at least one"));
    }
    let is_range = |&&[low, high]: &&[f64; 2]| low.is_finite() && high.is_finite() && low <= high;
    match axis.iter().find(|range| !is_range(range)) {
        None => Ok(()),
        Some(range) => Err(Error::new(
            ErrorKind::InvalidNumber,
            format!("lies in {range:?}; give finite ends, the lower first"),
        )),
    }
}
