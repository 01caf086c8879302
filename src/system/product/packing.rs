//! Numbers the states of a product chain, each of which is kept in a few words.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::circuit::Slots;

type Words = SmallVec<[u64; 2]>;

/// Where a slot is kept.
struct Field {
    slot: usize,
    word: usize,
    shift: u32,
    bits: u32,
}

/// The states that have been met, in that order.
pub(super) struct StateTable {
    /// A slot with only one value has none.
    fields: Vec<Field>,
    slots: usize,
    words: usize,
    packed: Vec<u64>,
    numbers: HashMap<Words, u32>,
}

impl StateTable {
    /// For slots that can have so many values each.
    pub fn new(sizes: &[usize]) -> Self {
        let (mut word, mut shift, mut fields) = (0, 0, Vec::new());
        for (slot, size) in sizes.iter().enumerate().filter(|(_, size)| **size > 1) {
            let bits = size.next_power_of_two().ilog2();
            if shift + bits > u64::BITS {
                (word, shift) = (word + 1, 0);
            }
            fields.push(Field { slot, word, shift, bits });
            shift += bits;
        }
        Self {
            fields,
            slots: sizes.len(),
            words: word + 1,
            packed: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// The words that all the states take.
    pub fn size(&self) -> usize {
        self.packed.len()
    }

    pub fn number(&mut self, slots: &Slots) -> u32 {
        let mut words: Words = smallvec![0; self.words];
        for &Field { slot, word, shift, .. } in &self.fields {
            words[word] |= u64::from(slots[slot]) << shift;
        }
        let next = self.len() as u32;
        *self.numbers.entry(words).or_insert_with_key(|words| {
            self.packed.extend(words);
            next
        })
    }

    pub fn slots(&self, state: u32) -> Slots {
        let words = &self.packed[state as usize * self.words..];
        let mut slots = vec![0; self.slots];
        for &Field { slot, word, shift, bits } in &self.fields {
            slots[slot] = (words[word] >> shift & ((1 << bits) - 1)) as u32;
        }
        slots
    }
}
