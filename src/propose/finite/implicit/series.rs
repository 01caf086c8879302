//! The polynomial of one step. Its slope is a series in the Laguerre polynomials `L_k(t / τ)`.
//!
//! Every term needs the same real matrix, `I / τ + α - Q`, so one factorisation serves the step.
//! In discrete time each power `tⁱ / i!` becomes `binomial(t, i)`, on which a forward difference acts
//! as a derivative does on the power.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::certify::finite::implicit::{MOST_GROUPS, Polynomial, WeightedEnclosure};
use crate::numeric::{DoubleDouble, Lanes, vectorised};
use crate::propose::linear::{Norm, Resolvent};
use crate::runtime::Halting;
use crate::sets::Time;

/// For the degrees 3, 7 and 11, the length of a step over `τ`. Each is a zero of the last Laguerre
/// polynomial, so that the fastest modes end the step at 0, and the largest one that damps every
/// mode within 80° of the real axis.
const LENGTHS_OVER_SCALE: [f64; MOST_GROUPS] =
    [2.294_280_360_279_042, 2.567_876_744_950_746, 5.029_284_401_579_833];

/// The relative errors above which a lower degree, and below which a higher one, is the quicker.
const ROUGH_ERROR: f64 = 1e-3;
const FINE_ERROR: f64 = 1e-9;

/// A family of polynomials of one degree.
pub(super) struct Scheme {
    groups: usize,
    length_over_scale: f64,
    /// For each group and each term, the control points of that Laguerre polynomial's integral.
    controls: Vec<Vec<Lanes>>,
}

/// What the polynomials have to follow closely.
#[derive(Clone, Copy)]
pub(super) enum Following {
    /// An answer that grows with time, so that a transient is a small part of it.
    Growth,
    /// An answer that is left when the transients have died.
    Decay,
    EveryState,
}

/// Whether control points are floats, or double-doubles.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Single,
    Double,
}

/// A proposed polynomial.
pub(super) struct Series {
    /// `None` if it has overflowed.
    pub polynomial: Option<Polynomial>,
    /// The last coefficient of its slope, times `τ`. It tells how smooth the step is, free of
    /// rounding and of changes of row.
    pub last_term: Vec<f64>,
}

fn choose(n: usize, k: usize) -> f64 {
    (0..k).fold(1.0, |product, i| product * (n as f64 - i as f64) / (i + 1) as f64)
}

