//! The map `Φ` of one cycle, in the minimised question of one side, and what it does to a
//! candidate. See Lemma "Cycle map".

use super::course::{CyclePiece, pieces};
use super::extended::stand_in;
use super::graph::CycleGraph;
use super::level::Level;
use crate::certify::finite::flow::{Run, integrate};
use crate::certify::operator::Layout;
use crate::certify::residual::Toward;
use crate::numeric::{Enclosure, Lanes};
use crate::query::Side;
use crate::runtime::Halting;
use crate::sets::Time;

/// What a node is at the start of a cycle.
#[derive(Clone, Copy)]
pub(crate) enum CycleRole {
    /// No process that counts is ever there.
    Outside,
    Given(Enclosure),
    /// It has the value of this unknown. The groups come first, and then the *free* nodes.
    Unknown(usize),
}

pub(crate) struct CycleMap<'a> {
    side: Side,
    /// The latest first.
    pieces: Vec<CyclePiece<'a>>,
    roles: Vec<CycleRole>,
    groups: usize,
    free: Vec<usize>,
}

/// A candidate, and how to examine it. Any numbers will do.
#[derive(Clone, Copy)]
pub(crate) struct CycleCandidate<'a> {
    /// For each unknown.
    pub levels: &'a [Level],
    /// Which end of each given value it takes.
    pub toward: Toward,
    /// One pass measures all values from each of these, and is most accurate near it.
    pub origins: &'a [Level],
    /// For each piece, the times before its end at which values are kept.
    pub times: &'a [Vec<f64>],
}

/// One pass, with all values measured from its origin.
pub(crate) struct Trace {
    pub origin: Level,
    /// The candidate, for each unknown.
    pub levels: Vec<Enclosure>,
    /// For each piece, each of its times and each state.
    pub values: Vec<Vec<Vec<Enclosure>>>,
    /// `Φ w - w`, for each free node.
    residuals: Vec<Enclosure>,
}

/// All that the passes have shown about a candidate `w`.
pub(crate) struct CycleTrial<'a> {
    map: &'a CycleMap<'a>,
    levels: Vec<Level>,
    toward: Toward,
    times: Vec<Vec<f64>>,
    traces: Vec<Trace>,
}

impl<'a> CycleMap<'a> {
    /// The map on the safe `domain`. Its nodes have a `given` value, lie in one of the `groups`, or
    /// else are free.
    pub(super) fn new(
        graph: &CycleGraph<'a>,
        side: Side,
        domain: &[bool],
        given: impl Fn(usize) -> Option<Enclosure>,
        groups: &[Vec<usize>],
    ) -> Halting<Self> {
        let mut roles = vec![CycleRole::Outside; graph.nodes];
        for (group, nodes) in groups.iter().enumerate() {
            nodes.iter().for_each(|&x| roles[x] = CycleRole::Unknown(group));
        }
        let mut free = Vec::new();
        for (x, role) in roles.iter_mut().enumerate() {
            if domain[x] && matches!(role, CycleRole::Outside) {
                *role = given(x)
                    .map_or(CycleRole::Unknown(groups.len() + free.len()), CycleRole::Given);
                free.extend(matches!(role, CycleRole::Unknown(_)).then_some(x));
            }
        }
        let pieces = pieces(graph, domain, groups)?;
        Ok(Self { side, pieces, roles, groups: groups.len(), free })
    }

    /// The side that gives the rewards their sign.
    pub fn side(&self) -> Side {
        self.side
    }

    /// The latest first.
    pub fn pieces(&self) -> &[CyclePiece<'a>] {
        &self.pieces
    }

    /// For each node.
    pub fn roles(&self) -> &[CycleRole] {
        &self.roles
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The free nodes, in the order of their unknowns.
    pub fn free(&self) -> &[usize] {
        &self.free
    }

    pub fn unknowns(&self) -> usize {
        self.groups + self.free.len()
    }

    /// Takes `candidate` back through one cycle.
    pub fn examine(&self, candidate: CycleCandidate, run: Run) -> Halting<CycleTrial<'_>> {
        let level = |i: usize| candidate.levels.get(i).copied().unwrap_or_default().admissible();
        let times = |(i, piece)| times_in(piece, candidate.times.get(i).map_or(&[], Vec::as_slice));
        let mut trial = CycleTrial {
            map: self,
            levels: (0..self.unknowns()).map(level).collect(),
            toward: candidate.toward,
            times: self.pieces.iter().enumerate().map(times).collect(),
            traces: Vec::new(),
        };
        let run = Run { layout: Layout::new(self.side.alone()), ..run };
        for origin in candidate.origins {
            trial.traces.push(trial.pass(origin.admissible(), run)?);
        }
        Ok(trial)
    }
}

