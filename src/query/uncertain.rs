//! Queries whose function or reward is uncertain, or is an exact number that floats can't hold.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::multilinear::Monomial;
use super::payoff::{Multiplier, Payoff, Summand, rational};
use super::{Query, Side};
use crate::error::{Error, ErrorKind, Result, check_value};
use crate::model::Parameter;

/// A [`Query`] whose function or reward depends on ranges and [`Parameter`]s.
///
/// It is built from queries that differ in nothing else, by arithmetic that is exact. A parameter is one number
/// within one *amount*: what a state, an action, a listed transition or the jumps between two events earn. On a
/// [`Chain`](crate::Chain), each amount picks its own values at each moment.
///
/// ```
/// use imarkov::{Chain, Intervals, Options, Parameter, Query, Reward, Rows, Time, UncertainQuery};
///
/// // A pump is down for a fifth of the time, and fails 0.8 times in each unit of it.
/// let rates = Rows::new(2, [(0, 1, [1.0; 2]), (1, 0, [4.0; 2])])?;
/// let pump = Chain::new(Intervals::new(Time::Continuous, rates)?)?;
/// let downtime = |cost| Query::TimeAverage(Reward::new(vec![0.0, cost]));
/// let failures = Query::TimeAverage(Reward::new(vec![0.0; 2]).with_transitions([(0, 1, 1.0)]));
///
/// let repairs = UncertainQuery::from(failures).times(&Parameter::new(10.0, 20.0)?)?;
/// let cost = UncertainQuery::between(downtime(40.0), downtime(60.0))?.plus(&repairs)?;
/// let found = cost.answer(&pump, &[f64::INFINITY], &Options::starting_in(0))?;
/// assert!(found.converged && found.lower[0].contains(16.0) && found.upper[0].contains(28.0));
/// # Ok::<(), imarkov::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct UncertainQuery {
    /// One for each running phase, or for all. There are none if the query is a plain one.
    payoffs: Vec<Arc<Payoff>>,
    parameters: Vec<Parameter>,
    /// For each side, the extreme amounts rounded down and up. Those that are equal are shared.
    ends: [[Arc<Query>; 2]; 2],
}

/// A product of parameters, times a function or reward.
pub(crate) struct PayoffTerm {
    /// Distinct, and empty for the constant term.
    pub parameters: Vec<Parameter>,
    /// The exact coefficient lies between these two, amount by amount.
    pub down: Query,
    pub up: Query,
}

impl From<Query> for UncertainQuery {
    fn from(query: Query) -> Self {
        let query = Arc::new(query);
        let ends = [(); 2].map(|()| [query.clone(), query.clone()]);
        Self { payoffs: Vec::new(), parameters: Vec::new(), ends }
    }
}

impl UncertainQuery {
    /// The query in which each amount lies anywhere between its values in `low` and in `high`.
    pub fn between(low: Query, high: Query) -> Result<Self> {
        let range = Parameter::new(0.0, 1.0)?;
        let low = Self::from(low).with_factor(&Multiplier::Complement(range.clone()))?;
        low.plus(&Self::from(high).with_factor(&Multiplier::Range(range))?)
    }

    /// The sum of the two functions or rewards. All else in the queries must be the same.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let (own, others) = (self.payoffs()?, other.payoffs()?);
        let is_by_phase = |query: &Self| matches!(query.shape(), Query::ByPhase(_));
        let differ = |(a, b): (&Arc<Payoff>, &Arc<Payoff>)| a.size != b.size || a.shape != b.shape;
        if is_by_phase(self) != is_by_phase(other)
            || own.len() != others.len()
            || own.iter().zip(&others).any(differ)
        {
            let problem = "the queries differ in more than their amounts; give them the same kind, \
                           states, events, discount and phases";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        let sum = |(mut payoff, other): (Arc<Payoff>, Arc<Payoff>)| {
            Arc::make_mut(&mut payoff).summands.extend_from_slice(&other.summands);
            payoff
        };
        self.paying(own.into_iter().zip(others).map(sum).collect())
    }

    /// The function or reward times a `parameter` that it doesn't have yet.
    pub fn times(&self, parameter: &Parameter) -> Result<Self> {
        self.with_factor(&Multiplier::Parameter(parameter.clone()))
    }

