//! Stopping problems whose steps are whole cycles.
//!
//! A candidate is below the value if `Φ w > w` at every free node, and if no group is above its
//! payoff or gains by an exit. It is above the value if `Φ w < w` at every free node, and if each
//! group is at least its payoff or does gain by an exit. See Lemma "Strict solutions".

use super::exits::{DrawLines, Sample};
use super::graph::CycleGraph;
use super::level::Level;
use super::map::{CycleMap, CycleRole, CycleTrial};
use crate::certify::residual::Toward;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// A maximal end component, and what a process gets if it stays there.
pub(super) struct EndComponent {
    pub nodes: Vec<usize>,
    pub payoff: Enclosure,
}

/// A problem in the minimised question of one side.
pub(super) struct CycleProblem {
    pub side: Side,
    /// Holds every value.
    pub range: Enclosure,
    /// The nodes of finite value, which are a safe set.
    pub domain: Vec<bool>,
    /// For each node of the domain whose value is known, and for those of infinite value.
    pub given: Vec<Option<Enclosure>>,
    /// They hold no node with a given value, and earn nothing.
    pub components: Vec<EndComponent>,
}

impl CycleProblem {
    /// Encloses each node's value, as far as the candidates of `propose` pass their checks.
    pub fn enclose(
        self,
        graph: &CycleGraph,
        propose: impl FnOnce(&mut CycleCertificate) -> Halting,
    ) -> Halting<Vec<Enclosure>> {
        let Self { side, range, domain, given, components } = self;
        let mut values: Vec<Enclosure> = given.iter().map(|given| given.unwrap_or(range)).collect();
        if (0..graph.nodes).all(|x| !domain[x] || given[x].is_some()) {
            return Ok(values);
        }
        let (groups, payoffs): (Vec<_>, _) =
            components.into_iter().map(|EndComponent { nodes, payoff }| (nodes, payoff)).unzip();
        let map = CycleMap::new(graph, side, &domain, |x| given[x], &groups)?;
        let proved = vec![range; map.unknowns()];
        let mut certificate =
            CycleCertificate { map: &map, range, payoffs, proved, runtime: graph.runtime };
        // What is proved stays so, and the runtime goes on reporting a halt.
        graph.runtime.abandonable(|| propose(&mut certificate)).unwrap_or(());
        for (value, role) in values.iter_mut().zip(map.roles()) {
            if let CycleRole::Unknown(unknown) = *role {
                *value = certificate.proved[unknown];
            }
        }
        Ok(values)
    }
}

/// What has been proved about a problem. Only a candidate that passes a check narrows it.
pub(crate) struct CycleCertificate<'a> {
    map: &'a CycleMap<'a>,
    range: Enclosure,
    /// For each group.
    payoffs: Vec<Enclosure>,
    /// For each unknown.
    proved: Vec<Enclosure>,
    runtime: &'a Runtime<'a>,
}

impl<'a> CycleCertificate<'a> {
    pub fn map(&self) -> &'a CycleMap<'a> {
        self.map
    }

    /// Holds every value.
    pub fn range(&self) -> Enclosure {
        self.range
    }

    /// For each group.
    pub fn payoffs(&self) -> &[Enclosure] {
        &self.payoffs
    }

    /// Takes the candidate of `trial` as a lower bound if it is one, and says whether it is. The
    /// exits of each group are judged in the pass that `trace_of` names. `report` hears of each
    /// sample after which one of them may gain.
    pub fn check_subsolution(
        &mut self,
        trial: &CycleTrial,
        trace_of: &[usize],
        draw_lines: &DrawLines,
        mut report: impl FnMut(Sample),
    ) -> Halting<bool> {
        let mut levels = trial.levels().iter().zip(&self.payoffs);
        let mut holds = self.is_strict(trial, Toward::Below)
            && levels.all(|(level, payoff)| level.enclosure().high <= payoff.low)
            && trace_of.len() == self.payoffs.len()
            && trace_of.iter().all(|&trace| trace < trial.traces().len());
        if !holds {
            return Ok(false);
        }
        for trace in 0..trial.traces().len() {
            let groups: Vec<usize> =
                (0..trace_of.len()).filter(|&i| trace_of[i] == trace).collect();
            for (piece, times) in trial.times().iter().enumerate() {
                for sample in (0..times.len() - 1).map(|time| Sample { trace, piece, time }) {
                    if !trial.gains_nothing_after(&groups, sample, draw_lines, self.runtime)? {
                        holds = false;
                        report(sample);
                    }
                }
            }
        }
        if holds {
            self.narrow(trial);
        }
        Ok(holds)
    }

    /// Takes the candidate of `trial` as an upper bound if it is one, and says whether it is. Each
    /// group leaves at its entry of `exits`, or stays if that is `None`.
    pub fn check_supersolution(&mut self, trial: &CycleTrial, exits: &[Option<Sample>]) -> bool {
        let is_above = |(group, exit): (usize, &Option<Sample>)| match *exit {
            Some(sample) => trial.gains_at(group, sample),
            None => trial.levels()[group].enclosure().low >= self.payoffs[group].high,
        };
        let holds = self.is_strict(trial, Toward::Above)
            && exits.len() == self.payoffs.len()
            && exits.iter().enumerate().all(is_above);
        if holds {
            self.narrow(trial);
        }
        holds
    }

    /// Whether `trial` is one of this problem, and its residual has the right sign at each free
    /// node that isn't at the end of the range already.
    fn is_strict(&self, trial: &CycleTrial, toward: Toward) -> bool {
        let holds = |(residual, level): (Enclosure, &Level)| match toward {
            Toward::Below => residual.low > 0.0 || level.enclosure().high <= self.range.low,
            Toward::Above => residual.high < 0.0 || level.enclosure().low >= self.range.high,
        };
        std::ptr::addr_eq(trial.map(), self.map)
            && trial.toward() == toward
            && trial.residuals().zip(&trial.levels()[self.payoffs.len()..]).all(holds)
    }

    fn narrow(&mut self, trial: &CycleTrial) {
        for (proved, level) in self.proved.iter_mut().zip(trial.levels()) {
            *proved = proved.meet(match trial.toward() {
                Toward::Below => Enclosure::new(level.enclosure().low, f64::INFINITY),
                Toward::Above => Enclosure::new(f64::NEG_INFINITY, level.enclosure().high),
            });
        }
    }
}