/// Both ends of `piece`, and the `proposed` times that lie between them, in order.
fn times_in(piece: &CyclePiece, proposed: &[f64]) -> Vec<f64> {
    let is_continuous = piece.dynamics().model.time == Time::Continuous;
    let fits = |&t: &f64| 0.0 < t && t < piece.length() && (is_continuous || t.fract() == 0.0);
    let mut times: Vec<f64> =
        proposed.iter().copied().filter(fits).chain([0.0, piece.length()]).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

impl<'a> CycleTrial<'a> {
    pub fn map(&self) -> &'a CycleMap<'a> {
        self.map
    }

    /// For each unknown.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    pub fn toward(&self) -> Toward {
        self.toward
    }

    /// For each piece, from 0 to its length.
    pub fn times(&self) -> &[Vec<f64>] {
        &self.times
    }

    /// One for each origin.
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// Encloses `Φ w - w` at each free node.
    pub fn residuals(&self) -> impl Iterator<Item = Enclosure> {
        (0..self.map.free.len()).map(|i| {
            let of_each_pass = self.traces.iter().map(|trace| trace.residuals[i]);
            of_each_pass.fold(Enclosure::ANYTHING, Enclosure::meet)
        })
    }

    fn pass(&self, origin: Level, run: Run) -> Halting<Trace> {
        let CycleMap { pieces, roles, groups, free, .. } = self.map;
        let levels: Vec<Enclosure> = self.levels.iter().map(|level| level.minus(origin)).collect();
        let at_end = |role: &CycleRole| match *role {
            CycleRole::Outside => Enclosure::ZERO,
            CycleRole::Given(value) => Level::of(self.toward.end(value)).minus(origin),
            CycleRole::Unknown(unknown) => levels[unknown],
        };
        let mut now: Vec<Enclosure> = roles.iter().map(at_end).collect();
        let mut values = Vec::new();
        // What the discount has taken of the origin, which isn't in the values.
        let mut drained = Enclosure::ZERO;
        for (index, (piece, times)) in pieces.iter().zip(&self.times).enumerate() {
            values.push(carry_back(piece, times, &mut now, run.part(index, pieces.len()))?);
            piece.held().iter().for_each(|&(x, group)| now[x] = levels[group]);
            drained = drained + part_of(origin.enclosure() - drained, piece.drain());
        }
        let residual = |(&x, &level): (&usize, &Enclosure)| now[x] - level - drained;
        let residuals = free.iter().zip(&levels[*groups..]).map(residual).collect();
        Ok(Trace { origin, levels, values, residuals })
    }
}

/// Takes the values of the `nodes` from the end of `piece` to its start, and returns those of the
/// states at each of the `times`.
fn carry_back(
    piece: &CyclePiece,
    times: &[f64],
    nodes: &mut [Enclosure],
    run: Run,
) -> Halting<Vec<Vec<Enclosure>>> {
    let dynamics = piece.dynamics();
    piece.undo_stops(nodes);
    let (states, outcomes) = nodes.split_at_mut(dynamics.model.states);
    outcomes.iter_mut().for_each(|value| *value = *value - part_of(*value, piece.drain()));
    replace_forbidden(piece, states);

    // Lanes hold the minimised question, as those of the lower side do.
    let minimised = Layout::new(Side::Lower.alone());
    let packed = states.iter().map(|&value| minimised.pack(|_| value));
    let mut lanes: Vec<Lanes> = packed.chain([Lanes::ZERO]).collect();
    let mut kept = vec![Vec::new(); times.len()];
    integrate(run, dynamics, &mut lanes, times, &mut |index, lanes| {
        let unpacked = lanes.iter().map(|&lanes| minimised.unpack(lanes, Side::Lower));
        kept[index] = unpacked.take(dynamics.model.states).collect();
    })?;
    states.copy_from_slice(&kept[times.len() - 1]);
    Ok(kept)
}

/// Gives the states outside the region a value that no row prefers: Lemma "Stand-ins".
fn replace_forbidden(piece: &CyclePiece, values: &mut [Enclosure]) {
    let allowed = values.iter().zip(&piece.forbidden).filter(|(_, forbidden)| !**forbidden);
    let largest = allowed.map(|(value, _)| value.magnitude()).fold(0.0, f64::max);
    let replacement = match piece.needs_stand_ins() {
        true => stand_in(piece.dynamics(), largest, piece.length()),
        false => 0.0,
    };
    for (value, _) in values.iter_mut().zip(&piece.forbidden).filter(|(_, forbidden)| **forbidden) {
        *value = Enclosure::point(replacement);
    }
}

/// Encloses the product of two enclosed numbers.
fn part_of(value: Enclosure, part: Enclosure) -> Enclosure {
    value.times(part.low).hull(value.times(part.high))
}
