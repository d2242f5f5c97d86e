//! The import's form: the file as it was surveyed, and where each of its columns goes.

use std::path::PathBuf;
use std::sync::Arc;

use ide99_core::data::Definition;
use ide99_core::sql::Name;
use ide99_core::{ConnectionId, Failure};
use ide99_workbench::import::{self, Choices, DateOrder, Destination, ENCODINGS, Import, Mark, Survey};
use ide99_workbench::{Job, LinkJob, Wanted};

use super::message::Choice;
use crate::pane::{Context, Model};
use crate::widgets::List;
use crate::widgets::editing::Buffer;
use crate::widgets::grid::{Grid, Sheet};

pub(super) struct Form {
    pub connection: ConnectionId,
    pub choices: Choices,
    /// `None` for a new table, which has `name`.
    pub table: Option<Name>,
    pub name: Buffer,
    pub definition: Option<Arc<Definition>>,
    /// `None` while it is being read.
    pub survey: Option<Result<Arc<Survey>, String>>,
    pub columns: Vec<Option<Destination>>,
    /// The name of the new column under the list's cursor, with its place.
    pub renaming: Option<(usize, Buffer)>,
    mark: Option<Mark>,
    order: Option<DateOrder>,
    pub list: List,
    pub preview: Grid<Preview>,
}

#[derive(Default)]
pub(super) struct Preview(Option<Arc<Survey>>);

impl Sheet for Preview {
    fn size(&self) -> (usize, usize) {
        self.0.as_ref().map_or((0, 0), |survey| (survey.preview.len(), survey.columns.len()))
    }

    fn heading(&self, column: usize) -> (&str, &str) {
        (self.0.as_ref().map_or("", |survey| &survey.columns[column].name), "")
    }

    fn is_numeric(&self, _: usize) -> bool {
        false
    }

    fn cell(&self, row: usize, column: usize) -> Option<&str> {
        self.0.as_ref()?.preview.get(row)?.get(column)?.as_deref()
    }
}

