//! Systems of components under a fault tree.
#![allow(dead_code, unused_imports)]

mod diagram;
mod product;
mod tree;
