//! The person's own database and file work, off the UI thread.
