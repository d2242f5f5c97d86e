//! The results' messages and commands.

use std::path::PathBuf;

use ide99_core::data::{Browse, Comparison, RowId, Value};
use ide99_workbench::Format;

use crate::widgets::{Command, Menu};

pub(super) const GRID_MENU: Menu = Menu("results-rows");
pub(super) const EXPORT_MENU: Menu = Menu("export-title");
pub(super) const COPY_MENU: Menu = Menu("copy-as");
pub(super) const FILTER_MENU: Menu = Menu("filter-by-cell");
pub(super) const COLUMN_MENU: Menu = Menu("column-menu");
pub(super) const VALUE_MENU: Menu = Menu("value-menu");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Page {
    /// By the statement's number in its script.
    Rows(usize),
    /// By the order of pinning, from 1.
    Pinned(usize),
    #[default]
    Messages,
    Plan,
    Sample,
}

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Focus,
    Turn(Page),
    FetchMore,
    /// Also stops what the window itself runs on the tab's session.
    StopFetching,
    Pin,
    /// The cursor's column from agents, or shows it again.
    Hide,
    /// Beside its button, or else the cursor's cell.
    Open(Menu),
    Look(Look),
    Copy(Copying),
    Browse(Browsing),
    Edit(Edit),
    Stage(Stage),
    Plan(Planning),
}

#[derive(Debug, PartialEq)]
pub(super) enum Planning {
    Pick,
    /// With that earlier plan, or with none.
    Compare(Option<usize>),
    /// For the scan of that table, or else the whole statement.
    Advise(Option<String>),
}

/// Those that change only how the rows are shown.
#[derive(Debug, PartialEq)]
pub(super) enum Look {
    /// By that column, or else the cursor's.
    Sort(Option<usize>),
    SelectAll,
    Inspect,
    AsTree(bool),
    Fold(usize),
    Form,
    Step {
        forward: bool,
    },
    /// That column, or else the cursor's.
    ToggleColumn(Option<usize>),
    PickColumns,
    ShowAllColumns,
    Freeze,
    MoveColumn {
        right: bool,
    },
    Find,
    FindNext {
        forward: bool,
    },
    CloseFind,
}

#[derive(Debug, PartialEq)]
pub(super) enum Copying {
    /// The selected cells, or else the plan or the error on show.
    Cells {
        header: bool,
    },
    As(Format),
    Insert,
    InList,
    Path,
    Export(Format),
    ExportTo(PathBuf),
    SaveValue,
    SaveValueTo(PathBuf),
}

#[derive(Debug, PartialEq)]
pub(super) enum Browsing {
    FocusFilter,
    Accept(usize),
    Filter(Comparison),
    ClearFilter,
    Refresh,
    Count,
    Back,
    Forward,
    Referenced,
    Referring,
    Go(Browse),
    AsQuery,
    Import,
}

/// The editors of a value.
#[derive(Debug, PartialEq)]
pub(super) enum Edit {
    Cell,
    Large,
    Choose,
    Chosen(Value),
    /// The row under the cursor of the foreign key's picker.
    ChosenRow,
    LoadValue,
    LoadValueFrom(PathBuf),
    Finish,
    Leave,
}

#[derive(Debug, PartialEq)]
pub(super) enum Stage {
    Set(Value),
    Paste,
    Add,
    Duplicate,
    Delete,
    /// That row's changes, or else the selection's.
    Revert(Option<RowId>),
    Undo,
    Discard,
    Submit,
    Confirm,
    Dismiss,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    /// Whichever is on show, so that the focus stays when rows arrive.
    Page,
    Inspector,
    Filter,
    Needle,
    Value,
    Choices,
    Statements,
}

