//! The strip of tabs, with the buttons that run.

use ide99_profile::TabKind;
use ide99_workbench::{Purpose, Transaction};

use crate::pane::looks::tone_of;
use crate::pane::{Intent, Link, Model};
use crate::panes::editor::message::{Message, TAB_MENU};
use crate::panes::editor::state::Editor;
use crate::panes::editor::tab::Tab;
use crate::widgets::theme::{BAR, CONTROL, Font, ICON, M, S, XS};
use crate::widgets::{Button, Cut, Icon, Look, Node, Rect, Role, Ui, clip_middle};

const NAME_CHARS: usize = 16;

#[derive(Debug, PartialEq)]
struct Strip;

impl Editor {
    pub(super) fn strip(&mut self, ui: &mut Ui, mut row: Rect, model: &Model) {
        ui.fill(row, ui.theme.chrome);
        ui.rule_below(row, ui.theme.border);
        row.cut_right(S);
        if !model.is_data_tab {
            run_buttons(ui, &mut row, model);
        }

        // Colour alone does not tell two connections of one environment apart.
        let is_mixed = self.tabs.iter().any(|tab| tab.connection != self.tabs[0].connection);
        let link = |tab: &Tab| tab.connection.and_then(|id| model.connections.get(id));
        let name =
            |tab: &Tab| link(tab).filter(|_| is_mixed).map(|link| clip_middle(&link.name, NAME_CHARS).into_owned());
        let mut width = |tab: &Tab| {
            let name = name(tab).map_or(0.0, |name| ui.width(&name, Font::Caption) + S);
            ui.width(&tab.title, Font::Body).clamp(40.0, 170.0) + name + 66.0
        };
        let mut widths: Vec<f64> = self.tabs.iter().map(&mut width).collect();
        let total: f64 = widths.iter().sum();
        let is_crowded = total > row.width() - BAR;
        let pane = row.cut_left(if is_crowded { row.width() - BAR - CONTROL } else { total });
        self.strip.follow |= self.strip.x.view != pane.width();
        (self.strip.x.content, self.strip.x.view) = (total, pane.width());
        ui.take_wheel(pane, Strip, &mut self.strip);
        if std::mem::take(&mut self.strip.follow) {
            let start: f64 = widths[..self.active].iter().sum();
            self.strip.x.reveal(start..start + widths[self.active]);
        }
        let dragged = self.tabs.iter().enumerate().find_map(|(at, tab)| Some((at, ui.drag(Message::Select(tab.id))?)));
        match dragged {
            Some((_, drag)) if drag.clicks == 2 && !drag.is_for_menu => self.due = Some(Message::Rename(None)),
            Some((from, drag)) if drag.clicks == 0 => {
                let (own, mut edge) = (widths.remove(from), pane.x0 - self.strip.x.offset);
                let is_passed = |width: &&f64| {
                    edge += **width;
                    edge - **width / 2.0 < drag.at.x - own / 2.0
                };
                let to = widths.iter().take_while(is_passed).count();
                widths.insert(to, own);
                self.reorder(from, to);
            }
            _ => {}
        }
        let mut rest = Rect::from_origin_size((pane.x0 - self.strip.x.offset, pane.y0), (total, pane.height()));
        ui.within(Node::new(Role::TabList, pane).named(ui.tr("name-tabs")), |ui| {
            ui.clipped(pane, |ui| {
                for (tab, width) in self.tabs.iter().zip(widths) {
                    one_tab(ui, rest.cut_left(width), tab, (link(tab), name(tab)), model);
                }
            });
        });
        row.cut_left(XS);
        if is_crowded {
            ui.button_left(&mut row, Button::tool(Icon::DOWN, Message::PickTab));
        }
        ui.button_left(&mut row, Button::tool(Icon::PLUS, Message::NewTab));
    }
}

