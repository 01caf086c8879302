//! Pools of threads, and which of them are kept for later queries.

use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// In place of a number of threads: one for each core.
pub(super) const ALL_CORES: usize = 0;

/// None if the system refuses the threads.
pub(super) fn new_pool(threads: usize) -> Option<Arc<ThreadPool>> {
    ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new)
}

/// As [`new_pool`], but kept for later queries. Those that run at once share the pool for all
/// cores. One that asks for a number of threads gets them to itself, since a thread that waits in a
/// shared pool may take on another query, and then holds up its own until that has ended. Such
/// pools are kept until a query asks for another number.
///
/// A forked child inherits pools without their threads, so pools belong to a process id. It may
/// also inherit the lock, held: then it makes a pool for this query alone.
pub(super) fn kept_pool(threads: usize) -> Option<Arc<ThreadPool>> {
    struct Kept {
        process: u32,
        threads: usize,
        pool: Arc<ThreadPool>,
    }
    static POOLS: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
    let Ok(mut pools) = POOLS.try_lock() else { return new_pool(threads) };
    let process = std::process::id();
    if threads != ALL_CORES {
        let wanted = [ALL_CORES, threads];
        pools.retain(|kept| kept.process != process || wanted.contains(&kept.threads));
    }
    let is_free = |kept: &Kept| threads == ALL_CORES || Arc::strong_count(&kept.pool) == 1;
    let fits = |kept: &&Kept| (kept.process, kept.threads) == (process, threads) && is_free(kept);
    if let Some(kept) = pools.iter().find(fits) {
        return Some(kept.pool.clone());
    }
    new_pool(threads).inspect(|pool| pools.push(Kept { process, threads, pool: pool.clone() }))
}
