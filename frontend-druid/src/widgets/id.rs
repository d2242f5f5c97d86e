//! What a node stands for: a value of whatever type its pane chooses.

use std::any::Any;
use std::fmt::{self, Debug};
use std::rc::Rc;

pub(crate) trait Identity: Any + Debug {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Any + Debug + PartialEq> Identity for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// A message to send, or a part that takes keys. Its type says which pane it is for.
#[derive(Clone)]
pub(crate) struct Id(Rc<dyn Identity>);

impl Id {
    pub(crate) fn new(value: impl Identity) -> Self {
        (&value as &dyn Any).downcast_ref::<Self>().cloned().unwrap_or_else(|| Self(Rc::new(value)))
    }

    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    pub(crate) fn is(&self, value: impl Identity) -> bool {
        self.0.equals(&value)
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&*other.0 as &dyn Any)
    }
}

impl Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
