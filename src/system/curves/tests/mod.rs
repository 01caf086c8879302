//! The quadrature against closed forms, and against the solvers on the product chain.

mod closed_forms;
mod models;
mod products;
