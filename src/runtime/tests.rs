use super::*;

fn endless() -> Halting {
    loop {
        checkpoint(1);
    }
}

#[test]
fn an_interrupt_ends_a_loop_that_has_only_checkpoints_on_any_thread() {
    for threads in [1, 2] {
        let observer = |_| ControlFlow::Break(());
        let limits =
            Limits { threads: Some(threads), observer: Some(&observer), ..Limits::default() };
        let ends = |job: fn(&Runtime) -> Halting| {
            assert_eq!(Runtime::run(limits, PARALLEL_FROM, job), Err(Error::Interrupted));
        };
        ends(|runtime| runtime.each(0..4, |_| endless()).map(drop));
        ends(|runtime| runtime.in_pieces(0..4, |_| endless()));
        ends(|runtime| runtime.on_each_thread(endless));
        let once = |runtime: &Runtime| runtime.in_pieces(0..4, |_| endless());
        assert_eq!(Runtime::run_once(limits, PARALLEL_FROM, once), Err(Error::Interrupted));
    }
}

#[test]
fn the_time_limit_abandons_a_solver_but_not_the_work_around_it() {
    for threads in [1, 2] {
        let limits = Limits { threads: Some(threads), max_seconds: Some(0.0), ..Limits::default() };
        let outcome = Runtime::run(limits, PARALLEL_FROM, |runtime| {
            let outcome = runtime.abandonable(|| runtime.in_pieces(0..4, |_| endless()));
            checkpoint(WORK_PER_LOOK);
            outcome
        });
        assert_eq!(outcome, Ok(Err(Halt::TimeLimit)));
    }
}

#[test]
#[should_panic(expected = "a fault")]
fn a_panic_is_not_taken_for_a_halt() {
    let faulty = |runtime: &Runtime| runtime.abandonable(|| -> Halting { panic!("a fault") });
    let _ = Runtime::run(Limits::default(), 0, faulty);
}
