//! Forgets what can no longer matter, where no failure ever ends: Lemma "Writing off".

use super::circuit::{Circuit, Slots};

/// What is still needed of a node.
#[derive(Clone, Copy)]
enum Relevance {
    /// When it fails.
    Failure,
    /// When it is in use.
    Use,
}

impl Circuit {
    /// Marks each node that has failed, or that can't bear on the events any more, and clears its
    /// slots. It then counts as failed, and does nothing.
    pub(super) fn write_off(&self, slots: &mut Slots, failed: &[bool]) {
        let Self { nodes, links, .. } = self;
        // A spare gate that a dependency has failed still holds its unit.
        let is_over = |x: usize| {
            let holds_unit = nodes[x].is_spare_gate() && self.unit_in_use(x, slots).is_some();
            (failed[x] && !holds_unit) || self.has_missed(x, slots)
        };
        let mut needed = vec![[false; 2]; nodes.len()];
        let mut open: Vec<(usize, Relevance)> =
            self.events.iter().map(|&x| (x, Relevance::Failure)).collect();
        while let Some((x, need)) = open.pop() {
            if std::mem::replace(&mut needed[x][need as usize], true) {
                continue;
            }
            let (node, users) = (&nodes[x], links.users[x].iter().copied());
            match need {
                Relevance::Use if links.can_wait[x] => {
                    for user in users {
                        open.push((user, Relevance::Use));
                        open.extend(
                            nodes[user].is_spare_gate().then_some((user, Relevance::Failure)),
                        );
                    }
                }
                Relevance::Use => {}
                Relevance::Failure if is_over(x) => {}
                Relevance::Failure => {
                    let inputs = if self.is_fail_safe(x, slots) { &[] } else { node.causes() };
                    let rivals = users.filter(|&user| nodes[user].is_spare_gate());
                    let rules = links.dependencies[x].iter().map(|&(rule, _)| rule);
                    let causes = inputs.iter().copied().chain(rivals).chain(rules);
                    open.extend(causes.map(|cause| (cause, Relevance::Failure)));
                    open.push((x, Relevance::Use));
                }
            }
        }
        let is_spent = |&x: &usize| !needed[x][Relevance::Failure as usize] || is_over(x);
        let spent: Vec<usize> = (0..nodes.len()).filter(is_spent).collect();
        for x in spent {
            slots[self.slots(x)].fill(0);
            slots[self.mark(x)] = 1;
            links.dependencies[x]
                .iter()
                .for_each(|&(rule, place)| slots[self.slot(rule) + place] = 0);
        }
    }
}
