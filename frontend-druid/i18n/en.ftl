## Numbers

unit-ms = { $value } ms
unit-s = { $value } s
unit-min = { $value } min
unit-h = { $value } h
unit-kb = { $value } kB
unit-mb = { $value } MB
unit-gb = { $value } GB
unit-tb = { $value } TB
unit-percent = { $value }%
unit-thousand = { $value }k
unit-million = { $value }M
count-rows =
    { $n ->
        [one] { $count } row
       *[other] { $count } rows
    }
count-at-most = at most { count-rows }
count-at-least = at least { count-rows }
count-for-now = { count-rows } as things stand
count-estimate = about { count-rows } (estimate)
count-unknown = rows unknown: { $reason }
count-not-known = an unknown number of rows
count-bytes =
    { $n ->
        [one] { $count } byte
       *[other] { $count } bytes
    }

## The approval dialog

approval-needed = Approval needed
approval-waiting = An agent is waiting
approval-set-aside = Set aside
approval-toggle = Set an agent's question aside, or bring it back
approval-deny-waiting = Deny every waiting call
approval-moved = This agent's last call went to “{ $from }”. This one names no connection, and goes to “{ $to }” because its tab is active.
approval-notification = An agent is waiting for your answer in ide99.
approval-title-read = An agent asks to read
approval-title-trial = An agent asks to run SQL that may have effects
approval-title-write = An agent asks to change the database
approval-title-dangerous = An agent asks for a dangerous operation
approval-deny-all = Deny all { $count }
approval-rolls-back = ROLLED BACK AFTERWARDS
approval-not-waiting = The agent has stopped waiting and nothing ran. You can approve once it repeats the call.
approval-exception = An exception: you allowed this session only to read.
approval-repeat = The same statement already ran { $ago } ago. Agents repeat writes after a timeout.
approval-calls-itself = It calls itself
approval-unverified = The agent's own words, not verified
approval-quote = “{ $text }”
approval-lines-below =
    { $n ->
        [one] ↓ { $count } more line of SQL
       *[other] ↓ { $count } more lines of SQL
    }
approval-lines-above =
    { $n ->
        [one] ↑ { $count } line above
       *[other] ↑ { $count } lines above
    }
approval-trust = { $n ->
        [one] Trust this function for reads
       *[other] Trust these functions for reads
    }
approval-trust-hint = If you know that it only reads, it need not ask again.
approval-trust-what = To trust on this connection, until the definition changes. Calls still run read-only and are rolled back:
approval-more-facts = ↓ More below
approval-type-name = To allow this, type
approval-limit = Roll back if rows changed exceed
approval-no-limit = No limit can be kept: this server counts no rows
approval-note = Note to the agent if you deny (optional)
answer-once = Allow once
answer-once-effect = this call only
answer-read-only = Allow read-only session
answer-read-only-effect = reads run unasked
answer-read-only-declines = declines this call
answer-confirm-each = Allow with confirm for each
answer-confirm-each-effect = only writes will ask
answer-deny = Deny
answer-deny-effect = nothing runs
change-insert = Inserts { $rows } into { $table }
change-update = Updates { $rows } in { $table }
change-delete = Deletes { $rows } from { $table }
change-upsert = Inserts or updates { $rows } in { $table }
change-share = { $share } of { $total }
change-share-about = about { $share } of { $total }
change-every-row = every row of the table
change-computed = (computed when run)
change-through = Through the view { $view }
change-bound-to-rows = These rows only: a change to any other is rolled back.
cascade-deleted = Also deletes { $rows } from { $table }
cascade-updated = Also updates { $rows } in { $table }
cascade-null = Also sets a reference to NULL in { $rows } of { $table }
cascade-default = Also resets a reference to its default in { $rows } of { $table }
cascade-blocks = Will fail: these rows are referred to by { $rows } of { $table }
fact-triggers = Fires triggers: { $names }
fact-rules = Is rewritten by rules: { $names }
fact-also-written = These write to { $names }
fact-unseen = How many rows it changes is unknown. Past { $rows } it is rolled back.
fact-unseen-more = What else it changes is unknown. Past { $rows } more it is rolled back.
fact-lasts-sequence = Not rolled back: what { $name }() does to a sequence
fact-lasts-foreign = May not be rolled back: changes to the foreign table { $name }
fact-lasts-outside = Not rolled back: what { $name }() does outside this transaction
fact-replaces = Replaces { $object }
fact-replaces-same = Replaces { $object }; no difference was found
fact-read = This call changes no data. What it reads is sent to the agent.
fact-looking = Finding out what this would do, without running it…
fact-gap = Not known: { $reason }
fact-dangerous = Dangerous: { $reason }
fact-why = Why it asks
fact-loses = What is lost
fact-dependents = What depends on it: lost with CASCADE, an error without
summary-loses = Loses: { $list }
summary-deletes = Deletes from: { $list }
summary-updates = Updates: { $list }
summary-replaces = Replaces: { $list }
summary-rewrites = May rewrite: { $list }
summary-blocks-all = Blocks reads and writes: { $list }
summary-blocks-writes = Blocks writes: { $list }
summary-more = and { $count } more
measured-title = Its last run was rolled back. It had { $list }
measured-all = All that its last run changed
measured-deleted = deleted { $rows } from { $table }
measured-updated = updated { $rows } in { $table }
measured-inserted = inserted { $rows } into { $table }
measured-dropped = dropped { $table }
measured-truncated = truncated { $table }
measured-column = dropped or retyped column { $column } of { $table }
ended-committed = The agent's call was committed.
ended-committed-rows = The agent's call was committed: { $rows } changed.
ended-rolled-back = The agent's call ran, and was rolled back as announced.
ended-stopped = The agent's call was stopped. Nothing was committed.
ended-timeout = The agent's call took too long. Nothing was committed.
ended-impact-changed = The agent's call did not keep to what you approved. Nothing was committed.
ended-failed = The agent's call failed, and was not committed: { $reason }
ended-unknown = It is not known whether the agent's call was committed. Check the data.
lock-blocks-ddl = { $lock } lock on { $table }: blocks only other schema changes and vacuum
lock-blocks-writes = { $lock } lock on { $table }: blocks writes
lock-blocks-all = { $lock } lock on { $table }: blocks reads and writes
lock-work-none = Neither scans nor rewrites the table
lock-work-may-scan = May scan the table under that lock
lock-work-scans = Scans the whole table under that lock
lock-work-may-rewrite = May rewrite the whole table under that lock
lock-work-rewrites = Rewrites the whole table under that lock
lock-holder = Must wait for { $backend }: { $query }
lock-safer-concurrently = Safer: add CONCURRENTLY, and run it outside a transaction
lock-safer-not-valid = Safer: add the constraint NOT VALID, then VALIDATE CONSTRAINT in a later transaction
lock-safer-index-first = Safer: CREATE UNIQUE INDEX CONCURRENTLY, then ADD CONSTRAINT … USING INDEX
lock-safer-check-first = Safer: add CHECK (… IS NOT NULL) NOT VALID and validate it first
lock-safer-one-by-one = Safer: DROP INDEX CONCURRENTLY, one index at a time, outside a transaction
lock-safer-index-partitions = Safer: build the index CONCURRENTLY on each partition first; this statement then only attaches them
lock-safer-key-partitions = Safer: add the key NOT VALID to each partition and validate it first; this statement then only attaches them
lock-safer-unique-partitions = Safer: on each partition, CREATE UNIQUE INDEX CONCURRENTLY and ADD CONSTRAINT … USING INDEX first
lock-safer-index-then-refresh = Safer: give the view a unique index on plain columns, then REFRESH … CONCURRENTLY
lock-safer-backfill = Safer: add a plain nullable column and fill it in batches
backend-ends = The session that would end
backend-transaction = in a transaction for { $age }
backend-blocks = It blocks PID { $pids }
backend-blocks-nobody = It blocks nobody

