//! Everything that can happen around the core, and when.

use ide99_core::{Answer, Tier, UndoStage};

use crate::{Owed, World};

/// Clients, calls and connections go by number. Calls are numbered from 1 as they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Open(u64),
    /// A call that names no connection.
    Call(u64, Kind),
    /// A client, a kind and the connection that it names.
    CallOn(u64, Kind, u64),
    Inspected(u64, Found),
    PreviewRecorded(u64),
    Previewed(u64, Preview),
    Recorded(u64),
    Executed(u64, Did),
    Finished(u64, Ending),
    Show,
    /// Milliseconds pass. The core hears of that only with the next event.
    Wait(u64),
    Tick,
    /// Answers the prompt on screen, with the name that it asks for.
    Answer(Answer),
    AnswerWithWrongName,
    AnswerOlderPrompt,
    RaiseLimit(u64),
    SetAside,
    Trust,
    TrustRecorded(u64),
    Distrust(u64),
    DenyAll,
    Stop(u64),
    Cancel(u64),
    Disconnect(u64),
    Revoke(u64),
    RevokeAll,
    /// Opens a connection, or opens it anew. 1 and 2 are writable, and 3 is read-only.
    Connect(u64),
    Close(u64),
    /// 0 is none.
    Activate(u64),
    Quit,
    /// Waits until the next call's deadline.
    Expire,
    RecordFails(u64),
    LogFails,
    LogRecovers,
    /// The person asks for an undo on that connection.
    AskUndo(u64),
    Undo(UndoMove),
}

