//! Numbers and matrices that are constant, but known only to lie in a set.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Chain, Model};
use crate::error::{Error, ErrorKind, Result, check_finite};
use crate::sets::{Parametric, RowSet, Term, lumped};

/// A number that is constant, but known only to lie in a range.
///
/// A clone is the same parameter. Two that were made apart are independent, even if their ranges
/// are equal.
///
/// ```
/// use imarkov::Parameter;
///
/// let rate = Parameter::new(0.5, 2.0)?;
/// assert_eq!(rate, rate.clone());
/// assert_ne!(rate, Parameter::new(0.5, 2.0)?);
/// # Ok::<(), imarkov::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Parameter {
    range: Arc<[f64; 2]>,
}

impl Parameter {
    /// A new parameter, which lies from `low` to `high`.
    pub fn new(low: f64, high: f64) -> Result<Self> {
        check_finite("lower end of a parameter", low)?;
        check_finite("upper end of a parameter", high)?;
        if low > high {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                format!(
                    "a parameter's lower end {low:?} is above its upper end {high:?}; swap them"
                ),
            ));
        }
        Ok(Self { range: Arc::new([low, high]) })
    }

    /// Its least and its greatest value.
    pub fn range(&self) -> [f64; 2] {
        *self.range
    }
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.range, &other.range)
    }
}

impl Eq for Parameter {}

impl Hash for Parameter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.range).hash(state);
    }
}

/// One matrix that is constant, but known only to lie in a set. A
/// [`Homogeneous`](super::Homogeneous) model is made of these.
///
/// A clone is the same matrix, so the phases that use it share all their entries. Two that were
/// made apart share only the [`Parameter`]s that they have in common.
#[derive(Clone)]
pub struct UnknownMatrix {
    /// The set in which each row picks its own values. Only clones share it.
    general: Arc<Chain>,
    terms: Option<Terms>,
}

/// The terms of a matrix whose parameters and intervals can be narrowed.
#[derive(Clone)]
struct Terms {
    parametric: Arc<Parametric>,
    /// What each index in a term stands for.
    parameters: Arc<[Parameter]>,
    renumbering: Option<Arc<Renumbering>>,
}

struct Renumbering {
    /// The new number of each state of the terms, and the reverse.
    new_numbers: Vec<usize>,
    old_numbers: Vec<usize>,
}

/// The place of a [`Term::Interval`] among the terms of a matrix.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TermPlace {
    pub state: usize,
    pub position: usize,
}