## The window

window-second = second window
window-second-text = Another ide99 window already has this profile. It keeps its agents and the history.
window-audit-problem = Agents are refused, because their calls cannot be logged: { $reason }
window-not-listening = Agents cannot reach this window: { $reason }
window-demo-failed = The demo could not start: { $reason }
window-tabs-problem = The tabs cannot be kept, so unsaved text would be lost on quitting: { $reason }
screen-editor = Editor
screen-history = History
screen-health = Health
screen-agents = Agents
show-editor = Show the editor
show-history = Show the history
show-health = Show the health checks
show-agents = Show the agents
name-sql = SQL
name-facts = What it would do
name-tabs = Tabs
toast-dismiss = Dismiss the message
button-cancel = Cancel
button-close = Close
button-close-tab = Close tab
button-connect = Connect
button-continue = Roll back and continue
button-copy = Copy
button-delete = Delete
button-overwrite = Overwrite the file
button-quit-anyway = Quit and lose it
button-reload = Load the file
button-reconnect = Try again
button-refresh = Refresh
button-run-anyway = Run on production
list-loading = Loading…
list-empty = Empty
list-no-match = Nothing matches
list-open-hint = Enter or a double click opens the SQL
menu-title = Menu
menu-palette = Commands…
menu-palette-hint = Type a command's name
menu-context = Menu of what has the focus
menu-next-pane = Next pane
menu-previous-pane = Previous pane
menu-open = Open file…
menu-save = Save
menu-save-as = Save as…
menu-find = Find and replace
menu-disconnect = Disconnect
menu-larger = Larger text
menu-smaller = Smaller text
menu-light = Light theme
menu-dark = Dark theme
menu-system-language = System language
menu-english = English
menu-russian = Русский
menu-quit = Quit
status-connecting = Connecting…
status-unreachable = Not connected
status-agents-off = Agents off
status-closed-to-agents = Closed to agents
status-no-agents = No agents
status-agents =
    { $n ->
        [one] { $count } agent
       *[other] { $count } agents
    }
question-quit = Quit ide99?
question-disconnect = Close the sessions of “{ $name }”?
question-reconnect = Save, and connect again?
question-move = Move this tab?
question-live-connection = A tab on “{ $name }” has an open transaction or a running statement. It will be rolled back.
question-close-tab = Close this tab?
question-live-work = “{ $tab }” has an open transaction or a running statement. It will be rolled back.
question-unsaved = “{ $tab }” has text that is not saved to a file.
question-changed = “{ $tab }” has changed on disk
question-changed-text = Saving would replace what something else wrote there. If you load the file instead, Undo brings your text back.
question-lose-text = The text of “{ $tab }” could not be kept: { $reason }
question-lose-slow = the disk does not answer
question-production = { $name } is production. Run this?
question-delete = Delete “{ $name }”?
question-delete-text = The saved connection and its password are removed. The database is not touched.

