//! Exchanges of like parts, which change no value: Lemma "Symmetry".

use foldhash::HashMap;

use super::circuit::{Circuit, Slots};
use crate::system::tree::{
    Cause, Expression, Gate, Node, Role, Rule, Timing, is_uncertain, queue_for_crews,
};

/// Swaps of slots that together map each state to one with the same values. They are in increasing
/// order, and each has its lesser slot first.
#[derive(Debug, PartialEq)]
pub(super) struct Exchange(Vec<(usize, usize)>);

impl Exchange {
    /// The exchange that takes each node to its `image`, if that is a symmetry of the circuit and
    /// its own inverse. Nodes are alike if they have the same entry in `classes`.
    pub fn checked(circuit: &Circuit, classes: &[usize], image: &[usize]) -> Option<Self> {
        let Circuit { nodes, .. } = circuit;
        let mut swaps = Vec::new();
        for (x, &y) in image.iter().enumerate() {
            let mut inputs: Vec<usize> =
                nodes[x].inputs.iter().map(|&input| image[input]).collect();
            let mut places = vec![0; inputs.len()];
            if nodes[x].is_dependency() {
                let place = |input| nodes[y].inputs.iter().position(|other| other == input);
                places = inputs.iter().map(place).collect::<Option<_>>()?;
            }
            let mut wanted = nodes[y].inputs.clone();
            let ordered = ordered_inputs(&nodes[x]).min(wanted.len());
            inputs[ordered..].sort_unstable();
            wanted[ordered..].sort_unstable();
            if image[y] != x || classes[x] != classes[y] || inputs != wanted {
                return None;
            }
            swaps.push((circuit.mark(x), circuit.mark(y)));
            for (i, slot) in circuit.slots(x).skip(1).enumerate() {
                swaps.push((
                    slot,
                    circuit.slot(y) + if nodes[x].is_dependency() { places[i] } else { i },
                ));
            }
        }
        swaps.retain(|(slot, other)| slot < other);
        Some(Self(swaps))
    }

    /// Applies it if that makes the state come earlier in lexical order, and says whether it did.
    fn lower(&self, slots: &mut Slots) -> bool {
        let first_change = self.0.iter().find(|&&(a, b)| slots[a] != slots[b]);
        let lowers = first_change.is_some_and(|&(a, b)| slots[b] < slots[a]);
        if lowers {
            self.0.iter().for_each(|&(a, b)| slots.swap(a, b));
        }
        lowers
    }
}

/// Replaces a state by one with the same values, which most such states share.
pub(super) fn to_representative(slots: &mut Slots, exchanges: &[Exchange]) {
    while exchanges.iter().filter(|exchange| exchange.lower(slots)).count() > 0 {}
}

/// How many of a node's inputs, from the left, are told apart by their place.
pub(super) fn ordered_inputs(node: &Node) -> usize {
    match node.role {
        Role::Gate(gate) if gate.is_static() => 0,
        Role::Rule(Rule::Dependency(_)) => 1,
        _ => node.inputs.len(),
    }
}

/// An expression, with each parameter as much as a symmetry must keep of it.
type Signature = Vec<([u64; 2], Vec<FactorKey>)>;

#[derive(PartialEq, Eq, Hash)]
enum FactorKey {
    /// It must be this very one.
    Shared(u32),
    /// Its range, and its place among the uncertain parameters of its node.
    Own([u64; 2], usize),
}

/// All that a node does, apart from its inputs.
#[derive(Default, PartialEq, Eq, Hash)]
struct Likeness<'a> {
    gate: Option<Gate>,
    can_wait: bool,
    event: Option<usize>,
    failed: &'a [bool],
    moves: Vec<(usize, u32, Cause)>,
    start: Vec<u32>,
    tests: Vec<(&'a Timing, &'a [u32])>,
    expressions: Vec<Signature>,
}

/// What an exchange may do to the uncertain parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exchanging {
    /// Those of one node alone may swap with others of the same ranges, as the general reading allows.
    LikeRanges,
    /// Each stays in its place, so every constant chain keeps its values.
    NoParameters,
}

