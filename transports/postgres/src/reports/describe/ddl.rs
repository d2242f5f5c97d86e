//! Writes the DDL of a table or view, which PostgreSQL has no function for.

use ide99_core::sql::quote_literal;
use tokio_postgres::SimpleQueryRow;

use super::relation::Relation;
use crate::reports::row::Cells;

pub(super) fn script(statements: impl IntoIterator<Item = String>) -> String {
    statements.into_iter().map(|statement| statement + ";").collect::<Vec<_>>().join("\n")
}

pub(super) fn comment(target: &str, text: Option<&str>) -> Option<String> {
    text.map(|text| format!("COMMENT ON {target} IS {}", quote_literal(text)))
}

pub(super) fn identity(column: &SimpleQueryRow) -> Option<&'static str> {
    match column.cell("identity") {
        Some("a") => Some("ALWAYS"),
        Some("d") => Some("BY DEFAULT"),
        _ => None,
    }
}

pub(super) fn of_relation(relation: &Relation) -> String {
    let writer = Writer::new(relation);
    script(writer.structure(|_| true).into_iter().chain(writer.trimmings()))
}

pub(super) struct Writer<'a> {
    relation: &'a Relation,
    name: String,
    /// Such as `TABLE` or `MATERIALIZED VIEW`.
    keyword: String,
    is_partition: bool,
}

/// `before`, the row's value and `after`, or nothing where the value is null.
fn clause(before: &str, row: &SimpleQueryRow, column: &str, after: &str) -> String {
    row.cell(column).map(|value| format!("{before}{value}{after}")).unwrap_or_default()
}

impl<'a> Writer<'a> {
    pub(super) fn new(relation: &'a Relation) -> Self {
        Self {
            relation,
            name: relation.head.text("name"),
            keyword: relation.kind().replace('_', " ").to_uppercase(),
            is_partition: relation.head.cell("bound").is_some(),
        }
    }

    /// What must be there before any row, with those of the valid constraints that `is_inline`.
    pub(super) fn structure(&self, is_inline: fn(&SimpleQueryRow) -> bool) -> Vec<String> {
        let serials = || self.relation.parts("sequence").filter(|row| row.flag("own"));
        let mut statements: Vec<_> = serials().map(|row| self.create_sequence(row)).collect();
        statements.push(self.create(is_inline));
        statements.extend(serials().map(|row| self.own_sequence(row)));
        statements.extend(self.relation.columns.iter().flat_map(|column| self.column_settings(column)));
        statements.extend(self.relation.children.iter().filter_map(partition));
        statements
    }

    /// What may follow the rows.
    pub(super) fn trimmings(&self) -> Vec<String> {
        [self.attachments(), self.table_settings(), self.comments()].concat()
    }

    pub(super) fn create_sequence(&self, row: &SimpleQueryRow) -> String {
        let persistence = if row.cell("state") == Some("u") { "UNLOGGED " } else { "" };
        format!("CREATE {persistence}SEQUENCE {} {}", row.text("other"), row.text("definition"))
    }

    pub(super) fn own_sequence(&self, row: &SimpleQueryRow) -> String {
        format!("ALTER SEQUENCE {} OWNED BY {}.{}", row.text("other"), self.name, row.text("quoted"))
    }

