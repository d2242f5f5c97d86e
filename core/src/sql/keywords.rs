//! PostgreSQL's keywords. Both lists are sorted.

/// Keywords that cannot be used unquoted as every kind of name, in any version from 13 to 18.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "all", "analyse", "analyze", "and", "any", "array", "as", "asc", "asymmetric", "authorization", "between",
    "bigint", "binary", "bit", "boolean", "both", "case", "cast", "char", "character", "check", "coalesce",
    "collate", "collation", "column", "concurrently", "constraint", "create", "cross", "current_catalog",
    "current_date", "current_role", "current_schema", "current_time", "current_timestamp", "current_user", "dec",
    "decimal", "default", "deferrable", "desc", "distinct", "do", "else", "end", "except", "exists", "extract",
    "false", "fetch", "float", "for", "foreign", "freeze", "from", "full", "grant", "greatest", "group", "grouping",
    "having", "ilike", "in", "initially", "inner", "inout", "int", "integer", "intersect", "interval", "into", "is",
    "isnull", "join", "json", "json_array", "json_arrayagg", "json_exists", "json_object", "json_objectagg",
    "json_query", "json_scalar", "json_serialize", "json_table", "json_value", "lateral", "leading", "least",
    "left", "like", "limit", "localtime", "localtimestamp", "merge_action", "national", "natural", "nchar", "none",
    "normalize", "not", "notnull", "null", "nullif", "numeric", "offset", "on", "only", "or", "order", "out",
    "outer", "overlaps", "overlay", "placing", "position", "precision", "primary", "real", "references",
    "returning", "right", "row", "select", "session_user", "setof", "similar", "smallint", "some", "substring",
    "symmetric", "system_user", "table", "tablesample", "then", "time", "timestamp", "to", "trailing", "treat",
    "trim", "true", "union", "unique", "user", "using", "values", "varchar", "variadic", "verbose", "when", "where",
    "window", "with", "xmlattributes", "xmlconcat", "xmlelement", "xmlexists", "xmlforest", "xmlnamespaces",
    "xmlparse", "xmlpi", "xmlroot", "xmlserialize", "xmltable",
];

/// Unreserved keywords worth colouring and completing.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "abort", "add", "after", "alter", "always", "atomic", "attach", "before", "begin", "by", "call", "cascade",
    "checkpoint", "cluster", "comment", "commit", "conflict", "copy", "cube", "current", "cursor", "cycle",
    "database", "deallocate", "declare", "deferred", "delete", "detach", "disable", "discard", "domain", "double",
    "drop", "each", "enable", "enum", "escape", "exclude", "execute", "explain", "extension", "filter", "first",
    "following", "function", "generated", "identity", "if", "immutable", "include", "increment", "index",
    "inherits", "insert", "instead", "isolation", "key", "language", "last", "level", "listen", "lock", "locked",
    "matched", "materialized", "merge", "next", "no", "nothing", "notify", "nowait", "nulls", "of", "ordinality",
    "over", "owner", "partition", "policy", "preceding", "prepare", "procedure", "range", "recursive", "refresh",
    "reindex", "release", "rename", "repeatable", "replace", "reset", "restart", "restrict", "return", "returns",
    "revoke", "role", "rollback", "rollup", "rows", "rule", "savepoint", "schema", "sequence", "serializable",
    "set", "sets", "share", "show", "skip", "stable", "start", "statistics", "stored", "temp", "temporary", "ties",
    "transaction", "trigger", "truncate", "type", "unbounded", "unlogged", "update", "vacuum", "valid", "validate",
    "varying", "view", "volatile", "within", "without", "zone",
];

/// Keywords in lower case, for completion.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    RESERVED.iter().chain(COMMON).copied()
}

/// Whether an editor should show the word, in any letter case, as a keyword.
pub fn is_keyword(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    needs_quotes(&word) || COMMON.binary_search(&word.as_str()).is_ok()
}

pub(super) fn needs_quotes(word: &str) -> bool {
    RESERVED.binary_search(&word).is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_are_sorted_for_binary_search() {
        assert!(super::RESERVED.is_sorted() && super::COMMON.is_sorted());
    }
}