## Connections

sidebar-connections = Connections
sidebar-no-connections = None saved yet
sidebar-schema = Schema
sidebar-filter = Filter the tree
sidebar-ddl = Show DDL
sidebar-rows = Open the table's rows
sidebar-copy = Copy the name
sidebar-new-tab = Open a tab on this database
sidebar-refresh = Refresh the tree
sidebar-stop = Stop connecting or loading
sidebar-disconnect = Disconnect from this database
sidebar-databases = Other databases
connection-new = New connection
connection-edit = Edit connection
connection-pick = Open a connection…
connection-new-tab = Open a tab on this connection
connection-close = Close this connection
connection-reconnect = Connect again
connection-closed = This tab belongs to “{ $name }”, which is closed.
connection-missing = This tab belongs to “{ $name }”, which is not among your connections.
connection-none = No connection
connection-none-text = Pick a saved connection, or add one by pasting its URL.
connection-demo-starting = Starting the demo…
connection-demo-text = A private PostgreSQL with a sample shop. It is removed when you quit.
connection-no-keyring = No keyring is available, so the password was not saved. You will be asked for it each time.
environment-local = Local
environment-dev = Dev
environment-stage = Stage
environment-prod = Prod
form-url = Paste a URL, or fill in the fields
form-name = Name
form-database = Database
form-host = Host
form-port = Port
form-user = User
form-password = Password
form-password-hint = Kept in the system keyring
form-password-kept = Unchanged
form-password-for = Password for { $name }
form-tls = TLS mode
form-ssh = SSH tunnel
form-environment = Environment
form-read-only = Read-only
form-agents = Open to agents
form-test = Test
form-import = Import…
form-import-title = Import a connection
form-import-text = From your service file and .pgpass. Passwords stay in those files.
form-import-none = No service is defined, and .pgpass names no host.
form-import-choose = Fill in the form
form-other-options = Also: { $options }
form-save = Save and connect
form-works = Connected to PostgreSQL { $version }

## The editor

editor-hint = Write SQL; { $keys } runs it
editor-focus = Focus editor
editor-back = Close the search and return to the editor
editor-undo = Undo
editor-redo = Redo
editor-cut = Cut
editor-paste = Paste
editor-select-all = Select all
editor-comment = Toggle a comment
editor-duplicate = Duplicate lines
editor-complete = Complete
tab-query = Query { $n }
tab-new = New tab
tab-next = Next tab
tab-previous = Previous tab
tab-pick = Go to a tab…
tab-move = Move tab to another connection…
tab-move-hint = Choose the connection for “{ $tab }”
tab-proposal = Proposal
tab-reloaded = “{ $tab }” changed on disk and was loaded again.
tab-proposed = “{ $client }” put SQL in a new tab. Nothing ran.
tab-from-agent = This SQL came from the agent “{ $client }”. Whatever it would change is previewed first.
find-title = Find
find-replacement = Replace with
find-replace = Replace
find-replace-all = Replace all
find-previous = Previous match
find-next = Next match
find-matches =
    { $n ->
        [one] { $count } match
       *[other] { $count } matches
    }
find-replaced = Replaced: { $count }
run-statement = Run
run-at-caret = Run the statement or selection
run-cancel-statement = Cancel the statement
run-closed = “{ $name }” is not open. Nothing ran.
run-script = Run the whole script
run-explain = Explain
run-analyze = Analyze and roll back
run-cancel = Cancel
run-cancelled = Cancelled.
run-running = Running…
run-busy = This tab is still running a statement. Cancel it, or open another tab.
transaction-idle = Autocommit
transaction-open = Transaction open
transaction-failed = Transaction failed
transaction-open-text = A transaction is open. Nobody else sees its changes yet.
transaction-failed-text = The transaction has failed, and can only be rolled back.
transaction-elsewhere = Transaction in another tab
transaction-commit = Commit
transaction-rollback = Roll back

## Results

results-none = No results yet
results-none-text = Run a statement, or double-click a table to see its rows.
results-rows = Result
results-messages = Messages
results-no-rows = No rows
results-inspector = Cell inspector
results-copy = Copy the selection with column names
results-focus = Focus results
results-copy-cells = Copy the selection
results-select-all = Select all cells
results-sort = Sort by this column
results-partial = Stopped early: not all rows
results-notices =
    { $n ->
        [one] { $count } notice
       *[other] { $count } notices
    }
results-paused = Paused at the limit of { $size }. The statement is still open.
results-fetch-more = Fetch more
results-stop = Stop
results-earlier = Earlier messages left out: { $count }
results-left-out = Notices that came too fast to keep: { $count }
script-stopped = The script stopped at line { $line }, statement { $number } of { $total }.
script-unsure = Known to be committed: { $count }. Check whether this one was too.
script-committed =
    { $n ->
        [0] Nothing is committed.
        [one] { $count } statement is committed.
       *[other] { $count } statements are committed.
    }
