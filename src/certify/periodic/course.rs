//! A cycle, cut into the pieces that the finite-time solvers take.
//!
//! In each piece only the rows that keep to a region count, and the states of each *group* are held
//! at its value. A group is an end component that a process can leave, with all that it visits.

use std::sync::Arc;

use super::avoiding::Avoiding;
use super::graph::CycleGraph;
use super::paths::{LateJumps, Whereabouts};
use super::region::{Corridor, StretchPart, undo_stops};
use crate::certify::finite::phases::Stretch;
use crate::model::{Discount, Dynamics, Model};
use crate::numeric::rounding::periodic::DRAIN_ROUNDING;
use crate::numeric::{Enclosure, UNDERFLOW};
use crate::runtime::{Halt, Halting};
use crate::sets::Time;

/// The group of each node, if it has one.
pub(super) type Membership = Vec<Option<usize>>;

/// A single discrete step, or else a time in which neither the region nor any group changes.
pub(crate) struct CyclePiece<'a> {
    stretch: Stretch<'a>,
    span: StretchPart,
    /// The rows that keep to the region, if some don't.
    restricted: Option<Model>,
    /// The states that stop, are held, or lie outside the region.
    still: Vec<bool>,
    /// The states that lie outside the region at the end of the piece.
    pub(super) forbidden: Vec<bool>,
    /// Each state that is held, with its group.
    held: Vec<(usize, usize)>,
    /// The groups at the end of the piece.
    pub(super) later_groups: Membership,
}

impl CyclePiece<'_> {
    /// Under these dynamics a held state is stopped, and earns nothing.
    pub fn dynamics(&self) -> Dynamics<'_> {
        let given = self.stretch.dynamics;
        let model = self.restricted.as_ref().unwrap_or(given.model);
        Dynamics { model, stopped: self.still.contains(&true).then_some(&self.still), ..given }
    }

    /// A time or a number of steps, which may be 0.
    pub fn length(&self) -> f64 {
        self.span.length
    }

    pub fn is_discrete(&self) -> bool {
        self.stretch.dynamics.model.time == Time::Discrete
    }

    /// Each state that is held, with its group.
    pub fn held(&self) -> &[(usize, usize)] {
        &self.held
    }

    /// Gives each state that stops at the end of the piece the entry of its outcome.
    pub fn undo_stops<T: Copy>(&self, of_node: &mut [T]) {
        if self.span.to_go == 0.0 {
            undo_stops(&self.stretch, of_node);
        }
    }

    /// Whether mass that may go anywhere has to be kept from the forbidden states.
    pub(super) fn needs_stand_ins(&self) -> bool {
        self.restricted.as_ref().is_some_and(|model| model.open)
    }

    /// Encloses the part of a value that the discount takes over the piece.
    pub(super) fn drain(&self) -> Enclosure {
        drain(self.stretch.dynamics.discount, self.length())
    }
}

/// Encloses `1 - exp(-rate * length)`.
pub(super) fn drain(rate: f64, length: f64) -> Enclosure {
    if rate == 0.0 {
        return Enclosure::ZERO;
    }
    let drain = Discount::new(Time::Discrete, rate * length).drain;
    let rounding_error = DRAIN_ROUNDING * drain;
    let underflow_error = UNDERFLOW;
    let margin = rounding_error + underflow_error;
    Enclosure::point(drain) + Enclosure::new(-margin, margin)
}

/// The pieces, the latest first, for the processes that start every cycle in the safe `domain`.
/// The `groups` are maximal end components in it, with late jumps, that earn nothing.
pub(super) fn pieces<'a>(
    graph: &CycleGraph<'a>,
    domain: &[bool],
    groups: &[Vec<usize>],
) -> Halting<Vec<CyclePiece<'a>>> {
    let region = graph.region(domain)?;
    let mut visits = Vec::new();
    let mut membership: Membership = vec![None; graph.nodes];
    for (group, nodes) in groups.iter().enumerate() {
        let set = graph.set_of(nodes);
        visits.push(graph.paths_within(&set, LateJumps::Counted)?.visits(set)?);
        nodes.iter().for_each(|&x| membership[x] = Some(group));
    }
    let mut pieces = Vec::new();
    for corridor in &region.corridors {
        let stretch = graph.stretches[corridor.span.stretch];
        for span in divided(corridor.span, &visits) {
            graph.runtime.spend(stretch.dynamics.model.size)?;
            let of_group = |(group, visits): (usize, &'_ Vec<Whereabouts>)| {
                let states = visit_during(visits, span).into_iter().flat_map(|visit| &visit.states);
                states.map(|&x| (x, group)).collect::<Vec<_>>()
            };
            let held = visits.iter().enumerate().flat_map(of_group).collect();
            pieces.push(piece(stretch, span, corridor, held, &mut membership)?);
        }
    }
    Ok(pieces)
}

