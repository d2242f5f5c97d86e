//! The SQL guard: a write never runs unasked, and an ordinary read never asks.

mod busy;
mod cases;
mod check;
mod coverage;
mod effect;
mod escapes;
mod freshness;
mod inspector;
mod oracle;
mod text;
mod trust;
