use dashu_ratio::RBig;

use super::*;
use crate::certify::finite::integration::Integration;
use crate::certify::finite::testing::{SIDES, encloses, exp, one_way, with_runtime};
use crate::certify::operator::Layout;
use crate::certify::testing::exact_kept;
use crate::model::JumpRewards;
use crate::model::jump_rewards::Jumps;
use crate::model::timeline::Stage;
use crate::numeric::testing::exact;
use crate::query::Effort;
use crate::runtime::Runtime;
use crate::sets::tests::cases::{self, Case, FEW};
use crate::sets::tests::random::Random;
use crate::sets::{ANYWHERE, Intervals, RowSet, Rows, Time};

/// Goes to each time in one step.
fn steer<'a>(integration: &mut Integration<'a>, _: Run<'a>) -> Halting {
    while let Some(time) = integration.next_time() {
        if integration.dynamics().model.time == Time::Discrete {
            let (mut steps, count) = (integration.discrete_steps(), time - integration.now());
            integration.step_discretely(&mut steps, count as u32)?;
        } else {
            let mut method = integration.uniformisation();
            integration.uniformise(&mut method, time, 8, |_, _| 40)?;
        }
        integration.report();
    }
    Ok(())
}

fn run<'a>(runtime: &'a Runtime<'a>) -> Run<'a> {
    let effort = Effort::first(1e-9, 0.0);
    let layout = Layout::new(SIDES);
    Run { runtime, layout, steer, effort, focus: None, progress: [0.0, 1.0], elapsed: 0.0 }
}

fn plain(set: Arc<dyn RowSet>) -> Timeline {
    Timeline::plain(Arc::new(Model::new(set).unwrap()))
}

fn of_rates(states: usize, rates: &[(usize, usize, [f64; 2])]) -> Timeline {
    let rows = Rows::new(states, rates.iter().copied()).unwrap();
    plain(Arc::new(Intervals::new(Time::Continuous, rows).unwrap()))
}

fn running(kind: Kind, rates: &[f64], jumps: Option<JumpRewards>) -> OwnedQuestion {
    let payment = Payment::Running { rates: rates.to_vec(), jumps: jumps.map(Arc::new) };
    OwnedQuestion::uniform(kind, Definition { payment, stopped: None })
}

/// What a twin gives from state 0.
struct Found {
    leak: f64,
    /// On both sides, with a leak of 1 and then with the one that was bounded.
    answers: [[Enclosure; 2]; 2],
}

fn truncated(timeline: &Timeline, question: &OwnedQuestion, time: f64, kept: &[u32]) -> Found {
    let (moments, law) = ([timeline.locate(time).unwrap()], Law::state(0));
    with_runtime(|runtime| {
        let options = Options::starting_in(0);
        let whole = FiniteHorizon::new(timeline, question.question(), &moments);
        let answer = |twin: &Truncation| {
            let mut answers = whole.answers(&options);
            twin.narrow(run(runtime), question.question().range().low, &mut answers).unwrap();
            [Side::Lower, Side::Upper].map(|side| answers.of_state(side, 0))
        };
        let mut twin = Truncation::new(&whole, &law, kept).unwrap();
        let before = answer(&twin);
        twin.bound_leak(run(runtime)).unwrap();
        Found { leak: twin.leak(), answers: [before, answer(&twin)] }
    })
}

impl Found {
    fn encloses(&self, truths: &[RBig; 2]) -> bool {
        self.answers.iter().all(|sides| sides.iter().zip(truths).all(|(&a, b)| encloses(a, b)))
    }
}

/// The bound from state 0 after some `steps` of a discrete chain, by recursion in rationals.
fn exact_value(case: &Case, question: &OwnedQuestion, steps: u8, side: Side) -> RBig {
    let definition = &question.definitions[0];
    let signed = |value: f64| exact(side.sign() * value);
    let entry = |values: Option<&[f64]>, x: usize| signed(values.map_or(0.0, |values| values[x]));
    let kept = exact_kept(question.discount);
    let mut values: Vec<RBig> = (0..FEW).map(|x| entry(definition.terminal(), x)).collect();
    for _ in 0..steps {
        let next = |x: usize| {
            if definition.is_stopped(x) {
                return values[x].clone();
            }
            let jump = |y: usize| definition.jump_rewards().map_or(0.0, |all| all.between(x, y));
            let costs: Vec<RBig> = (0..FEW).map(|y| kept * &values[y] + signed(jump(y))).collect();
            entry(definition.rewards(), x) + (case.least)(x, &costs)
        };
        values = (0..FEW).map(next).collect();
    }
    let divisor = if question.kind == Kind::Average { steps } else { 1 };
    &values[0] * exact(side.sign()) / RBig::from(divisor)
}

