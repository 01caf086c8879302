//! A query whose times are answered in groups, each by a query of its own.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{Bounds, Options};
use crate::error::Result;

/// The answers to the parts of a query, each of which has some of its times.
pub(crate) struct Parts<T> {
    answers: Vec<T>,
    /// How many times each part has.
    sizes: Vec<usize>,
    /// For each time of the query, its part and its position there.
    places: Vec<(usize, usize)>,
}

impl<T> Parts<T> {
    /// Has `answer` take together the `times` whose `keys` are equal. They share the time limit.
    pub fn new<K: Ord>(
        times: &[f64],
        keys: &[K],
        options: &Options,
        answer: impl Fn(&K, &[f64], &Options) -> Result<T>,
    ) -> Result<Self> {
        let started = Instant::now();
        let mut groups: BTreeMap<&K, Vec<usize>> = BTreeMap::new();
        for (i, key) in keys.iter().enumerate() {
            groups.entry(key).or_default().push(i);
        }
        let places = vec![(0, 0); times.len()];
        let mut parts = Self { answers: Vec::new(), sizes: Vec::new(), places };
        for (part, (key, indices)) in groups.iter().enumerate() {
            let own_times: Vec<f64> = indices.iter().map(|&i| times[i]).collect();
            let mut options = options.after(started);
            options.max_seconds =
                options.max_seconds.map(|left| left / (groups.len() - part) as f64);
            parts.answers.push(answer(key, &own_times, &options)?);
            parts.sizes.push(indices.len());
            for (position, &i) in indices.iter().enumerate() {
                parts.places[i] = (part, position);
            }
        }
        Ok(parts)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.answers.iter()
    }

    /// Puts in the order of the query's times the `entries` of the answers, which have equally
    /// many for each time.
    pub fn gather<E: Clone>(&self, entries: impl Fn(&T) -> &[E]) -> Vec<E> {
        let mut all = Vec::new();
        for &(part, position) in &self.places {
            let entries = entries(&self.answers[part]);
            let width = entries.len() / self.sizes[part];
            all.extend_from_slice(&entries[position * width..][..width]);
        }
        all
    }

    pub fn bounds(&self, of: impl Fn(&T) -> &Bounds) -> Bounds {
        Bounds {
            lower: self.gather(|answer| &of(answer).lower),
            upper: self.gather(|answer| &of(answer).upper),
            ranges: self.gather(|answer| &of(answer).ranges),
            start_states: self.answers.first().and_then(|answer| of(answer).start_states),
            halt: self.answers.iter().find_map(|answer| of(answer).halt),
            converged: self.answers.iter().all(|answer| of(answer).converged),
            evaluations: self.answers.iter().map(|answer| of(answer).evaluations).sum(),
        }
    }
}
