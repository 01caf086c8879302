mod formulas;
mod steps;
