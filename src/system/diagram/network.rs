//! A formula in a normal form: without constants, repeated gates, or gates of one input.
//!
//! Negation is a mark on a wire, and OR is a negated AND of negated inputs, so that each rule of
//! simplification is needed only once.

use std::ops::Not;

use foldhash::{HashMap, HashSet};

use super::formula::{Connective, Formula};
use crate::runtime::checkpoint;

/// The output of a junction, or its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wire {
    pub source: usize,
    pub negated: bool,
}

impl Wire {
    pub const TRUE: Self = Self::from(0);

    pub const fn from(source: usize) -> Self {
        Self { source, negated: false }
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// What a junction computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Logic {
    Variable(usize),
    All,
    AtLeast(usize),
    Parity,
}

/// A variable or a gate.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Junction {
    pub logic: Logic,
    pub inputs: Vec<Wire>,
}

/// Junctions, each after its inputs. The first has no inputs, and is true.
pub(super) struct Network {
    pub junctions: Vec<Junction>,
    pub root: Wire,
    /// The place of each junction, whose inputs are sorted here. In `junctions` they keep the
    /// author's order, which often suggests a good order of the variables.
    places: HashMap<Junction, usize>,
}

impl Network {
    /// The network that is always true.
    pub fn empty() -> Self {
        let truth = Junction { logic: Logic::All, inputs: Vec::new() };
        Self { junctions: vec![truth], root: Wire::TRUE, places: HashMap::default() }
    }

    pub fn new(formula: &Formula, root: usize) -> Self {
        let mut network = Self::empty();
        let mut wires: Vec<Wire> = Vec::with_capacity(root + 1);
        for connective in &formula.connectives[..=root] {
            let of = |inputs: &[usize]| inputs.iter().map(|&input| wires[input]).collect();
            wires.push(match connective {
                Connective::Variable(index) => network.add(Logic::Variable(*index), Vec::new()),
                Connective::And(inputs) => network.add(Logic::All, of(inputs)),
                Connective::Or(inputs) => network.add(Logic::AtLeast(1), of(inputs)),
                Connective::AtLeast(count, inputs) => {
                    network.add(Logic::AtLeast(*count), of(inputs))
                }
                Connective::Not(input) => !wires[*input],
                Connective::Xor(inputs) => network.add(Logic::Parity, of(inputs)),
            });
        }
        network.root = wires[root];
        network
    }

    /// A wire that carries `logic` of the `inputs`.
    pub fn add(&mut self, logic: Logic, inputs: Vec<Wire>) -> Wire {
        checkpoint(1 + inputs.len());
        match logic {
            Logic::Variable(_) => self.place(logic, inputs),
            Logic::All => self.all(inputs),
            Logic::AtLeast(count) => self.at_least(count, inputs),
            Logic::Parity => self.parity(inputs),
        }
    }

    fn all(&mut self, mut inputs: Vec<Wire>) -> Wire {
        let mut seen = HashSet::from_iter([Wire::TRUE]);
        inputs.retain(|&input| seen.insert(input));
        match inputs[..] {
            _ if inputs.iter().any(|&input| seen.contains(&!input)) => !Wire::TRUE,
            [] => Wire::TRUE,
            [only] => only,
            _ => self.place(Logic::All, inputs),
        }
    }

    fn at_least(&mut self, count: usize, mut inputs: Vec<Wire>) -> Wire {
        let given = inputs.iter().filter(|&&input| input == Wire::TRUE).count();
        inputs.retain(|input| input.source != Wire::TRUE.source);
        match count.saturating_sub(given) {
            0 => Wire::TRUE,
            count if count > inputs.len() => !Wire::TRUE,
            count if count == inputs.len() => self.all(inputs),
            1 => !self.all(inputs.into_iter().map(Wire::not).collect()),
            count => self.place(Logic::AtLeast(count), inputs),
        }
    }

    fn parity(&mut self, inputs: Vec<Wire>) -> Wire {
        let mut odd = HashSet::default();
        for input in &inputs {
            if !odd.remove(&input.source) {
                odd.insert(input.source);
            }
        }
        let negations = inputs.iter().filter(|input| input.negated).count();
        let negate = (negations % 2 == 1) != odd.remove(&Wire::TRUE.source);
        let sources = inputs.iter().map(|input| input.source);
        let inputs: Vec<Wire> =
            sources.filter(|source| odd.remove(source)).map(Wire::from).collect();
        let parity = match inputs[..] {
            [] => !Wire::TRUE,
            [only] => only,
            _ => self.place(Logic::Parity, inputs),
        };
        parity.negated_if(negate)
    }

    fn place(&mut self, logic: Logic, inputs: Vec<Wire>) -> Wire {
        let mut sorted = inputs.clone();
        sorted.sort_unstable();
        Wire::from(*self.places.entry(Junction { logic, inputs: sorted }).or_insert_with(|| {
            self.junctions.push(Junction { logic, inputs });
            self.junctions.len() - 1
        }))
    }

    /// How many wires lead from each junction toward the root, which itself counts one.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.junctions.len()];
        uses[self.root.source] = 1;
        for (place, junction) in self.junctions.iter().enumerate().rev() {
            if uses[place] > 0 {
                junction.inputs.iter().for_each(|input| uses[input.source] += 1);
            }
        }
        uses
    }

    /// Whether each junction is a module: it is used, and the root reaches what lies below it only
    /// through it.
    ///
    /// That is so if a depth-first walk meets all of that between entering and leaving the junction.
    pub fn modules(&self) -> Vec<bool> {
        let count = self.junctions.len();
        let (mut entered, mut left, mut last_met) =
            (vec![0; count], vec![0; count], vec![0; count]);
        let mut path = vec![(self.root.source, self.junctions[self.root.source].inputs.iter())];
        let mut clock = 1;
        entered[self.root.source] = clock;
        while let Some((place, inputs)) = path.last_mut() {
            clock += 1;
            let Some(&Wire { source, .. }) = inputs.next() else {
                left[*place] = clock;
                path.pop();
                continue;
            };
            last_met[source] = clock;
            if entered[source] == 0 {
                entered[source] = clock;
                path.push((source, self.junctions[source].inputs.iter()));
            }
        }
        // The first and last meeting with anything below each junction.
        let mut below: Vec<(usize, usize)> = Vec::with_capacity(count);
        for junction in &self.junctions {
            let sources = junction.inputs.iter().map(|input| input.source);
            below.push(sources.fold((usize::MAX, 0), |(first, last), source| {
                let (earliest, latest) = below[source];
                (first.min(earliest).min(entered[source]), last.max(latest).max(last_met[source]))
            }));
        }
        (0..count).map(|at| entered[at] < below[at].0 && below[at].1 < left[at]).collect()
    }
}