impl Circuit {
    /// A number for each node, which two share if they are alike for these `ranges`. `None` if
    /// something goes by the order of the nodes, so that no exchange is a symmetry.
    pub fn classes(&self, ranges: &[[f64; 2]], exchanging: Exchanging) -> Option<Vec<usize>> {
        if self.has_restrictions()
            || !queue_for_crews(&self.nodes, self.links.crews).is_empty()
            || self.may_contend()
        {
            return None;
        }
        let uncertain = |node: &Node| {
            let mut own: Vec<u32> = Vec::new();
            for parameter in node.parameters() {
                if is_uncertain(ranges, parameter) && !own.contains(&parameter) {
                    own.push(parameter);
                }
            }
            own
        };
        let uncertain: Vec<Vec<u32>> = self.nodes.iter().map(uncertain).collect();
        let mut holders: HashMap<u32, usize> = HashMap::default();
        uncertain
            .iter()
            .flatten()
            .for_each(|&parameter| *holders.entry(parameter).or_default() += 1);

        let mut known = HashMap::default();
        let class_of = |x: usize| {
            let factor = |&parameter: &u32| match holders.get(&parameter) {
                Some(2..) => FactorKey::Shared(parameter),
                Some(_) if exchanging == Exchanging::NoParameters => FactorKey::Shared(parameter),
                _ => {
                    let place = uncertain[x].iter().position(|&own| own == parameter);
                    FactorKey::Own(ranges[parameter as usize].map(f64::to_bits), place.unwrap_or(0))
                }
            };
            let signature = |expression: &Expression| -> Signature {
                let each = expression.monomials().iter().map(|monomial| {
                    let coefficient = [monomial.coefficient.head, monomial.coefficient.tail];
                    (
                        coefficient.map(f64::to_bits),
                        monomial.parameters.iter().map(factor).collect(),
                    )
                });
                each.collect()
            };
            let next = known.len();
            *known.entry(self.likeness(x, signature)).or_insert(next)
        };
        Some((0..self.nodes.len()).map(class_of).collect())
    }

    fn likeness(&self, x: usize, signature: impl Fn(&Expression) -> Signature) -> Likeness<'_> {
        let mut likeness = Likeness {
            gate: self.nodes[x].gate(),
            can_wait: self.links.can_wait[x],
            event: self.events.iter().position(|&event| event == x),
            ..Likeness::default()
        };
        match &self.nodes[x].role {
            Role::Component(local) => {
                let moves = local.moves.iter().enumerate();
                let moves = moves
                    .flat_map(|(from, moves)| moves.iter().map(move |m| (from, m.target, m.cause)));
                likeness.failed = &local.failed;
                likeness.moves = moves.collect();
                likeness.start = local.start.iter().map(|&(state, _)| state).collect();
                likeness.tests =
                    local.tests.iter().map(|test| (&test.timing, &test.targets[..])).collect();
                likeness.expressions = local.expressions().map(signature).collect();
            }
            Role::Rule(Rule::Dependency(chance)) => likeness.expressions.push(signature(chance)),
            _ => {}
        }
        likeness
    }

    /// Whether two spare gates might want one spare at the same instant. They can't if nothing
    /// recovers or starts failed, and each failure reaches the spare gates along one path.
    fn may_contend(&self) -> bool {
        let Self { nodes, links, .. } = self;
        let spare_gates =
            |x: usize| links.users[x].iter().filter(|&&user| nodes[user].is_spare_gate()).count();
        if (0..nodes.len()).all(|x| spare_gates(x) <= 1) {
            return false;
        }
        let mut is_under_spare = vec![false; nodes.len()];
        let has_two_paths = (0..nodes.len()).rev().any(|x| {
            let leads_on = |&&user: &&usize| is_under_spare[user] && !nodes[user].is_spare_gate();
            let paths = links.users[x].iter().filter(leads_on).count() + spare_gates(x).min(1);
            is_under_spare[x] = paths > 0;
            paths > 1
        });
        let starts_failed = self
            .components()
            .any(|(_, local)| local.start.iter().any(|&(x, _)| local.failed[x as usize]));
        let is_tested = self.components().any(|(_, local)| !local.tests.is_empty());
        has_two_paths || starts_failed || is_tested || !self.is_permanent()
    }
}
