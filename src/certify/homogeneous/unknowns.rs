//! The unknowns of a homogeneous model, and the general chain of a box of them.
//!
//! A box is a range for each parameter, and then for each interval that may be split.

use std::ops::Range;

use smallvec::smallvec;

use super::row_sums::{keeps_its_ends, parameters_beside_intervals};
use crate::certify::expansion::{Addend, RowTerms};
use crate::error::Result;
use crate::model::{Chain, Homogeneous, Parameter, TermPlace, UnknownMatrix};
use crate::numeric::rounding::homogeneous::{FULL_ROW, WIDENED_REMAINDER};
use crate::numeric::{DoubleDouble, Enclosure};
use crate::sets::{MOST_ENDS_MISS, Parametric, Term, Time, clamp_probability};

const ONE: Enclosure = Enclosure::point(1.0);

/// Which intervals a search narrows. Any choice gives valid bounds.
#[derive(Clone, Copy)]
pub(crate) struct Splitting {
    /// A model with more intervals than this has only its parameters split.
    pub most_intervals: usize,
    /// An interval isn't tightened if that would leave it this narrow or less.
    pub least_width: f64,
}

/// An interval that may be split.
struct Splittable {
    /// The index of its matrix in the model.
    matrix: usize,
    place: TermPlace,
    given: [f64; 2],
}

/// A row of probabilities that has only intervals, some of which may be split.
struct ProbabilityRow {
    /// The places of those in a box.
    unknowns: Range<usize>,
    /// Encloses what the row's precise entries leave of 1.
    left: Enclosure,
}

/// A row of probabilities that has intervals beside parameters that can vary.
struct MixedRow<'a> {
    matrix: &'a UnknownMatrix,
    terms: &'a Parametric,
    state: usize,
}

pub(crate) struct Unknowns<'a> {
    model: &'a Homogeneous,
    intervals: Vec<Splittable>,
    probability_rows: Vec<ProbabilityRow>,
    mixed_rows: Vec<MixedRow<'a>>,
    least_width: f64,
    /// A box that holds every member.
    whole: Vec<[f64; 2]>,
}

impl<'a> Unknowns<'a> {
    pub fn new(model: &'a Homogeneous, splitting: Splitting) -> Self {
        let parameters = model.parameters().len();
        let mut intervals = Vec::new();
        let mut probability_rows = Vec::new();
        let mut mixed_rows = Vec::new();
        for (matrix, unknown) in model.matrices().iter().enumerate() {
            let Some(terms) = unknown.terms() else { continue };
            let varies = |number: u32| {
                let [low, high] = unknown.parameters()[number as usize].range();
                low < high
            };
            for state in 0..model.general().states() {
                if terms.time == Time::Discrete
                    && parameters_beside_intervals(terms, state).into_iter().any(varies)
                {
                    mixed_rows.push(MixedRow { matrix: unknown, terms, state });
                }
                let first = parameters + intervals.len();
                intervals.extend(splittable(terms, state).map(|(position, given)| Splittable {
                    matrix,
                    place: TermPlace { state, position },
                    given,
                }));
                let unknowns = first..parameters + intervals.len();
                if terms.time == Time::Discrete && !unknowns.is_empty() {
                    probability_rows
                        .push(ProbabilityRow { unknowns, left: left_over(terms, state) });
                }
            }
        }
        if intervals.len() > splitting.most_intervals {
            intervals = Vec::new();
            probability_rows = Vec::new();
        }
        let ranges = model.parameters().iter().map(Parameter::range);
        let given = ranges.chain(intervals.iter().map(|interval| interval.given)).collect();
        let least_width = splitting.least_width.max(0.0);
        let mut unknowns =
            Self { model, intervals, probability_rows, mixed_rows, least_width, whole: Vec::new() };
        unknowns.whole = unknowns.tightened(given);
        unknowns
    }

