//! Functions in C that run SQL, a function or a type's checks, chosen by an argument.

use super::{Native, listed};
use crate::sql::phrase::Lexemes;

/// How a function's arguments say what it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Indirection {
    /// These arguments are queries.
    Queries(&'static [usize]),
    /// The first argument is a table.
    Table,
    /// The first argument is an index.
    Index,
    /// The second argument is a type.
    Type,
    /// A table and this many of its columns, which `connectby` pastes into a query.
    Tree(usize),
    /// The parts of the query of `xpath_table`.
    Clauses,
    Unreadable,
}

/// What a function's parameters can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Value,
    /// An `oid`, a cursor, or one of the `reg` types.
    Object,
    Function,
}

/// Built-ins that are not volatile and take an object, which they describe, compare or print without running any
/// of it. Every other such built-in asks, so a new version's does until it is listed here.
#[rustfmt::skip]
const ONLY_DESCRIBE: &[&str] = &[
    "pg_get_*", "pg_stat_get_*", "has_*", "pg_has_role", "row_security_active", "acldefault", "makeaclitem",
    "col_description", "obj_description", "shobj_description", "pg_describe_object", "pg_identify_object*",
    "format_type", "pg_basetype", "_pg_*", "pg_index_*", "pg_indexam_*", "pg_column_is_updatable", "pg_relation_file*",
    "pg_relation_is_*", "pg_filenode_relation", "pg_partition_root", "pg_sequence_parameters", "pg_tablespace_*",
    "pg_is_other_temp_schema", "pg_collation_is_visible", "pg_conversion_is_visible", "pg_function_is_visible",
    "pg_opclass_is_visible", "pg_operator_is_visible", "pg_opfamily_is_visible", "pg_statistics_obj_is_visible",
    "pg_table_is_visible", "pg_ts_*", "pg_type_is_visible", "table_to_xmlschema",
    "oid*", "btoidcmp", "hashoid*", "int8", "nameconcatoid", "reg*", "btequalimage", "btvarstrequalimage",
    // A parser's functions are in C.
    "ts_parse", "ts_token_type",
    // Input functions of types that hold no other type.
    "bit_in", "varbit_in", "bpcharin", "varcharin", "numeric_in", "interval_in", "time_in", "timetz_in",
    "timestamp_in", "timestamptz_in", "enum_in",
];

/// Symbols of extensions, which ask wherever they come from. PostGIS's take an expression or a table as text.
#[rustfmt::skip]
const RUN_SQL: &[&str] = &[
    "crosstab*", "connectby*", "xpath_table", "RASTER_mapAlgebra*", "RASTER_nMapAlgebra*", "RASTER_histogramCoverage",
    "RASTER_quantileCoverage", "RASTER_summaryStatsCoverage", "RASTER_valueCountCoverage",
];

pub(crate) fn indirection(function: Native<'_>, volatile: bool, takes: Argument) -> Option<Indirection> {
    Some(match function {
        Native::BuiltIn { name } => match name {
            "query_to_xml" | "query_to_xmlschema" | "query_to_xml_and_xmlschema" | "ts_stat" => {
                Indirection::Queries(&[0])
            }
            "ts_rewrite" if volatile => Indirection::Queries(&[1]),
            "table_to_xml" | "table_to_xml_and_xmlschema" => Indirection::Table,
            "pg_input_is_valid" | "pg_input_error_info" => Indirection::Type,
            _ if listed(&["schema_to_xml*", "database_to_xml*", "cursor_to_xml*"], name) => Indirection::Unreadable,
            _ if !volatile && takes != Argument::Value && !listed(ONLY_DESCRIBE, name) => Indirection::Unreadable,
            _ => return None,
        },
        Native::Extension { extension: "tablefunc", symbol: "crosstab" } => Indirection::Queries(&[0]),
        Native::Extension { extension: "tablefunc", symbol: "crosstab_hash" } => Indirection::Queries(&[0, 1]),
        Native::Extension { extension: "tablefunc", symbol: "connectby_text" } => Indirection::Tree(2),
        Native::Extension { extension: "tablefunc", symbol: "connectby_text_serial" } => Indirection::Tree(3),
        Native::Extension { extension: "amcheck", symbol: "bt_index_check" | "gin_index_check" } => Indirection::Index,
        Native::Extension { extension: "xml2", symbol: "xpath_table" } => Indirection::Clauses,
        // The manual has people declare `crosstab` again for each result type, outside the extension.
        Native::Other { library: "$libdir/tablefunc", symbol: "crosstab" } => Indirection::Queries(&[0]),
        Native::Extension { symbol, .. } | Native::Other { symbol, .. } => {
            (takes == Argument::Function || listed(RUN_SQL, symbol)).then_some(Indirection::Unreadable)?
        }
    })
}

/// Functions in SQL or PL/pgSQL that call one of those with a fixed expression or callback.
pub(crate) fn is_wrapper(extension: &str, name: &str) -> bool {
    const RASTER: &[&str] = &[
        "st_intersection",
        "st_aspect",
        "st_grayscale",
        "st_hillshade",
        "st_roughness",
        "st_slope",
        "st_tpi",
        "st_tri",
    ];
    extension == "postgis_raster" && RASTER.contains(&name)
}

impl Indirection {
    /// Queries that run all that the call does, if the arguments that matter are constants.
    pub(crate) fn queries(self, literals: &[Option<String>]) -> Option<Vec<String>> {
        let text = |at: usize| literals.get(at)?.as_deref();
        let name = |at: usize| text(at).filter(|text| is_name(text));
        match self {
            Self::Queries(positions) => positions.iter().map(|at| text(*at).map(str::to_owned)).collect(),
            Self::Table | Self::Index => Some(vec![format!("TABLE {}", name(0)?)]),
            Self::Type => Some(vec![format!("SELECT NULL::{}", text(1)?)]),
            Self::Tree(columns) => {
                let columns = (1..=columns).map(name).collect::<Option<Vec<_>>>()?.join(", ");
                Some(vec![format!("SELECT {columns} FROM {} WHERE '' = '' AND '' <> ''", name(0)?)])
            }
            Self::Clauses => {
                Some(vec![format!("SELECT {}, {} FROM {} WHERE {}", text(0)?, text(1)?, text(2)?, text(4)?)])
            }
            Self::Unreadable => None,
        }
    }
}

/// One dotted name and nothing else, so that it reads the same as SQL and as a `regclass`.
fn is_name(text: &str) -> bool {
    let lexemes = Lexemes::new(text);
    let phrase = lexemes.phrase();
    let has_no_gaps = phrase.items.iter().map(|item| item.span.len()).sum::<usize>() == text.len();
    let is_plain = !text.contains('&') && phrase.word(0) != "only";
    has_no_gaps && is_plain && phrase.qualified_name().is_some_and(|(_, rest)| rest.is_empty())
}
