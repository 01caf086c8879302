//! Solves the equations of one precise chain. Nothing here needs a proof: callers check the result.

mod basins;
mod bicgstab;
mod direct;
mod downstream;
mod elimination;
mod frontal;
mod krylov;
mod levels;
mod occupancy;
mod ordering;
mod resolvent;
mod sweeps;
mod system;

use std::sync::Arc;

pub(crate) use bicgstab::Norm;
use direct::{Direct, EliminationPlan};
use elimination::{Factors, FillIn};
pub(crate) use occupancy::occupancy;
pub(crate) use resolvent::Resolvent;
pub(crate) use system::LinearSystem;

use crate::numeric::DoubleDouble;
use crate::runtime::{Halting, Runtime};

/// Each round of the Krylov method gains about ten digits, and a double-double has about thirty.
const KRYLOV_ROUNDS: usize = 3;

/// A Krylov method that needs no more passes than this has converged at once.
const FEW_PASSES: usize = 30;

/// What earlier systems with much the same pattern showed.
#[derive(Default, Clone)]
pub(crate) enum LinearMethod {
    #[default]
    Undecided,
    /// Elimination suits queues, grids and small models.
    Eliminate(EliminationPlan),
    /// A Krylov method suits large, well-mixed ones.
    /// Factors under which it converged at once are kept, since they take longer than the
    /// iteration.
    Iterate(Option<Arc<Factors>>),
    /// So it must, since elimination has proved too dear.
    OnlyIterate,
}

enum LinearApproach {
    Direct(Box<Direct>),
    /// With these incomplete factors.
    Iterative(Arc<Factors>),
}

pub(crate) struct Solver {
    system: LinearSystem,
    approach: LinearApproach,
}

impl Solver {
    /// `None` if some state never exits.
    pub fn new(
        system: LinearSystem,
        method: &mut LinearMethod,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let direct = match method {
            LinearMethod::Undecided => Direct::if_faster(&system, runtime)?,
            LinearMethod::Eliminate(plan) => Direct::following(plan, &system, runtime)?,
            LinearMethod::Iterate(Some(factors)) => {
                return Ok(Some(Self {
                    system,
                    approach: LinearApproach::Iterative(factors.clone()),
                }));
            }
            LinearMethod::Iterate(None) | LinearMethod::OnlyIterate => None,
        };
        if let Some(direct) = direct {
            *method = LinearMethod::Eliminate(direct.plan());
            let is_regular = direct.is_regular();
            return Ok(is_regular
                .then_some(Self { system, approach: LinearApproach::Direct(direct.into()) }));
        }
        if !matches!(method, LinearMethod::OnlyIterate) {
            *method = LinearMethod::Iterate(None);
        }
        let natural = (0..system.exits.len() as u32).collect();
        let factors = Factors::new(&system, natural, FillIn::Drop, usize::MAX, runtime)?;
        let regular = factors.filter(Factors::is_regular);
        Ok(regular
            .map(|factors| Self { system, approach: LinearApproach::Iterative(factors.into()) }))
    }

    /// Whether the solution is accurate in every entry, whatever error is allowed.
    pub fn is_exact(&self) -> bool {
        matches!(self.approach, LinearApproach::Direct(_))
    }

    /// Whether it is exact, and took so long to make that a few passes over the system are a small
    /// price for not making another.
    pub fn is_slow_to_make(&self) -> bool {
        matches!(&self.approach, LinearApproach::Direct(direct) if !direct.is_cheap(&self.system))
    }

    /// Aims for a residual within `allowed(x)` in each equation.
    pub fn solve(
        &mut self,
        b: &[f64],
        allowed: impl Fn(usize) -> f64,
        method: &mut LinearMethod,
        runtime: &Runtime,
    ) -> Halting<Vec<DoubleDouble>> {
        let factors = match &self.approach {
            LinearApproach::Direct(direct) => return direct.solve(b, runtime),
            LinearApproach::Iterative(factors) => factors.clone(),
        };
        runtime.spend(factors.size())?;
        let allowed: Vec<f64> = (0..b.len()).map(allowed).collect();
        let mut z = vec![DoubleDouble::ZERO; b.len()];
        // An equation that is close enough is left out, so that each round reaches the next ten
        // digits of the smallest entries.
        for round in 0..KRYLOV_ROUNDS {
            let open_residual = |x: usize| {
                let residual = if round == 0 { b[x] } else { self.system.residual(x, b[x], &z) };
                if residual.abs() > allowed[x] { residual } else { 0.0 }
            };
            let residuals: Vec<f64> = (0..b.len()).map(open_residual).collect();
            if residuals.iter().all(|&residual| residual == 0.0) {
                break;
            }
            let krylov::KrylovSolution { values: step, passes } =
                krylov::solve(&self.system, &factors, residuals, &allowed, runtime)?;
            if let LinearMethod::Iterate(kept) = method {
                *kept = passes.is_some_and(|passes| passes <= FEW_PASSES).then(|| factors.clone());
            }
            if passes.is_none()
                && self.escalate(method, runtime)?
                && let LinearApproach::Direct(direct) = &self.approach
            {
                return direct.solve(b, runtime);
            }
            z.iter_mut().zip(step).for_each(|(z, step)| *z += step);
        }
        Ok(z)
    }

    /// Turns to elimination even if that is slow, and says whether that is new.
    pub fn escalate(&mut self, method: &mut LinearMethod, runtime: &Runtime) -> Halting<bool> {
        if self.is_exact() || matches!(method, LinearMethod::OnlyIterate) {
            return Ok(false);
        }
        *method = LinearMethod::OnlyIterate;
        if let Some(direct) = Direct::if_feasible(&self.system, runtime)?.filter(Direct::is_regular)
        {
            *method = LinearMethod::Eliminate(direct.plan());
            self.approach = LinearApproach::Direct(direct.into());
        }
        Ok(self.is_exact())
    }
}

/// The products are summed in order.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
