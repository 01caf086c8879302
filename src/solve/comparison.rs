//! The difference between two models that share parameters.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use super::homogeneous::{posed, searched};
use crate::certify::homogeneous::{Posed, Rival, Rivalry, Subject};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Homogeneous, Parameter};
use crate::propose::homogeneous::SearchPass;
use crate::query::{Bounds, Law, Options, UncertainQuery};

/// The best matrices at one value of the parameters are sought to this many times the tolerance of
/// a general query.
const MATRIX_SEARCH_FACTOR: f64 = 10.0;

/// One side of a [comparison](compare): a model, and what is asked of it.
#[derive(Clone)]
pub struct Design {
    asked: Arc<dyn AskedModel>,
    start: Option<Law>,
}

/// What a design holds.
pub(crate) trait AskedModel: Any + Send + Sync {
    fn rival(&self) -> Box<dyn Rival + '_>;

    /// Two designs with the same parameters and the same difference as this and the `old` one, but
    /// less in common.
    fn coupled(&self, _old: &dyn Any) -> Option<[Design; 2]> {
        None
    }
}

/// The answer to a [comparison](compare).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// Encloses the least and the greatest difference.
    pub bounds: Bounds,
    /// The distinct parameters of both designs.
    pub parameters: Vec<Parameter>,
    /// For each entry of the lower bounds, a value for each parameter that gives a difference in that
    /// enclosure. There is none where the search ended before it found one.
    pub lower_parameters: Vec<Option<Vec<f64>>>,
    /// The same for the upper bounds.
    pub upper_parameters: Vec<Option<Vec<f64>>>,
}

impl Design {
    /// A `query` on the constant chains of a `model`.
    pub fn new(model: &Homogeneous, query: impl Into<UncertainQuery>) -> Self {
        let query = query.into();
        Self::of(AskedChain { model: model.also_listing(query.parameters()), query })
    }

    pub(crate) fn of(asked: impl AskedModel + 'static) -> Self {
        Self { asked: Arc::new(asked), start: None }
    }

    /// The same design with an initial law of its own, in place of [`Options::start`].
    pub fn starting(self, law: Law) -> Self {
        Self { start: Some(law), ..self }
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Design").field("start", &self.start).finish_non_exhaustive()
    }
}

/// Bounds the answer of the `new` design minus that of the `old`, at each time.
///
/// Each [`Parameter`] is constant, and has one value in both. All other unknowns are constant too,
/// but each design has its own. As for a [`Homogeneous`] model, an `rtol` of 1e-3 suits the search.
///
/// ```
/// use imarkov::{
///     Design, Homogeneous, Options, Parameter, Parametric, Query, Rows, Term, Time, UnknownMatrix,
///     compare,
/// };
///
/// // A part fails at an unknown rate, and a better one at half of that.
/// let rate = Parameter::new(0.5, 2.0)?;
/// let design = |factor: f64| {
///     let terms = Parametric::new(Time::Continuous, Rows::new(2, [(0, 1, Term::product(factor, [0]))])?);
///     let model = Homogeneous::new(UnknownMatrix::parametric(terms, &[rate.clone()])?);
///     Ok::<_, imarkov::Error>(Design::new(&model, Query::Expectation(vec![1.0, 0.0])))
/// };
///
/// // The chance to work at time 1 gains `p - p²`, where `p = exp(-rate / 2)`.
/// let options = Options { rtol: 1e-3, ..Options::starting_in(0) };
/// let gain = compare(&design(0.5)?, &design(1.0)?, &[1.0], &options)?.bounds;
/// assert!(gain.converged && gain.lower[0].low > 0.17 && gain.upper[0].contains(0.25));
/// # Ok::<(), imarkov::Error>(())
/// ```
pub fn compare(new: &Design, old: &Design, times: &[f64], options: &Options) -> Result<Comparison> {
    let started = Instant::now();
    options.check_numbers()?;
    let coupled = new.asked.coupled(&*old.asked);
    let [new, old] = coupled.as_ref().map_or([new, old], <[Design; 2]>::each_ref);
    let rivals = [new, old].map(|design| design.asked.rival());
    let rivalry = Rivalry([(&*rivals[0], new.start.as_ref()), (&*rivals[1], old.start.as_ref())]);
    let (bounds, members) =
        searched(&rivalry, times, &options.after(started), SearchPass::Branching)?;
    let [lower_parameters, upper_parameters] =
        members.map(|side| side.into_iter().map(|best| best.map(Arc::unwrap_or_clone)).collect());
    let parameters = rivalry.lineup().parameters().to_vec();
    Ok(Comparison { bounds, parameters, lower_parameters, upper_parameters })
}

/// The model lists the parameters of the query.
struct AskedChain {
    model: Homogeneous,
    query: UncertainQuery,
}

impl AskedModel for AskedChain {
    fn rival(&self) -> Box<dyn Rival + '_> {
        Box::new(posed(&self.model, &self.query))
    }
}

impl Rival for Posed<'_> {
    fn attained(&self, values: &[f64], time: f64, options: &Options) -> Result<Bounds> {
        let no_member = || Error::new(ErrorKind::Unsupported, "no member has these parameters");
        let intervals = &self.unknowns.whole()[values.len()..];
        let slice = self.unknowns.contained(values, intervals).ok_or_else(no_member)?;
        let query = self.query_within(|i| [values[i]; 2])?;
        if slice.timeline.is_precise() {
            return (self.solver)(&query, &slice, &[time], options);
        }
        let points: Vec<[f64; 2]> = values.iter().map(|&value| [value; 2]).collect();
        let model = self.unknowns.model().with_ranges(&points)?;
        let options = options.scaled(MATRIX_SEARCH_FACTOR);
        Ok(searched(&posed(&model, &query), &[time], &options, SearchPass::Local)?.0)
    }
}
