//! The editors of a value: a field in the cell, a large one, a list of choices, and a picker for a foreign key.

use ide99_core::data::{Attribute, Browse, Kind, Reference, Value, array, json};
use ide99_workbench::{Aside, CellsJob, Job, TabId};

use super::message::{Edit, Message, Part};
use super::rows::Rows;
use super::rowset::Rowset;
use super::staging::{self, Targets, value_of};
use super::tab::{Tab, Why};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Picking};
use crate::widgets::editing::Buffer;
use crate::widgets::grid::Grid;
use crate::widgets::{Area, Id, Item};

const LONGEST_IN_CELL: usize = 1_000;
const LONGEST_EDITED: usize = 4 << 20;
const CHOICE_ROWS: usize = 200;

pub(super) struct Editing {
    pub tab: TabId,
    pub targets: Targets,
    /// The text that the editor began with, which changes nothing in one cell.
    start: String,
    pub editor: Editor,
}

pub(super) enum Editor {
    /// Once the focus has left it, its value is staged.
    InCell {
        buffer: Buffer,
        was_left: bool,
    },
    Large {
        area: Area,
        is_list: bool,
        problem: Option<String>,
    },
    Key {
        reference: Reference,
        needle: Buffer,
        grid: Box<Grid<Rowset>>,
    },
    /// The list of choices is open.
    List,
    /// A file is being chosen or read.
    File,
}

impl Editing {
    pub(super) fn is_modal(&self) -> bool {
        matches!(self.editor, Editor::Large { .. } | Editor::Key { .. })
    }

    pub(super) fn is_in_cell(&self) -> bool {
        matches!(self.editor, Editor::InCell { .. })
    }

    pub(super) fn was_left(&self) -> bool {
        matches!(self.editor, Editor::InCell { was_left: true, .. })
    }

    pub(super) fn begin(message: &Edit, tab: &mut Tab, cx: &mut Context) -> Result<Self, String> {
        let rows = tab.outcome.rows_mut().ok_or_else(|| cx.tr("locked-no-row"))?;
        let (mut targets, value) = (staging::selected(rows, cx.model)?, rows.value());
        let column = rows.grid.sheet.attribute(rows.grid.column()).filter(|column| !column.is_locked());
        let (column, mut start) = (column.unwrap_or(&targets.columns[0]).clone(), value.unwrap_or_default().to_owned());
        let has_choices = matches!(column.kind, Kind::Boolean | Kind::Enum);
        let editor = match message {
            Edit::LoadValue => {
                targets.columns = vec![column];
                cx.choose_file(None, |path| Message::Edit(Edit::LoadValueFrom(path)));
                Editor::File
            }
            Edit::Cell | Edit::Choose if has_choices => offer_choices(&column, value, cx),
            Edit::Choose => {
                let reference = reference_of(rows).ok_or_else(|| cx.tr("edit-no-choices"))?.clone();
                let own = reference.columns.iter().filter_map(|(own, _)| targets.table.column(own));
                targets.columns = own.cloned().collect();
                let mut grid = Box::new(Grid::of(Rowset::default()));
                grid.open = Some(Id::new(Message::Edit(Edit::ChosenRow)));
                search(tab, &reference, "", cx).then_some(()).ok_or_else(|| cx.tr("run-busy"))?;
                Editor::Key { reference, needle: Buffer::default(), grid }
            }
            _ if start.len() > LONGEST_EDITED => return Err(cx.tr("value-too-long")),
            Edit::Cell if start.len() <= LONGEST_IN_CELL && !start.contains('\n') => {
                rows.grid.scroll.follow = true;
                Editor::InCell { buffer: Buffer::new(&start), was_left: false }
            }
            _ => {
                let is_list;
                (start, is_list) = spread_out(&start, &column);
                Editor::Large { area: Area::new(&start), is_list, problem: None }
            }
        };
        if !matches!(editor, Editor::List | Editor::File) {
            cx.focus(Part::Value);
        }
        Ok(Self { tab: tab.id, targets, start, editor })
    }