script-pending = Still in the open transaction: { $count }.
script-doomed = In the failed transaction, which can only be rolled back: { $count }.
script-uncommitted = In the transaction that the error ended: { $count }.
script-here = Stopped here
script-continue = Continue from line { $line }
script-redo = Roll back and continue from line { $line }
script-skip = Skip it and continue
script-resume = Continue the stopped script
script-resume-after = Skip the failed statement and continue
failure-detail = Detail: { $text }
failure-hint = Hint: { $text }
export-title = Export…
export-spreadsheet = Export as CSV for spreadsheets…
export-csv = Export as CSV with exact values…
export-json = Export as JSON…
export-markdown = Export as Markdown…
export-done = Exported { $rows } to { $path }
export-partial = { $path } holds only the { $rows } fetched so far, not the whole result.
plan-title = Plan
plan-time = Own time
plan-cost = Own cost
plan-rows = Expected rows
plan-rows-actual = Rows / expected
plan-measured = Ran in { $run }, planned in { $planned }, rolled back
plan-estimated = Estimates only: nothing ran
history-search = Search statements
history-empty = No history yet
history-empty-text = Statements that you run are kept here, with passwords masked.

## Health

health-checking = Checking the database…
health-failed = The checks could not run
health-summary =
    { $n ->
        [0] No problems found
        [one] 1 needs attention
       *[other] { $count } need attention
    }
health-blocking-tree = Who blocks whom
health-open-fix = Open the fix
health-refresh = Check the health again
health-fix-tab = Suggested fix
check-size = Size
check-size-well = The database and its largest tables.
check-cache-hit = Cache hits
check-cache-hit-well = Most reads come from shared buffers, or there were too few to judge.
check-cache-hit-unwell = Many reads miss shared buffers.
check-cache-hit-fix = Look for large scans. If the working set has simply grown, raise shared_buffers.
check-connections = Connections
check-connections-well = There is room for more connections.
check-connections-unwell = Connections are running out.
check-connections-fix = Close idle connections, shrink the applications' pools, or add PgBouncer.
check-long-queries = Long queries
check-long-queries-well = No query has been running for long.
check-long-queries-unwell = Some queries have been running for long.
check-long-queries-fix = Read their plans, cancel those that nobody waits for, and set statement_timeout.
check-idle-transactions = Idle transactions
check-idle-transactions-well = No transaction has been left idle.
check-idle-transactions-unwell = Idle transactions keep their locks and hold back vacuum.
check-idle-transactions-fix = Make the application commit or roll back, and set idle_in_transaction_session_timeout.
check-blocking = Blocking
check-blocking-well = No session waits for another.
check-blocking-unwell = Some sessions hold others up.
check-blocking-fix = Let the session at the root of the tree finish, or end it.
check-bloat = Bloat
check-bloat-well = No large table or index looks half empty.
check-bloat-unwell = By their statistics, these are over half empty.
check-bloat-fix = VACUUM lets the space be reused. To give it back use pg_repack, or VACUUM FULL, which locks the table.
check-vacuum = Vacuum
check-vacuum-well = Vacuum and analyze are keeping up.
check-vacuum-unwell = Vacuum or analyze is behind.
check-vacuum-fix = Vacuum these tables. If it recurs, lower their autovacuum_vacuum_scale_factor.
check-wraparound = Transaction ID wraparound
check-wraparound-well = Transaction IDs are far from wrapping around.
check-wraparound-unwell = Transaction IDs are getting old. Near 2.1 billion the server stops accepting writes.
check-wraparound-fix = End old transactions, drop stale replication slots, then VACUUM (FREEZE) the oldest tables.
check-sequences = Sequences
check-sequences-well = No sequence is near its limit.
check-sequences-unwell = Some sequences are near their limit.
check-sequences-fix = Widen the column and its sequence to bigint. Plan for it: the table is rewritten under an exclusive lock.
check-unused-indexes = Unused indexes
check-unused-indexes-well = No sizeable index is unused.
check-unused-indexes-unwell = No query on this server has used these indexes.
check-unused-indexes-fix = They slow every write. Before dropping one, think of standbys and of rare jobs.
check-duplicate-indexes = Duplicate indexes
check-duplicate-indexes-well = No index repeats another.
check-duplicate-indexes-unwell = Some indexes are covered by others.
check-duplicate-indexes-fix = Drop the covered index.
check-invalid-indexes = Invalid indexes
check-invalid-indexes-well = Every index is valid.
check-invalid-indexes-unwell = Queries cannot use these indexes.
check-invalid-indexes-fix = Unless one is being built right now, rebuild or drop it.
check-replication-lag = Replication lag
check-replication-lag-well = No standby is known to be behind.
check-replication-lag-unwell = Replication is behind or interrupted.
check-replication-lag-fix = Check the standby's network, disk and long queries.
check-replication-slots = Replication slots
check-replication-slots-well = No slot is idle or far behind.
check-replication-slots-unwell = Idle or lagging slots keep WAL until the disk fills.
check-replication-slots-fix = Restart the slot's consumer. Drop the slot only if the consumer is gone for good.

## Agents

agents-accept = Accept agents
agents-toggle = Accept agents, or stop accepting them
agents-stop-all = Stop all agents
agents-stop-write = Stop
agents-running = An agent runs { $sql } on { $name }
agents-stopped = Every agent's calls were stopped, and their grants ended.
agents-connected = Connected
agents-none = No agent is connected. Copy a configuration below into your client.
agents-off = This window accepts no agents.
agents-revoke = Revoke
agents-seen = since { $first } · active { $last }
agents-trusted = Functions trusted for reads
agents-trusted-hint = Each on its connection, until its definition changes
agents-configuration = Copy a client's configuration
agents-copied = The configuration for { $client } is on the clipboard.
grant-ask = Asks for everything
grant-read-only = Read-only session
grant-confirm-each = Reads freely, writes ask
log-title = Audit log
log-filter = Filter by client, connection, tool or SQL
log-empty = No calls yet
log-empty-text = Every call that an agent makes is recorded here before it runs.
log-unreadable = The log cannot be read
log-note = Note
log-asking = Asking
log-joined = Joined
log-denied = Denied
log-running = Running
log-succeeded = Done
log-failed = Failed
log-cancelled = Cancelled
log-unknown = Unknown
sample-try = Try a sample agent
sample-title = Sample agent
sample-text = A fixed script that connects like any MCP client. It reads, then asks to update some orders, to delete others and to drop a table. Afterwards, take it all back in Changes.

