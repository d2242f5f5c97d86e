//! The results' messages and commands.

use std::path::PathBuf;

use ide99_workbench::Format;

use crate::widgets::{Command, Menu};

pub(super) const GRID_MENU: Menu = Menu("results-rows");
pub(super) const EXPORT_MENU: Menu = Menu("export-title");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Page {
    /// By the statement's number in its script.
    Rows(usize),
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
    StopFetching,
    /// By that column, or else the cursor's.
    Sort(Option<usize>),
    SelectAll,
    /// The selected cells, or else the plan or the error on show.
    Copy {
        header: bool,
    },
    Inspect,
    ExportMenu,
    Export(Format),
    ExportTo(PathBuf),
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    /// Whichever is on show, so that the focus stays when rows arrive.
    Page,
    Inspector,
}

pub(super) fn commands() -> Vec<Command> {
    let of_grid = |title, message| Command::new(title, message).menus(&[GRID_MENU]);
    let export = |title, format| Command::new(title, Message::Export(format)).menus(&[GRID_MENU, EXPORT_MENU]);
    vec![
        Command::new("results-focus", Message::Focus),
        Command::new("results-fetch-more", Message::FetchMore).keys(&["Ctrl+M"]),
        of_grid("results-copy-cells", Message::Copy { header: false }).keys(&["Ctrl+C"]).within(Part::Page),
        of_grid("results-copy", Message::Copy { header: true }).keys(&["Ctrl+Shift+C"]),
        of_grid("results-select-all", Message::SelectAll).keys(&["Ctrl+A"]).within(Part::Page),
        of_grid("results-sort", Message::Sort(None)).keys(&["S"]).within(Part::Page).apart(),
        of_grid("results-inspector", Message::Inspect).keys(&["Ctrl+I"]),
        Command::new("export-title", Message::ExportMenu).keys(&["Ctrl+Shift+X"]),
        export("export-spreadsheet", Format::Spreadsheet).apart(),
        export("export-csv", Format::Csv),
        export("export-json", Format::Json),
        export("export-markdown", Format::Markdown),
    ]
}