/// Cuts `span` wherever one of the `visits` begins.
fn divided(span: StretchPart, visits: &[Vec<Whereabouts>]) -> Vec<StretchPart> {
    let (first, last) = (span.to_go, span.to_go + span.length);
    let within = |visits: &[Whereabouts]| {
        let is_later =
            |visit: &Whereabouts| (visit.span.stretch, visit.span.to_go) <= (span.stretch, first);
        let earlier = visits[visits.partition_point(is_later)..].iter().map(|visit| visit.span);
        let inside =
            earlier.take_while(|other| other.stretch == span.stretch && other.to_go < last);
        inside.map(|other| other.to_go).collect::<Vec<f64>>()
    };
    let mut cuts: Vec<f64> = visits.iter().flat_map(|visits| within(visits)).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    let ends = [&[first], &cuts[..], &[last]].concat();
    ends.windows(2)
        .map(|ends| StretchPart { to_go: ends[0], length: ends[1] - ends[0], ..span })
        .collect()
}

/// The one of the `visits` that covers `span`, unless that takes no time.
fn visit_during(visits: &[Whereabouts], span: StretchPart) -> Option<&Whereabouts> {
    let is_later =
        |visit: &Whereabouts| (visit.span.stretch, visit.span.to_go) <= (span.stretch, span.to_go);
    visits[..visits.partition_point(is_later)].last().filter(|_| span.length > 0.0)
}

/// Takes `membership` from the end of the piece to its start.
fn piece<'a>(
    stretch: Stretch<'a>,
    span: StretchPart,
    corridor: &Corridor,
    held: Vec<(usize, usize)>,
    membership: &mut Membership,
) -> Halting<CyclePiece<'a>> {
    let dynamics = stretch.dynamics;
    let states = dynamics.model.states;
    let forbidden: Vec<bool> = corridor.after[..states].iter().map(|inside| !inside).collect();
    let mut still: Vec<bool> =
        (0..states).map(|x| !corridor.before[x] || dynamics.is_stopped(x)).collect();
    let restricted =
        if span.length > 0.0 { restricted(dynamics.model, &forbidden, &still)? } else { None };
    held.iter().for_each(|&(x, _)| still[x] = true);

    if span.to_go == 0.0 {
        undo_stops(&stretch, membership);
    }
    let mut later_groups = membership.clone();
    if span.length > 0.0 {
        membership.fill(None);
        held.iter().for_each(|&(x, group)| membership[x] = Some(group));
    }
    if dynamics.model.time == Time::Continuous || span.length > 1.0 {
        later_groups.clone_from(membership);
    }
    Ok(CyclePiece { stretch, span, restricted, still, forbidden, held, later_groups })
}

/// The rows of `model` that keep clear of the `forbidden` states, unless all do that aren't
/// `stopped`.
fn restricted(model: &Model, forbidden: &[bool], stopped: &[bool]) -> Halting<Option<Model>> {
    let is_forbidden = |&y: &u32| forbidden.get(y as usize).is_none_or(|&forbidden| forbidden);
    let may_stray = |x: usize| !stopped[x] && model.set.targets(x).iter().any(is_forbidden);
    if !forbidden.contains(&true) || !(0..model.states).any(may_stray) {
        return Ok(None);
    }
    let set = Avoiding {
        set: model.set.clone(),
        forbidden: forbidden.to_vec(),
        stopped: stopped.to_vec(),
    };
    // A part of a set that was accepted is never refused.
    Model::new(Arc::new(set)).map(Some).map_err(|_| Halt::Breakdown)
}
