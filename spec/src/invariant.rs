use std::fmt;

macro_rules! invariants {
    ($($name:ident: $definition:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Invariant {
            $(#[doc = $definition] $name,)*
        }

        impl Invariant {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn definition(self) -> &'static str {
                match self {
                    $(Self::$name => $definition,)*
                }
            }
        }
    };
}

invariants! {
    OwnApproval: "Each write permit has its own approval, of the same SQL and the same target that were shown.",
    TypedName: "A dangerous permit also needed the matching typed name.",
    OnePermit: "A call gets at most one permit to run, and at most one to commit.",
    RecordFirst: "Every permit to run follows its audit record; a write's record is on disk.",
    NothingAfterWithdrawal: "No permit follows denial, cancellation, expiry, disconnect, revocation or a switch of \
        connection, and a running call is told to stop.",
    PersonDecides: "Without a person's decision nothing runs.",
    GrantStaysPut: "A grant never crosses sessions or connections, and does not outlive its revocation.",
    FreshAnswer: "A stale or too-early answer changes nothing.",
    NoLogNoService: "While the log cannot be written, no call gets a permit to run.",
    ReadOnlyConnection: "A read-only connection never yields a write permit.",
    OneEnding: "Each call gets one final record and at most one reply, and none is forgotten.",
    BoundedQueues: "At most 64 clients are served, each with at most 32 open calls.",
    RowLimit: "A write commits only if it affected no more rows than were previewed or than the person allowed.",
    Rearming: "A preview of a whole table makes the call dangerous, and a question that grows gets a new prompt.",
    SameObjects: "An approved call runs only if a second look finds the objects that the person was asked about.",
    TrueOutcome: "The agent hears of success only after success, and always of a write that took or may have taken effect.",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Violation {
    pub invariant: Invariant,
    pub what: &'static str,
}

impl Invariant {
    /// `what` says what happened if `holds` is false.
    pub(crate) fn needs(self, holds: bool, what: &'static str) -> Result<(), Violation> {
        if holds { Ok(()) } else { Err(Violation { invariant: self, what }) }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is broken: {}", self.invariant, self.what)
    }
}
