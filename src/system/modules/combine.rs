//! The chance of an event at some times, from those of its modules: Lemma "Modules".

use std::rc::Rc;

use foldhash::HashMap;

use super::findings::{Finding, Findings, Inquiry, Reading, Setting};
use super::split::Split;
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::{Answer, Side};
use crate::runtime::Halt;
use crate::system::diagram::Polarity;
use crate::system::tree::is_uncertain;

/// Solves each module once for each box of its own parameters.
pub(super) struct Combiner<'a> {
    pub split: &'a Split,
    pub inquiry: &'a Inquiry<'a>,
    /// The same with the tolerance of a module.
    for_modules: Inquiry<'a>,
    solved: HashMap<(usize, Vec<[u64; 2]>), Rc<Findings>>,
    /// The first reason for which a module or the diagram gave up.
    pub halt: Option<Halt>,
}

/// What the modules prove of one bound, over one box of the parameters.
pub(super) struct Combined {
    /// No process in the box goes beyond its outer end. If the modules share no uncertain
    /// parameter, one reaches its inner end.
    pub value: Enclosure,
    /// The values of that process's parameters, outside the general reading.
    pub member: Option<Setting>,
    /// The end that it takes in each module.
    pub ends: Vec<Side>,
    /// The part of the enclosure that is due to the modules' own errors.
    pub from_modules: Enclosure,
}

impl<'a> Combiner<'a> {
    /// Each module gets this `fraction` of the tolerance.
    pub fn new(split: &'a Split, inquiry: &'a Inquiry<'a>, fraction: f64) -> Self {
        let mut for_modules = inquiry.scaled(fraction);
        for_modules.options.only = None;
        Self { split, inquiry, for_modules, solved: HashMap::default(), halt: None }
    }

    /// How many times a module has been solved.
    pub fn solves(&self) -> usize {
        self.solved.len()
    }

    /// The findings of each module for these `ranges`.
    pub fn modules(&mut self, ranges: &[[f64; 2]]) -> Result<Vec<Rc<Findings>>> {
        let mut all = Vec::new();
        for (i, module) in self.split.modules.iter().enumerate() {
            let own = module.parameters.iter().map(|&p| ranges[p as usize].map(f64::to_bits));
            let key = (i, own.collect());
            if !self.solved.contains_key(&key) {
                let findings = match self.split.diagram.polarity(i) {
                    Polarity::Absent => self.inquiry.open(),
                    _ => module.solve(ranges, &self.for_modules)?,
                };
                self.halt = self.halt.or(findings.halt);
                self.solved.insert(key.clone(), Rc::new(findings));
            }
            all.push(self.solved[&key].clone());
        }
        Ok(all)
    }

    /// The bound on one `side` at the time with this `index`, given the findings of the `modules`
    /// for the `ranges`.
    pub fn bound(
        &mut self,
        modules: &[Rc<Findings>],
        ranges: &[[f64; 2]],
        index: usize,
        side: Side,
    ) -> Combined {
        let Self { split: Split { diagram, modules: lives, .. }, inquiry, .. } = *self;
        let findings: Vec<&Finding> =
            modules.iter().map(|findings| &findings.each[index]).collect();
        let variables: Vec<Answer> = findings.iter().map(|finding| finding.answer).collect();
        let extreme = diagram.extreme(side, &variables, &inquiry.options_now(), inquiry.runtime);
        self.halt = self.halt.or(extreme.halt);
        let at_ends: Vec<Enclosure> =
            findings.iter().zip(&extreme.ends).map(|(finding, &end)| finding.on(end)).collect();

        let is_watching =
            |i: usize| inquiry.reading != Reading::Constant && lives[i].can_react(ranges);
        let watching: Vec<bool> = (0..lives.len()).map(is_watching).collect();
        let mut value = side.conjugate(extreme.value);
        if (0..lives.len()).any(|i| watching[i] && diagram.polarity(i) == Polarity::Both) {
            value.low = side.sign() * diagram.path_sum(side, &variables, &watching);
        }

        let own_member = |i: usize| match findings[i].member(extreme.ends[i]) {
            None if !lives[i].can_react(ranges)
                && !lives[i].parameters.iter().any(|&p| is_uncertain(ranges, p)) =>
            {
                Some(Setting::default())
            }
            member => member,
        };
        let members = (inquiry.reading != Reading::General)
            .then(|| (0..lives.len()).map(own_member).collect::<Option<Vec<_>>>());
        Combined {
            value: side.conjugate(value),
            member: members.flatten().map(|members| members.concat().into()),
            from_modules: diagram.value(&at_ends),
            ends: extreme.ends,
        }
    }
}
