//! GTK's input context: dead keys, compose sequences and input methods. druid's own calls for these do nothing on GTK.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use druid::Rect;
use gtk::prelude::*;
use gtk::{IMMulticontext, Inhibit, InputPurpose, gdk, glib};

use super::window::{canvas, note_layout, window};
use crate::widgets::Preedit;

#[derive(Default)]
pub(in crate::shell) struct InputMethod(Rc<State>);

/// GTK calls back while we call it, so nothing here stays borrowed across a call.
#[derive(Default)]
struct State {
    wake: RefCell<Option<Box<dyn Fn()>>>,
    /// Only while a text has the keyboard.
    context: RefCell<Option<IMMulticontext>>,
    caret: Cell<Option<(Rect, bool)>>,
    committed: RefCell<String>,
    preedit: RefCell<Preedit>,
    has_news: Cell<bool>,
    is_filtering: Cell<bool>,
}

impl InputMethod {
    /// `wake` is called when there is something to [`take`](Self::take).
    pub(in crate::shell) fn attach(&self, wake: impl Fn() + 'static) {
        let Some(window) = window() else { return };
        self.0.wake.replace(Some(Box::new(wake)));
        // The window hears of a key before druid's drawing area does.
        let state = self.0.clone();
        window.connect_key_press_event(move |_, key| Inhibit(state.takes(key)));
        let state = self.0.clone();
        window.connect_key_release_event(move |_, key| {
            state.context().map(|context| context.filter_keypress(key));
            // druid takes a press for a repeat unless it has seen the release before it.
            Inhibit(false)
        });
        let state = self.0.clone();
        window.connect_is_active_notify(move |_| state.follow_window());
    }

    /// Says where the caret is, in GTK's pixels, and whether its text is secret. `None` lets every key pass.
    pub(in crate::shell) fn follow(&self, caret: Option<(Rect, bool)>) {
        if self.0.caret.replace(caret) != caret {
            // Not while painting, as loading an input method would hold the first frame up.
            let state = self.0.clone();
            glib::idle_add_local_once(move || state.follow_caret());
        }
    }

    /// The text committed since the last call and what is being composed now, if either is news.
    pub(in crate::shell) fn take(&self) -> Option<(String, Preedit)> {
        let state = &self.0;
        state.has_news.take().then(|| (state.committed.take(), state.preedit.borrow().clone()))
    }

    /// Commits the pre-edit text as it stands.
    pub(in crate::shell) fn finish(&self) {
        self.0.finish();
    }

    /// Forgets whatever is not yet taken.
    pub(in crate::shell) fn abandon(&self) {
        self.0.finish();
        self.0.committed.take();
    }
}

impl State {
    fn context(&self) -> Option<IMMulticontext> {
        self.context.borrow().clone()
    }

    fn is_current(&self, context: &IMMulticontext) -> bool {
        self.context.borrow().as_ref() == Some(context)
    }

    fn takes(self: &Rc<Self>, key: &gdk::EventKey) -> bool {
        note_layout(key);
        self.follow_caret();
        let Some(context) = self.context() else { return false };
        let was_idle = !self.has_news.get() && self.preedit.borrow().text.is_empty();
        self.is_filtering.set(true);
        let is_taken = context.filter_keypress(key);
        self.is_filtering.set(false);
        // A key that only types itself goes on as a key, with its name and its repeats.
        let is_plain = was_idle
            && self.preedit.borrow().text.is_empty()
            && key.keyval().to_unicode().is_some_and(|typed| self.committed.borrow().chars().eq([typed]));
        if is_plain {
            self.committed.take();
            self.has_news.set(false);
        } else if self.has_news.get() {
            self.announce();
        }
        is_taken && !is_plain
    }

    fn announce(&self) {
        self.has_news.set(true);
        if let Some(wake) = self.wake.borrow().as_ref().filter(|_| !self.is_filtering.get()) {
            wake();
        }
    }

    fn follow_caret(self: &Rc<Self>) {
        let Some((caret, is_secret)) = self.caret.get() else { return self.close() };
        let context = self.context().unwrap_or_else(|| self.open());
        let purpose = if is_secret { InputPurpose::Password } else { InputPurpose::FreeForm };
        if context.input_purpose() != purpose {
            context.set_input_purpose(purpose);
        }
        let caret = caret.round();
        let [x, y, width, height] = [caret.x0, caret.y0, caret.width(), caret.height()].map(|it| it as i32);
        context.set_cursor_location(&gdk::Rectangle::new(x, y, width, height));
    }

    fn follow_window(self: &Rc<Self>) {
        if window().is_some_and(|window| window.is_active()) {
            self.context().inspect(|context| context.focus_in());
        } else {
            self.finish();
            self.context().inspect(|context| context.focus_out());
        }
    }

    fn open(self: &Rc<Self>) -> IMMulticontext {
        let context = IMMulticontext::new();
        self.context.replace(Some(context.clone()));
        let state = self.clone();
        context.connect_commit(move |context, text| {
            if state.is_current(context) {
                state.committed.borrow_mut().push_str(text);
                state.announce();
            }
        });
        let state = self.clone();
        context.connect_preedit_changed(move |context| {
            let (text, _, caret) = context.preedit_string();
            let preedit = Preedit { text: text.into(), caret: caret.try_into().unwrap_or(0) };
            if state.is_current(context) && state.preedit.replace(preedit.clone()) != preedit {
                state.announce();
            }
        });
        context.set_client_window(canvas().as_ref());
        if window().is_some_and(|window| window.is_active()) {
            context.focus_in();
        }
        context
    }

    /// A reset alone would not do: some methods answer it with a commit, later, when another text has the keyboard.
    fn finish(self: &Rc<Self>) {
        let preedit = self.preedit.take();
        if !preedit.text.is_empty() {
            self.close();
            self.committed.borrow_mut().push_str(&preedit.text);
            self.announce();
            self.follow_caret();
        }
    }

    fn close(&self) {
        if let Some(context) = self.context.take() {
            context.reset();
            context.focus_out();
            context.set_client_window(None);
        }
    }
}
