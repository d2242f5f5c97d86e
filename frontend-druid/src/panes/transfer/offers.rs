//! The lists that the import's form chooses from, and their words.

use ide99_core::catalog::Kind;
use ide99_workbench::import::{DateOrder, ENCODINGS, Mark, SEPARATORS, TYPES};

use super::form::Form;
use super::message::{Choice, Message, Setting};
use crate::pane::{Context, Event, Picking};
use crate::strings::Strings;
use crate::widgets::Item;

const MOST_TITLE_ROWS: usize = 50;

impl Setting {
    /// The message that names it.
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Table => "import-table",
            Self::Encoding => "import-encoding",
            Self::Separator => "import-separator",
            Self::Title => "import-title-rows",
            Self::Mark => "import-mark",
            Self::Order => "import-order",
            Self::Column(_) => "import-column",
        }
    }
}

impl Choice {
    pub(super) fn words(&self, strings: &Strings) -> String {
        strings.get(match self {
            Self::Table(Some(table)) => return table.to_string(),
            Self::Encoding(name) => return (*name).to_owned(),
            Self::Title(rows) => return rows.to_string(),
            Self::Column(_, Some(name)) => return name.clone(),
            Self::Table(None) => "import-new-table",
            Self::Column(_, None) => "import-left-out",
            Self::Header(_) => "import-header",
            Self::Separator(b'\t') => "import-tab",
            Self::Separator(b';') => "import-semicolon",
            Self::Separator(b'|') => "import-bar",
            Self::Separator(_) => "import-comma",
            Self::Mark(Mark::Point) => "import-mark-point",
            Self::Mark(Mark::Comma) => "import-mark-comma",
            Self::Order(DateOrder::DayFirst) => "import-day-first",
            Self::Order(DateOrder::MonthFirst) => "import-month-first",
            Self::Order(DateOrder::YearFirst) => "import-year-first",
        })
    }
}

impl Form {
    /// `None` while nothing has settled it.
    pub(super) fn chosen(&self, setting: Setting) -> Option<Choice> {
        let file = self.surveyed().map(|survey| &survey.file);
        match setting {
            Setting::Table => Some(Choice::Table(self.table.clone())),
            Setting::Encoding => Some(Choice::Encoding(self.choices.encoding)),
            Setting::Separator => file.map(|file| file.separator).or(self.choices.separator).map(Choice::Separator),
            Setting::Title => file.map(|file| file.skipped).or(self.choices.skipped).map(Choice::Title),
            Setting::Mark => self.spelling().0.way.map(Choice::Mark),
            Setting::Order => self.spelling().1.way.map(Choice::Order),
            Setting::Column(at) => {
                let to = self.columns.get(at)?.clone();
                Some(Choice::Column(at, to.map(|to| if self.table.is_some() { to.name } else { to.type_name })))
            }
        }
    }

    pub(super) fn offer(&self, setting: Setting, cx: &mut Context) {
        let choices: Vec<_> = match setting {
            Setting::Table => {
                let all = cx.model.names(Some(self.connection)).catalog.all().iter();
                let tables = all.filter(|it| it.kind == Kind::Table && !it.is_built_in() && it.partition_of.is_none());
                [None].into_iter().chain(tables.map(|table| Some(table.full_name()))).map(Choice::Table).collect()
            }
            Setting::Encoding => ENCODINGS.map(Choice::Encoding).into(),
            Setting::Separator => SEPARATORS.map(Choice::Separator).into(),
            Setting::Title => (0..=MOST_TITLE_ROWS).map(Choice::Title).collect(),
            Setting::Mark => [Mark::Point, Mark::Comma].map(Choice::Mark).into(),
            Setting::Order => {
                [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst].map(Choice::Order).into()
            }
            Setting::Column(at) => {
                let names =
                    if self.table.is_some() { self.choices.known.clone() } else { TYPES.map(str::to_owned).into() };
                names.into_iter().map(Some).chain([None]).map(|to| Choice::Column(at, to)).collect()
            }
        };
        let chosen = self.chosen(setting);
        let item = |choice: Choice| Item {
            is_checked: Some(&choice) == chosen.as_ref(),
            ..Item::new(choice.words(&cx.model.strings), String::new(), Message::Choose(choice))
        };
        let items = choices.into_iter().map(item).collect();
        cx.tell(Event::Pick(Picking::Search(cx.tr(setting.title()), items)));
    }
}