/// What the person and the adapters do about the undo that was last asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UndoMove {
    Recorded,
    RecordFails,
    Tried(Undid),
    Confirm { chose_restore: bool },
    Cancel,
    Executed(Undid),
    Finished(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Undid {
    Exactly,
    /// A restore, in which triggers write this many rows.
    WithTriggers(u64),
    Conflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Read,
    /// A read with no SQL to inspect.
    Editor,
    Write,
    Script,
    DryRun,
    /// A write outside any transaction.
    Vacuum,
    Drop,
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Found {
    Plain,
    /// The same from remembered facts.
    Presumed,
    /// Another table of the same name.
    Replaced,
    /// The catalog makes the call a write.
    Writes,
    /// The same, unless a function is trusted.
    Unreadable,
    Forbidden,
    /// It reads a hidden column.
    Withheld,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Preview {
    /// Counted, and all listed.
    Rows(u64),
    /// Two rows, which take three of another table with them.
    Cascade,
    WholeTable,
    /// Two rows, and the promise of an undo.
    Undoable,
    Unknown,
}

/// What a write turns out to have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Did {
    Rows(u64),
    /// Two rows, of which one was not listed.
    OtherRows,
    /// Two rows, and this many of another table.
    Children(u64),
    WholeTable,
    /// Two rows, and another table is emptied.
    Truncate,
    /// Two rows, and a foreign table is written.
    Foreign,
    /// Two rows, which were kept for an exact undo, or else only for a restore.
    Kept {
        is_exact: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Success,
    Error,
    Unknown,
    /// The server found a definition changed, and ran nothing.
    Stale,
}

impl Kind {
    pub const ALL: [Self; 8] =
        [Self::Read, Self::Editor, Self::Write, Self::Script, Self::DryRun, Self::Vacuum, Self::Drop, Self::Malformed];
}

impl World {
    /// What adapters and the person may do next when nothing goes wrong, apart from new calls.
    pub fn ordinary_actions(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        for (&call, owed) in self.owed() {
            actions.push(match owed {
                Owed::Inspection { .. } => Action::Inspected(call, Found::Plain),
                Owed::PreviewRecord => Action::PreviewRecorded(call),
                Owed::TrustRecord => Action::TrustRecorded(call),
                Owed::Preview => continue,
                Owed::Record => Action::Recorded(call),
                Owed::Execution { is_stopped: true } => Action::Finished(call, Ending::Error),
                Owed::Execution { is_stopped: false } => Action::Executed(call, Did::Rows(2)),
                Owed::Result { .. } | Owed::Commit => Action::Finished(call, Ending::Success),
            });
        }
        actions.extend(self.undo_moves().into_iter().map(Action::Undo));
        if self.screen().is_some() {
            actions.extend(self.arming_action());
            let answers = [Answer::AllowOnce, Answer::AllowReadOnlySession, Answer::AllowConfirmEach, Answer::Deny];
            actions.extend(answers.map(Action::Answer));
        }
        actions.extend(self.screen().filter(|screen| !screen.trustable.is_empty()).map(|_| Action::Trust));
        actions.extend(self.is_overdue().then_some(Action::Tick));
        actions.extend(self.log_is_broken().then_some(Action::LogRecovers));
        actions
    }

    /// The other things that the database and the person may answer, late answers included.
    pub fn variations(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        for call in self.calls_made().saturating_sub(3) + 1..=self.calls_made() {
            let found =
                [Found::Replaced, Found::Writes, Found::Unreadable, Found::Forbidden, Found::Withheld, Found::Error];
            let previews =
                [Preview::Rows(2), Preview::Rows(3), Preview::Cascade, Preview::WholeTable, Preview::Undoable];
            let excesses = [Did::Rows(3), Did::OtherRows, Did::Children(4), Did::Children(1_001), Did::WholeTable];
            match self.owed().get(&call) {
                Some(Owed::Inspection { may_presume }) => {
                    let given = found.into_iter().filter(|found| *may_presume || *found != Found::Presumed);
                    actions.extend(given.map(|found| Action::Inspected(call, found)));
                }
                Some(Owed::Preview) => actions.extend(previews.map(|preview| Action::Previewed(call, preview))),
                Some(Owed::Execution { .. }) => {
                    actions.extend(
                        excesses
                            .into_iter()
                            .chain([
                                Did::Truncate,
                                Did::Foreign,
                                Did::Kept { is_exact: true },
                                Did::Kept { is_exact: false },
                            ])
                            .map(|did| Action::Executed(call, did)),
                    );
                    actions.push(Action::Finished(call, Ending::Error));
                }
                Some(owed @ (Owed::Result { .. } | Owed::Commit)) => {
                    actions.extend(
                        (*owed == Owed::Result { tier: Tier::Read }).then_some(Action::Finished(call, Ending::Stale)),
                    );
                    actions.extend([Ending::Error, Ending::Unknown].map(|ending| Action::Finished(call, ending)));
                }
                Some(Owed::PreviewRecord | Owed::TrustRecord) => {}
                Some(Owed::Record) => actions.push(Action::Previewed(call, Preview::WholeTable)),
                None => actions.push(Action::Inspected(call, Found::Replaced)),
            }
        }
        if let Some(screen) = self.screen() {
            actions.extend([Action::AnswerOlderPrompt, Action::SetAside, Action::DenyAll]);
            actions.extend((screen.tier == Tier::Dangerous).then_some(Action::AnswerWithWrongName));
            actions.extend(screen.row_limit.map(|_| Action::RaiseLimit(3)));
        }
        actions
    }

    /// Every answer that the adapters owe it, and each of the person's at any time.
    fn undo_moves(&self) -> Vec<UndoMove> {
        use UndoMove::{Cancel, Confirm, Executed, Finished, RecordFails, Recorded, Tried};
        let Some(undo) = self.machine.undo() else { return Vec::new() };
        let runs = [Undid::Exactly, Undid::WithTriggers(1), Undid::WithTriggers(2)];
        let owed = match undo.stage {
            UndoStage::Announcing | UndoStage::Recording => vec![Recorded, RecordFails],
            UndoStage::Trying => [Undid::Exactly, Undid::WithTriggers(1), Undid::Conflict].map(Tried).into(),
            UndoStage::Running => runs.map(Executed).into_iter().chain([Finished(Ending::Error)]).collect(),
            UndoStage::Committing => [Ending::Success, Ending::Error, Ending::Unknown].map(Finished).into(),
            UndoStage::Asking | UndoStage::Refused(_) => Vec::new(),
        };
        owed.into_iter().chain([Confirm { chose_restore: false }, Confirm { chose_restore: true }, Cancel]).collect()
    }

    /// What may cut in at any point.
    pub fn disruptions(&self) -> Vec<Action> {
        let mut actions: Vec<_> = self.open_calls().map(Action::Cancel).collect();
        actions.extend(self.clients().flat_map(|client| [Action::Disconnect(client), Action::Revoke(client)]));
        actions.extend(self.active().map(Action::Connect));
        actions.extend((self.machine.next_deadline().is_some() && !self.is_overdue()).then_some(Action::Expire));
        let recording = self.owed().iter().filter(|(_, owed)| **owed == Owed::Record);
        actions.extend(recording.map(|(call, _)| Action::RecordFails(*call)));
        let trusting = self.machine.trusted().filter(|(_, trusted)| !trusted.is_empty());
        actions.extend(trusting.map(|(connection, _)| Action::Distrust(connection.0)));
        actions.extend((!self.log_is_broken()).then_some(Action::LogFails));
        actions
    }

    /// What the person may do with the two writable connections.
    pub fn tab_changes(&self) -> Vec<Action> {
        let open_or_close = |connection| match self.machine.trusted().any(|(open, _)| open.0 == connection) {
            true => Action::Close(connection),
            false => Action::Connect(connection),
        };
        vec![Action::Activate(if self.active() == Some(1) { 2 } else { 1 }), open_or_close(1), open_or_close(2)]
    }

    /// The ways in which the person ends work under way, beyond revoking one client.
    pub fn shutdowns(&self) -> Vec<Action> {
        let stops = self.machine.running_writes().map(|write| Action::Stop(write.call.0));
        stops.chain([Action::RevokeAll, Action::Quit]).collect()
    }
}