    /// The function or reward times a number. With −1, [`plus`](Self::plus) subtracts.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        check_value("factor", factor)?;
        self.changed(|summands| summands.iter_mut().for_each(|own| own.weight *= rational(factor)))
    }

    /// The distinct parameters, in order of appearance.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The query with a plain range in place of each parameter, which is still one number within an amount.
    pub fn narrowed(&self, range_of: impl Fn(&Parameter) -> [f64; 2]) -> Result<Self> {
        if self.parameters.is_empty() {
            return Ok(self.clone());
        }
        let mut ranges = HashMap::new();
        for parameter in &self.parameters {
            let [low, high] = range_of(parameter);
            ranges.insert(parameter, Parameter::new(low, high)?);
        }
        self.changed(|summands| {
            for factor in summands.iter_mut().flat_map(|summand| &mut summand.factors) {
                if let Multiplier::Parameter(parameter) = factor {
                    *factor = Multiplier::Range(ranges[&*parameter].clone());
                }
            }
        })
    }

    /// The query with each amount at its extreme on this `side`, rounded down and rounded up. The two are one
    /// object if they are equal.
    pub(crate) fn ends(&self, side: Side) -> [&Query; 2] {
        self.ends[side as usize].each_ref().map(|query| &**query)
    }

    /// Whether some amount has more than one value.
    pub(crate) fn varies(&self) -> bool {
        let [lower, upper] = &self.ends;
        lower.iter().zip(upper).any(|(a, b)| !Arc::ptr_eq(a, b))
    }

    /// A query that differs from this one only in its amounts.
    pub(crate) fn shape(&self) -> &Query {
        &self.ends[0][0]
    }

    /// The payoff as a polynomial in the parameters, with the constant term first. At any values of the parameters,
    /// each amount of it is the extreme over the ranges on this `side`.
    ///
    /// It is an error if the end that a range must take for that depends on those values.
    pub(crate) fn terms(&self, side: Side) -> Result<Vec<PayoffTerm>> {
        if self.parameters.is_empty() {
            let [down, up] = self.ends(side).map(Query::clone);
            return Ok(vec![PayoffTerm { parameters: Vec::new(), down, up }]);
        }
        let columns = each_once(&self.payoffs, |payoff| {
            payoff.coefficients(&self.parameters, side).map(Arc::new)
        })?;
        let mut monomials = BTreeSet::from([Monomial::new()]);
        monomials.extend(columns.iter().flat_map(|own| own.keys()).cloned());
        let term = |monomial: Monomial| {
            let [down, up] = [0, 1].map(|way| {
                let phases = columns.iter().zip(&self.payoffs).map(|(own, payoff)| {
                    own.get(&monomial).map_or_else(|| payoff.zero(), |both| both[way].clone())
                });
                self.shape().with_phases(phases.collect())
            });
            let parameters = monomial.iter().map(|&i| self.parameters[i].clone()).collect();
            PayoffTerm { parameters, down, up }
        };
        Ok(monomials.into_iter().map(term).collect())
    }

    /// The query with other parameters in the place of some.
    #[cfg(feature = "python")]
    pub(crate) fn replacing(&self, changes: &HashMap<Parameter, Parameter>) -> Result<Self> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        self.changed(|summands| {
            for factor in summands.iter_mut().flat_map(|summand| &mut summand.factors) {
                if let Multiplier::Parameter(old) = factor
                    && let Some(new) = changes.get(old)
                {
                    old.clone_from(new);
                }
            }
        })
    }

    /// As [`Query::ByPhase`].
    #[cfg(feature = "python")]
    pub(crate) fn by_phase(phases: &[&Self]) -> Result<Self> {
        let of = |side: usize, way: usize| {
            Query::ByPhase(phases.iter().map(|own| Query::clone(&own.ends[side][way])).collect())
        };
        if phases.iter().all(|phase| phase.payoffs.is_empty()) {
            return Ok(of(0, 0).into());
        }
        let payoffs =
            phases.iter().map(|phase| phase.payoffs()).collect::<Result<Vec<_>>>()?.concat();
        let ends = shared([0, 1].map(|side| [0, 1].map(|way| of(side, way))));
        Ok(Self { parameters: parameters_of(&payoffs), payoffs, ends })
    }

    /// The query with more `summands` in every phase.
    #[cfg(feature = "python")]
    pub(crate) fn with_summands(&self, summands: &[Summand]) -> Result<Self> {
        self.changed(|own| own.extend_from_slice(summands))
    }

    fn with_factor(&self, factor: &Multiplier) -> Result<Self> {
        self.changed(|summands| {
            summands.iter_mut().for_each(|own| own.factors.push(factor.clone()))
        })
    }

    fn changed(&self, change: impl Fn(&mut Vec<Summand>)) -> Result<Self> {
        self.paying(each_once(&self.payoffs()?, |payoff| {
            let mut payoff = payoff.clone();
            change(&mut payoff.summands);
            Ok(Arc::new(payoff))
        })?)
    }

    fn payoffs(&self) -> Result<Vec<Arc<Payoff>>> {
        if self.payoffs.is_empty() {
            return self.shape().phases().iter().map(|own| Payoff::of(own).map(Arc::new)).collect();
        }
        Ok(self.payoffs.clone())
    }

    /// The query with the same phases, and other `payoffs`.
    fn paying(&self, payoffs: Vec<Arc<Payoff>>) -> Result<Self> {
        let parameters = parameters_of(&payoffs);
        let mut phases: [[Vec<Query>; 2]; 2] = Default::default();
        for ends in each_once(&payoffs, |payoff| payoff.ends(&parameters))? {
            let lists = phases.iter_mut().flatten();
            lists.zip(ends.into_iter().flatten()).for_each(|(list, query)| list.push(query));
        }
        let ends = shared(phases.map(|side| side.map(|own| self.shape().with_phases(own))));
        Ok(Self { payoffs, parameters, ends })
    }
}

