//! Saved connections, settings, tabs, history and secrets.
