//! Properties and end-to-end tests, against real PostgreSQL and through real transports.
//!
//! Where a person must answer, the test takes the window's place beside the host. The window itself is driven by
//! the tests in `tests/window`.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod approval;
mod audit;
mod bound;
mod commands;
mod connections;
mod doctor;
mod guard;
mod hidden;
mod jobs;
mod later_calls;
mod layering;
mod learning;
mod legacy;
mod load;
mod migrations;
mod preview;
mod protocol;
mod released;
mod results;
mod servers;
mod stalls;
mod support;
mod trust;
mod tuning;
mod undo;
mod writes;
