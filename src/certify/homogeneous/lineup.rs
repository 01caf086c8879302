//! The models whose values a search adds up: one, or a new one minus an old. See Lemma "Difference".

use std::collections::HashMap;

use crate::certify::expansion::Expandable;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Parameter;
use crate::numeric::Enclosure;
use crate::query::{Bounds, Law, Options, Side};

/// A query on a model whose unknowns are constant. A box of them has its parameters first.
pub(crate) trait Contender: Sync {
    fn parameters(&self) -> &[Parameter];

    /// A box that holds every member.
    fn whole(&self) -> &[[f64; 2]];

    /// A box that holds the same members as `ranges`.
    fn tightened(&self, ranges: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
        ranges
    }

    /// General bounds, between which the value of every member lies.
    fn general(&self, times: &[f64], options: &Options) -> Result<Bounds>;

    /// The same for the members in the box `ranges`, if they can be found.
    fn within(&self, ranges: &[[f64; 2]], time: f64, options: &Options) -> Result<Bounds>;

    /// What gives polynomials below the value that a `side` minimises, if anything does. The
    /// unknowns are at these `places` of a box.
    fn expansion(
        &self,
        side: Side,
        time: f64,
        start: &Law,
        places: &[usize],
    ) -> Option<Box<dyn Expandable>>;

    /// For each row of probabilities, the unknown that is best left to take up its rest.
    fn remainders(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Whether one matrix attains the general bound of any set with independent rows.
    fn is_stationary(&self, time: f64) -> bool;

    /// About the work of one evaluation.
    fn size(&self) -> usize;
}

/// A contender, as a part of the sum.
pub(crate) struct Entrant<'a> {
    pub(super) contender: &'a dyn Contender,
    /// Its own initial law, if that isn't the query's.
    start: Option<&'a Law>,
    /// The side of its own on which the sum is lowest.
    lowest: Side,
    /// The place of each of its unknowns in a box of the whole.
    pub(super) places: Vec<usize>,
}

impl Entrant<'_> {
    /// The side of its own that a `side` of the sum needs.
    pub(super) fn side(&self, side: Side) -> Side {
        if side == Side::Lower { self.lowest } else { self.lowest.opposite() }
    }

    pub(super) fn start<'l>(&'l self, otherwise: &'l Law) -> &'l Law {
        self.start.unwrap_or(otherwise)
    }

    /// Its own part of a list that has an item for each unknown, or for each parameter.
    pub(super) fn own<T: Copy>(&self, all: &[T]) -> Vec<T> {
        self.places.iter().map_while(|&place| all.get(place).copied()).collect()
    }
}

/// A box has the distinct parameters, and then the intervals of each entrant.
pub(crate) struct Lineup<'a> {
    pub(super) entrants: Vec<Entrant<'a>>,
    parameters: Vec<Parameter>,
    /// How many of the models have each parameter.
    holders: Vec<usize>,
    whole: Vec<[f64; 2]>,
}

