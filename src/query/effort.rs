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
    /// What explicit steps aim for, once a round has shown how large the answers are. Without it
    /// they keep to the grid.
    pub aim: Option<ErrorAim>,
}

/// What a round has shown about the errors that matter.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ErrorAim {
    /// On the lower side and on the upper.
    pub bearable: [Bearable; 2],
    /// How many times less that is than the answers can bear, since rounds have missed it.
    pub strictness: f64,
    /// The fineness that should meet the tolerance. A round's own may be less, since the guess is
    /// poor if it is far from what has been tried.
    pub fineness: f64,
    /// Whether few states had large errors. Errors spread as they age, so those were recent ones.
    pub are_errors_recent: bool,
}

/// A value may be off by the greatest of three amounts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bearable {
    /// A part of itself.
    pub relative: f64,
    /// A part of its distance to the nearer end of its range.
    pub relative_to_ends: f64,
    pub floor: f64,
}

impl Bearable {
    /// For a `value` whose range runs from 0 to the size `far_end`.
    #[inline(always)]
    pub fn at(&self, value: f64, far_end: f64) -> f64 {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let size = value.abs();
        let to_ends = -greater(-size, size - far_end);
        greater(greater(self.relative * size, self.relative_to_ends * to_ends), self.floor)
    }

    pub fn with_errors(self, change: impl Fn(f64) -> f64) -> Self {
        let Self { relative, relative_to_ends, floor } = self;
        Self {
            relative: change(relative),
            relative_to_ends: change(relative_to_ends),
            floor: change(floor),
        }
    }
}

impl ErrorAim {
    fn changed(self, change: impl Fn(Bearable) -> Bearable) -> Self {
        Self { bearable: self.bearable.map(change), ..self }
    }
}

impl Effort {
    /// The effort of a run on the first grid.
    pub fn first(relative: f64, floor: f64) -> Self {
        Self { fineness: 1.0, relative, floor, aim: None }
    }

    pub fn allowed(&self, size: f64) -> f64 {
        self.relative * size + self.floor
    }

    pub fn shared(self, count: usize) -> Self {
        self.with_errors(|error| error / count as f64)
    }

    /// The effort for `parts` out of `count` that share the allowed error.
    pub fn part(self, parts: usize, count: usize) -> Self {
        self.shared(count).with_errors(|error| error * parts as f64)
    }

    /// The effort for a total that will be divided by `time`.
    pub fn over(self, time: f64) -> Self {
        let aim =
            self.aim.map(|aim| aim.changed(|old| Bearable { floor: old.floor * time, ..old }));
        Self { floor: self.floor * time, aim, ..self }
    }

    /// The same effort, with each fineness changed.
    pub fn with_fineness(self, change: impl Fn(f64) -> f64) -> Self {
        let aim = self.aim.map(|aim| ErrorAim { fineness: change(aim.fineness), ..aim });
        Self { fineness: change(self.fineness), aim, ..self }
    }

    fn with_errors(self, change: impl Fn(f64) -> f64) -> Self {
        let (relative, floor) = (change(self.relative), change(self.floor));
        Self {
            relative,
            floor,
            aim: self.aim.map(|aim| aim.changed(|old| old.with_errors(&change))),
            ..self
        }
    }
}