/// Few distinct amounts, so that some stops are alike.
fn random_question(random: &mut Random) -> OwnedQuestion {
    let stopped: Vec<bool> = (0..FEW).map(|x| x > 0 && random.below(3) == 0).collect();
    let amounts = random.pick(&[[0.0, 1.0], [-3.0, 0.7], [5.0, 6.0], [0.0, 0.0]]);
    let mut values: Vec<f64> = (0..FEW).map(|_| random.pick(&amounts)).collect();
    let kind = random.pick(&[Kind::Expectation, Kind::Total, Kind::Total, Kind::Average]);
    let mut question = OwnedQuestion::terminal(&values);
    if kind != Kind::Expectation {
        (0..FEW).filter(|&x| stopped[x]).for_each(|x| values[x] = 0.0);
        let listed = [(random.below(FEW), random.below(FEW), random.pick(&[-9.0, 9.0]))];
        let jumps = (random.below(2) == 0).then(|| JumpRewards::new(FEW, &[], &listed).unwrap());
        question = running(kind, &values, jumps);
    }
    if kind == Kind::Total {
        question.discount = random.pick(&[0.0, 0.0, 0.375]);
    }
    question.definitions[0].stopped = Some(stopped);
    question
}

#[test]
fn a_twin_on_any_states_encloses_the_value_of_the_whole_chain() {
    const STEPS: u8 = 3;
    let (mut leaky, mut whole) = (0, 0);
    for seed in 0..90 {
        let random = &mut Random::new(seed);
        let case = match seed % 3 {
            0 => cases::intervals(random, Time::Discrete),
            1 => cases::hulls(random, Time::Discrete),
            _ => cases::closed(|| cases::ball(random, Time::Discrete, FEW)),
        };
        let question = random_question(random);
        let kept: Vec<u32> =
            (0..FEW as u32).rev().filter(|&x| x == 0 || random.below(3) > 0).collect();
        let found = truncated(&plain(case.set.clone()), &question, STEPS.into(), &kept);
        let truths =
            [Side::Lower, Side::Upper].map(|side| exact_value(&case, &question, STEPS, side));
        assert!(found.encloses(&truths), "seed {seed}");

        let definition = &question.definitions[0];
        let is_dropped = |x: usize| !kept.contains(&(x as u32)) && !definition.is_stopped(x);
        let dropped: Vec<f64> = (0..FEW).map(|x| is_dropped(x).into()).collect();
        let mut leaving = OwnedQuestion::terminal(&dropped);
        leaving.definitions[0].stopped =
            Some((0..FEW).map(|x| is_dropped(x) || definition.is_stopped(x)).collect());
        let leak = exact_value(&case, &leaving, STEPS, Side::Upper);
        assert!(leak <= exact(found.leak) && exact(found.leak - 1e-9) <= leak, "seed {seed}");
        if found.leak == 0.0 {
            assert!(found.answers[1].iter().all(|side| side.width() < 1e-9), "seed {seed}");
            whole += 1;
        } else {
            leaky += 1;
        }
    }
    assert!(leaky > 20 && whole > 10, "{leaky} with a leak, {whole} without");
}

#[test]
fn the_leak_alone_accounts_for_what_happens_in_a_dropped_state() {
    const TIME: f64 = 0.125;
    let timeline = Timeline::plain(Arc::new(one_way(Time::Continuous, [1.0, 2.0])));
    let left = [1.0, 2.0].map(|rate| RBig::ONE - exp(-rate * TIME));
    let spent = [0, 1].map(|side| exact(TIME) - &left[side] / RBig::from(side + 1));
    let per_time = |totals: &[RBig; 2]| totals.each_ref().map(|total| total / exact(TIME));
    let jump = || Some(JumpRewards::new(2, &[], &[(0, 1, 1.0)]).unwrap());
    // In the twin nothing moves, and each of these is worth 0.
    for (question, truths) in [
        (OwnedQuestion::terminal(&[0.0, 1.0]), left.clone()),
        (running(Kind::Total, &[0.0, 1.0], None), spent.clone()),
        (running(Kind::Average, &[0.0, 1.0], None), per_time(&spent)),
        (running(Kind::Total, &[0.0; 2], jump()), left.clone()),
        (running(Kind::Average, &[0.0; 2], jump()), per_time(&left)),
    ] {
        let found = truncated(&timeline, &question, TIME, &[0]);
        assert!(found.encloses(&truths));
        assert!(left[1] <= exact(found.leak) && exact(found.leak - 1e-3) <= left[1]);
        assert!(found.answers[1][1].high < found.answers[0][1].high);
    }
}

#[test]
fn the_many_jumps_that_follow_a_leak_are_counted() {
    // States 1 and 2 swap at the rate 100, and each swap earns 1.
    let timeline = of_rates(3, &[(0, 1, [1.0; 2]), (1, 2, [100.0; 2]), (2, 1, [100.0; 2])]);
    let jumps = JumpRewards::new(3, &[], &[(1, 2, 1.0), (2, 1, 1.0)]).unwrap();
    let found = truncated(&timeline, &running(Kind::Total, &[0.0; 3], Some(jumps)), 1.0, &[0]);
    assert!(found.encloses(&[(); 2].map(|()| exact(100.0) * exp(-1.0))));
}

