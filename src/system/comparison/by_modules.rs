//! Polynomials below a system's value, from those of its modules. See Lemma "Polynomial diagram".

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::certify::expansion::{
    Addend, Blueprint, Chart, EnclosedPolynomial, Expandable, Expanded, ExpansionEffort, Minorant,
    NoMinorant,
};
use crate::model::Homogeneous;
use crate::numeric::Enclosure;
use crate::query::{Query, Side, UncertainQuery};
use crate::solve::posed;
use crate::system::curves::{Curve, Weibull, highest_chance};
use crate::system::modules::{Life, Module, Split, Statistic};
use crate::system::product::Explored;
use crate::system::tree::Expression;

/// The most states of a chain that is expanded in its parameters.
const MOST_STATES: usize = 20_000;

/// About the work of a node of the diagram beyond its products, and of a module's highest chance
/// for each pair of its states.
const NODE_WORK: f64 = 1000.0;
const CURVE_WORK: f64 = 5000.0;

#[derive(Clone, Copy)]
pub(super) struct ModuleQuestion<'a> {
    pub statistic: Statistic,
    /// Whether an average is multiplied by its time.
    pub is_total: bool,
    pub time: f64,
    /// For each parameter of the tree, its whole range and its place in a box.
    pub ranges: &'a [[f64; 2]],
    pub places: &'a [usize],
}

/// The question, put to the chain of one module.
pub(super) struct AskedModule {
    pub model: Homogeneous,
    explored: Arc<Explored>,
    query: UncertainQuery,
    time: f64,
    /// That of each of the model's parameters.
    places: Vec<usize>,
}

impl AskedModule {
    /// `None` if it is no chain or too large, or if an order of failures is open, which no
    /// constant decides.
    pub fn new(module: &Module, question: ModuleQuestion) -> Option<Self> {
        let ModuleQuestion { statistic, is_total, time, ranges, places } = question;
        let Life::Markov(markov) = &module.life else { return None };
        let explored = markov.faithful(ranges, MOST_STATES).ok()?.filter(|own| own.choices == 0)?;
        let (model, numbers) = explored.homogeneous(ranges).ok()?;
        let query = match statistic.query(markov.span, explored.mask(0)) {
            Query::TimeAverage(reward) if is_total => Query::Accumulated(reward.into()),
            query => query,
        };
        let places = numbers.iter().map(|&number| places[number as usize]).collect();
        Some(Self { model, explored, query: query.into(), time, places })
    }

    pub fn blueprint(&self, side: Side) -> Option<Blueprint> {
        posed(&self.model, &self.query).blueprint(
            side,
            self.time,
            &self.explored.law(),
            &self.places,
        )
    }
}

/// How one module's chance, or its average, is expanded.
enum ModuleExpansion {
    Fixed(Vec<Addend>),
    /// It has only its range.
    Weibull(Weibull),
    /// With a blueprint for each side.
    Markov(Arc<Explored>, Box<[Blueprint; 2]>),
}

pub(super) struct ModularExpansion {
    split: Arc<Split>,
    modules: Vec<ModuleExpansion>,
    side: Side,
    time: f64,
    is_average: bool,
    is_total: bool,
    /// That of each parameter of the tree.
    places: Vec<usize>,
    unknowns: BTreeSet<usize>,
}

/// A probability over the time of an average, or else at one time.
#[derive(Clone)]
struct Passing {
    mean: EnclosedPolynomial,
    /// No less than its greatest value, and than the distance from its least to its greatest.
    highest: f64,
    swing: f64,
}

impl Passing {
    fn steady(mean: EnclosedPolynomial, highest: f64) -> Self {
        Self { mean, highest, swing: 0.0 }
    }

    fn branch(&self, yes: &Self, no: &Self, chart: &Chart) -> Self {
        let of = Enclosure::point;
        let covariance_error = (of(yes.swing) + of(no.swing)).times(self.swing).times(0.25).high;
        let highest = of(yes.highest).times(self.highest) + of(no.highest);
        let swing = of(yes.highest.max(no.highest)).times(self.swing)
            + of(yes.swing).times(self.highest)
            + of(no.swing);
        Self {
            mean: self.mean.branch(&yes.mean, &no.mean, covariance_error, chart),
            highest: highest.high.min(1.0),
            swing: swing.high.min(1.0),
        }
    }
}

