//! The editor tools: which part of what the window shares an agent gets to see.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::hidden::{Clearance, Mask};
use crate::sql::statement_at;
use crate::tool::{EditorWork, Work};
use crate::{Column, ConnectionId, ErrorCode, Failure, Page, Permit, RowsWriter, clip};

/// The window, as far as agents may see it. Called on the host's threads.
pub trait Desk: Send + Sync {
    /// The connection's most recently active tab, if it has any.
    fn editor(&self, connection: ConnectionId) -> Option<EditorState>;
    fn last_result(&self, connection: ConnectionId) -> Option<LastResult>;
    /// Opens a background tab on the connection. False if there is no room for another.
    fn propose(&self, connection: ConnectionId, client_name: &str, title: Option<&str>, sql: &str) -> bool;
}

/// A tab. Positions are in bytes.
#[derive(Clone, Debug, Default)]
pub struct EditorState {
    pub text: String,
    pub selection: Range<usize>,
    pub caret: usize,
}

#[derive(Clone)]
pub struct LastResult {
    pub connection: ConnectionId,
    pub sql: Arc<str>,
    pub outcome: Result<Arc<dyn Rows>, Failure>,
    /// The rows that the person has selected in a data tab.
    pub selected: Option<Range<usize>>,
}

/// A result that the person fetched.
pub trait Rows: Send + Sync {
    fn columns(&self) -> Vec<Column>;
    /// Each column's table and its number there, where the server has told them.
    fn origins(&self) -> Vec<Option<(u32, i16)>>;
    fn row_count(&self) -> usize;
    /// `None` is NULL.
    fn cell(&self, row: usize, column: usize) -> Option<String>;
    /// False while rows still arrive, or if fetching stopped early.
    fn is_complete(&self) -> bool;
}

/// The result that the call is about, to be cleared before it is answered.
pub fn result_for(desk: &dyn Desk, permit: &Permit) -> Option<LastResult> {
    let (connection, is_wanted) =
        (permit.target().id, matches!(permit.work(), Work::Editor(EditorWork::LastResult(_))));
    // A grant is for one connection, so another's result is not shown.
    is_wanted.then(|| desk.last_result(connection)).flatten().filter(|last| last.connection == connection)
}

pub fn answer(
    desk: &dyn Desk,
    permit: Permit,
    last: Option<LastResult>,
    cleared: &Clearance,
) -> Result<String, Failure> {
    let Work::Editor(work) = permit.work() else {
        return Err(Failure::new(ErrorCode::InvalidArguments, "This is no editor tool.").nothing_ran());
    };
    let (connection, client_name) = (permit.target().id, &permit.client_name);
    match work {
        EditorWork::CurrentQuery(page) => {
            Ok(desk.editor(connection).map_or_else(no_tab, |editor| current_query(&editor, &cleared.mask, *page)))
        }
        EditorWork::LastResult(page) => Ok(last_result(last, cleared, *page)),
        EditorWork::Propose { sql, title } if desk.propose(connection, client_name, title.as_deref(), sql) => {
            Ok(json!({"opened": true, "note": "The SQL is in a new background tab. Nothing ran."}).to_string())
        }
        EditorWork::Propose { .. } => {
            Err(Failure::new(ErrorCode::Busy, "Too many proposals are open. Nothing was added."))
        }
    }
}

fn no_tab() -> String {
    let note = "The person has no tab on this connection.";
    json!({"truncated": false, "text": "", "selection": null, "statement": null, "note": note}).to_string()
}

fn current_query(editor: &EditorState, mask: &Mask, page: Page) -> String {
    let text = mask.apply(&editor.text);
    let statement = statement_at(&editor.text, editor.caret).map(|span| mask.apply(&editor.text[span]));
    // A selection may start inside a password, where masking would not see one, so it counts only if the masked text has it.
    let selection =
        editor.text.get(editor.selection.clone()).filter(|selected| !selected.is_empty()).map(|it| mask.apply(it));
    let selection = selection.map(|selected| if text.contains(&*selected) { selected } else { "***".into() });
    let rest: String = text.chars().skip(page.offset).take(page.max_chars + 1).collect();
    let mut share = page.max_chars;
    loop {
        let cut = |text: &str| text.chars().take(share).collect::<String>();
        let is_cut = |text: &str| text.chars().nth(share).is_some();
        let truncated = [Some(&*rest), statement.as_deref(), selection.as_deref()].into_iter().flatten().any(is_cut);
        let (selection, statement) = (selection.as_deref().map(cut), statement.as_deref().map(cut));
        let mut result =
            json!({"truncated": truncated, "text": cut(&rest), "selection": selection, "statement": statement});
        if truncated {
            result["note"] =
                format!("Cut. Raise max_chars, or for more text call again with offset={}.", page.offset + share)
                    .into();
        }
        let result = result.to_string();
        if share == 1 || result.chars().count() <= page.max_chars {
            return result;
        }
        share = (share * 9 / 10).max(1);
    }
}

