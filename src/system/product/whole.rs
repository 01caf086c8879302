//! Explores all the states that a circuit can reach.

use super::circuit::Circuit;
use super::explored::Explored;
use super::explorer::{Explorer, Span};
use super::listing::Listing;
use super::refinement::exchanges;
use super::remarks::Remarks;
use crate::error::{Error, ErrorKind, Result};
use crate::sets::Rows;

/// The most states of a product chain.
pub(crate) const MOST_PRODUCT_STATES: usize = 2_000_000;

/// For each state that is allowed, the most entries of the matrices, words of the states, and
/// events, on average.
const MOST_ENTRIES_EACH: usize = 30;
const MOST_WORDS_EACH: usize = 16;
const MOST_EVENTS_EACH: usize = 200;

/// How a circuit is to be explored.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Itinerary {
    pub span: Span,
    /// Which nodes are alike, if states that are symmetric may be merged.
    pub classes: Option<Vec<usize>>,
    /// How many parameters the tree has.
    pub parameters: usize,
}

impl Circuit {
    /// The product chain, unless it has over `most` states.
    pub fn explore(&self, plan: &Itinerary, most: usize) -> Result<Explored> {
        self.explore_with(&mut self.explorer(plan), most)
    }

    /// The same, with what sets each state apart.
    pub fn explore_with_remarks(
        &self,
        plan: &Itinerary,
        most: usize,
    ) -> Result<(Explored, Remarks)> {
        let mut explorer = self.explorer(plan);
        let explored = self.explore_with(&mut explorer, most)?;
        let mut remarks = Remarks::default();
        (0..explored.states() as u32)
            .for_each(|state| remarks.add(self, &explorer.table().slots(state)));
        Ok((explored, remarks))
    }

    pub fn explorer(&self, plan: &Itinerary) -> Explorer<'_> {
        let exchanges =
            plan.classes.as_ref().map_or(Vec::new(), |classes| exchanges(self, classes));
        Explorer::new(self, plan.span, exchanges, plan.parameters)
    }

    fn explore_with(&self, explorer: &mut Explorer, most: usize) -> Result<Explored> {
        let mut listing = Listing::new(self, explorer.start()?)?;
        while listing.rates.states() < explorer.table().len() {
            let state = listing.rates.states() as u32;
            let row = explorer.row(state)?;
            listing.add(explorer, state, row, |target| target)?;
            let entries =
                listing.rates.stored() + listing.jumps.iter().map(Rows::stored).sum::<usize>();
            if explorer.table().len() > most
                || entries > most * MOST_ENTRIES_EACH
                || explorer.table().size() > most * MOST_WORDS_EACH
                || explorer.table().len() * self.events.len() > most * MOST_EVENTS_EACH
            {
                return Err(self.too_large(most));
            }
        }
        Ok(listing.finished(explorer, |state| state))
    }

    pub fn too_large(&self, most: usize) -> Error {
        let (first, _) = self.components().next().expect("a circuit has a component");
        let problem = format!(
            "this needs the product chain of {} and {} others, which is past the limit of {most} \
             states or of memory; ask for the probability of one event, or simplify the tree",
            self.nodes[first].title(),
            self.components().count() - 1
        );
        Error::new(ErrorKind::TooLarge, problem)
    }
}
