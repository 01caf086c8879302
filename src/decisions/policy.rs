//! What a controller does, at all times or as the time runs out.

use std::sync::Arc;

/// An action for each state, which may change with the time. A clone shares its memory.
#[derive(Debug, Clone)]
pub struct Policy {
    history: Arc<ActionHistory>,
    part: HistoryPart,
}

/// The part of a history that makes one policy.
#[derive(Debug, Clone, Copy)]
pub(super) struct HistoryPart {
    /// How many of the turns it takes. It keeps the actions after those until the `horizon`.
    turns: usize,
    horizon: f64,
}

/// The actions by the time that is left, which serve every horizon.
#[derive(Debug, Clone)]
pub(super) struct ActionHistory {
    /// Those of the last moments.
    last: Vec<usize>,
    /// Each time to go from which some states act otherwise, in increasing order.
    turns: Vec<(f64, Vec<ActionSwitch>)>,
}

/// A state's action with a little less time to go, and with a little more.
#[derive(Debug, Clone, Copy)]
pub(super) struct ActionSwitch {
    pub state: usize,
    pub later: usize,
    pub earlier: usize,
}

impl ActionHistory {
    pub fn new(last: Vec<usize>) -> Self {
        Self { last, turns: Vec::new() }
    }

    /// All of it so far, up to a `horizon` that is beyond its last turn.
    pub fn so_far(&self, horizon: f64) -> HistoryPart {
        HistoryPart { turns: self.turns.len(), horizon }
    }

    /// Notes the `switches` that hold with more than this time `to_go`, which is the greatest yet.
    pub fn turn(&mut self, to_go: f64, switches: Vec<ActionSwitch>) {
        if to_go == 0.0 {
            switches.iter().for_each(|switch| self.last[switch.state] = switch.earlier);
        } else if !switches.is_empty() {
            self.turns.push((to_go, switches));
        }
    }
}

impl Policy {
    /// Takes `actions[x]` in state `x` at all times.
    pub fn stationary(actions: Vec<usize>) -> Self {
        let history = ActionHistory::new(actions);
        Self { part: history.so_far(f64::INFINITY), history: Arc::new(history) }
    }

    pub(super) fn new(history: Arc<ActionHistory>, part: HistoryPart) -> Self {
        Self { history, part }
    }

    fn turns(&self) -> &[(f64, Vec<ActionSwitch>)] {
        &self.history.turns[..self.part.turns]
    }

    /// The number of its [`pieces`](Self::pieces). A stationary policy has one.
    pub fn piece_count(&self) -> usize {
        1 + self.turns().len()
    }

    /// The action of each state at time 0.
    pub fn first_actions(&self) -> Vec<usize> {
        let mut actions = self.history.last.clone();
        let switches = self.turns().iter().flat_map(|(_, switches)| switches);
        switches.for_each(|switch| actions[switch.state] = switch.earlier);
        actions
    }

    /// Each duration with the action of each state, in forward time. A stationary policy lasts for ever.
    pub fn pieces(&self) -> impl Iterator<Item = (f64, Vec<usize>)> {
        let (mut actions, turns) = (self.first_actions(), self.turns());
        let mut to_go = if turns.is_empty() { f64::INFINITY } else { self.part.horizon };
        let ends = turns.iter().rev().map(|(end, switches)| (*end, &switches[..]));
        ends.chain([(0.0, &[][..])]).map(move |(end, switches)| {
            let piece = (std::mem::replace(&mut to_go, end) - end, actions.clone());
            switches.iter().for_each(|switch| actions[switch.state] = switch.later);
            piece
        })
    }
}
