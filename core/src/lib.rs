//! Sessions, tiers, confirmation and SQL classification, free of I/O.
