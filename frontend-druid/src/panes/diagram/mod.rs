//! A schema, or one table and its neighbours, as a picture.

mod state;
mod view;

use ide99_core::data::Browse;
use ide99_workbench::{Drawn, LinkJob, LinkUpdate, StoreJob, Update, diagram};

pub(super) use self::state::Diagram;
use self::state::{Message, Part, SCREEN};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, NewTab, Pane, Slot};
use crate::widgets::{Command, Id, MAIN_MENU, Menu, Rect, Ui, Vec2};

const PAN_STEP: f64 = 80.0;

impl Diagram {
    fn update(&mut self, message: &Message, cx: &mut Context) {
        let table = |at: Option<usize>| Some(self.diagram.tables.get(at.or(self.selected)?)?.name.clone());
        match (message, self.connection) {
            (Message::OfSchema, _) => {
                let catalog = &cx.model.names(cx.model.connection).catalog;
                let schema =
                    catalog.search_path.iter().find(|schema| !schema.starts_with("pg_")).map_or("public", |it| it);
                cx.model
                    .connection
                    .into_iter()
                    .for_each(|id| cx.send(Intent::Draw(id, Drawn::Schema(schema.to_owned()))));
            }
            (Message::Open(at), Some(connection)) => {
                table(*at)
                    .into_iter()
                    .for_each(|name| cx.tell(Event::OpenTab(NewTab::browsing(connection, &Browse::of(name)))));
            }
            (Message::Neighbours, Some(id)) => {
                table(None).into_iter().for_each(|name| cx.send(Intent::Draw(id, Drawn::Table(name))))
            }
            (Message::Refresh, Some(id)) => {
                self.drawn.clone().into_iter().for_each(|drawn| cx.send(Intent::Draw(id, drawn)))
            }
            (Message::Stop, Some(id)) => cx.on(id, LinkJob::CancelLoading),
            (Message::Zoom(by), _) => self.zoom(1.25_f64.powi((*by).into()), None),
            (Message::Fit, _) => self.is_fitted = false,
            (Message::Columns, _) => self.draw(!self.shows_columns),
            (Message::Search, _) => cx.focus(Part::Search),
            (Message::Step(by), _) => self.step(*by),
            (Message::Export, _) => {
                cx.choose_file(Some(format!("{}.svg", self.subject().replace(['/', '\\'], "_"))), Message::ExportTo)
            }
            (Message::ExportTo(path), _) => cx.store(StoreJob::Export(path.clone(), diagram::svg(&self.drawing))),
            _ => {}
        }
    }
}

impl Pane for Diagram {
    fn commands(&self) -> Vec<Command> {
        let own = |title, message, keys| {
            Command::new(title, message).keys(keys).within(Part::Canvas).menus(&[Menu("screen-diagram")])
        };
        vec![
            Command::new("diagram-schema", Message::OfSchema).keys(&["Ctrl+6"]).menus(&[MAIN_MENU]),
            own("diagram-open", Message::Open(None), &["Enter"]),
            own("diagram-neighbours", Message::Neighbours, &["N"]),
            own("diagram-search", Message::Search, &["Ctrl+F"]).apart(),
            own("diagram-next", Message::Step(1), &["PageDown"]).repeating(),
            own("diagram-previous", Message::Step(-1), &["PageUp"]).repeating(),
            own("diagram-zoom-in", Message::Zoom(1), &["="]).repeating().apart(),
            own("diagram-zoom-out", Message::Zoom(-1), &["-"]).repeating(),
            own("diagram-fit", Message::Fit, &["0"]),
            own("diagram-columns", Message::Columns, &["C"]),
            own("diagram-refresh", Message::Refresh, &["F5"]).apart(),
            own("diagram-export", Message::Export, &["Ctrl+Shift+X"]),
        ]
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        match message.get() {
            Some(Message::OfSchema) => model.open_link().is_some(),
            Some(Message::Open(None) | Message::Neighbours) => model.screen == SCREEN && self.selected.is_some(),
            Some(Message::Export) => model.screen == SCREEN && !self.drawing.cards.is_empty(),
            Some(Message::ExportTo(_)) | None => true,
            Some(_) => model.screen == SCREEN,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        use Message::{Columns, Fit, OfSchema, Search, Step, Stop, Zoom};
        matches!(message.get(), Some(OfSchema | Zoom(_) | Fit | Columns | Search | Step(_) | Stop))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match (message.get(), message.get()) {
            (Some(own), _) => self.update(own, cx),
            (_, Some(Intent::Draw(id, drawn))) if cx.model.connections.get(*id).is_some_and(|link| link.is_open()) => {
                *self = Self { connection: Some(*id), drawn: Some(drawn.clone()), is_loading: true, ..Self::default() };
                cx.on(*id, LinkJob::Diagram(drawn.clone()));
                cx.send(Intent::Show(SCREEN));
            }
            _ => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Update(Update::On(id, LinkUpdate::Diagram(drawn, found)))
                if (self.connection, self.drawn.as_ref()) == (Some(*id), Some(drawn)) =>
            {
                self.take(found)
            }
            Event::Update(Update::Exported(path)) => {
                cx.say(cx.with("value-saved", &[("path", &path.to_string_lossy())]))
            }
            Event::Reset(id) if self.connection == Some(*id) && self.is_loading => {
                (self.is_loading, self.problem) = (false, Some(cx.tr("status-unreachable")));
            }
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        match (focus.get(), chord.key) {
            (Some(Part::Search), Key::Enter) => self.update(&Message::Open(None), cx),
            (Some(Part::Search), Key::Down) => self.step(1),
            (Some(Part::Search), Key::Up) => self.step(-1),
            (Some(Part::Search), Key::Escape) => cx.focus(Part::Canvas),
            (Some(Part::Search), _) if self.typed.field_key(chord, cx.clipboard) => self.search(),
            (Some(Part::Canvas), Key::Left) => self.centre -= Vec2::new(PAN_STEP / self.scale, 0.0),
            (Some(Part::Canvas), Key::Right) => self.centre += Vec2::new(PAN_STEP / self.scale, 0.0),
            (Some(Part::Canvas), Key::Up) => self.centre -= Vec2::new(0.0, PAN_STEP / self.scale),
            (Some(Part::Canvas), Key::Down) => self.centre += Vec2::new(0.0, PAN_STEP / self.scale),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        if slot == Slot::Screen && model.screen == SCREEN {
            self.show(ui, *rect, model);
        }
    }
}