impl UnknownMatrix {
    /// Any one matrix from the set of a plain `chain`.
    ///
    /// The search can't split such a set, so at a finite time its bounds stay those of `chain`.
    /// Give a few intervals as [terms](Self::parametric) instead.
    ///
    /// ```
    /// use imarkov::{Chain, Homogeneous, Intervals, Options, Query, Reward, Rows, Time, UnknownMatrix};
    ///
    /// let rates = Rows::new(2, [(0, 1, [1.0, 2.0]), (1, 0, [1.0, 2.0])])?;
    /// let swap = Chain::new(Intervals::new(Time::Continuous, rates)?)?;
    /// let model = Homogeneous::new(UnknownMatrix::within(&swap)?);
    ///
    /// let long_run = Query::TimeAverage(Reward::new(vec![0.0, 1.0]));
    /// let found = model.answer(&long_run, &[f64::INFINITY], &Options::starting_in(0))?;
    /// assert!(found.bounds.converged && found.bounds.lower[0].contains(1.0 / 3.0));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn within(chain: &Chain) -> Result<Self> {
        let model = chain.plain("an unknown matrix")?;
        if (0..model.states).any(|x| model.set.is_merged(x)) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a block's rates change with the state inside it, even where the detailed rates \
                 are constant; ask the detailed chain for constant unknowns",
            ));
        }
        Ok(Self { general: Arc::new(chain.clone()), terms: None })
    }

    /// The matrix of `terms`, in which the index `i` stands for `parameters[i]`.
    ///
    /// Each parameter takes one value in all rows, and each interval one value of its own. See
    /// [`Homogeneous::new`](super::Homogeneous::new) for an example.
    pub fn parametric(terms: Parametric, parameters: &[Parameter]) -> Result<Self> {
        Self::of_terms(Arc::new(terms), parameters)
    }

    /// As [`parametric`](Self::parametric), for terms that others share.
    pub(crate) fn of_terms(parametric: Arc<Parametric>, parameters: &[Parameter]) -> Result<Self> {
        let ranges: Vec<[f64; 2]> = parameters.iter().map(Parameter::range).collect();
        let general = Arc::new(Chain::new(parametric.set(&ranges)?)?);
        let terms = Terms { parametric, parameters: parameters.into(), renumbering: None };
        Ok(Self { general, terms: Some(terms) })
    }

    /// The matrix of the same terms, with the `replacement` of each parameter in its place.
    pub(super) fn replacing(&self, replacement: impl Fn(&Parameter) -> Parameter) -> Result<Self> {
        let Some(terms) = self.terms.as_ref().filter(|terms| !terms.parameters.is_empty()) else {
            return Ok(self.clone());
        };
        let parameters: Vec<Parameter> = terms.parameters.iter().map(replacement).collect();
        let matrix = Self::of_terms(terms.parametric.clone(), &parameters)?;
        match &terms.renumbering {
            Some(renumbering) => matrix.renumbered(&renumbering.new_numbers),
            None => Ok(matrix),
        }
    }

    /// Another matrix from the same set, in which the state `x` has the number `new_numbers[x]`.
    ///
    /// It has the same parameters, and its other unknowns are its own. See
    /// [`Homogeneous::phased`](super::Homogeneous::phased) for an example.
    pub fn renumbered(&self, new_numbers: &[usize]) -> Result<Self> {
        let states = self.general.states();
        let mut sorted = new_numbers.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..states) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!(
                    "the new numbers of {states} states must count from 0, and hold each number once"
                ),
            ));
        }
        let renumber = |terms: &Terms| {
            let new_numbers: Vec<usize> =
                (0..states).map(|x| new_numbers[self.new_number(x)]).collect();
            let mut old_numbers: Vec<usize> = (0..states).collect();
            old_numbers.sort_unstable_by_key(|&x| new_numbers[x]);
            let renumbering = Some(Arc::new(Renumbering { new_numbers, old_numbers }));
            Terms { renumbering, ..terms.clone() }
        };
        let general = Arc::new(self.general.lump(new_numbers)?);
        Ok(Self { general, terms: self.terms.as_ref().map(renumber) })
    }

    pub(super) fn general(&self) -> &Chain {
        &self.general
    }

    /// Equal for clones, and for no other matrices that exist at the same time.
    pub(super) fn identity(&self) -> *const Chain {
        Arc::as_ptr(&self.general)
    }

    /// What each number in a term stands for.
    pub(crate) fn parameters(&self) -> &[Parameter] {
        self.terms.as_ref().map_or(&[], |terms| &terms.parameters)
    }

    /// The terms as they were given, before any renumbering.
    pub(crate) fn terms(&self) -> Option<&Parametric> {
        self.terms.as_ref().map(|terms| &*terms.parametric)
    }

    fn renumbering(&self) -> Option<&Renumbering> {
        self.terms.as_ref()?.renumbering.as_deref()
    }

    /// The number that a `state` of the terms has in the matrix.
    pub(crate) fn new_number(&self, state: usize) -> usize {
        self.renumbering().map_or(state, |own| own.new_numbers[state])
    }

    /// The reverse of [`new_number`](Self::new_number).
    pub(crate) fn number_in_terms(&self, state: usize) -> usize {
        self.renumbering().map_or(state, |own| own.old_numbers[state])
    }

    /// The set in which each row picks its own values, from the `range` of each parameter and from
    /// `intervals` in place of the given ones.
    pub(crate) fn narrowed(
        &self,
        range: impl Fn(&Parameter) -> [f64; 2],
        intervals: impl Iterator<Item = (TermPlace, [f64; 2])>,
    ) -> Result<Arc<Model>> {
        let Some(terms) = &self.terms else {
            return Ok(self.general.timeline.stages[0].model.clone());
        };
        let mut parametric = Cow::Borrowed(&*terms.parametric);
        for (TermPlace { state, position }, interval) in intervals {
            parametric.to_mut().terms.row_mut(state).1[position] = Term::Interval(interval);
        }
        let ranges: Vec<[f64; 2]> = terms.parameters.iter().map(range).collect();
        let mut set: Arc<dyn RowSet> = Arc::new(parametric.set(&ranges)?);
        if let Some(renumbering) = &terms.renumbering {
            set = lumped(&set, &renumbering.new_numbers)?;
        }
        Ok(Arc::new(Model::new(set)?))
    }
}

impl fmt::Debug for UnknownMatrix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("UnknownMatrix")
            .field("time", &self.general.time())
            .field("states", &self.general.states())
            .field("parameters", &self.parameters())
            .finish_non_exhaustive()
    }
}
