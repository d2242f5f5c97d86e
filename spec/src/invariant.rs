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
    OnePermit: "A call gets at most one permit to run for each decision, and at most one to commit.",
    RecordFirst: "Every preview and every permit to run follows its audit record; a write's record is on disk.",
    NothingAfterWithdrawal: "No permit follows denial, cancellation, expiry, disconnect, revocation or the closing \
        of its connection, and a running call is told to stop.",
    PersonDecides: "Without a person's decision nothing runs.",
    GrantStaysPut: "A grant is for one client on one connection, and outlives neither its revocation nor that \
        connection's closing.",
    OwnConnection: "Every look, permit, record and reply of a call is for the connection that it named, or else the one \
        that was active when it came. Activating another changes nothing for it.",
    NoSilentMove: "A call that names no connection, while the active one is not where its client's last allowed call \
        went, runs only after the person has allowed that move in a dialog that told of it.",
    FreshAnswer: "A stale or too-early answer changes nothing.",
    NoLogNoService: "While the log cannot be written, no call gets a permit to run.",
    ReadOnlyConnection: "A read-only connection never yields a write permit.",
    OneEnding: "Each call gets one final record and at most one reply, and none is forgotten.",
    BoundedQueues: "At most 64 clients are served, each with at most 32 open calls.",
    NothingBeyondShown: "No commit goes beyond what was shown: the limit on rows, each table's count, the listed rows, \
        and without a typed name no whole table, no other loss and nothing unmeasured. A dry run never commits.",
    InTime: "A write's caller is answered before it gives up. After that only a job may still commit.",
    JobRunsOnce: "While a job runs, or has ended unheard, the identical call is neither asked about nor run.",
    Rearming: "A preview of a whole table makes the call dangerous, and a question that grows gets a new prompt.",
    SameObjects: "An approved call runs only if a second look finds the objects that the person was asked about.",
    PersonTrusts: "A function is trusted only by a timely answer to a dialog that named it, once that is logged; only \
        for reads on that connection; and only until the person revokes it.",
    OnlyReadsPresume: "Only a read that runs unasked is allowed on remembered facts. If the server finds them changed, \
        the log says that nothing ran, and the call is judged anew, once.",
    StaysHidden: "A call that the guard withholds never runs, whatever is granted or answered.",
    UndoAsPromised: "A write commits only once it can be taken back at least as far as its dialog said, and a dialog that \
        comes to say less gets a new prompt.",
    PersonUndoes: "No agent's event starts an undo. It is tried only at the person's asking and after its line in the log; runs \
        once, when they have confirmed that trial, as a restore if it is one, and that is on disk; and commits only within it.",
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