/// The twin's places for the stops 1 to 3, when only state 0 is kept.
fn places_of_stops(mut question: OwnedQuestion) -> [usize; 3] {
    let timeline = of_rates(4, &[1, 2, 3].map(|y| (0, y, [1.0, 2.0])));
    question.definitions[0].stopped = Some(vec![false, true, true, true]);
    let (moments, law) = ([timeline.locate(1.0).unwrap()], Law::state(0));
    let whole = FiniteHorizon::new(&timeline, question.question(), &moments);
    let twin = Truncation::new(&whole, &law, &[0]).unwrap();
    assert_eq!(twin.leak(), 0.0);
    [1, 2, 3].map(|x| twin.place(x).unwrap())
}

#[test]
fn stops_are_merged_only_if_their_payoffs_and_jump_rewards_agree() {
    assert_eq!(places_of_stops(OwnedQuestion::terminal(&[0.0, 1.0, 1.0, 1.0])), [1, 1, 1]);
    assert_eq!(places_of_stops(OwnedQuestion::terminal(&[0.0, 1.0, 0.0, 1.0])), [1, 2, 1]);
    let into_last = Jumps { ends: [vec![true; 4], vec![false, false, false, true]], amount: 1.0 };
    for jumps in [JumpRewards::new(4, &[into_last], &[]), JumpRewards::new(4, &[], &[(0, 3, 1.0)])]
    {
        let question = running(Kind::Total, &[1.0, 0.0, 0.0, 0.0], Some(jumps.unwrap()));
        assert_eq!(places_of_stops(question), [1, 1, 2]);
    }
}

#[test]
fn a_state_that_stops_under_one_definition_only_is_dropped() {
    let timeline = of_rates(2, &[(0, 1, [1.0, 2.0])]);
    let mut question = OwnedQuestion::terminal(&[0.0, 1.0]);
    let stopping =
        Definition { stopped: Some(vec![false, true]), ..question.definitions[0].clone() };
    question.definitions.insert(0, stopping);
    let (moments, law) = ([timeline.locate(1.0).unwrap()], Law::state(0));
    let whole = FiniteHorizon::new(&timeline, question.question(), &moments);
    let twin = Truncation::new(&whole, &law, &[0]).unwrap();
    assert_eq!((twin.place(1), twin.leak()), (None, 1.0));
}

#[test]
fn a_twin_is_refused_for_bad_states_a_dropped_start_or_mass_that_may_go_anywhere() {
    let question = OwnedQuestion::terminal(&[0.0, 1.0]);
    let is_refused = |target: usize, kept: &[u32]| {
        let timeline = of_rates(2, &[(0, target, [0.0, 2.0])]);
        let moments = [timeline.locate(1.0).unwrap()];
        let whole = FiniteHorizon::new(&timeline, question.question(), &moments);
        Truncation::new(&whole, &Law::state(0), kept).is_err()
    };
    for kept in [&[][..], &[1], &[0, 0], &[0, 2]] {
        assert!(is_refused(1, kept), "{kept:?}");
    }
    assert!(is_refused(ANYWHERE, &[0, 1]));
    assert!(!is_refused(1, &[0, 1]));
}

#[test]
fn a_twin_narrows_no_answers_under_another_law() {
    let timeline = of_rates(2, &[(0, 1, [1.0, 2.0])]);
    let question = OwnedQuestion::terminal(&[0.0, 1.0]);
    let (moments, law) = ([timeline.locate(1.0).unwrap()], Law::state(0));
    with_runtime(|runtime| {
        let whole = FiniteHorizon::new(&timeline, question.question(), &moments);
        let twin = Truncation::new(&whole, &law, &[0, 1]).unwrap();
        for options in [Options::default(), Options::starting_in(1)] {
            let outcome = twin.narrow(run(runtime), 0.0, &mut whole.answers(&options));
            assert_eq!(outcome, Err(Halt::Breakdown));
        }
    });
}

#[test]
fn the_jumps_between_phases_that_follow_a_leak_are_counted() {
    const CYCLES: f64 = 50.0;
    // Nothing moves but between phases. Then state 0 goes to 1, and states 1 and 2 swap.
    let rows = Rows::new(3, [(0, 1, 1.0), (1, 2, 1.0), (2, 1, 1.0)]).unwrap();
    let swap = Model::new(Arc::new(Intervals::precise(Time::Discrete, rows).unwrap())).unwrap();
    let still = of_rates(3, &[]).model().unwrap().clone();
    let stages = vec![
        Stage { model: Arc::new(swap), duration: None },
        Stage { model: still, duration: Some(1.0) },
    ];
    let timeline = Timeline::phased(stages, CYCLES).unwrap();
    let jumps = JumpRewards::new(3, &[], &[(0, 1, 1.0), (1, 2, 1.0), (2, 1, 1.0)]).unwrap();
    let question = running(Kind::Total, &[0.0; 3], Some(jumps));
    for kept in [&[0, 1, 2][..], &[0]] {
        let found = truncated(&timeline, &question, CYCLES - 0.5, kept);
        assert!(found.encloses(&[CYCLES; 2].map(exact)), "{kept:?}: {:?}", found.answers);
    }
}
