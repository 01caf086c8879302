//! A function or reward as an exact sum of products, and the floats that enclose each of its amounts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use dashu_ratio::RBig;
use smallvec::SmallVec;

use super::amounts::{AmountTable, Share};
use super::multilinear::{Monomial, Multilinear};
use super::{Query, Reward, Side};
use crate::error::{Error, ErrorKind, Result, check_length, check_value};
use crate::model::Parameter;
use crate::numeric::{Enclosure, rounded};
use crate::runtime::checkpoint;

/// Many states tend to earn alike, so this many results are kept.
const MOST_REMEMBERED: usize = 1 << 14;

/// An uncertain number that multiplies a reward.
#[derive(Debug, Clone)]
pub(crate) enum Multiplier {
    Parameter(Parameter),
    /// A number in this range that is never constant: each amount picks its own.
    Range(Parameter),
    /// One minus such a number. With the range from 0 to 1, the two weigh the ends of any interval.
    Complement(Parameter),
}

impl Multiplier {
    fn unknown(&self) -> &Parameter {
        let (Self::Parameter(unknown) | Self::Range(unknown) | Self::Complement(unknown)) = self;
        unknown
    }
}

/// A reward, times an exact weight and some factors.
#[derive(Debug, Clone)]
pub(crate) struct Summand {
    pub weight: RBig,
    pub factors: Vec<Multiplier>,
    /// It may have no rates, in place of zeros.
    pub reward: Arc<Reward>,
}

impl Summand {
    /// The weight times the factors, where each unknown has its `index`.
    fn polynomial(&self, index: &HashMap<&Parameter, usize>) -> Multilinear {
        let mut terms = vec![(Monomial::new(), self.weight.clone())];
        for factor in &self.factors {
            let times_unknown = |(own, a): &(Monomial, RBig)| {
                let mut monomial = own.clone();
                monomial.push(index[factor.unknown()]);
                monomial.sort_unstable();
                (monomial, a.clone())
            };
            let products: Vec<_> = terms.iter().map(times_unknown).collect();
            match factor {
                Multiplier::Complement(_) => {
                    terms.extend(products.into_iter().map(|(m, a)| (m, -a)))
                }
                _ => terms = products,
            }
        }
        let mut polynomial = Multilinear::default();
        terms.into_iter().for_each(|(monomial, a)| polynomial.add(monomial, a));
        polynomial
    }

    /// The range of which this is a plain end, and whether it is the high one.
    fn end_of_range(&self) -> Option<(&Parameter, bool)> {
        let (range, is_high) = match &self.factors[..] {
            [Multiplier::Range(range)] => (range, true),
            [Multiplier::Complement(range)] => (range, false),
            _ => return None,
        };
        (self.weight.is_one() && range.range() == [0.0, 1.0]).then_some((range, is_high))
    }
}

/// What one phase's query pays.
#[derive(Debug, Clone)]
pub(super) struct Payoff {
    /// The query without any amounts.
    pub shape: Query,
    /// The number of rates, or of the function's values.
    pub size: usize,
    pub summands: Vec<Summand>,
}

impl Payoff {
    pub fn of(query: &Query) -> Result<Self> {
        let reward = Arc::new(query.payoff()?);
        Ok(Self {
            shape: query.with_payoff(Reward::new(Vec::new())),
            size: reward.rates.len(),
            summands: vec![Summand { weight: RBig::ONE, factors: Vec::new(), reward }],
        })
    }

