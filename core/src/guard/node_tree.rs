//! Reading a stored expression or query. `pg_depend` will not do, as it leaves out everything built in.

use super::Lookup;
use super::tree_columns::Columns;

/// Lower ids belong to objects that come with PostgreSQL.
pub(crate) const FIRST_USER_OID: u32 = 16_384;
const TEXT_OID: &str = "25";
const REGCLASS_OID: &str = "2205";

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub objects: Vec<Lookup>,
    pub calls: Vec<(u32, Constants)>,
    pub locks_rows: bool,
    pub columns: Columns,
}

/// Those of a call's arguments that say what it may run.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Constants {
    pub texts: Vec<Option<String>>,
    /// The first argument, if it is a `regclass`.
    pub relation: Option<u32>,
}

/// A node that has been opened and not yet closed.
#[derive(Default)]
struct Node<'a> {
    kind: &'a str,
    function: Option<u32>,
    arguments: Constants,
    constant_type: &'a str,
    bytes: Vec<u8>,
}

/// Names inside the tree can add to what is found, but cannot hide anything: their spaces and braces are escaped.
pub(super) fn read(text: &str) -> Tree {
    let mut tree = Tree { columns: Columns::read(text), ..Tree::default() };
    let (mut open, mut field) = (Vec::<Node<'_>>::new(), "");
    for token in tokens(text) {
        if token == "{" {
            open.push(Node::default());
        } else if token == "}" {
            let Some(node) = open.pop() else { continue };
            if let Some(Node { arguments, .. }) = open.last_mut() {
                if arguments.texts.is_empty() && node.constant_type == REGCLASS_OID {
                    arguments.relation = oid_value(&node.bytes);
                }
                arguments.texts.push((node.constant_type == TEXT_OID).then(|| text_value(&node.bytes)).flatten());
            }
            tree.calls.extend(node.function.map(|oid| (oid, node.arguments)));
        } else if token.starts_with(':') {
            field = token;
        } else if let Some(node) = open.last_mut() {
            match (node.kind, field) {
                ("", _) => (node.kind, field) = (token, ""),
                ("FUNCEXPR", ":funcid") => node.function = token.parse().ok(),
                ("CONST", ":consttype") if [TEXT_OID, REGCLASS_OID].contains(&token) => node.constant_type = token,
                // A byte is printed with or without a sign, by platform.
                ("CONST", ":constvalue") if !node.constant_type.is_empty() => {
                    node.bytes.extend(token.parse::<i32>().map(|it| it as u8))
                }
                (_, ":hasForUpdate") => tree.locks_rows |= token == "true",
                _ => tree.objects.extend(token.parse().ok().and_then(|oid| object(field, oid))),
            }
        }
    }
    tree.objects.sort_unstable();
    tree.objects.dedup();
    tree
}

fn object(field: &str, oid: u32) -> Option<Lookup> {
    match field {
        _ if oid == 0 => None,
        ":funcid" | ":opfuncid" | ":aggfnoid" | ":winfnoid" | ":startInRangeFunc" | ":endInRangeFunc" => {
            Some(Lookup::Function(oid))
        }
        ":relid" => Some(Lookup::Relation(oid)),
        _ if oid < FIRST_USER_OID => None,
        ":opno" | ":opnos" | ":eqop" | ":sortop" | ":cycle_mark_neop" => Some(Lookup::Operator(oid)),
        ":opfamilies" => Some(Lookup::Family(oid)),
        _ => {
            let names_type = ["type", "types", "typeid", "typid", "typeId"].iter().any(|end| field.ends_with(end));
            names_type.then_some(Lookup::Type(oid))
        }
    }
}

/// Braces and words. Round brackets only part them.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\n', '\t', '(', ')']);
        let mut is_escaped = false;
        let ends = |byte: u8| {
            let ends = !is_escaped && b" \n\t(){}".contains(&byte);
            is_escaped = !is_escaped && byte == b'\\';
            ends
        };
        let (token, after) = rest.split_at_checked(rest.bytes().position(ends).unwrap_or(rest.len()).max(1))?;
        rest = after;
        Some(token)
    })
}

/// The bytes are a length, a header of four, and the text in the server's encoding, of which only ASCII is certain.
fn text_value(bytes: &[u8]) -> Option<String> {
    let (header, text) = bytes.get(1..)?.split_first_chunk::<4>()?;
    let size = u32::try_from(text.len() + header.len()).ok()?;
    let is_plain = u32::from_le_bytes(*header) == size << 2 || u32::from_be_bytes(*header) == size;
    (is_plain && text.is_ascii()).then(|| String::from_utf8_lossy(text).into_owned())
}

/// The bytes are a length and a machine word. Only a little-endian one of 64 bits is certain.
fn oid_value(bytes: &[u8]) -> Option<u32> {
    let word = u64::from_le_bytes(bytes.get(1..)?.try_into().ok()?);
    u32::try_from(word).ok().filter(|oid| *oid != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_keeps_its_constants_and_a_name_cannot_forge_one() {
        let constant = "{CONST :consttype 25 :constvalue 6 [ 24 0 0 0 104 105 ]}";
        let tree = read(&format!(
            r"({{ALIAS :aliasname \{{FUNCEXPR\ x\\}} {{FUNCEXPR :funcid 7 :args ({{OPEXPR :opno 20000 :args ({constant})}} {constant})}})"
        ));
        assert_eq!(tree.calls, [(7, Constants { texts: vec![None, Some("hi".to_owned())], relation: None })]);
        assert_eq!(tree.objects, [Lookup::Operator(20_000)]);
    }
}