## Changes and undo

screen-changes = Changes
show-changes = Show the changes
form-undo = Keep changed rows on this computer, for undo
recovery-undo = Can be undone. Sequence values, notifications and whatever left the database stay.
recovery-restore = Can be restored, but not undone exactly: { $reason }.
recovery-script = Cannot be undone: { $reason }. A copy will be kept, as a script that restores it.
recovery-script-kept = Cannot be undone: { $reason }. A copy is kept, as a script that restores it.
recovery-lost = Cannot be undone: { $reason }. No copy is kept.
recovery-unknown = It is not known whether this can be undone.
recovery-looking = Not known yet whether this can be undone.
changes-all-connections = All connections
changes-empty = No writes yet
changes-empty-text = What agents commit, and your own statements on production, are listed here and can be taken back.
changes-off = Undo is turned off for this connection.
changes-unreadable = A kept write cannot be read: { $reason }
changes-by-person = You
changes-by-undo = Your undo
changes-took-back = Took back
changes-can-undo = Can be undone
changes-can-restore = Restore only
changes-has-script = Copy kept
changes-no-undo = No undo
changes-undone = Undone
changes-in-doubt = In doubt
changes-unknown = Outcome unknown
changes-rolled-back = Not committed
changes-tables = Tables
changes-rows = Rows before and after
changes-rows-unreadable = The rows cannot be read
changes-before = before
changes-after = after
changes-deleted = deleted
changes-inserted = inserted
changes-did-delete = { $rows } deleted
changes-did-update = { $rows } updated
changes-did-insert = { $rows } inserted
changes-page = Rows { $first } to { $last } of { $total }
changes-next = Next
changes-previous = Previous
changes-reveal = Show
changes-committed = Committed: { $rows } changed.
changes-committed-for-good = Committed: { $rows } changed. It cannot be undone.
changes-copy-kept = Committed. A copy of what it took is kept.
changes-doubt-open = It is not known yet whether this write on “{ $name }” was committed. ide99 asks the server while that connection is open: { $sql }
changes-doubt-committed = The answer to a write on “{ $name }” was lost. The server says that it was committed: { $sql }
changes-doubt-rolled-back = The answer to a write on “{ $name }” was lost. The server says that it was not committed: { $sql }
changes-doubt-unknown = The answer to a write on “{ $name }” was lost, and the server cannot say whether it was committed. Check the data: { $sql }
changes-copy-script = Copy the undo as SQL
changes-save-script = Save the undo as a SQL file…
changes-script-copied = The script is on the clipboard. Nothing ran.
changes-script-too-long = The script is too long for the clipboard. Save it as a file.
changes-script-saved = The script was saved as { $path }. Nothing ran.
changes-delete = Delete what is kept of this write…
changes-delete-all = Delete all that is kept…
changes-delete-question =
    { $n ->
        [one] Delete what is kept of this write?
       *[other] Delete what is kept of { $count } writes?
    }
changes-delete-text = The kept rows are removed from this computer, and there is no undo without them. The database is not touched.
undo-last = Undo last write
undo-selected = Undo the selected write…
undo-since = Undo everything that this agent did since…
undo-since-short = Undo this agent's writes from here on…
undo-offer = Undo…
undo-restore = Restore…
undo-nothing = No write is kept for this connection.
undo-done = Taken back: { $rows } changed.
undo-restored = Restored: { $rows } changed.
undo-title =
    { $n ->
        [one] Undo this write?
       *[other] Undo { $count } writes, newest first?
    }
undo-title-restore =
    { $n ->
        [one] Restore the rows of this write?
       *[other] Restore the rows of { $count } writes, newest first?
    }
undo-title-impossible = This write cannot be undone
undo-title-refused = The undo did not go through
undo-writes = What is taken back
undo-trying = Trying it in a transaction that is rolled back…
undo-not-exact = This is not an exact undo: { $reason }.
undo-in-table = In { $table }: { $what }
undo-will-delete = deletes { $rows }
undo-will-update = sets { $rows } back
undo-will-insert = brings { $rows } back
undo-no-rows = No row needs putting back.
undo-what-differs = What will differ
undo-no-difference = The trial showed no difference, but triggers do fire.
undo-differs = In { $table }, triggers set { $what }
undo-by-triggers = Triggers also write to { $table }: { $what }
undo-stays = What the write's triggers did to { $table } stays: { $what }
undo-what-stays = Sequence values, notifications and whatever has left the database stay as they are.
undo-choose-restore = Restore, knowing that it is not exact
undo-run = Undo
undo-run-restore = Restore
undo-conflicts = The database has changed since, so nothing was written.
undo-conflict-changed = The row of { $table } with { $what } has changed:
undo-conflict-taken = Another row of { $table } now has { $what }
undo-conflict-gone = The row of { $table } with { $what } is no longer there
undo-conflict-dependents = It would cascade into { $what } of { $table } that it did not keep
undo-conflict-skipped = A trigger or another session kept { $what } of { $table } from being put back
undo-conflict-shape = { $table } is gone, or its name, columns, triggers or rules have changed
undo-value-kept = was
undo-value-now = is now

