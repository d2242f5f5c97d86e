//! Stroked outlines on a 16 by 16 grid, as SVG paths.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Icon(pub &'static str);

impl Icon {
    pub(crate) const AGENT: Self = Self("M7 3l1.3 3.7L12 8 8.3 9.3 7 13 5.7 9.3 2 8l3.7-1.3zM12.5 1.8v3M11 3.3h3");
    pub(crate) const BACK: Self = Self("M13 8H3M7 4L3 8l4 4");
    pub(crate) const CHECK: Self = Self("M3 8.5l3.2 3.2L13 4.7");
    pub(crate) const CLOCK: Self = Self("M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 4.8V8l2.2 1.5");
    pub(crate) const CLOSE: Self = Self("M4.5 4.5l7 7M11.5 4.5l-7 7");
    pub(crate) const CODE: Self = Self("M3 4.5L6.5 8 3 11.5M8.5 12H13");
    pub(crate) const COLUMN: Self = Self("M6 8a2 2 0 1 0 4 0a2 2 0 1 0-4 0");
    pub(crate) const COPY: Self = Self("M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1");
    pub(crate) const DATABASE: Self = Self("M3 4a5 2 0 1 0 10 0A5 2 0 1 0 3 4v8a5 2 0 0 0 10 0V4M3 8a5 2 0 0 0 10 0");
    pub(crate) const DEFINITION: Self =
        Self("M6 2.5C3 2.5 5.5 8 2.5 8 5.5 8 3 13.5 6 13.5M10 2.5c3 0 .5 5.5 3.5 5.5-3 0-.5 5.5-3.5 5.5");
    pub(crate) const DOWN: Self = Self("M4.5 6.5L8 10l3.5-3.5");
    pub(crate) const ELBOW: Self = Self("M4.5 3v5.5H12");
    pub(crate) const EDIT: Self = Self("M3 13l.6-3 7.2-7.2 2.4 2.4L6 12.4z");
    pub(crate) const EXPORT: Self = Self("M8 2.5V10M5 7.2l3 3 3-3M3 11.5v2h10v-2");
    pub(crate) const FILE: Self = Self("M3.5 2.5h6l3 3v8h-9zM9.5 2.5v3h3");
    pub(crate) const FIT: Self = Self("M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10");
    pub(crate) const FOLDER: Self = Self("M2.5 3.5h4l1.5 2h5.5v7h-11z");
    pub(crate) const FORM: Self = Self("M2.5 4.5h2M7 4.5h6.5M2.5 8.5h2M7 8.5h6.5M2.5 12.5h2M7 12.5h6.5");
    pub(crate) const FORWARD: Self = Self("M3 8h10M9 4l4 4-4 4");
    pub(crate) const FUNCTION: Self = Self("M11.5 3C7 2 9 14 4.5 13M5.5 7h5");
    pub(crate) const HIDDEN: Self = Self("M1.5 8C4.5 2.7 11.5 2.7 14.5 8c-3 5.3-10 5.3-13 0zM3 13L13 3");
    pub(crate) const IMPORT: Self = Self("M8 10.2V2.7M5 5.5l3-3 3 3M3 11.5v2h10v-2");
    pub(crate) const INDEX: Self = Self("M9 2L4 9h4l-1 5 5-7H8z");
    pub(crate) const INFO: Self = Self("M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 7.5V11M8 5.1v.1");
    pub(crate) const KEY: Self = Self("M2.5 10.5a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0M7.5 8.5L13 3M11 5l2 2");
    pub(crate) const LOCK: Self = Self("M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5");
    pub(crate) const MENU: Self = Self("M3 4.5h10M3 8.5h10M3 12.5h10");
    pub(crate) const MINUS: Self = Self("M3.5 8h9");
    pub(crate) const PANEL: Self = Self("M2.5 3.5h11v9h-11zM9.5 3.5v9");
    pub(crate) const PERSON: Self = Self("M5.5 5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M3 13.5c0-5 10-5 10 0");
    pub(crate) const PIN: Self = Self("M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14");
    pub(crate) const PLAN: Self = Self("M3 3.5h10M6.5 8H12M9 12.5h4M3.5 6v2H4M6.5 10.5v2H7");
    pub(crate) const PLAY: Self = Self("M5 3.2v9.6L12.5 8z");
    pub(crate) const PLUS: Self = Self("M8 3.5v9M3.5 8h9");
    pub(crate) const PULSE: Self = Self("M1.5 8.5h3l2-5 3 9 2-4h3");
    pub(crate) const REFRESH: Self = Self("M13 8a5 5 0 1 1-1.6-3.7l1.4 1.3M13 2.5v3.3H9.7");
    pub(crate) const RIGHT: Self = Self("M6.5 4.5L10 8l-3.5 3.5");
    pub(crate) const SCRIPT: Self = Self("M2.5 3.8v8.4L8 8zM8.5 3.8L14 8l-5.5 4.2");
    pub(crate) const SEARCH: Self = Self("M2.8 7a4.2 4.2 0 1 0 8.4 0a4.2 4.2 0 1 0-8.4 0M10.2 10.2l3.3 3.3");
    pub(crate) const SHIELD: Self = Self("M8 1.8l5 1.9V8c0 3-2.2 5.1-5 6.2C5.2 13.1 3 11 3 8V3.7z");
    pub(crate) const STOP: Self = Self("M4 4h8v8H4z");
    pub(crate) const TABLE: Self = Self("M2.5 3.5h11v9h-11zM2.5 6.5h11M6.5 6.5v6");
    pub(crate) const UNDO: Self = Self("M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6");
    pub(crate) const UP: Self = Self("M4.5 9.5L8 6l3.5 3.5");
    pub(crate) const VIEW: Self =
        Self("M1.5 8C4.5 2.7 11.5 2.7 14.5 8c-3 5.3-10 5.3-13 0zM7 8a1 1 0 1 0 2 0a1 1 0 1 0-2 0");
    pub(crate) const WARNING: Self = Self("M8 2.3l6.2 11H1.8zM8 6.6v3M8 11.4v.1");
}
