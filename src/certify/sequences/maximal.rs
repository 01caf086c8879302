//! What is proved about the maximal sequences, and the test of one more state of a sequence.

use super::debts::{Branching, Futures};
use super::duel::{Duel, OwnMove};
use super::logarithm::Log;
use super::threats::{Contest, Spend, Threats};
use super::trellis::{StatesByTime, Trellis};
use crate::runtime::{Halting, checkpoint};

/// A set of sequences that holds every maximal one. It only ever shrinks.
pub(crate) struct Maximal {
    trellis: Trellis,
    futures: Futures,
    /// No maximal sequence leaves these states.
    candidates: StatesByTime,
    is_markov: bool,
    /// Those of the last round of the Markov reading that came to its end.
    threats: Option<Threats>,
}

/// All that the rest of a sequence needs to know of its beginning.
pub(super) enum Footing {
    Debt(Log),
    /// One for each of the candidates at its last time.
    Leads(Vec<Log>),
}

impl Maximal {
    /// The sequences of the general reading, or else the first time whose evidence is impossible.
    pub fn new(trellis: Trellis) -> Result<Self, Option<usize>> {
        let futures = Futures::new(&trellis);
        let candidates = futures.candidates(&trellis);
        if candidates.at(0).is_empty() {
            return Err(trellis.first_impossible());
        }
        Ok(Self { trellis, futures, candidates, is_markov: false, threats: None })
    }

    /// Those of the Markov reading, which are among them. The candidates stay as they are.
    pub fn for_markov_processes(self) -> Self {
        Self { is_markov: true, ..self }
    }

    /// One round of the Markov reading, which drops candidates. It changes nothing if it is halted.
    /// Returns whether it merged vectors.
    pub fn narrow(&mut self, contest: Contest, spend: &mut Spend) -> Halting<bool> {
        assert!(self.is_markov);
        let mut threats = Threats::new(&self.trellis, &self.candidates, contest, spend)?;
        self.candidates = threats.candidates(&self.trellis, spend)?;
        Ok(self.threats.insert(threats).has_merged)
    }

    pub fn trellis(&self) -> &Trellis {
        &self.trellis
    }

    pub fn candidates(&self) -> &StatesByTime {
        &self.candidates
    }

    /// The greatest product of upper bounds along a sequence that goes on from `state` at `time`.
    pub fn best_future(&self, time: usize, state: u32) -> Log {
        self.futures.at(time)[state as usize].most
    }

    pub fn contains(&self, sequence: &[usize]) -> bool {
        let step = |(source, footing), (time, &state): (usize, &usize)| {
            let state = u32::try_from(state).ok()?;
            self.candidates.at(time).binary_search(&state).ok()?;
            Some((state, self.after(time, source, &footing, state)?))
        };
        sequence.len() == self.trellis.times()
            && sequence.iter().enumerate().try_fold((0, self.at_start()), step).is_some()
    }

    pub(super) fn at_start(&self) -> Footing {
        if self.is_markov { Footing::Leads(Vec::new()) } else { Footing::Debt(Log::ZERO) }
    }

    /// The footing after a move from `source` to the candidate `target`, unless that is dropped.
    pub(super) fn after(
        &self,
        time: usize,
        source: u32,
        footing: &Footing,
        target: u32,
    ) -> Option<Footing> {
        let mut found = None;
        self.extend(time, source, footing, &[target], |_, footing| found = Some(footing));
        found
    }

    /// Calls `keep` for each move from `source` to one of the candidates `targets` at `time`, unless
    /// all the sequences that begin so are proved to be beaten.
    pub(super) fn extend(
        &self,
        time: usize,
        source: u32,
        footing: &Footing,
        targets: &[u32],
        mut keep: impl FnMut(OwnMove, Footing),
    ) {
        let row = self.trellis.moves(time).row(source as usize);
        let moves = row.among(targets).map(|(i, to)| OwnMove { target: targets[i], to });
        match footing {
            &Footing::Debt(debt) => {
                let fork = Branching::new(row, self.futures.at(time), debt);
                checkpoint(1 + row.listed().size_hint().0);
                for own in moves {
                    checkpoint(1);
                    let (target, due) =
                        (own.target as usize, fork.due(own.target as usize, own.to));
                    if let Some(debt) = self.futures.debt(&self.trellis, time, target, due) {
                        keep(own, Footing::Debt(debt));
                    }
                }
            }
            Footing::Leads(leads) => {
                let rivals = self.candidates.at(time);
                let duel = Duel::new(&self.trellis, time, self.candidates.before(time), rivals);
                let mut carried = Vec::new();
                duel.carry(leads, row, &mut carried);
                checkpoint(duel.work());
                for own in moves {
                    checkpoint(leads.len() + rivals.len());
                    let mut next = Vec::new();
                    if duel.advance(leads, &carried, own, &mut next)
                        && self.may_go_on(time, own.target, &next)
                    {
                        keep(own, Footing::Leads(next));
                    }
                }
            }
        }
    }

    fn may_go_on(&self, time: usize, state: u32, leads: &[Log]) -> bool {
        let has_lost =
            time + 1 == self.trellis.times() && leads.iter().any(|&lead| lead > Log::ONE);
        let allow = |threats: &Threats| threats.allow(time, state, self.candidates.at(time), leads);
        !has_lost && self.threats.as_ref().is_none_or(allow)
    }
}
