//! The chains of a set whose matrices never change.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::{Chain, Model, Parameter, Phase, Timeline, UnknownMatrix};
use crate::error::Result;

/// The time-homogeneous chains of a set: those that have one constant matrix, or one for each
/// distinct phase. Each parameter has one value in all states and phases.
///
/// These are far fewer than the processes of a [`Chain`], so their bounds can be narrower. A search
/// finds them; see [`answer`](Self::answer).
#[derive(Clone)]
pub struct Homogeneous {
    general: Chain,
    /// The distinct matrices, in the order of their first stages.
    matrices: Vec<UnknownMatrix>,
    /// For each stage, the index of its matrix.
    matrix_of: Vec<usize>,
    parameters: Arc<[Parameter]>,
    /// The index of each parameter in `parameters`.
    indices: HashMap<Parameter, usize>,
}

impl Homogeneous {
    /// The chains that follow `matrix` for ever.
    ///
    /// ```
    /// use imarkov::{Homogeneous, Parameter, Parametric, Rows, Term, Time, UnknownMatrix};
    ///
    /// // 0 -> 1 -> 2, both at one unknown rate.
    /// let rate = Parameter::new(0.5, 2.0)?;
    /// let terms = Rows::new(3, [(0, 1, Term::parameter(0)), (1, 2, Term::parameter(0))])?;
    /// let terms = Parametric::new(Time::Continuous, terms);
    /// let job = Homogeneous::new(UnknownMatrix::parametric(terms, &[rate.clone()])?);
    /// assert_eq!(job.parameters(), [rate]);
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn new(matrix: UnknownMatrix) -> Self {
        Self::assembled(matrix.general().clone(), [&matrix], &[])
    }

