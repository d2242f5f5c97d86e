use super::phrase::Lexemes;

/// A statement that builds an index concurrently, and so leaves an invalid one if it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexBuild {
    Create,
    Rebuild,
}

pub fn index_build(statement: &str) -> Option<IndexBuild> {
    let lexemes = Lexemes::new(statement);
    let statement = lexemes.phrase();
    let is_concurrent = statement.items.iter().any(|item| item.word() == "concurrently");
    match statement.word(0) {
        "create" if is_concurrent => Some(IndexBuild::Create),
        "reindex" if is_concurrent => Some(IndexBuild::Rebuild),
        _ => None,
    }
}