impl Scheme {
    /// The scheme for steps that may err by `relative` in all.
    pub fn for_error(relative: f64, following: Following) -> &'static Self {
        let groups = match following {
            Following::Growth | Following::Decay if relative > ROUGH_ERROR => 1,
            Following::EveryState if relative > ROUGH_ERROR => 2,
            Following::Growth if relative > FINE_ERROR => 2,
            _ => MOST_GROUPS,
        };
        static ALL: LazyLock<[Scheme; MOST_GROUPS]> =
            LazyLock::new(|| from_fn(|index| Scheme::new(index + 1, f64::INFINITY)));
        &ALL[groups - 1]
    }

    /// For a span of so many discrete `steps`, which are infinitely many in continuous time.
    fn new(groups: usize, steps: f64) -> Self {
        let degree = groups * Lanes::COUNT - 1;
        let length_over_scale = LENGTHS_OVER_SCALE[groups - 1];
        let coefficient = |point: usize, k: usize| {
            let mut power = -1.0;
            let terms = (1..=point.min(k + 1)).map(|i| {
                power *= -length_over_scale / i as f64 * (1.0 - (i - 1) as f64 / steps);
                power * choose(k, i - 1) * choose(point, i) / choose(degree, i)
            });
            terms.sum()
        };
        let of_group = |group: usize| {
            let of_term = |k| Lanes(from_fn(|lane| coefficient(group * Lanes::COUNT + lane, k)));
            (0..degree).map(of_term).collect()
        };
        Self { groups, length_over_scale, controls: (0..groups).map(of_group).collect() }
    }

    pub fn degree(&self) -> usize {
        self.groups * Lanes::COUNT - 1
    }

    /// The series from `start` over this `length`, under the frozen rows, which `resolvent` holds.
    /// The `weights`, by place, and the `norm` say how accurate its equations must be.
    pub fn series(
        &self,
        start: &WeightedEnclosure,
        length: f64,
        precision: Precision,
        resolvent: &mut Resolvent,
        weights: Vec<f64>,
        norm: Norm,
    ) -> Halting<Series> {
        let is_discrete = start.dynamics().model.time == Time::Discrete;
        let for_span = is_discrete.then(|| Self::new(self.groups, length));
        let scheme = for_span.as_ref().unwrap_or(self);
        let pace = self.length_over_scale / length;
        let drifts = drifts(start, resolvent);
        let mut solutions =
            resolvent.solutions(pace + start.dynamics().discount_factors().drain, weights, norm);
        let states = 0..start.centre().len();
        let last = self.degree() - 1;
        if precision == Precision::Double {
            let mut terms = vec![solutions.solve_accurately(&drifts)?];
            for k in 0..last {
                let b: Vec<f64> = terms[k].iter().map(|term| term.head * pace).collect();
                let mut term = solutions.solve_accurately(&b)?;
                term.iter_mut().zip(&terms[k]).for_each(|(term, &before)| *term = before - *term);
                terms.push(term);
            }
            return Ok(Series {
                polynomial: scheme.in_double_doubles(start.centre(), &terms, resolvent),
                last_term: states.map(|x| terms[last][resolvent.place(x)].head).collect(),
            });
        }
        let mut terms = vec![solutions.solve(&drifts, None)?];
        let mut b = drifts;
        for k in 0..last {
            b.iter_mut().zip(&terms[k]).for_each(|(b, term)| *b = term * pace);
            let mut term = solutions.solve(&b, Some(&terms[k]))?;
            term.iter_mut().zip(&terms[k]).for_each(|(term, before)| *term = before - *term);
            terms.push(term);
        }
        drop((solutions, b));
        Ok(Series {
            polynomial: scheme.in_floats(start.centre(), &terms, resolvent),
            last_term: states.map(|x| terms[last][resolvent.place(x)]).collect(),
        })
    }

    fn in_floats(
        &self,
        start: &[DoubleDouble],
        terms: &[Vec<f64>],
        resolvent: &Resolvent,
    ) -> Option<Polynomial> {
        let mut heads = Vec::with_capacity(start.len() * self.groups);
        vectorised(
            #[inline(always)]
            || {
                for (x, start) in start.iter().enumerate() {
                    for controls in &self.controls {
                        let mut change = Lanes::ZERO;
                        for (term, &controls) in terms.iter().zip(controls) {
                            change += controls * term[resolvent.place(x)];
                        }
                        heads.push(change + start.head);
                    }
                }
            },
        );
        Polynomial::new(self.groups, heads, None)
    }

    fn in_double_doubles(
        &self,
        start: &[DoubleDouble],
        terms: &[Vec<DoubleDouble>],
        resolvent: &Resolvent,
    ) -> Option<Polynomial> {
        let [mut heads, mut tails] =
            [(); 2].map(|()| Vec::with_capacity(start.len() * self.groups));
        vectorised(
            #[inline(always)]
            || {
                for (x, start) in start.iter().enumerate() {
                    for controls in &self.controls {
                        let [mut head, mut tail] = [start.head, start.tail].map(Lanes::splat);
                        for (term, controls) in terms.iter().zip(controls) {
                            for lane in 0..Lanes::COUNT {
                                let sum = DoubleDouble { head: head[lane], tail: tail[lane] };
                                let sum = sum + term[resolvent.place(x)] * controls[lane];
                                (head[lane], tail[lane]) = (sum.head, sum.tail);
                            }
                        }
                        heads.push(head);
                        tails.push(tail);
                    }
                }
            },
        );
        Polynomial::new(self.groups, heads, Some(tails))
    }
}

/// By place: the slope at the start, under the frozen rows.
fn drifts(start: &WeightedEnclosure, resolvent: &Resolvent) -> Vec<f64> {
    let dynamics = start.dynamics();
    let drain = dynamics.discount_factors().drain;
    let values = resolvent.placed(|x| start.centre()[x]);
    let mut drifts = resolvent.placed(|x| {
        let of_jumps =
            |_| start.frozen().row(x).map(|(y, rate)| rate * dynamics.jump_reward(x, y)).sum();
        let earned = dynamics.reward(x) + dynamics.jump_rewards.map_or(0.0, of_jumps);
        start.side().sign() * earned - drain * start.centre()[x].head
    });
    for (x, drift) in drifts.iter_mut().enumerate() {
        let own = values[x];
        let change = |y: usize| (values[y].head - own.head) + (values[y].tail - own.tail);
        *drift += resolvent.rates().iter(x).map(|(y, rate)| rate * change(y)).sum::<f64>();
    }
    drifts
}

/// The Bernstein polynomials of this `degree`, at a `fraction` of the step.
pub(super) fn bernstein(degree: usize, fraction: f64) -> Vec<f64> {
    let of_point = |j: usize| {
        choose(degree, j) * fraction.powi(j as i32) * (1.0 - fraction).powi((degree - j) as i32)
    };
    (0..=degree).map(of_point).collect()
}

/// The values of a `polynomial` at a `fraction` of its step.
pub(super) fn values_at(polynomial: &Polynomial, fraction: f64) -> Vec<DoubleDouble> {
    let shares = bernstein(polynomial.degree(), fraction);
    let shares: Vec<(usize, f64)> = shares.into_iter().enumerate().filter(|e| e.1 != 0.0).collect();
    let value = |x: usize| {
        let points = shares.iter().map(|&(j, share)| (polynomial.point(j, x), share));
        if polynomial.has_tails() {
            points.fold(DoubleDouble::ZERO, |sum, (point, share)| sum + point * share)
        } else {
            points.map(|(point, share)| point.head * share).sum::<f64>().into()
        }
    };
    (0..polynomial.states()).map(value).collect()
}
