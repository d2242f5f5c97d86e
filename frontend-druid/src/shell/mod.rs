//! The one druid widget: it feeds input to the app, carries out the app's effects, and paints the views.

mod gtk;
mod keyboard;
mod mouse;

use std::sync::Arc;
use std::time::{Duration, Instant};

use druid::commands::{OPEN_FILE, QUIT_APP, SAVE_FILE_AS, SHOW_OPEN_PANEL, SHOW_SAVE_PANEL};
use druid::piet::{Piet, PietText};
use druid::widget::prelude::*;
use druid::{AppLauncher, Application, FileDialogOptions, Point, Selector, Target, TimerToken, WindowDesc};
use ide99_core::desk::Desk;
use ide99_core::{ARMING_DELAY, PersonEvent, PromptId};
use ide99_host::Host;
use ide99_profile::{Settings, Theme};
use ide99_workbench::{Job, Update};

use self::keyboard::SystemClipboard;
use crate::app::{Action, App, Effect};
use crate::desk::{Mail, Shared};
use crate::keys::{Clipboard, DeadKeys, Key};
use crate::paint::{Fonts, Frame, Pointer, Ui, theme};
use crate::views;

const MAIL: Selector = Selector::new("ide99.mail");
const TICK: Duration = Duration::from_millis(200);
/// The core's clock starts a moment after ours, and a button must not look ready before it is.
const ARMING_MARGIN: Duration = Duration::from_millis(30);
const TOOLTIP_DELAY: Duration = Duration::from_millis(450);

/// The window before it opens, so that the host and the workbench can be given their ways to reach it.
#[derive(Default)]
pub struct Window(Arc<Shared>);

impl Window {
    pub fn desk(&self) -> Arc<dyn Desk> {
        self.0.clone()
    }

    pub fn inbox(&self) -> impl Fn(Update) + Send + Sync + use<> {
        let shared = self.0.clone();
        move |update| shared.post(Mail::Update(Box::new(update)))
    }

    /// Shows the window until the person closes it.
    pub fn run(self, settings: Settings, host: Host, work: impl Fn(Job) + 'static) -> Result<(), String> {
        let shell = Shell {
            app: App::new(settings, Application::get_locale()),
            shared: self.0.clone(),
            host,
            work: Box::new(work),
            fonts: None,
            frame: Frame::default(),
            pointer: Pointer::default(),
            pressed_at: Point::ZERO,
            hovered_since: None,
            dead_keys: DeadKeys::default(),
            title: String::new(),
            on_top: false,
            tick: None,
            arming: None,
        };
        let window = WindowDesc::new(shell).title("ide99").window_size((1280.0, 800.0)).with_min_size((1024.0, 700.0));
        let launcher = AppLauncher::with_window(window);
        let sink = launcher.get_external_handle();
        self.0.on_mail(move || {
            // druid wakes its thread before it queues a command, so one sent alone can be left waiting.
            for selector in [MAIL, Selector::NOOP] {
                let _ = sink.submit_command(selector, (), Target::Auto);
            }
        });
        launcher.launch(()).map_err(|error| error.to_string())
    }
}

struct Shell {
    app: App,
    shared: Arc<Shared>,
    host: Host,
    work: Box<dyn Fn(Job)>,
    fonts: Option<Fonts>,
    frame: Frame,
    pointer: Pointer,
    pressed_at: Point,
    /// While the mouse rests on something that has a tooltip.
    hovered_since: Option<Instant>,
    dead_keys: DeadKeys,
    title: String,
    on_top: bool,
    tick: Option<TimerToken>,
    arming: Option<(TimerToken, PromptId)>,
}

impl Shell {
    /// Runs the views. Without a canvas they only update the frame and take the pointer's drag or wheel.
    fn pass(&mut self, text: PietText, size: Size, canvas: Option<&mut Piet>) {
        let strings = self.app.strings.clone();
        let mut ui = Ui {
            canvas,
            fonts: self.fonts.get_or_insert_with(|| Fonts::new(text)),
            theme: if self.app.settings.theme == Theme::Dark { &theme::DARK } else { &theme::LIGHT },
            strings: &strings,
            pointer: &self.pointer,
            focus: self.app.focus(),
            clip: size.to_rect(),
            frame: Frame::default(),
        };
        views::show(&mut ui, &mut self.app);
        if self.hovered_since.is_some_and(|since| since.elapsed() >= TOOLTIP_DELAY) {
            views::tooltip(&mut ui);
        }
        self.frame = ui.frame;
        (self.pointer.drag, self.pointer.wheel) = (None, None);
    }

    fn refresh(&mut self, ctx: &mut EventCtx) {
        self.pass(ctx.text().clone(), ctx.size(), None);
    }

    /// True if the screen may change.
    fn read_mail(&mut self, ctx: &mut EventCtx) -> bool {
        let mut is_news = false;
        for mail in self.shared.take_mail() {
            match mail {
                Mail::Update(update) => match *update {
                    Update::TabsKept(result) => {
                        is_news |= self.app.tabs_kept(result);
                        continue;
                    }
                    update => self.app.update(update),
                },
                Mail::Proposal { client, title, sql } => self.app.propose(client, title, &sql),
                Mail::Shown(prompt) => {
                    self.host.send(PersonEvent::Shown { prompt });
                    self.arming = Some((ctx.request_timer(ARMING_DELAY + ARMING_MARGIN), prompt));
                }
            }
            is_news = true;
        }
        is_news
    }