fn last_result(last: Option<LastResult>, cleared: &Clearance, page: Page) -> String {
    let Some(LastResult { sql, outcome, selected, .. }) = last else {
        return RowsWriter::new(page, &[])
            .finish(&[("note", json!("The person has run nothing on this connection yet."))]);
    };
    let masked = cleared.mask.apply(&sql);
    let shown_sql: (&str, Value) = ("sql", clip(&masked, page.max_chars / 4).into());
    let rows = match outcome {
        Ok(rows) => rows,
        // The server's message may quote the statement, or a hidden value.
        Err(failure) if *masked != *sql || cleared.is_near && failure.may_quote_values => {
            return RowsWriter::new(page, &[])
                .finish(&[shown_sql, ("failure", json!({"error": failure.code, "sqlstate": failure.sqlstate}))]);
        }
        Err(failure) => {
            let failure = if cleared.is_near { failure.without_values() } else { failure };
            return RowsWriter::new(page, &[]).finish(&[shown_sql, ("failure", json!(failure))]);
        }
    };
    let is_visible = |column: usize| cleared.visible.get(column) == Some(&true);
    let cell = |row, column| rows.cell(row, column).filter(|_| is_visible(column));
    let (columns, row_count) = (rows.columns(), rows.row_count());
    let mut writer = RowsWriter::new(page, &columns);
    for row in 0..row_count {
        let wanted = if row < page.offset { 0 } else { columns.len() };
        let cells: Vec<_> = (0..wanted).map(|column| cell(row, column)).collect();
        if !writer.push(cells.iter().map(Option::as_deref)) {
            break;
        }
    }
    let mut fields = vec![shown_sql, ("rows_fetched", json!(row_count)), ("fetch_complete", json!(rows.is_complete()))];
    let hidden: Vec<_> =
        columns.iter().enumerate().filter(|(at, _)| !is_visible(*at)).map(|(_, it)| &it.name).collect();
    fields.extend((!hidden.is_empty()).then(|| ("hidden", json!(hidden))));
    fields.extend(selected.map(|selected| ("selected", selection((columns.len(), &cell), selected, page))));
    writer.finish(&fields)
}

/// As many of the rows as fit whole in a third of the answer. `offset` leads to the rest.
fn selection(
    (width, cell): (usize, &dyn Fn(usize, usize) -> Option<String>),
    selected: Range<usize>,
    page: Page,
) -> Value {
    let mut room = page.max_chars / 3;
    let whole = |row| {
        let cells: Value = (0..width).map(|column| cell(row, column)).collect();
        room = room.checked_sub(cells.to_string().chars().count() + 1)?;
        Some(cells)
    };
    let shown: Vec<_> = selected.clone().take(page.max_rows).map_while(whole).collect();
    json!({"offset": selected.start, "row_count": selected.len(), "truncated": shown.len() < selected.len(), "rows": shown})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(text: &str, selection: Range<usize>, page: Page) -> Value {
        let result = current_query(
            &EditorState { text: text.to_owned(), caret: selection.end, selection },
            &Mask::Passwords,
            page,
        );
        assert!(result.chars().count() <= page.max_chars);
        serde_json::from_str(&result).unwrap()
    }

    #[test]
    fn the_statement_under_the_caret_is_named() {
        let expected =
            json!({"truncated": false, "text": "SELECT 1; SELECT 2", "selection": "SEL", "statement": "SELECT 2"});
        assert_eq!(query("SELECT 1; SELECT 2", 10..13, Page::default()), expected);
    }

    #[test]
    fn a_selected_password_is_masked_too() {
        let result = query("ALTER ROLE a PASSWORD 's3cret'", 23..29, Page::default());
        assert_eq!((&result["selection"], &result["text"]), (&json!("***"), &json!("ALTER ROLE a PASSWORD '***'")));
    }

    #[test]
    fn a_long_text_is_cut_and_can_be_continued() {
        let text = "SELECT 'я';\n".repeat(2000);
        let first = query(&text, 0..0, Page::default());
        let shown = first["text"].as_str().unwrap();
        let offset = shown.chars().count();
        assert!(first["truncated"] == true && first["note"].as_str().unwrap().contains(&format!("offset={offset}")));
        let rest = query(&text, 0..0, Page { offset, max_chars: 100_000, ..Page::default() });
        assert_eq!(format!("{shown}{}", rest["text"].as_str().unwrap()), text);
    }
}