impl Form {
    pub(super) fn open(connection: ConnectionId, table: Option<Name>, path: PathBuf, cx: &mut Context) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = Buffer::at_end(&stem.replace(|c: char| !c.is_alphanumeric(), "_"));
        let choices = Choices { path, encoding: ENCODINGS[0], ..Choices::default() };
        let (definition, survey, columns, renaming, mark, order, list, preview) = Default::default();
        let mut form = Self {
            connection,
            choices,
            table: None,
            name,
            definition,
            survey,
            columns,
            renaming,
            mark,
            order,
            list,
            preview,
        };
        form.choose(&Choice::Table(table), cx);
        form
    }

    pub(super) fn surveyed(&self) -> Option<&Survey> {
        self.survey.as_ref()?.as_deref().ok()
    }

    pub(super) fn choose(&mut self, choice: &Choice, cx: &mut Context) {
        match choice.clone() {
            Choice::Mark(mark) => return self.mark = Some(mark),
            Choice::Order(order) => return self.order = Some(order),
            Choice::Column(at, to) => return self.direct(at, to),
            Choice::Encoding(encoding) => self.choices.encoding = encoding,
            Choice::Separator(separator) => self.choices.separator = Some(separator),
            Choice::Title(rows) => self.choices.skipped = Some(rows),
            Choice::Header(has_header) => self.choices.has_header = Some(has_header),
            Choice::Table(table) => (self.table, self.definition, self.choices.known) = (table, None, Vec::new()),
        }
        self.survey = None;
        match self.table.clone().filter(|_| self.definition.is_none()) {
            Some(table) => cx.on(self.connection, LinkJob::Definition(Wanted::Name(table))),
            None => cx.job(Job::Survey(self.choices.clone())),
        }
    }

    pub(super) fn described(
        &mut self,
        name: &Name,
        found: &Result<Option<Arc<Definition>>, Failure>,
        cx: &mut Context,
    ) {
        match found {
            _ if self.table.as_ref() != Some(name) || self.definition.is_some() => {}
            Ok(Some(table)) => {
                self.choices.known =
                    table.columns.iter().filter(|it| !it.is_generated).map(|it| it.name.clone()).collect();
                self.definition = Some(table.clone());
                cx.job(Job::Survey(self.choices.clone()));
            }
            Ok(None) => self.survey = Some(Err(cx.with("data-missing", &[("table", &name.to_string())]))),
            Err(failure) => self.survey = Some(Err(failure.message.clone())),
        }
    }

    pub(super) fn take_survey(&mut self, choices: &Choices, survey: &Result<Arc<Survey>, String>) {
        if *choices != self.choices || self.table.is_some() != self.definition.is_some() {
            return;
        }
        (self.survey, self.preview) = (Some(survey.clone()), Grid::of(Preview(survey.clone().ok())));
        let wanted: Vec<_> = match survey {
            Err(_) => Vec::new(),
            Ok(survey) if self.table.is_none() => {
                survey.columns.iter().map(|column| Some(column.guess.unwrap_or("text").to_owned())).collect()
            }
            Ok(survey) => {
                survey.mapping(&choices.known).into_iter().map(|at| Some(choices.known[at?].clone())).collect()
            }
        };
        self.columns = vec![None; wanted.len()];
        wanted.into_iter().enumerate().for_each(|(at, to)| self.direct(at, to));
    }

    /// A column of the table takes one of the file's at most.
    fn direct(&mut self, at: usize, to: Option<String>) {
        let Some(own) = self.surveyed().and_then(|survey| survey.columns.get(at)) else { return };
        let destination = match &self.definition {
            Some(table) => to.and_then(|name| table.column(&name)).map(|column| Destination {
                name: column.name.clone(),
                kind: column.kind,
                type_name: column.type_name.clone(),
            }),
            None => to.map(|type_name| {
                let name = self.columns[at].as_ref().map_or(&own.name, |old| &old.name).clone();
                Destination { name, kind: import::kind_of(&type_name), type_name }
            }),
        };
        let is_taken = |other: &mut Destination| self.table.is_some() && Some(&*other) == destination.as_ref();
        self.columns.iter_mut().for_each(|other| _ = other.take_if(is_taken));
        (self.columns[at], self.renaming) = (destination, None);
    }

    /// Each as chosen or as the file shows it, and the line and value that leave it in doubt.
    pub(super) fn spelling(&self) -> (Settled<Mark>, Settled<DateOrder>) {
        let (mark, order) = self.surveyed().map(|survey| survey.spelling(&self.columns)).unwrap_or_default();
        (Settled::of(self.mark, &mark), Settled::of(self.order, &order))
    }

    /// What would be loaded, or why nothing can be yet.
    pub(super) fn import(&self, model: &Model) -> Result<Import, String> {
        let strings = &model.strings;
        let survey = self.survey.clone().ok_or_else(|| strings.get("import-reading"))??;
        let (mark, order) = self.spelling();
        let ask = |id, doubt: &Option<(u64, String)>| {
            doubt.as_ref().map(|(line, value)| strings.with(id, &[("line", &line.to_string()), ("value", value)]))
        };
        let mut table = self.table.clone().unwrap_or_else(|| Name::as_spelled(&self.name.text()));
        let path = model.names(Some(self.connection)).catalog.search_path.clone();
        table.schema = table.schema.or_else(|| path.into_iter().find(|schema| !schema.starts_with("pg_")));
        let is_unnamed = table.name.is_empty() || self.columns.iter().flatten().any(|column| column.name.is_empty());
        let problem = survey.problem.clone().or_else(|| is_unnamed.then(|| strings.get("import-no-name")));
        let problem =
            problem.or_else(|| self.columns.iter().all(Option::is_none).then(|| strings.get("import-no-columns")));
        if let Some(problem) = problem.or(ask("import-ask-mark", &mark.doubt)).or(ask("import-ask-order", &order.doubt))
        {
            return Err(problem);
        }
        let (file, is_new, columns) = (survey.file.clone(), self.table.is_none(), self.columns.clone());
        Ok(Import { file, table, is_new, columns, mark: mark.way, order: order.way })
    }
}

pub(super) struct Settled<T> {
    pub way: Option<T>,
    pub doubt: Option<(u64, String)>,
}

impl<T: Copy + PartialEq> Settled<T> {
    fn of(chosen: Option<T>, shown: &import::Spelling<T>) -> Self {
        let doubt = shown.doubt().filter(|_| chosen.is_none()).map(|(line, value)| (line, value.to_owned()));
        Self { way: chosen.or(shown.known()), doubt }
    }
}