    /// As [`Chain::phased`], with an unknown matrix for each phase. Phases with clones of one
    /// matrix share it, and so do all repeats.
    ///
    /// ```
    /// use imarkov::{
    ///     Homogeneous, Options, Parameter, Parametric, Phase, Query, Rows, Term, Time, UnknownMatrix,
    /// };
    ///
    /// // 0 -> 1 for one hour, and 1 -> 0 at the same rate for the next.
    /// let terms = Parametric::new(Time::Continuous, Rows::new(2, [(0, 1, Term::parameter(0))])?);
    /// let there = UnknownMatrix::parametric(terms, &[Parameter::new(0.5, 2.0)?])?;
    /// let back = there.renumbered(&[1, 0])?;
    /// let trip = Homogeneous::phased(&[Phase::Run(there, 1.0), Phase::Run(back, 1.0)], 1.0)?;
    ///
    /// // It ends in 1 with the probability p (1 - p), where p = exp(-rate).
    /// let options = Options { rtol: 1e-2, ..Options::starting_in(0) };
    /// let away = trip.answer(&Query::Expectation(vec![0.0, 1.0]), &[2.0], &options)?;
    /// assert!(away.bounds.converged && away.bounds.upper[0].contains(0.25));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn phased(phases: &[Phase<UnknownMatrix>], repeat: f64) -> Result<Self> {
        Self::phased_with(&[], phases, repeat)
    }

    /// As [`phased`](Self::phased), where the list of parameters starts with `listed`.
    pub(crate) fn phased_with(
        listed: &[Parameter],
        phases: &[Phase<UnknownMatrix>],
        repeat: f64,
    ) -> Result<Self> {
        let general_phase = |phase: &Phase<UnknownMatrix>| {
            Phase::new(phase.chain().general().clone(), phase.duration())
        };
        let general_phases: Vec<Phase> = phases.iter().map(general_phase).collect();
        let general = Chain::phased(&general_phases, repeat)?;
        Ok(Self::assembled(general, phases.iter().map(Phase::chain), listed))
    }

    /// The model in which the stages of `general` follow the matrices `of_stages`.
    fn assembled<'a>(
        general: Chain,
        of_stages: impl IntoIterator<Item = &'a UnknownMatrix>,
        listed: &[Parameter],
    ) -> Self {
        let mut matrices: Vec<UnknownMatrix> = Vec::new();
        let mut known = HashMap::new();
        let index_of = |matrix: &UnknownMatrix| {
            *known.entry(matrix.identity()).or_insert_with(|| {
                matrices.push(matrix.clone());
                matrices.len() - 1
            })
        };
        let matrix_of = of_stages.into_iter().map(index_of).collect();

        let mut parameters = Vec::new();
        let mut indices = HashMap::new();
        for parameter in listed.iter().chain(matrices.iter().flat_map(UnknownMatrix::parameters)) {
            indices.entry(parameter.clone()).or_insert_with(|| {
                parameters.push(parameter.clone());
                parameters.len() - 1
            });
        }
        Self { general, matrices, matrix_of, parameters: parameters.into(), indices }
    }

    /// The same model with new parameters, which lie in `ranges`, in place of its
    /// [own](Self::parameters).
    pub(crate) fn with_ranges(&self, ranges: &[[f64; 2]]) -> Result<Self> {
        let parameters = ranges.iter().map(|&[low, high]| Parameter::new(low, high));
        self.with_parameters(&parameters.collect::<Result<Vec<_>>>()?)
    }

    /// The same with other `parameters`, in the order of its own.
    pub(crate) fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let replacement = |old: &Parameter| parameters[self.index_of(old)].clone();
        let matrices = self.matrices.iter().map(|matrix| matrix.replacing(replacement));
        let matrices = matrices.collect::<Result<Vec<_>>>()?;
        let set_of = |matrix: &UnknownMatrix| matrix.general().timeline.stages[0].model.clone();
        let general = self.with_sets(&matrices.iter().map(set_of).collect::<Vec<_>>());
        Ok(Self::assembled(general, self.matrix_of.iter().map(|&i| &matrices[i]), parameters))
    }

    /// The same model, whose list of parameters goes on with those `others` that it lacks.
    pub(crate) fn also_listing(&self, others: &[Parameter]) -> Self {
        let of_stages = self.matrix_of.iter().map(|&i| &self.matrices[i]);
        Self::assembled(self.general.clone(), of_stages, &[&self.parameters, others].concat())
    }

    /// The distinct parameters, in the order in which the phases first name them.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The chain in which each row picks its own values, at each moment. Its processes include all
    /// the homogeneous chains, so its bounds enclose theirs.
    pub fn general(&self) -> &Chain {
        &self.general
    }

    pub(crate) fn shared_parameters(&self) -> Arc<[Parameter]> {
        self.parameters.clone()
    }

    /// The place of one of the model's parameters in [`parameters`](Self::parameters).
    pub(crate) fn index_of(&self, parameter: &Parameter) -> usize {
        self.indices[parameter]
    }

    /// The distinct matrices.
    pub(crate) fn matrices(&self) -> &[UnknownMatrix] {
        &self.matrices
    }

    /// The index among the [`matrices`](Self::matrices) of the one that `stage` follows.
    pub(crate) fn matrix_of(&self, stage: usize) -> usize {
        self.matrix_of[stage]
    }

    /// The set of each distinct matrix in `timeline`, which has the model's phases.
    pub(crate) fn distinct_sets<'a>(
        &self,
        timeline: &'a Timeline,
    ) -> impl Iterator<Item = &'a Model> {
        let first_stage = |matrix: usize| self.matrix_of.iter().position(|&held| held == matrix);
        (0..).map_while(first_stage).map(|stage| &*timeline.stages[stage].model)
    }

    /// The chain with these phases, and with one of the `sets` for each distinct matrix.
    pub(crate) fn with_sets(&self, sets: &[Arc<Model>]) -> Chain {
        let mut chain = self.general.clone();
        for (stage, &matrix) in chain.timeline.stages.iter_mut().zip(&self.matrix_of) {
            stage.model = sets[matrix].clone();
        }
        chain
    }
}

impl fmt::Debug for Homogeneous {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Homogeneous")
            .field("general", &self.general)
            .field("matrices", &self.matrices.len())
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}