    fn create(&self, is_inline: fn(&SimpleQueryRow) -> bool) -> String {
        let Self { relation, name, keyword, .. } = self;
        let head = &relation.head;
        let storage = [
            clause(" USING ", head, "method", ""),
            clause(" WITH (", head, "options", ")"),
            clause(" TABLESPACE ", head, "tablespace", ""),
        ]
        .concat();
        if let Some(query) = head.cell("query") {
            let data = if head.flag("populated") { "" } else { "\nWITH NO DATA" };
            return format!("CREATE {keyword} {name}{storage} AS\n{}{data}", query.trim_end_matches(';'));
        }
        let columns = relation.columns.iter().filter(|column| self.declares(column)).map(|column| self.column(column));
        let valid =
            relation.parts("constraint").filter(|row| row.flag("own") && row.cell("state").is_none() && is_inline(row));
        let elements = columns.chain(valid.map(constraint)).collect::<Vec<_>>().join(",\n    ");
        let body = if elements.is_empty() { String::new() } else { format!(" (\n    {elements}\n)") };
        let body = match (self.is_partition, body.is_empty()) {
            (true, _) => format!("{}{body} {}", clause(" PARTITION OF ", head, "parents", ""), head.text("bound")),
            (false, true) => format!(" (){}", clause(" INHERITS (", head, "parents", ")")),
            (false, false) => format!("{body}{}", clause(" INHERITS (", head, "parents", ")")),
        };
        let unlogged = if head.flag("unlogged") { "UNLOGGED " } else { "" };
        let (key, server) =
            (clause(" PARTITION BY ", head, "partition_key", ""), clause(" SERVER ", head, "server", ""));
        format!("CREATE {unlogged}{keyword} {name}{body}{key}{storage}{server}")
    }

    /// False for a column that comes from a parent or from a view's query.
    fn declares(&self, column: &SimpleQueryRow) -> bool {
        column.flag("local") && !self.is_partition && self.relation.head.cell("query").is_none()
    }

    /// A NOT NULL with a name or state of its own is written among the constraints instead.
    fn is_plainly_not_null(&self, column: &SimpleQueryRow) -> bool {
        column.flag("not_null")
            && !self.relation.parts("constraint").any(|row| row.cell("other") == column.cell("name"))
    }

    fn column(&self, column: &SimpleQueryRow) -> String {
        let not_null = if self.is_plainly_not_null(column) { " NOT NULL" } else { "" };
        format!("{}{}{not_null}", self.bare_column(column), self.value(column))
    }

    /// The clause that gives a column its values, if it has one.
    pub(super) fn value(&self, column: &SimpleQueryRow) -> String {
        match (identity(column), column.cell("generated")) {
            (Some(when), _) => {
                let sequence = self.relation.parts("sequence").find(|row| row.cell("name") == column.cell("name"));
                let options = sequence.and_then(|row| row.cell("definition")).filter(|options| !options.is_empty());
                format!(" GENERATED {when} AS IDENTITY{}", options.map(|it| format!(" ({it})")).unwrap_or_default())
            }
            (None, Some("s")) => clause(" GENERATED ALWAYS AS (", column, "expression", ") STORED"),
            (None, Some("v")) => clause(" GENERATED ALWAYS AS (", column, "expression", ") VIRTUAL"),
            (None, _) => clause(" DEFAULT ", column, "expression", ""),
        }
    }

    pub(super) fn bare_column(&self, column: &SimpleQueryRow) -> String {
        format!(
            "{} {}{}{}",
            column.text("quoted"),
            column.text("type"),
            clause(" OPTIONS (", column, "foreign_options", ")"),
            clause(" COLLATE ", column, "collation", ""),
        )
    }

    fn column_settings(&self, column: &SimpleQueryRow) -> Vec<String> {
        let mut settings = vec![
            clause("STORAGE ", column, "storage", ""),
            clause("COMPRESSION ", column, "compression", ""),
            clause("STATISTICS ", column, "statistics", ""),
            clause("(", column, "options", ")"),
        ];
        if !self.declares(column) {
            if column.text("generated").is_empty() {
                settings.push(clause("DEFAULT ", column, "expression", ""));
            }
            settings.extend(self.is_plainly_not_null(column).then(|| "NOT NULL".to_owned()));
        }
        settings.retain(|setting| !setting.is_empty());
        settings
            .iter()
            .map(|setting| self.alter(&format!("ALTER COLUMN {} SET {setting}", column.text("quoted"))))
            .collect()
    }