impl ModularExpansion {
    pub fn new(split: &Arc<Split>, question: ModuleQuestion, side: Side) -> Option<Self> {
        let ModuleQuestion { time, places, is_total, .. } = question;
        let is_average = match question.statistic {
            Statistic::Chance => false,
            Statistic::Average if time.is_finite() => true,
            // The average of a constant chain is its limit.
            Statistic::Average if split.modules.iter().all(Module::has_limit) => false,
            _ => return None,
        };
        let statistic = if is_average { Statistic::Average } else { Statistic::Chance };
        let question = ModuleQuestion { statistic, is_total: false, ..question };
        let mut unknowns = BTreeSet::new();
        let mut modules = Vec::new();
        for module in &split.modules {
            modules.push(match &module.life {
                Life::Fixed(chance) => {
                    unknowns.extend(chance.parameters().map(|number| places[number as usize]));
                    ModuleExpansion::Fixed(addends(chance, places))
                }
                Life::Weibull(life) if !is_average => ModuleExpansion::Weibull(life.clone()),
                _ => {
                    let asked = AskedModule::new(module, question)?;
                    let sides = [asked.blueprint(Side::Lower)?, asked.blueprint(Side::Upper)?];
                    unknowns.extend(sides[0].unknowns());
                    ModuleExpansion::Markov(asked.explored, sides.into())
                }
            });
        }
        let (split, places) = (split.clone(), places.to_vec());
        Some(Self { split, modules, side, time, is_average, is_total, places, unknowns })
    }
}

impl Expandable for ModularExpansion {
    fn unknowns(&self) -> &BTreeSet<usize> {
        &self.unknowns
    }

    fn masses(&self) -> Vec<&Addend> {
        let of_chains = self.modules.iter().filter_map(|module| match module {
            ModuleExpansion::Markov(_, sides) => Some(sides[0].masses()),
            _ => None,
        });
        of_chains.flatten().collect()
    }

    fn minorant(
        &self,
        chart: &Chart,
        effort: ExpansionEffort,
        work: &mut f64,
    ) -> Expanded<Minorant> {
        let diagram = &self.split.diagram;
        let of_diagram =
            diagram.size() as f64 * (2.0 * chart.monomials().pairs() as f64 + NODE_WORK);
        if *work + of_diagram > effort.most_work {
            return Err(NoMinorant::TooMuchWork);
        }
        *work += of_diagram;
        let ranges: Vec<[f64; 2]> =
            self.places.iter().map(|&place| chart.ranges()[place]).collect();
        let mut modules = Vec::new();
        for module in &self.modules {
            modules.push(match module {
                ModuleExpansion::Fixed(addends) => {
                    let chance = EnclosedPolynomial::sum_of(addends, chart)?;
                    let highest = chance.range().high.min(1.0);
                    Passing::steady(chance, highest)
                }
                ModuleExpansion::Weibull(life) => {
                    let range = life.probability(self.time, &ranges).guaranteed();
                    Passing::steady(EnclosedPolynomial::number(range), 1.0)
                }
                ModuleExpansion::Markov(explored, sides) => {
                    let below = sides[0].minorant(chart, effort, work)?;
                    let mean = EnclosedPolynomial::between(
                        &below,
                        &sides[1].minorant(chart, effort, work)?,
                    );
                    let mut passing = Passing::steady(mean, 1.0);
                    if self.is_average {
                        *work += CURVE_WORK * explored.states().pow(2) as f64;
                        let highest =
                            highest_chance(&Curve::Markov(explored.clone()), &ranges, self.time);
                        (passing.highest, passing.swing) = (highest, highest);
                    }
                    passing
                }
            });
        }
        let constant = |holds: bool| {
            let value = f64::from(holds);
            Passing::steady(EnclosedPolynomial::number(Enclosure::point(value)), value)
        };
        let branch = |own: &Passing, yes: &Passing, no: &Passing| own.branch(yes, no, chart);
        let mean = diagram.fold(constant, |variable| modules[variable].clone(), branch).mean;
        let minorant = mean.minorant(self.side, chart)?;
        Ok(if self.is_total { minorant.times(self.time) } else { minorant })
    }
}

fn addends(expression: &Expression, places: &[usize]) -> Vec<Addend> {
    let each = expression.monomials().iter().map(|monomial| Addend {
        coefficient: monomial.coefficient.into(),
        unknowns: monomial.parameters.iter().map(|&number| places[number as usize]).collect(),
    });
    each.collect()
}