    /// Each parameter, as often as it occurs.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.summands.iter().flat_map(|summand| &summand.factors).filter_map(|factor| {
            let Multiplier::Parameter(parameter) = factor else { return None };
            Some(parameter)
        })
    }

    /// For each [`Side`], the query with the extreme amounts rounded down, and with them rounded up.
    pub fn ends(&self, parameters: &[Parameter]) -> Result<[[Query; 2]; 2]> {
        let amounts = Amounts::new(self, parameters)?;
        let mut remembered: HashMap<SmallVec<[(usize, u64); 4]>, [Enclosure; 2]> = HashMap::new();
        let mut found = Vec::with_capacity(amounts.table.count());
        for (row, shares) in amounts.table.rows().enumerate() {
            checkpoint(1 + shares.len());
            if let Some(ends) = self.plain_ends(shares) {
                found.push(ends.map(Enclosure::point));
                continue;
            }
            let key = shares.iter().map(|&(i, share)| (i, share.to_bits())).collect();
            found.push(match remembered.get(&key) {
                Some(&ends) => ends,
                None => {
                    let extremes = amounts.polynomial(shares).extremes(&amounts.ranges);
                    let ends = extremes.map_err(|error| self.placed(error, row))?.map(rounded);
                    if remembered.len() < MOST_REMEMBERED {
                        remembered.insert(key, ends);
                    }
                    ends
                }
            });
        }
        Ok([0, 1].map(|side| amounts.queries(found.iter().map(|ends| ends[side]))))
    }

    /// The extremes of an amount that is a float, or a range between two floats.
    fn plain_ends(&self, shares: &[Share]) -> Option<[f64; 2]> {
        let own = |share: &Share| &self.summands[share.0];
        let ordered = |a: f64, b: f64| [a.min(b), a.max(b)];
        match shares {
            [] => Some([0.0; 2]),
            [only] if own(only).factors.is_empty() => {
                own(only).weight.is_one().then_some([only.1; 2])
            }
            [only] => own(only).end_of_range().map(|_| ordered(only.1, 0.0)),
            [one, other] => {
                let (a, b) = (own(one).end_of_range()?, own(other).end_of_range()?);
                (a.0 == b.0 && a.1 != b.1).then(|| ordered(one.1, other.1))
            }
            _ => None,
        }
    }

    /// The coefficient of each product of the `parameters`, by their indices, rounded down and up. The ranges
    /// have the ends that are extreme on this `side`: Lemma "Settled range".
    pub fn coefficients(
        &self,
        parameters: &[Parameter],
        side: Side,
    ) -> Result<BTreeMap<Monomial, [Query; 2]>> {
        let amounts = Amounts::new(self, parameters)?;
        let zeros = || vec![Enclosure::ZERO; amounts.table.count()];
        let mut columns = BTreeMap::new();
        for (row, shares) in amounts.table.rows().enumerate() {
            let settled = amounts.settled(amounts.polynomial(shares), parameters.len(), side);
            for (monomial, a) in settled.map_err(|error| self.placed(error, row))?.terms() {
                columns.entry(monomial.clone()).or_insert_with(zeros)[row] = rounded(a.clone());
            }
        }
        let queries = |(key, column): (_, Vec<_>)| (key, amounts.queries(column.iter().copied()));
        Ok(columns.into_iter().map(queries).collect())
    }

    /// The query that pays nothing.
    pub fn zero(&self) -> Query {
        self.shape.with_payoff(Reward::new(vec![0.0; self.size]))
    }

    /// The `error` in the amount of a `row`, with the state if it has one.
    fn placed(&self, error: Error, row: usize) -> Error {
        let is_state = row < self.size && !matches!(self.shape, Query::JointExpectation { .. });
        if is_state { error.in_state(row) } else { error }
    }

    fn check(&self, summand: &Summand) -> Result<()> {
        let Summand { factors, reward, .. } = summand;
        if !reward.rates.is_empty() {
            check_length("reward", reward.rates.len(), self.size)?;
        }
        let phases: BTreeSet<usize> = reward.at_jumps.iter().map(|(phase, _)| *phase).collect();
        let is_odd = |own: &Reward| ![0, self.size].contains(&own.rates.len());
        if phases.len() < reward.at_jumps.len() || reward.at_jumps.iter().any(|at| is_odd(&at.1)) {
            let problem = "a jump between phases needs a single reward, with a 0 for each state";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        for (i, factor) in factors.iter().enumerate() {
            if factors[..i].iter().any(|other| other.unknown() == factor.unknown()) {
                let problem = format!(
                    "the parameter in {:?} times itself isn't affine; make the product a parameter \
                     of its own",
                    factor.unknown().range()
                );
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
        }
        Ok(())
    }
}

/// The amounts of a payoff, as polynomials in its parameters and then its ranges.
struct Amounts<'a> {
    shape: &'a Query,
    table: AmountTable,
    /// What multiplies each summand's reward.
    weights: Vec<Multilinear>,
    /// The ends of each unknown.
    ranges: Vec<[RBig; 2]>,
}

