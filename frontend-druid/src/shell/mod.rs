//! The one druid widget: it feeds input to the workspace, carries out its effects, and has it paint.

mod keyboard;
#[cfg(target_os = "linux")]
mod linux;
mod mouse;
#[cfg(not(target_os = "linux"))]
mod other_systems;

use std::sync::Arc;
use std::time::{Duration, Instant};

use druid::commands::{OPEN_FILE, QUIT_APP, SAVE_FILE_AS, SHOW_OPEN_PANEL, SHOW_SAVE_PANEL};
use druid::widget::prelude::*;
use druid::{AppLauncher, Application, ExtEventSink, FileDialogOptions, Selector, Target, TimerToken, WindowDesc};
use ide99_core::desk::Desk;
use ide99_host::Host;
use ide99_profile::Settings;
use ide99_workbench::{Job, Update};

use self::keyboard::SystemClipboard;
#[cfg(target_os = "linux")]
use self::linux as platform;
#[cfg(not(target_os = "linux"))]
use self::other_systems as platform;
use crate::desk::{Mail, Shared};
use crate::pane::Effect;
use crate::widgets::Id;
use crate::workspace::Workspace;

const MAIL: Selector = Selector::new("ide99.mail");
const TICK: Duration = Duration::from_millis(200);

/// The window before it opens, so that the host and the workbench can be given their ways to reach it.
pub struct Window(Arc<Shared>);

impl Window {
    /// Call it before any thread is started, as it changes the environment.
    pub fn prepare() -> Self {
        // Nothing is drawn with OpenGL, but GTK would load its driver to probe a display that no program has probed yet.
        #[cfg(target_os = "linux")]
        let _ = gtk::glib::setenv("GDK_GL", "disable", false);
        Self(Arc::default())
    }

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
            workspace: Workspace::new(settings, Application::get_locale(), Box::new(SystemClipboard)),
            shared: self.0.clone(),
            host,
            work: Box::new(work),
            input_method: Default::default(),
            typing_in: None,
            screen_reader: Default::default(),
            title: String::new(),
            on_top: false,
            tick: None,
            timers: Vec::new(),
        };
        let window = WindowDesc::new(shell).title("ide99").window_size((1280.0, 800.0)).with_min_size((1024.0, 700.0));
        let launcher = AppLauncher::with_window(window);
        self.0.on_mail(waker(launcher.get_external_handle()));
        launcher.launch(()).map_err(|error| error.to_string())
    }
}

fn waker(sink: ExtEventSink) -> impl Fn() + Clone + Send + Sync {
    move || {
        // druid wakes its thread before it queues a command, so one sent alone can be left waiting.
        for selector in [MAIL, Selector::NOOP] {
            let _ = sink.submit_command(selector, (), Target::Auto);
        }
    }
}

struct Shell {
    workspace: Workspace,
    shared: Arc<Shared>,
    host: Host,
    work: Box<dyn Fn(Job)>,
    input_method: platform::InputMethod,
    /// What had the focus when the input method last heard of it.
    typing_in: Option<Id>,
    screen_reader: platform::ScreenReader,
    title: String,
    on_top: bool,
    tick: Option<TimerToken>,
    /// Each with the message that it sends.
    timers: Vec<(TimerToken, Id)>,
}

impl Shell {
    fn read_mail(&mut self) {
        for mail in self.shared.take_mail() {
            match mail {
                Mail::Update(update) => self.workspace.update(*update),
                Mail::Proposal(proposal) => self.workspace.propose(proposal),
                Mail::Painted => {}
            }
        }
    }

    /// Before any event, so that text stays in order with the keys and clicks around it.
    fn take_typed(&mut self) {
        self.follow_focus();
        match self.input_method.take() {
            Some((committed, preedit)) => self.workspace.compose(&committed, preedit),
            None => self.workspace.keep_composing(),
        }
    }

    /// What was begun for one text must not end up in another, least of all in the approval dialog.
    fn follow_focus(&mut self) {
        if self.typing_in.as_ref() != self.workspace.focus() {
            self.typing_in = self.workspace.focus().cloned();
            self.input_method.abandon();
            self.workspace.abandon_composing();
        }
    }

    /// Raises the window without taking the keyboard. It stays up until the person turns to it, because a window
    /// manager would put it straight back under the focused one.
    fn keep_on_top(&mut self, ctx: &mut EventCtx, on_top: bool) {
        if std::mem::replace(&mut self.on_top, on_top) != on_top {
            ctx.window().set_always_on_top(on_top);
        }
    }

