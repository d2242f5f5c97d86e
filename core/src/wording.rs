//! Sentences as values. Each displays as English, and can be taken apart to be said in another language.

use std::fmt::Display;

use crate::sql::Name;

pub trait Worded: Display {
    fn wording(&self) -> Wording;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wording {
    /// A name, SQL, or the server's own text.
    Verbatim(String),
    /// Digits, perhaps with a sign and a point.
    Number(String),
    List(Vec<Wording>),
    /// `id` is the enum's name and the variant's, as in `Reason-LocksRows`.
    Form {
        id: &'static str,
        fields: Vec<(&'static str, Wording)>,
    },
}

/// The id of each form of an enum, with the names of its fields.
pub type Forms = &'static [(&'static str, &'static [&'static str])];

/// Defines an enum with each variant's English beside it, and lists its `FORMS` for a translation to be checked against.
#[macro_export]
macro_rules! worded {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$doc:meta])* $variant:ident $({ $($field:ident: $type:ty),* })? => $english:literal,)*
    }) => {
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* $variant $({ $($field: $type),* })?,)*
        }

        impl $name {
            pub const FORMS: $crate::wording::Forms =
                &[$((concat!(stringify!($name), "-", stringify!($variant)), &[$($(stringify!($field)),*)?])),*];
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                match self {
                    $(Self::$variant $({ $($field),* })? => write!(formatter, $english),)*
                }
            }
        }

        impl $crate::wording::Worded for $name {
            fn wording(&self) -> $crate::wording::Wording {
                match self {
                    $(Self::$variant $({ $($field),* })? => $crate::wording::Wording::Form {
                        id: concat!(stringify!($name), "-", stringify!($variant)),
                        fields: vec![$($((stringify!($field), $crate::wording::Worded::wording($field))),*)?],
                    },)*
                }
            }
        }
    };
}

impl Worded for String {
    fn wording(&self) -> Wording {
        Wording::Verbatim(self.clone())
    }
}

impl Worded for Name {
    fn wording(&self) -> Wording {
        Wording::Verbatim(self.to_string())
    }
}

impl Worded for usize {
    fn wording(&self) -> Wording {
        Wording::Number(self.to_string())
    }
}

impl Worded for u64 {
    fn wording(&self) -> Wording {
        Wording::Number(self.to_string())
    }
}

impl Worded for i64 {
    fn wording(&self) -> Wording {
        Wording::Number(self.to_string())
    }
}

impl Worded for f64 {
    fn wording(&self) -> Wording {
        Wording::Number(((self * 10.0).round() / 10.0).to_string())
    }
}

impl<T: Worded> Worded for Box<T> {
    fn wording(&self) -> Wording {
        T::wording(self)
    }
}