impl<'a> Lineup<'a> {
    /// The value of the first contender, less that of a second. Each may have a start of its own.
    pub fn new(contenders: &[(&'a dyn Contender, Option<&'a Law>)]) -> Self {
        let mut parameters = Vec::new();
        let mut places = HashMap::new();
        for parameter in contenders.iter().flat_map(|(contender, _)| contender.parameters()) {
            places.entry(parameter).or_insert_with(|| {
                parameters.push(parameter.clone());
                parameters.len() - 1
            });
        }
        let mut whole: Vec<[f64; 2]> = parameters.iter().map(Parameter::range).collect();
        let mut holders = vec![0; parameters.len()];
        let mut entrants = Vec::new();
        for (&(contender, start), lowest) in contenders.iter().zip([Side::Lower, Side::Upper]) {
            let first_interval = whole.len();
            whole.extend(&contender.whole()[contender.parameters().len()..]);
            let own = contender.parameters().iter().map(|parameter| places[parameter]);
            own.clone().for_each(|place| holders[place] += 1);
            let places = own.chain(first_interval..whole.len()).collect();
            entrants.push(Entrant { contender, start, lowest, places });
        }
        Self { entrants, parameters, holders, whole }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// A box that holds every member.
    pub fn whole(&self) -> &[[f64; 2]] {
        &self.whole
    }

    /// Whether both models have the unknown at this `place`.
    pub fn is_shared(&self, place: usize) -> bool {
        self.holders.get(place).is_some_and(|&holders| holders > 1)
    }

    pub fn is_difference(&self) -> bool {
        self.entrants.len() > 1
    }

    /// See [`Contender::remainders`].
    pub fn remainders(&self) -> Vec<usize> {
        let of = |each: &Entrant| -> Vec<usize> {
            each.contender.remainders().into_iter().map(|own| each.places[own]).collect()
        };
        self.entrants.iter().flat_map(of).collect()
    }

    /// See [`Contender::is_stationary`].
    pub fn is_stationary(&self, time: f64) -> bool {
        self.entrants.iter().all(|each| each.contender.is_stationary(time))
    }

    /// About the work of one evaluation.
    pub fn size(&self) -> usize {
        self.entrants.iter().map(|each| each.contender.size()).max().unwrap_or(0)
    }

    pub(super) fn tightened(&self, mut ranges: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
        for each in &self.entrants {
            let own = each.contender.tightened(each.own(&ranges));
            each.places.iter().zip(own).for_each(|(&place, range)| ranges[place] = range);
        }
        ranges
    }

    /// The general bounds of the sum, and for each entry about the size of its parts.
    pub(super) fn general(&self, times: &[f64], options: &Options) -> Result<(Bounds, Vec<f64>)> {
        // The parts of a difference leave half of the time to its search.
        let share = if self.is_difference() { 0.25 } else { 1.0 };
        let max_seconds = options.max_seconds.map(|all| share * all);
        let of = |each: &Entrant| {
            let start = each.start.or(options.start.as_ref()).cloned();
            let only = options.only.map(|side| each.side(side));
            each.contender.general(times, &Options { start, only, max_seconds, ..options.clone() })
        };
        let first = of(&self.entrants[0])?;
        match self.entrants.get(1) {
            Some(second) => difference(first, of(second)?),
            None => Ok((first, Vec::new())),
        }
    }
}

fn difference(new: Bounds, old: Bounds) -> Result<(Bounds, Vec<f64>)> {
    if new.start_states != old.start_states || new.lower.len() != old.lower.len() {
        let problem = "the two models don't start alike; give each an initial law, or give both \
                       the same states and no law";
        return Err(Error::new(ErrorKind::Mismatch, problem));
    }
    let is_infinite = |bounds: &Bounds, i: usize| {
        [bounds.lower[i].low == f64::INFINITY, bounds.upper[i].high == f64::NEG_INFINITY]
    };
    let are_infinite = |i: usize| is_infinite(&new, i).into_iter().zip(is_infinite(&old, i));
    if let Some(i) = (0..new.lower.len()).find(|&i| are_infinite(i).any(|(a, b)| a && b)) {
        let problem = "the value is infinite in both models, so they have no difference; give a \
                       finite time or a discount";
        let error = Error::new(ErrorKind::Undefined, problem);
        return Err(new.start_states.map_or(error.clone(), |states| error.in_state(i % states)));
    }
    let less = |own: &[Enclosure], other: &[Enclosure]| {
        own.iter().zip(other).map(|(&a, &b)| (a - b).without_nan()).collect()
    };
    let size = |i: usize| {
        let ends = [new.lower[i], new.upper[i], old.lower[i], old.upper[i]].map(|e| e.magnitude());
        ends.into_iter().filter(|size| size.is_finite()).fold(0.0, f64::max)
    };
    let sizes = (0..new.lower.len()).map(size).collect();
    let bounds = Bounds {
        lower: less(&new.lower, &old.upper),
        upper: less(&new.upper, &old.lower),
        converged: false,
        evaluations: new.evaluations + old.evaluations,
        ranges: vec![Enclosure::ANYTHING; new.ranges.len()],
        start_states: new.start_states,
        halt: new.halt.or(old.halt),
    };
    Ok((bounds, sizes))
}