fn parameters_of(payoffs: &[Arc<Payoff>]) -> Vec<Parameter> {
    let mut seen = HashSet::new();
    let all = payoffs.iter().flat_map(|payoff| payoff.parameters());
    all.filter(|&parameter| seen.insert(parameter)).cloned().collect()
}

/// The result for each of the `payoffs`. Phases that share one share the work.
fn each_once<T: Clone>(
    payoffs: &[Arc<Payoff>],
    result: impl Fn(&Payoff) -> Result<T>,
) -> Result<Vec<T>> {
    let (mut results, mut firsts) = (Vec::<T>::new(), HashMap::new());
    for (i, payoff) in payoffs.iter().enumerate() {
        let first = *firsts.entry(Arc::as_ptr(payoff)).or_insert(i);
        results.push(if first == i { result(payoff)? } else { results[first].clone() });
    }
    Ok(results)
}

/// The same queries, with one object for those that are equal.
fn shared(ends: [[Query; 2]; 2]) -> [[Arc<Query>; 2]; 2] {
    let mut distinct: Vec<Arc<Query>> = Vec::new();
    let mut share = |query: Query| {
        distinct.iter().find(|held| ***held == query).cloned().unwrap_or_else(|| {
            distinct.push(Arc::new(query));
            distinct[distinct.len() - 1].clone()
        })
    };
    ends.map(|side| side.map(&mut share))
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::numeric::testing::exact;

    fn function(values: [f64; 2]) -> Query {
        Query::Expectation(values.to_vec())
    }

    fn values(query: &Query) -> Vec<f64> {
        query.payoff().unwrap().rates
    }

    #[test]
    fn each_end_lies_between_the_two_floats_next_to_it() -> Result<()> {
        let price = Parameter::new(0.3, 0.7)?;
        let query = UncertainQuery::from(function([0.1, -0.1])).times(&price)?;
        for (side, prices) in [(Side::Lower, [0.3, 0.7]), (Side::Upper, [0.7, 0.3])] {
            let [down, up] = query.ends(side).map(values);
            for (x, amount) in [0.1, -0.1].into_iter().enumerate() {
                let end: RBig = exact(amount) * exact(prices[x]);
                assert!(exact(down[x]) < end && end < exact(up[x]) && up[x] == down[x].next_up());
            }
        }
        Ok(())
    }

    #[test]
    fn a_range_takes_the_end_that_is_extreme_for_all_values_of_the_parameters() -> Result<()> {
        // (1 − share) times a range, whose two terms must take the same end.
        let share = Parameter::new(0.25, 1.0)?;
        let range = UncertainQuery::between(function([1.0, -5.0]), function([2.0, -3.0]))?;
        let query = range.plus(&range.times(&share)?.scaled(-1.0)?)?;
        for (side, end) in [(Side::Lower, [1.0, -5.0]), (Side::Upper, [2.0, -3.0])] {
            let terms = query.terms(side)?;
            let found: Vec<_> =
                terms.iter().map(|term| (&term.parameters[..], values(&term.down))).collect();
            let negated = end.map(|amount: f64| -amount).to_vec();
            assert_eq!(found, [(&[][..], end.to_vec()), (query.parameters(), negated)]);
            assert!(terms.iter().all(|term| term.down == term.up));
        }
        Ok(())
    }

    #[test]
    fn a_range_times_a_parameter_of_both_signs_has_ends_but_no_terms() -> Result<()> {
        let range = UncertainQuery::between(function([0.0, 1.0]), function([0.0, 2.0]))?;
        let query = range.times(&Parameter::new(-1.0, 3.0)?)?;
        assert_eq!(values(query.ends(Side::Lower)[0]), [0.0, -2.0]);
        assert!(matches!(query.terms(Side::Lower), Err(Error::State { state: 1, .. })));
        Ok(())
    }
}