## A table's data

data-refresh = Refresh the rows
data-count = Count the rows
data-counting = Counting…
data-about = ~{ $count } rows
data-first-rows =
    { $n ->
        [one] First row
       *[other] First { $count } rows
    }
data-as-query = Open these rows as a query
data-import = Import into this table…
data-referenced = Go to the referenced row
data-referring = Rows that refer to this one…
data-back = Back to the previous rows
data-forward = Forward to the next rows
data-pick-table = Which table?
data-missing = There is no table { $table }.
filter-focus = Filter the rows
filter-hint = A condition, then Enter
filter-bad = The filter must be one condition, with its quotes and brackets closed. To sort, click a header.
filter-by-cell = Filter by this cell…
filter-equal = Only this value
filter-different = All but this value
filter-greater = Greater than this value
filter-less = Less than this value
filter-null = Only NULL
filter-not-null = All but NULL
filter-clear = Clear the filter
column-menu = Columns…
column-hide = Hide this column
column-pick = Show or hide a column…
column-show-all = Show all columns, in their order
column-freeze = Freeze or unfreeze up to this column
column-left = Move this column left
column-right = Move this column right
column-hidden = { $count } hidden
results-form = One row as a form
results-row-of = Row { $row } of { $count }
results-previous-row = Previous row
results-next-row = Next row
results-find = Find in the fetched rows
results-find-next = Next matching cell
results-find-previous = Previous matching cell
results-pin = Pin this result, or close a pinned one
results-pinned = Pinned { $n }
results-count = Count { $count }
results-sum = Sum { $sum } · Average { $average }
results-sort-paused = The server sorts this type. Fetch the rest or stop first.
copy-as = Copy as…
copy-insert = Copy as INSERT
copy-json = Copy as JSON
copy-markdown = Copy as Markdown
copy-in-list = Copy as an IN list
copy-path = Copy the JSON path
export-running = Exporting all rows. So far: { $count }
sidebar-import = Import into the selected table…
sidebar-dump = Dump the selected table or database…

## Editing rows

edit-cell = Edit the cell
edit-large = Edit in a large editor
edit-choose = Choose a value…
edit-null = Set NULL
edit-default = Set DEFAULT
edit-paste = Paste into the cells
edit-add = Add a row
edit-duplicate = Duplicate the rows
edit-delete = Delete the rows
edit-revert = Take back the selected changes
edit-undo = Take back the last staged step
edit-discard = Discard changes
edit-submit = Submit changes
edit-staged =
    { $n ->
        [one] { $count } row is changed and not yet submitted
       *[other] { $count } rows are changed and not yet submitted
    }
edit-title = A value for { $column }
edit-stage = Stage · Enter
edit-lines-hint = Shift+Enter starts a new line.
edit-list-hint = One element a line; NULL for none. Shift+Enter starts a new line.
edit-search = Search { $table }
edit-search-hint = The first matching rows. The arrows choose one.
edit-no-choices = This column is no foreign key, enum or boolean.
edit-no-room = The block does not fit to the right of or below this cell. Nothing was pasted.
edit-too-many = At most { $count } rows can be staged. For more, write SQL or import a file.
value-menu = Value…
value-load = Load the value from a file…
value-save = Save the value to a file…
value-saved = The value was saved as { $path }.
value-tree = Tree
value-text = Text
value-copy-path = Copy path
value-too-long = A value over 4 MiB cannot be edited here.
value-has-nul = { $column } cannot hold a NUL character.
value-bad-json = This is not JSON, which { $column } needs: { $reason }.
value-bad-hex = { $column } needs pairs of hex digits.
value-bad-line = Line { $line } starts with a quote, so it must be a whole JSON string.
locked-connection = Read-only connection
locked-waiting = It is not known yet whether these rows can be edited.
locked-failed = Read-only: { $reason }
locked-uncommitted = its table is not committed yet
locked-no-table = Read-only: no column comes from a table
locked-several-tables = Read-only: the columns come from several tables
locked-self-join = Read-only: the query reads a table twice
locked-not-a-query = Read-only: the statement is not a plain query
locked-view = Read-only: a view or a foreign table
locked-no-key = Read-only: the table has no key. Open it from the tree to edit it
locked-key-missing = Read-only: the result lacks the key ({ $key })
locked-generated = The server generates { $column }, so it cannot be edited.
locked-computed = { $column } is computed or repeated, so it cannot be edited.
locked-no-row = There is no row of the table here.
submit-title =
    { $n ->
        [one] Submit { $count } change?
       *[other] Submit { $count } changes?
    }
submit-run = Submit · Ctrl+Enter
submit-run-production = Submit on production · Ctrl+Enter
submit-with-undo = One transaction, with the values bound. Unless each statement matches exactly one row, nothing is written. The old rows are kept for Undo.
submit-without-undo = One transaction, with the values bound. Unless each statement matches exactly one row, nothing is written. Undo is turned off for this connection.
submit-in-transaction = The changes join this tab's open transaction, which you commit or roll back. Nothing is kept for Undo.
submit-overwrites =
    { $n ->
        [one] { $count } of these rows has changed since you edited it. This writes over that.
       *[other] { $count } of these rows have changed since you edited them. This writes over that.
    }
