//! The states whose values take a polynomial. See Lemma "Blueprint".

use crate::model::Timeline;
use crate::model::graph::Graph;
use crate::query::{Kind, Law, Question};

/// Those that the process may visit, and from which it may still earn. All others are one *sink*.
pub(super) struct KeptStates {
    pub states: Vec<usize>,
    /// The place of each state among those, or else that of the sink, which is one past the last.
    places: Vec<usize>,
    /// The states outside them in which the process stops with a payoff of 1.
    is_won: Vec<bool>,
}

impl KeptStates {
    /// The `questions` differ only in their amounts. `None` if some mass may go anywhere.
    pub fn new(timeline: &Timeline, questions: &[Question], start: &Law) -> Option<Self> {
        if timeline.models().any(|model| model.open) {
            return None;
        }
        let first = questions[0];
        let stays = |x: usize| first.payoffs.is_none() && first.always_stops(x);
        let mut edges = Vec::new();
        for model in timeline.models() {
            for x in (0..timeline.states).filter(|&x| !stays(x)) {
                edges.extend(model.set.targets(x).iter().map(|&y| (x as u32, y)));
            }
        }
        let mut is_visited = vec![false; timeline.states];
        start.states().iter().for_each(|&x| is_visited[x] = true);
        Graph::new(timeline.states, edges.iter().copied())
            .mark_reachable(&mut is_visited, |_| true);

        let definitions = || questions.iter().flat_map(|question| question.definitions);
        let mut may_earn: Vec<bool> = (0..timeline.states)
            .map(|x| definitions().any(|each| each.values()[x] != 0.0))
            .collect();
        for jump_rewards in definitions().filter_map(|each| each.jump_rewards()) {
            for &(x, y) in &edges {
                may_earn[x as usize] |= jump_rewards.between(x as usize, y as usize) != 0.0;
            }
        }
        let is_won: Vec<bool> = (0..timeline.states)
            .map(|x| first.kind == Kind::HittingProbability && stays(x) && may_earn[x])
            .collect();
        let backward = edges.iter().map(|&(x, y)| (y, x));
        Graph::new(timeline.states, backward).mark_reachable(&mut may_earn, |_| true);

        let is_kept = |&x: &usize| is_visited[x] && may_earn[x] && !is_won[x];
        let states: Vec<usize> = (0..timeline.states).filter(is_kept).collect();
        let mut places = vec![states.len(); timeline.states];
        states.iter().enumerate().for_each(|(place, &x)| places[x] = place);
        Some(Self { states, places, is_won })
    }

    pub fn sink(&self) -> usize {
        self.states.len()
    }

    pub fn place(&self, state: usize) -> usize {
        self.places[state]
    }

    pub fn is_won(&self, state: usize) -> bool {
        self.is_won[state]
    }
}
