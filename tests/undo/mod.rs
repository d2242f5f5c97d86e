//! Taking writes back, as an ordinary role.

mod cases;
mod conflicts;
mod crashes;
mod drops;
mod generated;
mod promises;
mod restores;
mod stage;
