//! The SQL guard: a write never runs unasked, and an ordinary read never asks.

mod cases;
mod check;
mod escapes;
mod inspector;
mod text;
