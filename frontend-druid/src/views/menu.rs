//! The two drop-down menus.

use druid::Rect;
use ide99_profile::{Language, Settings, Theme};
use ide99_workbench::{Format, Purpose};

use crate::app::{Action, Menu};
use crate::paint::theme::{Font, ICON, M, ROW, S};
use crate::paint::{Cut, Icon, Ui};

const WIDTH: f64 = 340.0;
const GAP: f64 = 9.0;

type Group = &'static [(&'static str, Action)];

const MAIN: &[Group] = &[
    &[
        ("tab-new", Action::NewTab),
        ("menu-open", Action::OpenFile),
        ("menu-save", Action::Save),
        ("menu-save-as", Action::SaveAs),
    ],
    &[
        ("run-script", Action::RunScript),
        ("run-explain", Action::Run(Purpose::Explain)),
        ("run-analyze", Action::Run(Purpose::Analyze)),
        ("menu-find", Action::Find { replace: true }),
    ],
    &[("connection-new", Action::NewConnection), ("menu-disconnect", Action::Disconnect)],
    &[("menu-larger", Action::Zoom(1)), ("menu-smaller", Action::Zoom(-1))],
    &[("menu-light", Action::Theme(Theme::Light)), ("menu-dark", Action::Theme(Theme::Dark))],
    &[
        ("menu-system-language", Action::Language(Language::System)),
        ("menu-english", Action::Language(Language::En)),
        ("menu-russian", Action::Language(Language::Ru)),
    ],
    &[("menu-quit", Action::Quit)],
];

const EXPORT: &[Group] = &[&[
    ("export-spreadsheet", Action::Export(Format::Spreadsheet)),
    ("export-csv", Action::Export(Format::Csv)),
    ("export-json", Action::Export(Format::Json)),
    ("export-markdown", Action::Export(Format::Markdown)),
]];

pub(super) fn show(ui: &mut Ui, window: Rect, menu: Menu, settings: &Settings) {
    let anchor = ui.frame.rect_of(&Action::Menu(menu)).unwrap_or(window);
    let groups = if menu == Menu::Main { MAIN } else { EXPORT };
    let height = groups.iter().map(|group| group.len() as f64 * ROW + GAP).sum::<f64>() - GAP + M;
    let origin = (anchor.x1 - WIDTH, (anchor.y1 + 4.0).min(window.y1 - height - S));
    let rect = Rect::from_origin_size(origin, (WIDTH, height));
    ui.modal(Action::Dismiss);
    ui.popup(rect, S, ui.theme.raised);
    let mut column = rect.padded(6.0, 6.0);
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            ui.fill(column.cut_top(GAP).middle(1.0), ui.theme.border);
        }
        for &(id, action) in *group {
            let mut row = column.cut_top(ROW);
            let (focused, hovered) = (ui.focusable(action) && ui.pointer.keyboard, ui.hit(row, action));
            ui.row_face(row, focused, hovered);
            row = row.padded(6.0, 0.0);
            let mark = row.cut_left(ICON);
            if [Action::Theme(settings.theme), Action::Language(settings.language)].contains(&action) {
                ui.icon(mark, Icon::CHECK, ui.theme.accent);
            }
            ui.label_right(&mut row, &action.shortcut().unwrap_or_default(), Font::Small, ui.theme.faint, 0.0);
            ui.label(row.padded(6.0, 0.0), &ui.tr(id), Font::Body, ui.theme.text);
        }
    }
}