    fn attachments(&self) -> Vec<String> {
        let own = |part| self.relation.parts(part).filter(|row| row.flag("own"));
        // CREATE TABLE would mark a NOT VALID constraint as valid.
        let unchecked = own("constraint").filter(|row| row.cell("state").is_some());
        let mut statements: Vec<_> = unchecked.map(|row| self.alter(&format!("ADD {}", constraint(row)))).collect();
        statements.extend(own("index").map(index));
        for part in ["statistics", "trigger", "rule", "policy"] {
            for row in own(part) {
                statements.push(row.text("definition"));
                let switch = match row.cell("state") {
                    Some("disabled") => "DISABLE".to_owned(),
                    Some(when) => format!("ENABLE {}", when.to_uppercase()),
                    None => continue,
                };
                statements.push(self.alter(&format!("{switch} {} {}", part.to_uppercase(), row.text("quoted"))));
            }
        }
        statements
    }

    fn table_settings(&self) -> Vec<String> {
        let head = &self.relation.head;
        let index = |mark| self.relation.parts("index").find(|row| row.text("other").contains(mark));
        let replica = head.cell("replica_identity").filter(|_| self.keyword == "TABLE");
        let settings = [
            head.flag("row_security").then(|| "ENABLE ROW LEVEL SECURITY".to_owned()),
            head.flag("forced_row_security").then(|| "FORCE ROW LEVEL SECURITY".to_owned()),
            replica.map(|identity| format!("REPLICA IDENTITY {identity}")),
            index("replica").map(|row| format!("REPLICA IDENTITY USING INDEX {}", row.text("quoted"))),
            index("clustered").map(|row| format!("CLUSTER ON {}", row.text("quoted"))),
        ];
        settings.iter().flatten().map(|setting| self.alter(setting)).collect()
    }

    fn comments(&self) -> Vec<String> {
        let Self { relation, name, keyword, .. } = self;
        let about = |target: String, row: &SimpleQueryRow| comment(&target, row.cell("comment"));
        let mut comments = vec![about(format!("{keyword} {name}"), &relation.head)];
        comments.extend(relation.columns.iter().map(|row| about(format!("COLUMN {name}.{}", row.text("quoted")), row)));
        let schema = relation.head.text("schema");
        comments
            .extend(relation.parts("index").map(|row| about(format!("INDEX {schema}.{}", row.text("quoted")), row)));
        for part in ["constraint", "trigger", "rule", "policy"] {
            let target = |row: &SimpleQueryRow| format!("{} {} ON {name}", part.to_uppercase(), row.text("quoted"));
            comments.extend(relation.parts(part).map(|row| about(target(row), row)));
        }
        comments.into_iter().flatten().collect()
    }

    pub(super) fn alter(&self, action: &str) -> String {
        format!("ALTER {} {} {action}", self.keyword, self.name)
    }
}

pub(super) fn index(row: &SimpleQueryRow) -> String {
    // With ONLY, the index of a partitioned table would stay invalid.
    let on = format!("INDEX {} ON ", row.text("quoted"));
    row.text("definition").replacen(&format!("{on}ONLY "), &on, 1)
}

pub(super) fn is_foreign_key(constraint: &SimpleQueryRow) -> bool {
    constraint.text("definition").starts_with("FOREIGN KEY")
}

pub(super) fn constraint(row: &SimpleQueryRow) -> String {
    format!("CONSTRAINT {} {}", row.text("quoted"), row.text("definition"))
}

/// A foreign partition needs its server and options, which its own description has.
fn partition(row: &SimpleQueryRow) -> Option<String> {
    let bound = row.cell("bound").filter(|_| !row.flag("is_foreign"))?;
    let key = clause(" PARTITION BY ", row, "partition_key", "");
    Some(format!("CREATE TABLE {} PARTITION OF {} {bound}{key}", row.text("name"), row.text("parent")))
}
