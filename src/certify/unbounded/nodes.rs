//! The unknowns of a system of equations: nodes, each a group of states that share one value.

/// Stands for no node, in four bytes a state.
const NO_NODE: u32 = u32::MAX;

/// A partition of the *open* states into nodes. The other states have given values.
#[derive(Clone)]
pub(crate) struct Nodes {
    node_of: Vec<u32>,
    open_states: Vec<usize>,
    count: usize,
}

impl Nodes {
    /// No state is open.
    pub fn none(states: usize) -> Self {
        Self { node_of: vec![NO_NODE; states], open_states: Vec::new(), count: 0 }
    }

    /// Each of the disjoint `groups` is a node, and so is each other state that `is_open`.
    ///
    /// Nodes keep the order of the states, which for a queue is the best order of elimination.
    pub fn merging<'a>(
        states: usize,
        groups: impl Iterator<Item = &'a [usize]>,
        is_open: impl Fn(usize) -> bool,
    ) -> Self {
        let mut group_of: Vec<Option<&[usize]>> = vec![None; states];
        for group in groups {
            group.iter().for_each(|&x| group_of[x] = Some(group));
        }
        let mut nodes = Self::none(states);
        for (x, group) in group_of.into_iter().enumerate() {
            match group {
                Some(group) if nodes.of(x).is_none() => nodes.add(group),
                None if is_open(x) => nodes.add(&[x]),
                _ => {}
            }
        }
        nodes.open_states = (0..states).filter(|&x| nodes.of(x).is_some()).collect();
        nodes
    }

    /// Makes each of `states` a node, and leaves no other state open. The work doesn't grow with
    /// the size of the chain.
    pub fn reset_to(&mut self, states: &[usize]) {
        self.open_states.iter().for_each(|&x| self.node_of[x] = NO_NODE);
        self.count = 0;
        states.iter().for_each(|&x| self.add(&[x]));
        states.clone_into(&mut self.open_states);
    }

    /// Leaves only the states that `is_kept` open, and returns the former number of each node.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut renumbered = vec![NO_NODE; self.count];
        let mut former = Vec::new();
        for &x in &self.open_states {
            let node = self.node_of[x] as usize;
            if is_kept(x) && renumbered[node] == NO_NODE {
                renumbered[node] = former.len() as u32;
                former.push(node);
            }
            self.node_of[x] = if is_kept(x) { renumbered[node] } else { NO_NODE };
        }
        self.open_states.retain(|&x| is_kept(x));
        self.count = former.len();
        former
    }

    fn add(&mut self, states: &[usize]) {
        states.iter().for_each(|&x| self.node_of[x] = self.count as u32);
        self.count += 1;
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The node of `state`, if it is open.
    #[inline]
    pub fn of(&self, state: usize) -> Option<usize> {
        Some(self.node_of[state]).filter(|&node| node != NO_NODE).map(|node| node as usize)
    }

    pub fn open_states(&self) -> &[usize] {
        &self.open_states
    }

    /// Each open state with its node.
    pub fn states_and_nodes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.open_states.iter().map(|&x| (x, self.node_of[x] as usize))
    }
}
