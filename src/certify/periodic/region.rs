//! Where a process must be during a cycle, if it is to end that cycle in a given set for certain.
//!
//! A set has a flag for each *node*. The nodes are the states and, where the stops differ between
//! phases, the two outcomes, to which every stop leads at once and which are never left.

use crate::certify::finite::phases::Stretch;
use crate::model::qualitative::{Qualitative, Transitions};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// The most states and transitions in all the spans of one cycle. Only a long, periodic phase
/// in discrete time needs many spans.
const MOST_STORED: usize = 1 << 27;

/// What a span takes beyond its states and transitions, in the same measure.
const SPAN_OVERHEAD: usize = 100;

/// A part of a stretch: a single discrete step, or else a time in which the set stays the same.
#[derive(Clone, Copy)]
pub(super) struct StretchPart {
    /// The index of the stretch, the latest first.
    pub stretch: usize,
    /// How much of the stretch is left at the end of the span.
    pub to_go: f64,
    pub length: f64,
}

/// The nodes of a region during one span.
pub(super) struct Corridor {
    pub span: StretchPart,
    pub before: Vec<bool>,
    /// The same at its end, before any stop has led to its outcome.
    pub after: Vec<bool>,
    /// In continuous time, the same at the very end, if that holds further states.
    pub at_last: Option<Vec<bool>>,
}

/// For each instant of the cycle, the nodes from which a process can be sure to end it well.
pub(super) struct Region {
    /// The latest first. They cover every stretch.
    pub corridors: Vec<Corridor>,
}

/// What a process has to keep to on its way.
#[derive(Clone, Copy)]
pub(super) struct PathRules<'a> {
    /// Whether it may be at a node during a stretch.
    pub allows: &'a dyn Fn(&Stretch, usize) -> bool,
    pub transitions: Transitions,
}

impl PathRules<'_> {
    pub const NONE: Self = Self { allows: &|_, _| true, transitions: Transitions::All };
}

impl Region {
    /// The region that ends in `end`, by Lemma "Regions". The `stretches` come the latest first.
    pub fn new(
        stretches: &[Stretch],
        end: &[bool],
        rules: PathRules,
        runtime: &Runtime,
    ) -> Halting<Self> {
        let mut corridors = Vec::new();
        let mut later = end.to_vec();
        for (index, stretch) in stretches.iter().enumerate() {
            let model = stretch.dynamics.model;
            let mut qualitative = Qualitative::new(stretch.dynamics, runtime);
            undo_stops(stretch, &mut later);
            let mut to_go = 0.0;
            loop {
                let before = earlier(stretch, &later, rules, &mut qualitative)?;
                let is_steady = model.time == Time::Continuous || before == later;
                let length = if is_steady { stretch.length - to_go } else { 1.0 };
                let at_last = (is_steady && before != later).then(|| later.clone());
                let after = if is_steady { before.clone() } else { later };
                later = before.clone();
                let span = StretchPart { stretch: index, to_go, length };
                corridors.push(Corridor { span, before, after, at_last });
                to_go += length;
                if is_steady || to_go >= stretch.length {
                    break;
                }
                check_size(corridors.len(), model.size)?;
            }
        }
        Ok(Self { corridors })
    }

    /// The nodes at the start of the cycle.
    pub fn start(&self) -> &[bool] {
        &self.corridors[self.corridors.len() - 1].before
    }
}

/// Gives up on more `spans` of a model of this `size` than memory would hold.
pub(super) fn check_size(spans: usize, size: usize) -> Halting {
    if spans * (size + SPAN_OVERHEAD) > MOST_STORED { Err(Halt::WorkLimit) } else { Ok(()) }
}

/// Gives each state that stops at the end of `stretch` the entry of its outcome.
pub(super) fn undo_stops<T: Copy>(stretch: &Stretch, of_node: &mut [T]) {
    let states = stretch.dynamics.model.states;
    stretch.stops().for_each(|(x, outcome)| of_node[x] = of_node[states + outcome as usize]);
}

/// The nodes from which a process can keep the `rules` and be sure to be in `later`, after one
/// discrete step or after any continuous time.
fn earlier(
    stretch: &Stretch,
    later: &[bool],
    rules: PathRules,
    qualitative: &mut Qualitative,
) -> Halting<Vec<bool>> {
    let model = stretch.dynamics.model;
    let mut nodes = later.to_vec();
    if stretch.length == 0.0 {
        return Ok(nodes);
    }
    if model.time == Time::Discrete {
        let entering = qualitative.can_enter(&later[..model.states], rules.transitions)?;
        nodes[..model.states].copy_from_slice(&entering);
    }
    nodes.iter_mut().enumerate().for_each(|(x, kept)| *kept &= (rules.allows)(stretch, x));
    if model.time == Time::Continuous {
        let states = &mut nodes[..model.states];
        qualitative.restrict_to_safe(states, 0..model.states, rules.transitions)?;
    }
    Ok(nodes)
}
