//! All of a database's hidden columns, for the person to see in one place.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::names::is_personal;
use super::{Catalog, Cause, ColumnName, Hidden, Pattern, Pins, Screen};
use crate::sql::{Name, quote_name};

const GRANTS_HEAD: &str = "\
-- These make the database itself refuse the hidden columns. Put the agents' role in place of agent.
-- They do not bind a superuser, a table's owner, or a role that has SELECT through PUBLIC or another role.
-- A column that is added later needs a grant of its own.
";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// Sorted by name, as are the lists below. A partition's are left out where its table has them.
    pub hidden: Vec<Listed>,
    /// Views that cannot be read at all, each with the hidden column that it depends on.
    pub closed: Vec<(Name, ColumnName)>,
    /// Personal data, going by its name.
    pub suggested: Vec<ColumnName>,
    /// Rules that hide nothing.
    pub unmatched: Vec<Pattern>,
    /// To store with the rules.
    pub pins: Pins,
    /// SQL that has the database enforce the same.
    pub grants: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub name: ColumnName,
    pub cause: Cause,
}

impl Survey {
    pub fn take(mut screen: Screen<'_>, catalog: &mut Catalog<'_>) -> Self {
        let mut all = screen.suspects(true, catalog);
        all.sort_by(|one, other| (&one.table.schema, &one.table.name).cmp(&(&other.table.schema, &other.table.name)));
        let (rules, mut survey) = (screen.rules, Self { grants: GRANTS_HEAD.to_owned(), ..Self::default() });
        let mut matched = BTreeSet::new();
        for hidden in &all {
            let table = &hidden.table;
            survey.closed.extend(hidden.depends_on.clone().map(|column| (name_of(hidden), column)));
            survey.grants += &grants(hidden);
            for column in table.own_columns() {
                let pins = || rules.pins_on(screen.seen, table, column);
                survey.pins.extend(pins().filter(|pin| pin.table == table.oid).cloned());
                matched.extend(pins().filter_map(|pin| pin.rule.as_ref()));
                matched.extend(rules.hide.iter().filter(|rule| {
                    rule.matches_column(&table.schema, &table.name, &column.name)
                        || rule.matches_table(&table.schema, &table.name)
                }));
                if table.above.iter().any(|kin| kin.columns.iter().any(|(_, name)| *name == column.name)) {
                    continue;
                }
                let name = table.name_of(column);
                let is_undecided = table.query.is_none() && rules.showing(table, column).next().is_none();
                match hidden.columns.get(&column.number) {
                    Some(cause) => survey.hidden.push(Listed { name, cause: cause.clone() }),
                    None if is_undecided && is_personal(&table.name, &column.name) => survey.suggested.push(name),
                    None => {}
                }
            }
        }
        survey.unmatched = rules.hide.iter().filter(|rule| !matched.contains(rule)).cloned().collect();
        survey.pins.append(&mut screen.pins);
        survey.hidden.sort_by(|one, other| one.name.cmp(&other.name));
        survey
    }

    pub fn hides(&self, name: &ColumnName) -> bool {
        self.hidden.binary_search_by(|listed| listed.name.cmp(name)).is_ok()
    }
}

fn name_of(hidden: &Hidden) -> Name {
    Name { schema: Some(hidden.table.schema.clone()), name: hidden.table.name.clone() }
}

fn grants(hidden: &Hidden) -> String {
    if hidden.is_empty() || hidden.table.is_built_in() {
        return String::new();
    }
    let visible = hidden.table.own_columns().filter(|column| hidden.among(&[column.number]).is_none());
    let (visible, name): (Vec<_>, _) = (visible.map(|column| quote_name(&column.name)).collect(), name_of(hidden));
    let mut sql = format!("\nREVOKE SELECT ON {name} FROM agent;\n");
    if !visible.is_empty() {
        let _ = writeln!(sql, "GRANT SELECT ({}) ON {name} TO agent;", visible.join(", "));
    }
    sql
}