    pub fn model(&self) -> &'a Homogeneous {
        self.model
    }

    /// How many of the unknowns are parameters.
    pub fn parameters(&self) -> usize {
        self.model.parameters().len()
    }

    /// A box that holds every member.
    pub fn whole(&self) -> &[[f64; 2]] {
        &self.whole
    }

    /// Drops from each interval of probabilities what the rest of its row rules out, so that both
    /// its halves hold a row. It loses no member, by Lemma "Tightening".
    pub(super) fn tightened(&self, mut ranges: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
        let widening_error = WIDENED_REMAINDER;
        let widening = Enclosure::new(-widening_error, widening_error);
        for row in &self.probability_rows {
            for i in row.unknowns.clone() {
                let others = row.unknowns.clone().filter(|&j| j != i).map(|j| ranges[j]);
                let room = remainder(row.left, others) + widening;
                let [low, high] = ranges[i];
                let [low, high] = [low.max(room.low), high.min(room.high)];
                if high - low > self.least_width {
                    ranges[i] = [low, high];
                }
            }
        }
        ranges
    }

    /// A chain whose processes include every member in the box `ranges`, if one can be built. See
    /// Lemma "Sets of a box".
    pub(super) fn covering(&self, ranges: &[[f64; 2]]) -> Option<Chain> {
        // A set closes the optional entries of a row that is full to within rounding.
        let keeps_its_rows = |row: &ProbabilityRow| {
            let has_optional = ranges[row.unknowns.clone()].iter().any(|&[low, _]| low <= 0.0);
            !has_optional || self.is_built_faithfully(row, ranges)
        };
        self.probability_rows.iter().all(keeps_its_rows).then(|| self.chain(ranges).ok())?
    }

    /// The chain with these `parameters` and `intervals`, if every choice of one row for each state
    /// from its sets is a member. See Lemma "Sets of a box".
    pub fn contained(&self, parameters: &[f64], intervals: &[[f64; 2]]) -> Option<Chain> {
        if parameters.len() != self.parameters() || intervals.len() != self.intervals.len() {
            return None;
        }
        let points = parameters.iter().map(|&value| [value; 2]);
        let ranges: Vec<[f64; 2]> = points.chain(intervals.iter().copied()).collect();
        let is_inside = |(&[low, high], &[least, most]): (&[f64; 2], &[f64; 2])| {
            least <= low && low <= high && high <= most
        };
        let is_unmoved = |&MixedRow { matrix, terms, state }: &MixedRow| {
            let index = |number: u32| self.model.index_of(&matrix.parameters()[number as usize]);
            keeps_its_ends(terms, state, |number| parameters[index(number)])
        };
        // A set rescales a row that just misses a sum of 1, which may take it out of the model.
        let is_contained = ranges.iter().zip(&self.whole).all(is_inside)
            && self.mixed_rows.iter().all(is_unmoved)
            && self.probability_rows.iter().all(|row| self.is_built_faithfully(row, &ranges));
        is_contained.then(|| self.chain(&ranges).ok())?
    }

    /// For each row of probabilities with intervals that may be split, the largest of the wide ones.
    pub(super) fn remainders(&self) -> Vec<usize> {
        let width = |i: usize| self.whole[i][1] - self.whole[i][0];
        let largest = |row: &ProbabilityRow| {
            let widest = row.unknowns.clone().map(width).fold(0.0, f64::max);
            let wide = row.unknowns.clone().filter(|&i| 2.0 * width(i) >= widest);
            wide.max_by(|&i, &j| self.whole[i][1].total_cmp(&self.whole[j][1]))
        };
        self.probability_rows.iter().filter_map(largest).collect()
    }

    /// The row of a `stage` and a `state` as sums of products, if it has unknowns and a set keeps it
    /// as it is. Those are at these `places` of a box. See Lemma "Blueprint".
    pub(super) fn row_terms(
        &self,
        stage: usize,
        state: usize,
        places: &[usize],
    ) -> Option<RowTerms> {
        let matrix = self.model.matrix_of(stage);
        let unknown = &self.model.matrices()[matrix];
        let terms = unknown.terms()?;
        let state = unknown.number_in_terms(state);
        let index = |number: u32| self.model.index_of(&unknown.parameters()[number as usize]);
        let addend = |(position, term): (usize, &Term)| match *term {
            Term::Interval(ends) => {
                let [low, high] =
                    if terms.time == Time::Discrete { ends.map(clamp_probability) } else { ends };
                let key = |each: &Splittable| (each.matrix, each.place.state, each.place.position);
                match self.intervals.binary_search_by_key(&(matrix, state, position), key) {
                    Ok(i) => {
                        Addend { coefficient: ONE, unknowns: smallvec![self.parameters() + i] }
                    }
                    Err(_) => Addend::number(Enclosure::new(low, high)),
                }
            }
            Term::Product { coefficient, correction, ref parameters } => Addend {
                coefficient: DoubleDouble::sum(coefficient, correction).into(),
                unknowns: parameters.iter().copied().map(index).collect(),
            },
        };
        let (targets, row) = terms.terms.row(state);
        let mut addends: Vec<Addend> = row.iter().enumerate().map(addend).collect();
        let varies = |&i: &usize| self.whole[i][0] < self.whole[i][1];
        let is_kept = terms.time == Time::Continuous || self.is_never_rescaled(row, &addends);
        if !is_kept || !addends.iter().flat_map(|each| &each.unknowns).any(varies) {
            return None;
        }
        addends.iter_mut().flat_map(|each| &mut each.unknowns).for_each(|i| *i = places[*i]);
        Some(targets.iter().map(|&y| unknown.new_number(y as usize)).zip(addends).collect())
    }

    /// Whether a set rescales a member's `row` of probabilities by next to nothing, given that the
    /// row has an unknown. Without an interval to take up the rest, one corner tells for all.
    fn is_never_rescaled(&self, row: &[Term], addends: &[Addend]) -> bool {
        let at_corner = |addend: &Addend| {
            addend.unknowns.iter().fold(addend.coefficient, |all, &i| all.times(self.whole[i][0]))
        };
        let miss = addends.iter().map(at_corner).fold(-ONE, |sum, term| sum + term);
        row.iter().any(|term| matches!(term, Term::Interval([low, high]) if low < high))
            || miss.magnitude() <= MOST_ENDS_MISS
    }

    /// Whether a set takes the `ranges` of `row` as they are, or else changes them as it does in
    /// the model itself.
    fn is_built_faithfully(&self, row: &ProbabilityRow, ranges: &[[f64; 2]]) -> bool {
        let is_given = |i: usize| ranges[i] == self.intervals[i - self.parameters()].given;
        let own = ranges[row.unknowns.clone()].iter();
        let left_by = |end: usize| {
            remainder(row.left, own.clone().map(|range| [range[end].clamp(0.0, 1.0); 2]))
        };
        let left_by_lows = left_by(0);
        let left_by_highs = left_by(1);
        let full_row_error = FULL_ROW;
        row.unknowns.clone().all(is_given)
            || (left_by_lows.low > full_row_error && left_by_highs.high <= 0.0)
    }

    /// The chain in which each row picks its own values from the box `ranges`.
    fn chain(&self, ranges: &[[f64; 2]]) -> Result<Chain> {
        let (parameters, intervals) = ranges.split_at(self.parameters());
        let set = |(index, matrix): (usize, &UnknownMatrix)| {
            let own = self.intervals.iter().zip(intervals).filter(|(each, _)| each.matrix == index);
            matrix.narrowed(
                |parameter| parameters[self.model.index_of(parameter)],
                own.map(|(interval, &range)| (interval.place, range)),
            )
        };
        let sets = self.model.matrices().iter().enumerate().map(set).collect::<Result<Vec<_>>>()?;
        Ok(self.model.with_sets(&sets))
    }
}

