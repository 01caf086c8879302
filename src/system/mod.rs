//! Systems of components under a fault tree.
#![allow(dead_code, unused_imports)]

mod product;
mod tree;