    fn carry_out(&mut self, ctx: &mut EventCtx) {
        self.shared.publish(self.workspace.on_show());
        for effect in std::mem::take(&mut self.workspace.effects) {
            match effect {
                Effect::Job(job) => (self.work)(job),
                Effect::Person(event) => self.host.send(event),
                Effect::PlaySample(connection) => self.host.play_sample_agent(connection),
                Effect::ChooseFile(None) => ctx.submit_command(SHOW_OPEN_PANEL.with(FileDialogOptions::new())),
                Effect::ChooseFile(Some(name)) => {
                    ctx.submit_command(SHOW_SAVE_PANEL.with(FileDialogOptions::new().default_name(name)));
                }
                Effect::Later(delay, message) => self.timers.push((ctx.request_timer(delay), message)),
                Effect::Raise(on_top) => self.keep_on_top(ctx, on_top),
                Effect::Quit => ctx.submit_command(QUIT_APP),
            }
        }
        let title = self.workspace.title();
        if title != self.title {
            ctx.window().set_title(&title);
            self.title = title;
        }
        if self.tick.is_none() && self.workspace.wants_tick() {
            self.tick = Some(ctx.request_timer(TICK));
        }
        if self.workspace.wants_paint() {
            ctx.request_paint();
        }
    }
}

impl Widget<()> for Shell {
    fn event(&mut self, ctx: &mut EventCtx, event: &Event, _: &mut (), _: &Env) {
        if matches!(event, Event::KeyDown(_) | Event::MouseDown(_)) {
            self.keep_on_top(ctx, false);
        }
        if matches!(event, Event::MouseDown(_)) {
            self.input_method.finish();
        }
        self.take_typed();
        match event {
            Event::WindowConnected => {
                platform::accept_our_arguments();
                self.input_method.attach(waker(ctx.get_external_handle()));
                self.screen_reader.attach(waker(ctx.get_external_handle()));
                ctx.request_focus();
                self.read_mail();
            }
            Event::WindowCloseRequested => {
                ctx.set_handled();
                self.workspace.quit();
            }
            Event::Command(command) if command.is(MAIL) => {
                self.read_mail();
                self.screen_reader.serve(&mut self.workspace);
            }
            Event::Command(command) => {
                if let Some(file) = command.get(OPEN_FILE).or(command.get(SAVE_FILE_AS)) {
                    self.workspace.file_chosen(file.path().to_owned());
                }
            }
            Event::Timer(token) if self.tick.take_if(|tick| tick == token).is_some() => {
                self.workspace.tick(Instant::now());
            }
            Event::Timer(token) => {
                let due = self.timers.extract_if(.., |(timer, _)| timer == token).next();
                due.into_iter().for_each(|(_, message)| self.workspace.send(message));
            }
            Event::KeyDown(key) => {
                ctx.set_handled();
                keyboard::chord(key, platform::is_layout_latin()).inspect(|chord| self.workspace.key(chord));
            }
            _ => mouse::pass(ctx, event, &mut self.workspace),
        }
        self.carry_out(ctx);
    }

    fn lifecycle(&mut self, ctx: &mut LifeCycleCtx, event: &LifeCycle, _: &(), _: &Env) {
        match event {
            LifeCycle::BuildFocusChain => ctx.register_for_focus(),
            LifeCycle::HotChanged(false) => {
                self.workspace.mouse_moved(None, false);
                ctx.request_paint();
            }
            _ => {}
        }
    }

    fn update(&mut self, _: &mut UpdateCtx, _: &(), _: &(), _: &Env) {}

    fn layout(&mut self, ctx: &mut LayoutCtx, constraints: &BoxConstraints, _: &(), _: &Env) -> Size {
        self.workspace.resize(ctx.text().clone(), constraints.max());
        constraints.max()
    }

    fn paint(&mut self, ctx: &mut PaintCtx, _: &(), _: &Env) {
        self.workspace.frame();
        self.follow_focus();
        self.workspace.paint(ctx.render_ctx);
        let (caret, scale) = (self.workspace.last_frame().caret, ctx.scale().x());
        self.input_method.follow(caret.map(|caret| (caret.rect.scale_from_origin(scale), caret.is_secret)));
        self.screen_reader.show(&self.workspace, scale);
        if !self.workspace.effects.is_empty() {
            self.shared.post(Mail::Painted);
        }
    }
}