/// The positions and ranges of the intervals of `state` that may be split. Beside parameters,
/// intervals of probabilities must stay wide enough to take up the rest. If a set moves their ends,
/// its rows lie outside their ranges.
fn splittable(terms: &Parametric, state: usize) -> impl Iterator<Item = (usize, [f64; 2])> {
    let (targets, row) = terms.terms.row(state);
    let has_only_intervals = row.iter().all(|term| matches!(term, Term::Interval(_)));
    let is_plain_row = has_only_intervals && keeps_its_ends(terms, state, |_| 0.0);
    let may_split = move |target: u32| match terms.time {
        Time::Discrete => is_plain_row,
        Time::Continuous => target as usize != state,
    };
    row.iter().enumerate().filter_map(move |(position, term)| match *term {
        Term::Interval([low, high]) if low < high && may_split(targets[position]) => {
            Some((position, [low, high]))
        }
        _ => None,
    })
}

/// Encloses what the precise intervals of `state` leave of 1.
fn left_over(terms: &Parametric, state: usize) -> Enclosure {
    let precise = terms.terms.row(state).1.iter().filter_map(|term| match *term {
        Term::Interval([low, high]) if low == high => Some([low.clamp(0.0, 1.0); 2]),
        _ => None,
    });
    remainder(ONE, precise)
}

/// Encloses `total` less one number from each of the `ranges`.
fn remainder(total: Enclosure, ranges: impl Iterator<Item = [f64; 2]>) -> Enclosure {
    ranges.fold(total, |left, [low, high]| left - Enclosure::new(low, high))
}
