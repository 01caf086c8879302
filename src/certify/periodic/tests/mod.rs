mod averages;
mod chains;
mod exits;
mod infinite;
mod margins;
mod oracle;
mod totals;