submit-done =
    { $n ->
        [one] Submitted { $count } change.
       *[other] Submitted { $count } changes.
    }
submit-failed = Nothing was written. { $reason }
submit-unknown = It is not known whether the changes were written. { $reason }
fault-row = The row of { $table } with { $key }
fault-new-row = A new row of { $table }
fault-changed = Nothing was written. { $row } has changed since it was loaded, and now has { $what }. Submit again to write yours.
fault-gone = Nothing was written. { $row } is no longer there.
fault-ambiguous = Nothing was written. { $row } cannot be told from others: { $what } have these values.
fault-skipped = Nothing was written. { $row } was passed over, by a trigger, a policy or one of the earlier changes.
fault-rejected = Nothing was written. { $row } was rejected. { $what }
fault-revert = Take this change back
question-staged = “{ $tab }” has changes to rows that are not submitted. They will be lost.
question-staged-anywhere = There are changes to rows that are not submitted. They will be lost.

## Import, dump and restore

import-command = Import a CSV file…
import-title = Import { $file }
import-table = Into
import-new-table = A new table
import-table-name = The table's name
import-encoding = Encoding
import-separator = Separator
import-comma = Comma
import-semicolon = Semicolon
import-tab = Tab
import-bar = Vertical bar
import-title-rows = Rows to skip
import-header = Has a header
import-mark = Numbers
import-mark-point = Decimal point: 1,234.5
import-mark-comma = Decimal comma: 1.234,5
import-order = Dates
import-day-first = Day, month, year
import-month-first = Month, day, year
import-year-first = Year, month, day
import-unset = Not chosen
import-columns = The file's columns
import-column = What this column becomes
import-column-name = The selected column's name
import-left-out = Left out
import-preview = The file's first rows
import-reading = Reading the file…
import-rows =
    { $n ->
        [one] { $count } row, in one transaction
       *[other] { $count } rows, in one transaction
    }
import-no-name = The table and each column need a name.
import-no-columns = Choose where at least one column goes.
import-ask-mark = Line { $line } has “{ $value }”, and the file does not settle what its marks mean. Choose under Numbers.
import-ask-order = Line { $line } has “{ $value }”, and the file does not settle which part is the day. Choose under Dates.
import-run = Import · Ctrl+Enter
import-done = Imported { $rows } into { $table }.
dump-command = Dump the database…
dump-title = Dump to { $file }
dump-done = The dump was saved as { $path }.
dump-failed = No dump was saved. { $reason }
restore-command = Restore a dump…
restore-title = Restore { $file }
restore-text = pg_restore runs all that the dump holds, in one transaction. It cannot be undone.
restore-owners = Keep the dump's owners and privileges
restore-replace = Drop and replace what exists
restore-replace-text = Every table in the dump loses the rows that it has now.
restore-run = Restore · Ctrl+Enter
restore-done = { $path } was restored.
transfer-hide = Go on working
transfer-reveal = Show the import, dump or restore
transfer-busy = An import, a dump or a restore is still running.
transfer-failed = It did not go through.
transfer-not-loaded = Nothing was loaded. { $reason }

## Objects

kind-table = table
kind-view = view
kind-materialized-view = materialized view
kind-foreign-table = foreign table
kind-function = function
kind-procedure = procedure
kind-type = type
kind-domain = domain
kind-column = column
kind-schema = schema
kind-trigger = trigger
kind-policy = policy
kind-sequence = sequence
kind-constraint = constraint
kind-index = index
kind-extension = extension
kind-role = role
sidebar-routines = Functions
sidebar-sequences = Sequences
sidebar-types = Types
sidebar-extensions = Extensions
sidebar-roles = Roles
sidebar-partitions = Partitions
sidebar-design = Change the table…
sidebar-diagram = Draw a diagram of this
finder-open = Find an object or a column…
finder-hint = A name, schema.name or table.column
finder-keys = Enter opens it; Shift+Enter opens a table's DDL

## Writing SQL

editor-format = Format SQL
editor-format-limit = At most { $size } can be formatted at once.
editor-definition = Go to the definition
editor-describe = Describe the name at the caret
editor-overloads = Which one?
editor-unknown-name = No definition is known for the name at the caret.
editor-no-table = No such table
editor-no-column = No such column
editor-bracket = Go to the matching bracket
editor-caret-above = Add a caret above
editor-caret-below = Add a caret below
editor-occurrence = Select the next occurrence too
editor-go-to-line = Go to line…
editor-line = Line, 1 to { $count }
editor-no-line = Type a line's number, or line:column.
editor-wrap = Wrap long lines
editor-parameters = Values for the parameters
editor-parameter-limit = A run can have at most { $count } parameters. Nothing ran.
button-go = Go
button-rename = Rename
tab-rename = Rename the tab…
tab-name = Name
tab-left = Move the tab left
tab-right = Move the tab right
tab-reopen = Reopen the closed tab
snippet-save = Save as a snippet…
snippet-name = The word to type for it
snippet-bad-name = A snippet's name is one word that starts with a letter. Nothing was saved.
snippet-delete = Delete a snippet…
snippet-replace = Replace the snippet { $name }?
snippet-really-delete = Delete the snippet { $name }?
snippet-lost = This SQL will be lost.