    /// Raises the window without taking the keyboard. It stays up until the person turns to it, because a window
    /// manager would put it straight back under the focused one.
    fn keep_on_top(&mut self, ctx: &mut EventCtx, on_top: bool) {
        if std::mem::replace(&mut self.on_top, on_top) != on_top {
            ctx.window().set_always_on_top(on_top);
        }
    }

    fn carry_out(&mut self, ctx: &mut EventCtx) {
        self.shared.publish(&self.app);
        for effect in std::mem::take(&mut self.app.effects) {
            match effect {
                Effect::Job(job) => (self.work)(job),
                Effect::Person(event) => self.host.send(event),
                Effect::PlaySample => self.host.play_sample_agent(),
                Effect::Copy(text) => SystemClipboard.put(&text),
                Effect::ChooseToOpen => ctx.submit_command(SHOW_OPEN_PANEL.with(FileDialogOptions::new())),
                Effect::ChooseToSave(name) => {
                    ctx.submit_command(SHOW_SAVE_PANEL.with(FileDialogOptions::new().default_name(name)));
                }
                Effect::Raise(on_top) => self.keep_on_top(ctx, on_top),
                Effect::Quit => ctx.submit_command(QUIT_APP),
            }
        }
        let title = self.app.title();
        if title != self.title {
            ctx.window().set_title(&title);
            self.title = title;
        }
        let tooltip_due = self.hovered_since.is_some_and(|since| since.elapsed() < TOOLTIP_DELAY);
        if self.tick.is_none() && (tooltip_due || self.app.wants_tick()) {
            self.tick = Some(ctx.request_timer(TICK));
        }
    }
}

impl Widget<()> for Shell {
    fn event(&mut self, ctx: &mut EventCtx, event: &Event, _: &mut (), _: &Env) {
        if matches!(event, Event::KeyDown(_) | Event::MouseDown(_)) {
            self.keep_on_top(ctx, false);
        }
        match event {
            Event::WindowConnected => {
                gtk::accept_our_arguments();
                ctx.request_focus();
                self.read_mail(ctx);
            }
            Event::WindowCloseRequested => {
                ctx.set_handled();
                self.app.act(Action::Quit);
            }
            Event::Command(command) if command.is(MAIL) => {
                if !self.read_mail(ctx) {
                    return self.carry_out(ctx);
                }
            }
            Event::Command(command) => {
                let Some(file) = command.get(OPEN_FILE).or(command.get(SAVE_FILE_AS)) else { return };
                self.app.file_chosen(file.path().to_owned());
            }
            Event::Timer(token) => {
                if self.tick.take_if(|tick| tick == token).is_some() {
                    // A needless frame would make the next key wait for the one after it.
                    if !self.app.tick() && self.hovered_since.is_none() {
                        return self.carry_out(ctx);
                    }
                } else if let Some((_, prompt)) = self.arming.take_if(|(arming, _)| arming == token) {
                    self.app.arm(prompt);
                }
            }
            Event::KeyDown(key) => {
                ctx.set_handled();
                let Some(chord) = keyboard::chord(key, &mut self.dead_keys) else { return };
                if matches!(chord.key, Key::Tab | Key::F(6)) || self.app.overlay().is_some() {
                    self.refresh(ctx);
                }
                (self.pointer.keyboard, self.hovered_since) = (true, None);
                self.app.key(&chord, &self.frame.focus_order, &mut SystemClipboard);
            }
            Event::MouseDown(mouse) if mouse.button.is_left() => self.press(ctx, mouse),
            Event::MouseUp(mouse) if mouse.button.is_left() => self.release(ctx, mouse),
            Event::MouseMove(mouse) if self.moved(ctx, mouse) => {}
            Event::Wheel(mouse) => self.wheel(mouse),
            _ => return,
        }
        self.carry_out(ctx);
        ctx.request_paint();
    }

    fn lifecycle(&mut self, ctx: &mut LifeCycleCtx, event: &LifeCycle, _: &(), _: &Env) {
        match event {
            LifeCycle::BuildFocusChain => ctx.register_for_focus(),
            LifeCycle::HotChanged(false) => {
                (self.pointer.hovered, self.hovered_since) = (None, None);
                ctx.request_paint();
            }
            _ => {}
        }
    }

    fn update(&mut self, _: &mut UpdateCtx, _: &(), _: &(), _: &Env) {}

    fn layout(&mut self, _: &mut LayoutCtx, constraints: &BoxConstraints, _: &(), _: &Env) -> Size {
        constraints.max()
    }

    fn paint(&mut self, ctx: &mut PaintCtx, _: &(), _: &Env) {
        let (text, size) = (ctx.text().clone(), ctx.size());
        self.pass(text.clone(), size, Some(ctx.render_ctx));
        if self.app.recover_focus(&self.frame.focus_order) || self.frame.unsettled {
            self.pass(text, size, Some(ctx.render_ctx));
        }
        if let Some(prompt) = self.app.approvals.current.as_mut().and_then(|approval| approval.newly_shown()) {
            self.shared.post(Mail::Shown(prompt));
        }
    }
}
