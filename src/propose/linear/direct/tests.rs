use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::numeric::testing::seeded;
use crate::runtime::Limits;
use crate::sets::Rows;

fn run<T: Send>(job: impl FnOnce(&Runtime) -> Halting<T> + Send) -> T {
    Runtime::run(Limits::default(), 0, job).unwrap().unwrap()
}

fn system(exits: Vec<f64>, rates: impl IntoIterator<Item = (usize, usize, f64)>) -> LinearSystem {
    let rates = rates.into_iter().filter(|&(x, y, _)| x != y);
    LinearSystem { rates: Rows::new(exits.len(), rates).unwrap(), exits }
}

/// A walk on a grid with so many `dimensions`, which can exit from its first state alone.
fn grid(side: usize, dimensions: u32, exit: f64) -> LinearSystem {
    let states = side.pow(dimensions);
    let steps = (0..dimensions).map(|axis| side.pow(axis));
    let rates = steps.flat_map(|step| {
        let inner = (0..states).filter(move |x| x / step % side + 1 < side);
        inner.flat_map(move |x| [(x, x + step, 1.0), (x + step, x, 1.0)])
    });
    system((0..states).map(|x| if x == 0 { exit } else { 0.0 }).collect(), rates)
}

proptest! {
    #![proptest_config(seeded(60))]

    /// Neither kernel subtracts, so they agree in every entry, however different the sizes.
    #[test]
    fn fronts_agree_with_rows_in_any_order(
        order in (1..90_u32).prop_flat_map(|n| Just(Vec::from_iter(0..n)).prop_shuffle()),
        rates in vec((0..90_usize, 0..90_usize, -12..3), 0..500),
    ) {
        let states = order.len();
        let rates = rates.iter().map(|&(x, y, power)| (x % states, y % states, 10_f64.powi(power)));
        let system = system(vec![1e-20; states], rates);
        let b: Vec<f64> = (0..states).map(|x| (x % 3) as f64).collect();
        let [by_fronts, by_rows] = [Direct::by_fronts, Direct::by_rows].map(|kernel| {
            run(|runtime| {
                kernel(&system, order.clone(), usize::MAX, runtime)?.unwrap().solve(&b, runtime)
            })
        });
        for (found, expected) in by_fronts.iter().zip(&by_rows) {
            prop_assert!((found.head - expected.head).abs() <= 1e-13 * expected.head);
        }
    }
}

#[test]
fn fronts_keep_differences_that_are_below_the_last_bit_of_the_values() {
    let system = grid(40, 2, 1e-18);
    let z = run(|runtime| {
        let direct = Direct::if_faster(&system, runtime)?.unwrap();
        assert!(matches!(direct, Direct::Fronts(_)));
        direct.solve(&[1.0; 1600], runtime)
    });
    assert!(z[0].head > 1e21);
    assert!((0..1600).all(|x| system.residual(x, 1.0, &z).abs() < 1e-8));
}

#[test]
fn a_plan_serves_a_system_with_a_new_transition() {
    let plain = grid(40, 2, 1.0);
    let rates = (0..1600).flat_map(|x| plain.rates.iter(x).map(move |(y, rate)| (x, y, rate)));
    let changed = system(plain.exits.clone(), rates.chain([(1500, 45, 1.0)]));
    let z = run(|runtime| {
        let plan = Direct::if_faster(&plain, runtime)?.unwrap().plan();
        Direct::following(&plan, &changed, runtime)?.unwrap().solve(&[1.0; 1600], runtime)
    });
    assert!((0..1600).all(|x| changed.residual(x, 1.0, &z).abs() < 1e-8));
}

#[test]
fn fronts_notice_a_chain_that_never_exits() {
    let direct = run(|runtime| Direct::if_faster(&grid(40, 2, 0.0), runtime)).unwrap();
    assert!(!direct.is_regular());
}

#[test]
fn a_hypercube_is_left_to_iteration_unless_it_has_no_cycles() {
    const STATES: usize = 1 << 13;
    let cube = grid(2, 13, 1.0);
    assert!(run(|runtime| Direct::if_faster(&cube, runtime)).is_none());

    let scrambled = |x: usize| x * 2_531 % STATES;
    let rates = (0..STATES).flat_map(|x| cube.rates.iter(x).map(move |(y, rate)| (x, y, rate)));
    let downward =
        rates.filter(|&(x, y, _)| y < x).map(|(x, y, q)| (scrambled(x), scrambled(y), q));
    let wear = system(cube.exits.clone(), downward);
    assert!(run(|runtime| Direct::if_faster(&wear, runtime)).is_some());
}
