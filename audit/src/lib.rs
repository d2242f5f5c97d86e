//! The append-only JSONL audit log.
