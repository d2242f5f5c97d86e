//! What is approved is what happens. The tables themselves are the oracle: every row is compared before and after.

mod definitions;
mod forms;
mod generated;
mod ledger;
mod servers;
mod time;
mod unseen;
