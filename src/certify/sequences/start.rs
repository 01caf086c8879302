//! The first state of a sequence, as one more move. See Lemma "Bounds on moves".

use super::marginals::Marginals;
use super::steps::{Probabilities, high_end_of_rest};
use crate::numeric::Enclosure;
use crate::query::Law;
use crate::runtime::checkpoint;

/// The row that leads to the first observation, for a chain that starts by `law`. The `rows` lead
/// there from each state. The result lists each of its states.
pub(crate) fn start_row(law: &Law, rows: &[Probabilities]) -> Probabilities {
    let states = rows.len();
    // For each target, the law's entries that list it. The high ends are less the row's rest.
    let mut columns: Vec<Vec<(usize, Enclosure)>> = vec![Vec::new(); states + 1];
    for (entry, &state) in law.states().iter().enumerate() {
        if law.intervals[entry][1] > 0.0 {
            checkpoint(1 + rows[state].len());
            let rest = high_end_of_rest(&rows[state], states);
            for &(y, ends) in &rows[state] {
                let shift = if y as usize == states { 0.0 } else { rest };
                let excess = Enclosure::point(ends.high) - Enclosure::point(shift);
                columns[y as usize].push((entry, Enclosure::new(ends.low, excess.high)));
            }
        }
    }
    let marginals = Marginals::new(&law.intervals, law.total);
    let rest = Enclosure::new(0.0, marginals.means(&columns[states]).high);
    let listed = (0..).zip(&columns[..states]);
    let possible = listed.filter(|(_, column)| rest.high > 0.0 || !column.is_empty());
    possible.map(|(y, column)| (y, marginals.means(column) + rest)).collect()
}
