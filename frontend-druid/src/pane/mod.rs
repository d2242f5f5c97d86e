//! What a pane is, what it may see, and what it may ask for. A pane never touches another's fields: it reads the
//! [`Model`], hears [`Event`]s, and asks through its [`Context`].

pub(crate) mod completion;
mod connections;
mod context;
mod contract;
mod event;
pub(crate) mod fact;
pub(crate) mod looks;
mod model;
pub(crate) mod objects;

pub(crate) use connections::{Connections, Link, Origin, Status};
pub(crate) use context::{Context, Effect, Request};
pub(crate) use contract::{Pane, Slot};
pub(crate) use event::{Event, Intent, NewTab, Picking, Prompt, Question};
pub(crate) use model::{EDITOR, Model, Phase, Screen, Session};
