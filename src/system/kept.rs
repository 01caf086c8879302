//! Keeps the last few things that were built.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use crate::error::Result;

/// No lock is held while a value is being built, so that may be stopped or run side by side.
#[derive(Debug)]
pub(crate) struct Kept<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Kept<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Kept<K, V> {
    pub fn get(&self, key: K, build: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        const MOST: usize = 8;
        let held = || self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(value) = held().get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(build()?);
        let mut held = held();
        if held.len() >= MOST {
            held.clear();
        }
        held.insert(key, value.clone());
        Ok(value)
    }
}
