//! The policy as named invariants, with a monitor and a model checker.