pub(super) fn commands() -> Vec<Command> {
    let on_grid = |title, message, keys| Command::new(title, message).keys(keys).within(Part::Page);
    let of_grid = |title, message, keys| on_grid(title, message, keys).menus(&[GRID_MENU]);
    let more = |menu: Menu| of_grid(menu.0, Message::Open(menu), &[]);
    let copy = |title, form| Command::new(title, Message::Copy(form)).menus(&[COPY_MENU]);
    let export = |title, format| Command::new(title, Message::Copy(Copying::Export(format))).menus(&[EXPORT_MENU]);
    let browse = |title, message, keys| Command::new(title, Message::Browse(message)).keys(keys);
    let filter = |title, by| browse(title, Browsing::Filter(by), &[]).menus(&[FILTER_MENU]);
    let column = |title, look, keys| on_grid(title, Message::Look(look), keys).menus(&[COLUMN_MENU]);
    let value = |title, message, keys| on_grid(title, message, keys).menus(&[VALUE_MENU]);
    let stage = |title, stage, keys| of_grid(title, Message::Stage(stage), keys);
    vec![
        Command::new("results-focus", Message::Focus),
        Command::new("results-fetch-more", Message::FetchMore).keys(&["Ctrl+M"]),
        of_grid("results-copy-cells", Message::Copy(Copying::Cells { header: false }), &["Ctrl+C"]),
        Command::new("results-copy", Message::Copy(Copying::Cells { header: true }))
            .keys(&["Ctrl+Shift+C"])
            .menus(&[GRID_MENU]),
        more(COPY_MENU),
        copy("copy-insert", Copying::Insert),
        copy("copy-json", Copying::As(Format::Json)),
        copy("copy-markdown", Copying::As(Format::Markdown)),
        copy("copy-in-list", Copying::InList),
        copy("copy-path", Copying::Path),
        stage("edit-paste", Stage::Paste, &["Ctrl+V"]),
        of_grid("results-select-all", Message::Look(Look::SelectAll), &["Ctrl+A"]),
        of_grid("edit-cell", Message::Edit(Edit::Cell), &["F2"]).apart(),
        stage("edit-null", Stage::Set(Value::Null), &["Ctrl+Shift+N"]),
        stage("edit-default", Stage::Set(Value::Default), &["Ctrl+Shift+D"]),
        more(VALUE_MENU),
        value("edit-large", Message::Edit(Edit::Large), &["Shift+F2"]),
        value("edit-choose", Message::Edit(Edit::Choose), &["Alt+Down"]),
        value("value-load", Message::Edit(Edit::LoadValue), &[]),
        value("value-save", Message::Copy(Copying::SaveValue), &[]),
        stage("edit-add", Stage::Add, &["Ctrl+Shift+A", "Insert"]).apart(),
        stage("edit-duplicate", Stage::Duplicate, &["Ctrl+D"]),
        stage("edit-delete", Stage::Delete, &["Delete"]),
        stage("edit-revert", Stage::Revert(None), &["Ctrl+Backspace"]),
        on_grid("edit-undo", Message::Stage(Stage::Undo), &["Ctrl+Z"]),
        Command::new("edit-discard", Message::Stage(Stage::Discard)),
        on_grid("edit-submit", Message::Stage(Stage::Submit), &["Ctrl+S"]),
        more(FILTER_MENU).apart(),
        filter("filter-equal", Comparison::Equal),
        filter("filter-different", Comparison::Different),
        filter("filter-greater", Comparison::Greater),
        filter("filter-less", Comparison::Less),
        filter("filter-null", Comparison::Null).apart(),
        filter("filter-not-null", Comparison::NotNull),
        browse("filter-clear", Browsing::ClearFilter, &[]).menus(&[FILTER_MENU]).apart(),
        browse("filter-focus", Browsing::FocusFilter, &["Ctrl+L"]),
        browse("data-refresh", Browsing::Refresh, &["F5"]),
        browse("data-count", Browsing::Count, &[]),
        browse("data-as-query", Browsing::AsQuery, &[]),
        browse("data-import", Browsing::Import, &[]),
        of_grid("data-referenced", Message::Browse(Browsing::Referenced), &["F12"]),
        of_grid("data-referring", Message::Browse(Browsing::Referring), &["Shift+F12"]),
        on_grid("data-back", Message::Browse(Browsing::Back), &["Alt+Left"]),
        on_grid("data-forward", Message::Browse(Browsing::Forward), &["Alt+Right"]),
        column("results-sort", Look::Sort(None), &["S"]).menus(&[GRID_MENU, COLUMN_MENU]).apart(),
        more(COLUMN_MENU),
        column("column-hide", Look::ToggleColumn(None), &["H"]),
        column("column-pick", Look::PickColumns, &[]),
        column("column-show-all", Look::ShowAllColumns, &[]),
        column("column-freeze", Look::Freeze, &[]).apart(),
        column("column-left", Look::MoveColumn { right: false }, &["Alt+Shift+Left"]),
        column("column-right", Look::MoveColumn { right: true }, &["Alt+Shift+Right"]),
        on_grid("column-agents", Message::Hide, &[]).menus(&[COLUMN_MENU]).apart(),
        Command::new("results-inspector", Message::Look(Look::Inspect)).keys(&["Ctrl+I"]).menus(&[GRID_MENU]),
        Command::new("results-form", Message::Look(Look::Form)).keys(&["Ctrl+Shift+I"]),
        on_grid("results-find", Message::Look(Look::Find), &["Ctrl+F"]),
        on_grid("results-find-next", Message::Look(Look::FindNext { forward: true }), &["F3"]),
        on_grid("results-find-previous", Message::Look(Look::FindNext { forward: false }), &["Shift+F3"]),
        Command::new("plan-compare", Message::Plan(Planning::Pick)),
        Command::new("plan-advice", Message::Plan(Planning::Advise(None))),
        Command::new("results-pin", Message::Pin),
        Command::new(EXPORT_MENU.0, Message::Open(EXPORT_MENU)).keys(&["Ctrl+Shift+X"]).menus(&[GRID_MENU]),
        export("export-spreadsheet", Format::Spreadsheet),
        export("export-csv", Format::Csv),
        export("export-json", Format::Json),
        export("export-markdown", Format::Markdown),
    ]
}
