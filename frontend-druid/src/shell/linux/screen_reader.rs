//! AT-SPI, through AccessKit. No tree is built until a screen reader is there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};

use accesskit::{
    Action, ActionHandler, ActionRequest, ActivationHandler, DeactivationHandler, NodeId, Rect, TreeUpdate,
};
use accesskit_unix::Adapter;
use gtk::prelude::*;

use super::accessible_tree::AccessibleTree;
use super::window::window;
use crate::widgets::Id;
use crate::workspace::Workspace;

enum Request {
    Tree,
    Action(Action, NodeId),
}

/// Called on AccessKit's thread.
#[derive(Clone)]
struct Handler<Wake>(Sender<Request>, Wake);

impl<Wake: Fn()> Handler<Wake> {
    fn pass(&self, request: Request) {
        if self.0.send(request).is_ok() {
            self.1();
        }
    }
}

impl<Wake: Fn()> ActivationHandler for Handler<Wake> {
    fn request_initial_tree(&mut self) -> Option<TreeUpdate> {
        self.pass(Request::Tree);
        None
    }
}

impl<Wake: Fn()> ActionHandler for Handler<Wake> {
    fn do_action(&mut self, request: ActionRequest) {
        self.pass(Request::Action(request.action, request.target_node));
    }
}

impl<Wake> DeactivationHandler for Handler<Wake> {
    fn deactivate_accessibility(&mut self) {}
}

#[derive(Default)]
pub(in crate::shell) struct ScreenReader {
    attached: Option<(Rc<RefCell<Adapter>>, Receiver<Request>)>,
    /// What the nodes of the last tree stand for.
    targets: HashMap<NodeId, Id>,
    scale: f64,
}

impl ScreenReader {
    /// `wake` is called when there is something to [`serve`](Self::serve).
    pub(in crate::shell) fn attach(&mut self, wake: impl Fn() + Clone + Send + 'static) {
        let Some(window) = window() else { return };
        let (sender, requests) = channel();
        let handler = Handler(sender, wake);
        let adapter = Rc::new(RefCell::new(Adapter::new(handler.clone(), handler.clone(), handler)));
        let shared = adapter.clone();
        window
            .connect_is_active_notify(move |window| shared.borrow_mut().update_window_focus_state(window.is_active()));
        let shared = adapter.clone();
        window.connect_configure_event(move |_, event| {
            let ((x, y), (width, height)) = (event.position(), event.size());
            let bounds = Rect::from_origin_size((x.into(), y.into()), (width.into(), height.into()));
            shared.borrow_mut().set_root_window_bounds(bounds, bounds);
            false
        });
        self.attached = Some((adapter, requests));
    }

    pub(in crate::shell) fn serve(&mut self, workspace: &mut Workspace) {
        while let Some(request) = self.attached.as_ref().and_then(|(_, requests)| requests.try_recv().ok()) {
            match request {
                Request::Tree => self.show(workspace, self.scale),
                Request::Action(action, node) => match (action, self.targets.get(&node).cloned()) {
                    (Action::Click, Some(id)) => workspace.assist_click(id),
                    (Action::Focus, Some(id)) => workspace.assist_focus(id),
                    _ => {}
                },
            }
        }
    }

    pub(in crate::shell) fn show(&mut self, workspace: &Workspace, scale: f64) {
        self.scale = scale;
        let Some((adapter, _)) = &self.attached else { return };
        adapter.borrow_mut().update_if_active(|| {
            let AccessibleTree { update, targets } = AccessibleTree::of(workspace, scale);
            self.targets = targets;
            update
        });
    }
}
