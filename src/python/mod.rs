//! The extension module `imarkov._core`. States are numbers here; the package gives them names.
//!
//! Records from Python are read by the names of their fields. `_core.pyi` has their types.

mod across;
mod answers;
mod arrays;
mod cells;
mod chain;
mod collect;
mod comparison;
mod contributors;
mod decisions;
mod delimited;
mod enums;
mod event_log;
mod evidence;
mod exact;
mod family;
mod homogeneous;
mod lumping;
mod options;
mod query;
mod refusal;
mod scan;
mod sequences;
mod sets;
mod signals;
mod system;
mod tree;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        across::{PyBatch, PyOutcomes},
        answers::{PyBounds, PyPiece, PyWitness, PyWitnessed},
        arrays::order_by_source,
        cells::{DistinctCells, ScannedNumbers, distinct_cells, scan_numbers, shift_point},
        chain::{PyChain, PyPhaseEnd, phased},
        collect::{Collected, collect, explore},
        comparison::PyDesign,
        contributors::{PyCutSetIterator, PyCutSets, PyImportances},
        decisions::{PyDecisionBounds, PyDecisions, PyPolicy},
        delimited::{SplitRows, split_rows},
        enums::{PyErrorKind, PyMeasure, PySide, PyStop, PyTime},
        event_log::{LogCounts, log_counts},
        exact::{Rounded, weighted_sum},
        family::PyFamily,
        homogeneous::{PyHomogeneous, PyHomogeneousBounds, PyMember, PyUnknownMatrix},
        lumping::{BlockRows, block_rows, blocks, lump},
        options::{PyLaw, PyOptions},
        query::{PyParameter, PyQuery},
        refusal::Refusal,
        scan::{ScannedDrn, ScannedEntries, ScannedExplicit, scan_drn, scan_explicit},
        sequences::{PySequenceIterator, PySequences},
        sets::{
            PyParametric, ball, confidence_intervals, contamination, estimated, intervals,
            poisson_interval, unbalanced_state, vertices,
        },
        system::{PyProduct, PySystem, PySystemBounds, PyTerms},
        tree::PyFaultTree,
    };
}
