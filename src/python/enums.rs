//! The crate's enums, as Python sees them.

use pyo3::prelude::*;

use crate::{ErrorKind, Measure, Side, Stop, Time};

/// Declares a class with the same variants as one of the crate's enums, and converts both ways.
macro_rules! mirror {
    ($own:ident as $class:ident, $name:literal: $($variant:ident),*) => {
        #[pyclass(
            frozen, eq, hash, from_py_object, rename_all = "SCREAMING_SNAKE_CASE",
            name = $name, module = "imarkov._core"
        )]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(super) enum $class {
            $($variant),*
        }

        impl From<$own> for $class {
            fn from(value: $own) -> Self {
                match value {
                    $($own::$variant => Self::$variant),*
                }
            }
        }

        impl From<$class> for $own {
            fn from(value: $class) -> Self {
                match value {
                    $($class::$variant => Self::$variant),*
                }
            }
        }
    };
}

mirror!(Time as PyTime, "Time": Continuous, Discrete);
mirror!(Side as PySide, "Side": Lower, Upper);
mirror!(Stop as PyStop, "Stop": Converged, TimeLimit, WorkLimit, SearchLimit, ProductLimit, Breakdown, Stalled);
mirror!(
    ErrorKind as PyErrorKind, "ErrorKind": InvalidNumber, ProbabilityAboveOne, RowSum, EmptySet,
    Ambiguous, Mismatch, TooLarge, Unsupported, Undefined, Interrupted
);
mirror!(Measure as PyMeasure, "Measure": Probability, HittingProbability, TimeAverage, TotalTime, HittingTime);
