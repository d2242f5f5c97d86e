//! Identifiers, each of its own type so that one cannot stand in for another.

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);
    };
}

identifier!(
    /// One agent's transport connection. Grants belong to it, never to a client's name.
    ClientId
);
identifier!(
    /// One tool call. Never reused, whatever ids the client sends.
    CallId
);
identifier!(
    /// One arming of the dialog. An answer counts only for the prompt that it names.
    PromptId
);
identifier!(
    /// One database connection as the person configured it.
    ConnectionId
);

impl ConnectionId {
    /// The database of `ide99 check`, which is none of the agents'.
    pub const OF_CHECK: Self = Self(u64::MAX);
}