    /// False while the editor stays open.
    pub(super) fn update(&mut self, message: &Edit, tab: &mut Tab, cx: &mut Context) -> bool {
        let (strings, edits) = (&cx.model.strings, tab.edits.clone());
        let edits = match (message, &mut self.editor) {
            (Edit::Leave, _) => {
                if tab.running == Some(Why::Choices) {
                    tab.cancel(cx);
                }
                return true;
            }
            (Edit::Chosen(value), _) => self.targets.fill(edits, |_| Ok(value.clone())),
            (Edit::LoadValueFrom(path), _) => {
                cx.job(Job::Cells(CellsJob::LoadBytes(path.clone())));
                return false;
            }
            (Edit::Finish | Edit::ChosenRow, Editor::Key { reference, grid, .. }) => {
                let table = &grid.sheet.table;
                if table.row_count() == 0 || tab.running.is_some() {
                    return false;
                }
                let value = |own: &Attribute| {
                    let (_, other) = reference.columns.iter().find(|(column, _)| *column == own.name)?;
                    table.cell(grid.cursor.row, table.columns().iter().position(|column| column.name == *other)?)
                };
                self.targets.fill(edits, |own| Ok(value(own).map_or(Value::Null, |text| Value::Text(text.to_owned()))))
            }
            (Edit::Large, Editor::InCell { buffer, .. }) => {
                self.editor = Editor::Large { area: Area::at_end(&buffer.text()), is_list: false, problem: None };
                cx.focus(Part::Value);
                return false;
            }
            (Edit::Finish, editor) => {
                let (typed, is_list) = match editor {
                    Editor::InCell { buffer, .. } => (buffer.text(), false),
                    Editor::Large { area, is_list, .. } => (area.buffer.text(), *is_list),
                    _ => return true,
                };
                if typed == self.start && (self.targets.is_one_cell() || typed.is_empty()) {
                    return true;
                }
                let bad_line = |line: usize| strings.with("value-bad-line", &[("line", &line.to_string())]);
                let text = if is_list { array::from_lines(&typed).map_err(bad_line) } else { Ok(typed.clone()) };
                match text.and_then(|text| self.targets.fill(edits, |column| value_of(Some(&text), column, strings))) {
                    Ok(edits) => Ok(edits),
                    // What was typed is not lost.
                    Err(reason) => {
                        match editor {
                            Editor::Large { problem, .. } => *problem = Some(reason),
                            _ => *editor = Editor::Large { area: Area::at_end(&typed), is_list, problem: Some(reason) },
                        }
                        cx.focus(Part::Value);
                        return false;
                    }
                }
            }
            _ => return false,
        };
        tab.try_stage(edits, cx);
        true
    }

    /// Enter stages the value in every editor, and Shift+Enter starts a line.
    pub(super) fn key(&mut self, chord: &Chord, tab: &mut Tab, cx: &mut Context) -> bool {
        match (chord.key, &mut self.editor) {
            (Key::Escape, _) => cx.send(Message::Edit(Edit::Leave)),
            (Key::Enter, _) if chord.repeat => {}
            (Key::Enter, Editor::InCell { buffer, .. }) if chord.shift => {
                buffer.place(buffer.caret(), false);
                buffer.insert("\n");
                cx.send(Message::Edit(Edit::Large));
            }
            (Key::Enter, _) if !chord.shift => cx.send(Message::Edit(Edit::Finish)),
            (Key::Tab, Editor::InCell { .. }) => {
                cx.send(Message::Edit(Edit::Finish));
                let step = Chord::parse(if chord.shift { "left" } else { "right" });
                tab.outcome.rows_mut().into_iter().for_each(|rows| _ = rows.grid.key(&step));
            }
            (Key::Down, Editor::InCell { .. }) if chord.alt => cx.send(Message::Edit(Edit::Choose)),
            (_, Editor::InCell { buffer, .. }) => return buffer.editor_key(chord, 1, cx.clipboard),
            (_, Editor::Large { area, .. }) => return area.key(chord, cx.clipboard),
            (Key::Up | Key::Down | Key::PageUp | Key::PageDown, Editor::Key { grid, .. }) => return grid.key(chord),
            (_, Editor::Key { reference, needle, .. }) => {
                return needle.field_key(chord, cx.clipboard) && search(tab, reference, needle.text().trim(), cx);
            }
            _ => return false,
        }
        true
    }
}

/// The foreign key of the cursor's column.
pub(super) fn reference_of(rows: &Rows) -> Option<&Reference> {
    let (source, name) = (rows.grid.sheet.source()?, &rows.grid.sheet.attribute(rows.grid.column())?.name);
    source.table.references.iter().find(|key| key.columns.iter().any(|(own, _)| own == name))
}

fn search(tab: &mut Tab, reference: &Reference, text: &str, cx: &mut Context) -> bool {
    let order: Vec<_> = reference.columns.iter().map(|(_, other)| &**other).collect();
    tab.ask(Why::Choices, Aside::Read(Browse::search(&reference.table, &order, text, CHOICE_ROWS)), cx)
}

/// The text for the large editor, and whether it is a list. `json` keeps its own spacing.
fn spread_out(text: &str, column: &Attribute) -> (String, bool) {
    match (column.kind, array::elements(if text.is_empty() { "{}" } else { text })) {
        (Kind::Array, Some(elements)) => {
            (elements.iter().map(|element| array::line(element.as_deref())).collect::<Vec<_>>().join("\n"), true)
        }
        (Kind::Json, _) if column.type_name == "jsonb" => (json::indented(text), false),
        _ => (text.to_owned(), false),
    }
}

/// The present value comes first, so that Enter alone changes nothing.
fn offer_choices(column: &Attribute, present: Option<&str>, cx: &mut Context) -> Editor {
    let labels = column.labels.iter().map(|label| (&**label, Some(&**label)));
    let truths = [("true", Some("t")), ("false", Some("f"))].into_iter().filter(|_| column.kind == Kind::Boolean);
    let mut choices: Vec<_> = labels.chain(truths).chain((!column.not_null).then_some(("NULL", None))).collect();
    choices.sort_by_key(|(_, value)| *value != present);
    let item = |(label, value): (&str, Option<&str>)| {
        let chosen = Edit::Chosen(value.map_or(Value::Null, |text| Value::Text(text.to_owned())));
        Item { is_checked: value == present, ..Item::new(label.to_owned(), String::new(), Message::Edit(chosen)) }
    };
    let hint = cx.with("edit-title", &[("column", &column.name)]);
    cx.tell(Event::Pick(Picking::Search(hint, choices.into_iter().map(item).collect())));
    Editor::List
}