fn run_buttons(ui: &mut Ui, row: &mut Rect, model: &Model) {
    let (is_running, is_open) = (model.session(model.tab).is_running(), model.open_link().is_some());
    let run = if is_running {
        Button::new(ui.tr("run-cancel"), Message::Cancel).icon(Icon::STOP)
    } else {
        Button::new(ui.tr("run-statement"), Intent::Run(Purpose::Execute)).icon(Icon::PLAY).look(Look::Primary)
    };
    ui.button_right(row, run.enabled(is_open));
    ui.button_right(row, Button::tool(Icon::PLAN, Intent::Run(Purpose::Explain)).enabled(is_open && !is_running));
    ui.button_right(row, Button::tool(Icon::SCRIPT, Message::RunScript).enabled(is_open && !is_running));
}

fn one_tab(ui: &mut Ui, rect: Rect, tab: &Tab, (link, name): (Option<&Link>, Option<String>), model: &Model) {
    let (theme, session, is_active) = (ui.theme, model.session(tab.id), tab.id == model.tab);
    let is_hovered = ui.is_hovered(Message::Select(tab.id)) || ui.is_hovered(Message::Close(Some(tab.id)));
    let about = [link.map(|link| link.name.clone()), tab.file.as_ref().map(|file| file.path.display().to_string())];
    let about: Vec<_> = about.into_iter().flatten().collect();
    let mut node = Node::new(Role::Tab, rect).sends(Message::Select(tab.id)).menu(TAB_MENU).selected(is_active);
    node.label = [&tab.title].into_iter().chain(about.first()).cloned().collect::<Vec<_>>().join(" · ");
    node.tip = (!about.is_empty()).then(|| about.join("\n"));
    ui.within(node, |ui| {
        if is_active || is_hovered {
            ui.fill(rect, if is_active { theme.surface } else { theme.hover });
        }
        ui.rule_right(rect, theme.border);
        let colour = link.map(|link| theme.ink(tone_of(link.saved.environment)));
        if let Some(colour) = colour {
            let stripe = Rect { x1: rect.x1 - 1.0, y1: rect.y0 + if is_active { 3.0 } else { 2.0 }, ..rect };
            ui.fill(stripe, if is_active { colour } else { colour.with_alpha(0.55) });
        }
        let mut inner = Rect { x0: rect.x0 + M, x1: rect.x1 - 6.0, ..rect };
        let (icon, ink) = match session.transaction {
            Transaction::Open => (Icon::LOCK, theme.warning),
            Transaction::Failed => (Icon::WARNING, theme.danger),
            Transaction::Idle if session.is_running() => (Icon::CLOCK, theme.accent),
            Transaction::Idle if tab.agent.is_some() => (Icon::AGENT, theme.keyword),
            Transaction::Idle => (icon_of(tab), if is_active { theme.muted } else { theme.faint }),
        };
        ui.icon_left(&mut inner, icon, ink);
        let mut end = inner.cut_right(ICON + 6.0);
        if (tab.file.is_some() && tab.is_modified() || model.staged.contains(&tab.id)) && !is_hovered {
            ui.dot(end, theme.muted);
        } else if is_active || is_hovered {
            let close = Button::tool(Icon::CLOSE, Message::Close(Some(tab.id))).named(ui.tr("button-close-tab"));
            ui.row_tool(&mut end, close);
        }
        if let Some((name, colour)) = name.zip(colour) {
            inner.cut_right(XS);
            ui.label_right(&mut inner, &name, Font::Caption, colour, XS);
        }
        ui.label(inner, &tab.title, Font::Body, if is_active { theme.text } else { theme.muted });
    });
}

fn icon_of(tab: &Tab) -> Icon {
    match tab.kind {
        _ if tab.file.is_some() => Icon::FILE,
        TabKind::Query => Icon::CODE,
        TabKind::Rows | TabKind::Data => Icon::TABLE,
        TabKind::Ddl => Icon::DEFINITION,
        TabKind::Fix => Icon::PULSE,
    }
}
