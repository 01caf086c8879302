//! How hard a solver is asked to try. Any effort gives valid bounds.

/// How hard a run tries.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effort {
    /// How many times smaller than in the first run the error of the grid should be.
    pub fineness: f64,
    /// The relative error allowed to a method that can aim for one.
    pub relative: f64,
    /// An absolute error too small to matter.
    pub floor: f64,
}

impl Effort {
    pub fn allowed(&self, size: f64) -> f64 {
        self.relative * size + self.floor
    }

    pub fn shared(self, count: usize) -> Self {
        Self { relative: self.relative / count as f64, floor: self.floor / count as f64, ..self }
    }

    /// The effort for `parts` out of `count` that share the allowed error.
    pub fn part(self, parts: usize, count: usize) -> Self {
        let Self { relative, floor, .. } = self.shared(count);
        Self { relative: relative * parts as f64, floor: floor * parts as f64, ..self }
    }
}
