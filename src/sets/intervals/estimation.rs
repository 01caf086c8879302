//! Sets learnt from counts. Beside the transitions that were seen, each state has `strength`
//! imagined ones that may go anywhere, so a row is precise but for one entry and stays sparse.
//! See Lemma "Contamination and counts".

use super::set::Intervals;
use crate::error::{Error, ErrorKind, Result, check_amount, check_length};
use crate::numeric::DoubleDouble;
use crate::sets::last_bits::holding_underflow;
use crate::sets::row_set::RowSet;
use crate::sets::rows::Rows;
use crate::sets::time::Time;
use crate::sets::total::ANY_TOTAL;
use crate::sets::validation::prepare_entries;

impl Intervals {
    /// Walley's imprecise Dirichlet model: the rows `(counts + strength * a) / (total + strength)`
    /// for every distribution `a`. A state without counts may go anywhere.
    ///
    /// Counts of the same transition add up, so a path needs no tallying:
    ///
    /// ```
    /// use imarkov::{Chain, Intervals, Options, Rows};
    ///
    /// let path = [0, 0, 1, 0, 1, 1];
    /// let counts = Rows::new(2, path.windows(2).map(|step| (step[0], step[1], 1.0)))?;
    /// let chain = Chain::new(Intervals::estimated_probabilities(counts, 1.0)?)?;
    ///
    /// let next = chain.expectation(&[0.0, 1.0], &[1.0], &Options::default())?;
    /// assert!(next.lower[0].contains(0.5) && next.upper[0].contains(0.75));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn estimated_probabilities(counts: Rows<f64>, strength: f64) -> Result<Self> {
        estimated(Time::Discrete, &counts, strength, |x| {
            let total = counts.row(x).1.iter().copied().sum::<DoubleDouble>();
            Ok(if total.head > 0.0 {
                Scale { imagined: strength, divisor: (total + strength).head }
            } else {
                Scale { imagined: 1.0, divisor: 1.0 }
            })
        })
    }

    /// The rates `(counts + strength * a) / time_spent` for every distribution `a`, whose mass on
    /// the state itself has no effect. A state in which the time is infinite is absorbing.
    ///
    /// A rate `q` has the likelihood `qⁿ exp(-q T)`, so under a Gamma(`strength * a`, `β`) prior
    /// its posterior mean is `(n + strength * a) / (T + β)`. The set has `β = 0`, which keeps it
    /// free of the unit of time and makes it the limit of the discrete model as the steps get
    /// short.
    pub fn estimated_rates(counts: Rows<f64>, time_spent: &[f64], strength: f64) -> Result<Self> {
        check_length("list of times spent", time_spent.len(), counts.states())?;
        estimated(Time::Continuous, &counts, strength, |x| {
            check_time_spent(&counts, x, time_spent[x])?;
            Ok(Scale { imagined: strength, divisor: time_spent[x] })
        })
    }

    /// The same set, but the states marked in `absorbing` are never left.
    pub fn with_absorbing(self, absorbing: &[bool]) -> Result<Self> {
        check_length("list of absorbing states", absorbing.len(), self.states())?;
        let mut rows = Rows::empty();
        let mut totals = Vec::new();
        for (x, &absorbs) in absorbing.iter().enumerate() {
            if !absorbs {
                self.rows.iter(x).for_each(|(y, ends)| rows.push(y as u32, ends));
            } else if self.time() == Time::Discrete {
                rows.push(x as u32, [1.0; 2]);
            }
            rows.end_row();
            totals.push(if absorbs { ANY_TOTAL } else { self.total(x) });
        }
        Ok(Self::with_totals(self.time(), rows, totals))
    }
}

/// Checks the `time` spent in the state `x`, which is infinite if that is absorbing.
pub(super) fn check_time_spent(counts: &Rows<f64>, x: usize, time: f64) -> Result<()> {
    let problem = match time {
        0.0 => {
            "no time was spent in it, so nothing bounds its rates; give it a positive time, or an \
             infinite one if it is absorbing, or leave it out"
        }
        f64::INFINITY if counts.iter(x).any(|(y, count)| y != x && count > 0.0) => {
            "an infinite time makes it absorbing, but it was seen to leave; give the time for which \
             it was watched"
        }
        f64::INFINITY => return Ok(()),
        _ => return check_amount("time spent", time),
    };
    Err(Error::new(ErrorKind::InvalidNumber, problem))
}

/// How one state's counts become a row.
struct Scale {
    /// The count that may go anywhere.
    imagined: f64,
    divisor: f64,
}

fn estimated(
    time: Time,
    counts: &Rows<f64>,
    strength: f64,
    scale: impl Fn(usize) -> Result<Scale>,
) -> Result<Intervals> {
    check_amount("strength", strength)?;
    let mut rows = Rows::empty();
    for x in 0..counts.states() {
        let mut seen: Vec<(usize, f64)> = counts.iter(x).collect();
        for &(y, count) in &seen {
            check_amount("count", count).map_err(|error| error.on_transition(x, y))?;
        }
        let Scale { imagined, divisor } = scale(x).map_err(|error| error.in_state(x))?;
        seen.push((counts.states(), imagined));
        seen.sort_by_key(|entry| entry.0);
        for same in seen.chunk_by(|a, b| a.0 == b.0) {
            let count = same.iter().map(|entry| entry.1).sum::<DoubleDouble>().head;
            if count > 0.0 && divisor.is_finite() {
                rows.push(same[0].0 as u32, holding_underflow([count / divisor; 2]));
            }
        }
        rows.end_row();
    }
    // The rows are within three roundings of exact ones, so rescaling them could only add error.
    Ok(Intervals::independent(time, prepare_entries(time, rows)?))
}
