//! One side of a query at one time, in terms of the unknowns. See Lemma "Blueprint".

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::chart::Addend;
use super::course::{Course, RouteMatrix, RouteRow};
use super::kept_states::KeptStates;
use super::routes::{Router, Specification};
use crate::certify::finite::phases::Stretch;
use crate::model::graph::Graph;
use crate::model::{Moment, Timeline};
use crate::numeric::Enclosure;
use crate::query::{Kind, Question};
use crate::sets::Time;

/// A stage that never ends is cut into cycles of about so many jumps, or of exactly so many steps.
/// Most periods divide it.
const JUMPS_PER_CYCLE: u64 = 60;

/// What a process is worth at the end of the course.
pub(super) enum Finale {
    /// A function of the kept state.
    Terminal(Vec<Vec<Addend>>),
    /// All that it earns in this cycle, repeated for ever.
    Total(Course),
    /// What it earns in each cycle, in the long run. No member leaves any of the classes.
    LongRun { cycle: Course, classes: Vec<Vec<usize>> },
}

/// All of an expansion that doesn't depend on the box.
pub(crate) struct Blueprint {
    /// How many states are kept.
    pub(super) states: usize,
    pub(super) matrices: Vec<RouteMatrix>,
    /// The initial law, as the row of one more state.
    pub(super) start: RouteRow,
    pub(super) course: Course,
    pub(super) finale: Finale,
    pub(super) unknowns: BTreeSet<usize>,
}

impl Blueprint {
    /// `None` for a model or a query that has no expansion.
    pub fn new(given: &Specification, time: f64) -> Option<Self> {
        let timeline = given.timeline;
        let ends = given.payoff.iter().flat_map(|term| &term.ends);
        let questions: Vec<Question> = ends.map(|end| end.question()).collect();
        let kind = questions.first()?.kind;
        let kept = KeptStates::new(timeline, &questions, given.start)?;
        let horizon = Reach::new(timeline, time)?;
        let weight = if kind == Kind::Average { horizon.per_time(timeline)? } else { ONE };
        let router = Router { given, kept: &kept, weight };
        let mut draft =
            Draft { router, questions, matrices: Vec::new(), known: HashMap::default() };

        let (course, cycle) = match horizon {
            Reach::Until(end) => (draft.until(end)?, None),
            Reach::LastStage { stage, length } => {
                let from = Moment { stage, ..Moment::default() };
                let cycle = draft.between([from, Moment { offset: length.into(), ..from }])?;
                (draft.until(from)?, Some(cycle))
            }
            Reach::Cycles => (draft.until(start_of(1))?, Some(draft.regular_cycle()?)),
        };
        let finale = match (horizon, cycle, kind) {
            (Reach::Until(end), ..) => Finale::Terminal(router.terminal(end)),
            (_, Some(cycle), Kind::Total | Kind::HittingProbability) => Finale::Total(cycle),
            (_, Some(cycle), Kind::Average) => {
                Finale::LongRun { classes: closed_classes(&cycle, &draft.matrices), cycle }
            }
            _ => return None,
        };
        let start = router.start();
        let unknowns = unknowns_in(&draft.matrices, &finale);
        Some(Self {
            states: kept.sink(),
            matrices: draft.matrices,
            start,
            course,
            finale,
            unknowns,
        })
    }
}

fn unknowns_in(matrices: &[RouteMatrix], finale: &Finale) -> BTreeSet<usize> {
    let rows = || matrices.iter().flat_map(|matrix| &matrix.rows);
    let of_routes =
        rows().flat_map(|row| &row.routes).flat_map(|route| [&route.mass, &route.earning]);
    let terminal = if let Finale::Terminal(values) = finale { &values[..] } else { &[] };
    let sums = of_routes.chain(rows().map(|row| &row.reward)).chain(terminal);
    sums.flatten().flat_map(|addend| &addend.unknowns).copied().collect()
}

const ONE: Enclosure = Enclosure::point(1.0);

fn start_of(cycle: usize) -> Moment {
    Moment { cycle, ..Moment::default() }
}

/// How far a query looks.
#[derive(Clone, Copy)]
enum Reach {
    Until(Moment),
    /// Through a stage that never ends, in cycles of this length.
    LastStage {
        stage: usize,
        length: f64,
    },
    /// Through phases that repeat for ever.
    Cycles,
}

impl Reach {
    fn new(timeline: &Timeline, time: f64) -> Option<Self> {
        if time.is_finite() {
            return timeline.locate(time).ok().map(Self::Until);
        }
        let Some(stage) = timeline.final_stage() else {
            return (timeline.repeat == f64::INFINITY).then_some(Self::Cycles);
        };
        let exit_rate = timeline.stages[stage].model.largest_exit_rate();
        let length = JUMPS_PER_CYCLE as f64 / if exit_rate > 0.0 { exit_rate } else { 1.0 };
        length.is_normal().then_some(Self::LastStage { stage, length })
    }

