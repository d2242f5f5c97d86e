//! How well what was typed matches an object's name.

use super::Object;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Whole,
    Start,
    WordStart,
    Inside,
    Scattered,
}

/// `name`, `schema.name` or `table.column`, in any letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub owner: String,
    pub name: String,
    /// A name may have a dot of its own.
    whole: String,
}

impl Query {
    pub fn new(typed: &str) -> Self {
        let whole = typed.trim().to_lowercase();
        let mut parts = whole.rsplit('.').map(|part| part.trim_matches([' ', '"']).to_owned());
        Self { name: parts.next().unwrap_or_default(), owner: parts.next().unwrap_or_default(), whole: whole.clone() }
    }

    pub fn rank(&self, object: &Object) -> Option<Rank> {
        if self.whole.contains('.') && rank(&object.name, &self.whole) == Some(Rank::Whole) {
            return Some(Rank::Whole);
        }
        let own = rank(&object.name, &self.name)?;
        let owner = object.table.as_ref().unwrap_or(&object.schema);
        if self.owner.is_empty() { Some(own) } else { Some(own.max(rank(owner, &self.owner)?)) }
    }
}

/// Most names fail the first test, which allocates nothing. A blank in `typed` stands for any gap.
fn rank(name: &str, typed: &str) -> Option<Rank> {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    if !typed.chars().all(|wanted| wanted == ' ' || letters.any(|letter| letter == wanted)) {
        return None;
    }
    let name = name.to_lowercase();
    Some(match name.find(typed) {
        Some(0) if name.len() == typed.len() => Rank::Whole,
        Some(0) => Rank::Start,
        Some(at) if !name[..at].ends_with(char::is_alphanumeric) => Rank::WordStart,
        Some(_) => Rank::Inside,
        None => Rank::Scattered,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_whole_by_its_parts_and_by_scattered_letters() {
        use Rank::*;
        let object = Object { schema: "shop".into(), name: "Order_Items".into(), ..Object::default() };
        let typed =
            [" order_items ", "ord", "item", "tem", "ord it", "shop.\"Order_Items\"", "sh.items", "x.ord", "oo"];
        let expected = [Whole, Start, WordStart, Inside, Scattered, Whole, WordStart].map(Some);
        assert_eq!(typed.map(|typed| Query::new(typed).rank(&object))[..], [&expected[..], &[None, None]].concat());
        assert_eq!(Query::new("a.b").rank(&Object { name: "a.B".into(), ..object }), Some(Whole));
    }
}