## The person's preview

run-preview = Preview, then run
review-title = Run this on { $name }?
review-one-transaction = The statements run in one transaction: all of them, or none.
review-own-transaction = This tab has a transaction open. The preview cannot see its changes, and no limit on rows holds: you commit or roll back.
review-unmeasured = The server keeps its counters from this role, so this runs as written, with no limit on rows and no undo.
review-one-by-one = This cannot run in one transaction of ide99's, so it runs as written, with no limit on rows.
review-own-names = This tab has its own search path, role or temporary tables, which a preview cannot see. No rows were counted.
review-unseen = The database could not be asked, so no rows were counted. { $reason }

## Comparing plans

plan-compare = Compare with an earlier plan…
plan-compare-short = Compare
plan-earlier = Earlier
plan-later = Latest
plan-unmeasured = estimated
plan-gone = gone
plan-new = new
plan-changed = changed
plan-cost-of = cost { $count }
plan-buffers =
    { $n ->
        [one] { $count } buffer
       *[other] { $count } buffers
    }
plan-advice = Index advice
plan-advice-none = No index was found that would help this statement.
plan-advice-costed = HypoPG expects the plan's cost to fall from { $before } to { $after }.
plan-advice-unverified = Read off the plan, and not verified. Compare the plans once it is built.

## Changing a table

design-title = Change { $table }
design-table-name = The table's name
design-table-comment = The table's comment
design-name = Column
design-type = Type
design-default = Default
design-comment = Comment
design-generated = generated
design-add-column = Add a column
design-keys = Keys and indexes
design-primary-key = Primary key
design-unique = Unique
design-foreign-key = Foreign key
design-check = Check
design-index = Index
design-key-columns = Columns, with commas
design-references = Refers to, such as users (id) ON DELETE CASCADE
design-condition = Condition
design-index-columns = Columns or expressions, with commas
design-index-filter = Only rows where… (optional)
design-drop = Drop { $name }
design-keep = Keep { $name }
design-dropped = will be dropped
design-safer = Safer forms, which block others less
design-write = Write the SQL · Ctrl+Enter
design-gone = That table no longer exists.
design-unchanged = Nothing has been changed yet.
design-incomplete = A name, a type or a key's field is empty.
design-repeated = Two columns are named { $text }.
design-too-long = { $text } is longer than the 63 bytes that a name can have.
design-not-sql = { $text } is not one whole piece of SQL: check its quotes and brackets, and leave out semicolons and comments.
design-unknown-column = The table has no column { $text }.

## The diagram

screen-diagram = Diagram
diagram-schema = Diagram of the schema
diagram-open = Open the selected table
diagram-neighbours = Draw only this table and its neighbours
diagram-search = Search the diagram
diagram-search-hint = A table or a column
diagram-next = Next table
diagram-previous = Previous table
diagram-zoom-in = Zoom in
diagram-zoom-out = Zoom out
diagram-fit = Fit the whole diagram
diagram-columns = Show or hide the tables' columns
diagram-refresh = Draw the diagram again
diagram-export = Export the diagram as SVG…
diagram-tables =
    { $n ->
        [one] { $count } table
       *[other] { $count } tables
    }
diagram-empty = There are no tables to draw
diagram-failed = The diagram could not be drawn

screen-hidden = Hidden columns
show-hidden = Show the columns hidden from agents
sidebar-hide = Hide from agents, or show again
sidebar-hidden = hidden
column-agents = Hide this column from agents, or show it again
fact-setting = Runs with { $name } set to { $value }
fact-steps = This cannot be one transaction. It runs in { $count } steps, and if one fails, those before it stay.
fact-step-line = Step { $number }: line { $lines }, { $how }
fact-step-lines = Step { $number }: lines { $lines }, { $how }
fact-step-transaction = in a transaction
fact-step-alone = outside any transaction
fact-nulled = The statement gets NULL in place of these hidden columns: { $names }
hidden-about = Agents get no value of these columns, and nothing computed from one. A star gives them NULL. You still see everything.
hidden-refresh = List the hidden columns again
hidden-accept-all = Hide all suggested
hidden-grants = Grants as SQL
hidden-grants-tab = Column grants
hidden-pattern = Pattern
hidden-pattern-hint = email, users.phone, billing.*.*
hidden-add = Add rule
hidden-no-pattern = Write column, table.column or schema.table.column, with * for any text.
hidden-none = No column of this database is hidden
hidden-review = Review
hidden-unreadable = Agents get nothing on this connection, as its hidden columns cannot be read or saved: { $reason }
hidden-unmatched-text = The rule { $rule } matches no column, so it hides nothing from agents.
hidden-unmatched = Matches no column
hidden-is-rule = Rule
hidden-is-suggested = Suggested
hidden-is-hidden = Hidden
hidden-is-shown = Shown
hidden-personal = Looks like personal data
hidden-secret = A secret, by its name
hidden-chosen = Your choice
hidden-by-rule = By the rule { $name }
hidden-follows = Follows from { $name }
hidden-reads = The whole view, as it reads { $name }
hidden-hide = Hide
hidden-show = Show
hidden-forget = Remove
hidden-now = { $name } is hidden from agents.
hidden-no-more = Agents can read { $name }.
hidden-table-no-more = { $name } is no longer hidden as a whole.
hidden-follows-text = { $name } is hidden as long as { $source } is.