    /// Encloses one over the time of the course, or else of one cycle.
    fn per_time(self, timeline: &Timeline) -> Option<Enclosure> {
        let time = match self {
            Self::Until(end) => timeline.elapsed(end),
            Self::LastStage { length, .. } => Enclosure::point(length),
            Self::Cycles => timeline.elapsed(start_of(1)),
        };
        time.low.is_normal().then(|| ONE.over(time.low).hull(ONE.over(time.high)))
    }
}

/// What a matrix of a blueprint does in its stage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Moving,
    Discounting,
    Stopping,
}

struct Draft<'a> {
    router: Router<'a>,
    /// Both ends of each term of the payoff.
    questions: Vec<Question<'a>>,
    matrices: Vec<RouteMatrix>,
    /// The place of each matrix, by its stage and the definition of each question there.
    known: HashMap<(Purpose, usize, Vec<usize>), usize>,
}

impl Draft<'_> {
    /// The course from the start to `end`. Only the first and the last cycle can be irregular.
    fn until(&mut self, end: Moment) -> Option<Course> {
        if end.cycle < 2 {
            return self.between([start_of(0), end]);
        }
        Some(Course::Sequence(vec![
            self.between([start_of(end.cycle), end])?,
            Course::Repeat(self.regular_cycle()?.into(), end.cycle as u64 - 1),
            self.between([start_of(0), start_of(1)])?,
        ]))
    }

    fn regular_cycle(&mut self) -> Option<Course> {
        self.between([start_of(1), start_of(2)])
    }

    fn between(&mut self, span: [Moment; 2]) -> Option<Course> {
        let timeline = self.router.given.timeline;
        let stretches = |&question| timeline.stretches(question, span).collect();
        let by_question: Vec<Vec<Stretch>> = self.questions.iter().map(stretches).collect();
        let count = by_question[0].len();
        if by_question.iter().any(|own| own.len() != count) {
            return None;
        }
        let mut parts = Vec::new();
        for i in 0..count {
            let alike: Vec<Stretch> = by_question.iter().map(|own| own[i]).collect();
            let Stretch { dynamics, length, .. } = alike[0];
            if alike[0].stops().next().is_some() {
                parts.push(Course::Step(self.matrix(Purpose::Stopping, &alike)?));
            }
            if length == 0.0 {
                continue;
            }
            let matrix = self.matrix(Purpose::Moving, &alike)?;
            if dynamics.model.time == Time::Continuous {
                parts.push(Course::Flow { matrix, length });
                continue;
            }
            let mut step = Vec::new();
            if alike.iter().any(|stretch| stretch.dynamics.discount > 0.0) {
                step.push(Course::Step(self.matrix(Purpose::Discounting, &alike)?));
            }
            step.push(Course::Step(matrix));
            parts.push(Course::Repeat(Course::Sequence(step).into(), length as u64));
        }
        Some(Course::Sequence(parts))
    }

    /// The place of a matrix of one stretch, which is `alike` in all the questions.
    fn matrix(&mut self, purpose: Purpose, alike: &[Stretch]) -> Option<usize> {
        let key = (purpose, alike[0].stage, alike.iter().map(|each| each.definition).collect());
        if let Some(&place) = self.known.get(&key) {
            return Some(place);
        }
        self.matrices.push(match purpose {
            Purpose::Moving => self.router.moving(alike)?,
            Purpose::Discounting => self.router.discounting(alike),
            Purpose::Stopping => self.router.stopping(&alike[0]),
        });
        Some(*self.known.entry(key).or_insert(self.matrices.len() - 1))
    }
}

/// The classes of kept states that no route of the `cycle` leaves.
fn closed_classes(cycle: &Course, matrices: &[RouteMatrix]) -> Vec<Vec<usize>> {
    let mut edges = Vec::new();
    let mut sink = 0;
    for matrix in cycle.matrices() {
        sink = matrices[matrix].rows.len();
        for (x, row) in (0..).zip(&matrices[matrix].rows) {
            edges.extend(row.routes.iter().map(|route| (x, route.target as u32)));
        }
    }
    let classes = Graph::new(sink + 1, edges.into_iter()).classes();
    let mut closed: Vec<usize> = (0..sink).filter(|&x| classes.is_in_closed(x)).collect();
    closed.sort_by_key(|&x| classes.class_of[x]);
    closed.chunk_by(|&x, &y| classes.class_of[x] == classes.class_of[y]).map(Vec::from).collect()
}