impl<'a> Amounts<'a> {
    fn new(payoff: &'a Payoff, parameters: &[Parameter]) -> Result<Self> {
        let summands = &payoff.summands;
        summands.iter().try_for_each(|summand| payoff.check(summand))?;
        let rewards: Vec<&Reward> = summands.iter().map(|summand| &*summand.reward).collect();
        let table = AmountTable::new(payoff.size, &rewards);
        let is_reward = matches!(payoff.shape, Query::Accumulated(_) | Query::TimeAverage(_));
        let what = if is_reward { "reward" } else { "function" };
        for (row, shares) in table.rows().enumerate() {
            let checked = shares.iter().try_for_each(|share| check_value(what, share.1));
            checked.map_err(|error| payoff.placed(error, row))?;
        }

        let factors = summands.iter().flat_map(|summand| &summand.factors);
        let (mut index, mut ranges) = (HashMap::new(), Vec::new());
        for unknown in parameters.iter().chain(factors.map(Multiplier::unknown)) {
            index.entry(unknown).or_insert_with(|| {
                ranges.push(unknown.range().map(rational));
                ranges.len() - 1
            });
        }
        let weights = summands.iter().map(|summand| summand.polynomial(&index)).collect();
        Ok(Self { shape: &payoff.shape, table, weights, ranges })
    }

    fn polynomial(&self, shares: &[Share]) -> Multilinear {
        let mut sum = Multilinear::default();
        for &(summand, share) in shares {
            let share = rational(share);
            self.weights[summand].terms().for_each(|(own, a)| sum.add(own.clone(), a * &share));
        }
        sum
    }

    /// The `amount` with each range at its end on this `side`. The first range has the index `parameters`.
    fn settled(
        &self,
        mut amount: Multilinear,
        parameters: usize,
        side: Side,
    ) -> Result<Multilinear> {
        loop {
            let open: BTreeSet<usize> = amount.unknowns().filter(|&i| i >= parameters).collect();
            if open.is_empty() {
                return Ok(amount);
            }
            if amount.unknowns().all(|i| i >= parameters) {
                let mut constant = Multilinear::default();
                constant
                    .add(Monomial::new(), amount.extremes(&self.ranges)?[side as usize].clone());
                return Ok(constant);
            }
            let mut is_stuck = true;
            for range in open {
                let [least, most] = amount.slope(range).extremes(&self.ranges)?;
                let is_rising = least >= RBig::ZERO;
                if is_rising || most <= RBig::ZERO {
                    let end = usize::from(is_rising == (side == Side::Upper));
                    (amount, is_stuck) = (amount.at(range, &self.ranges[range][end]), false);
                }
            }
            if is_stuck {
                let problem = "a range in the reward multiplies parameters whose product can have \
                               either sign; make the range a parameter too";
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
        }
    }

    /// The queries with the low and with the high ends of the `amounts`.
    fn queries(&self, amounts: impl Iterator<Item = Enclosure> + Clone) -> [Query; 2] {
        let (low, high) = (amounts.clone().map(|each| each.low), amounts.map(|each| each.high));
        [self.table.reward(low), self.table.reward(high)].map(|own| self.shape.with_payoff(own))
    }
}

/// A float that has been checked to be finite.
pub(super) fn rational(value: f64) -> RBig {
    RBig::try_from(value).expect("the number is finite")
}
