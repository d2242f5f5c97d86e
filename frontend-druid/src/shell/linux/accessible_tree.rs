//! The frame's nodes as AccessKit has them.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use accesskit::{Action, Affine, Live, NodeId, TextPosition, TextSelection, TreeId, TreeInfo, TreeUpdate};
use unicode_segmentation::UnicodeSegmentation;

use crate::widgets::{Frame, Id, Node, Role};
use crate::workspace::Workspace;

const ROOT: NodeId = NodeId(0);

pub(super) struct AccessibleTree {
    pub update: TreeUpdate,
    pub targets: HashMap<NodeId, Id>,
}

impl AccessibleTree {
    pub(super) fn of(workspace: &Workspace, scale: f64) -> Self {
        let frame = workspace.last_frame();
        let mut root = accesskit::Node::new(accesskit::Role::Window);
        root.set_label(workspace.title());
        frame.nodes.first().inspect(|background| root.set_bounds(bounds(background)));
        root.set_transform(Affine::scale(scale));
        let mut nodes = Nodes { all: vec![(ROOT, root)], taken: HashSet::from([ROOT]), twins: HashMap::new() };
        // From a node's place in the frame to its place in `nodes`.
        let (mut places, mut targets) = (HashMap::new(), HashMap::new());
        for (index, node) in frame.reachable() {
            let Some(mut described) = describe(frame, index) else { continue };
            workspace.offers_click(index).then(|| described.add_action(Action::Click));
            workspace.offers_focus(index).then(|| described.add_action(Action::Focus));
            let mut above = std::iter::successors(node.parent, |parent| frame.nodes[*parent].parent);
            let parent = above.find_map(|parent| places.get(&parent).copied()).unwrap_or(0);
            let place = nodes.add(parent, format!("{:?}", (node.role, &node.id)), described);
            places.insert(index, place);
            targets.extend(node.id.clone().map(|id| (nodes.all[place].0, id)));
            node.value.iter().for_each(|text| nodes.add_text(place, text, node));
        }
        let focus = workspace.focus().and_then(|id| frame.find(id)).map(|index| cursor_in(frame, index));
        let focus = focus.and_then(|index| places.get(&index)).map_or(ROOT, |place| nodes.all[*place].0);
        let tree = Some(TreeInfo::new(ROOT));
        Self { update: TreeUpdate { nodes: nodes.all, tree, tree_id: TreeId::ROOT, focus }, targets }
    }
}

struct Nodes {
    all: Vec<(NodeId, accesskit::Node)>,
    taken: HashSet<NodeId>,
    /// How many nodes of each parent and key there are so far.
    twins: HashMap<(NodeId, String), usize>,
}

impl Nodes {
    /// The id follows from the parent's and the key, so a node keeps it from frame to frame.
    fn add(&mut self, parent: usize, key: String, node: accesskit::Node) -> usize {
        let (key, mut hasher) = ((self.all[parent].0, key), DefaultHasher::new());
        key.hash(&mut hasher);
        self.twins.entry(key).and_modify(|count| *count += 1).or_default().hash(&mut hasher);
        let mut id = NodeId(hasher.finish());
        while !self.taken.insert(id) {
            id.0 = id.0.wrapping_add(1);
        }
        self.all[parent].1.push_child(id);
        self.all.push((id, node));
        self.all.len() - 1
    }

    /// A run for each line, and the selection among them.
    fn add_text(&mut self, place: usize, text: &str, node: &Node) {
        let last_is_empty = (text.is_empty() || text.ends_with('\n')).then_some("");
        let (mut start, mut ends) = (0, [None; 2]);
        for line in text.split_inclusive('\n').chain(last_is_empty) {
            let lengths = character_lengths(line);
            let mut run = accesskit::Node::new(accesskit::Role::TextRun);
            run.set_value(line);
            run.set_character_lengths(lengths.clone());
            let run = self.add(place, String::new(), run);
            for (end, offset) in ends.iter_mut().zip([node.selection.start, node.selection.end]) {
                let mut reached = start;
                let is_before = |length: &&u8| {
                    reached += usize::from(**length);
                    reached <= offset
                };
                let character_index = lengths.iter().take_while(is_before).count();
                *end = (offset >= start).then_some(TextPosition { node: self.all[run].0, character_index }).or(*end);
            }
            start += line.len();
        }
        if let [Some(anchor), Some(focus)] = ends {
            self.all[place].1.set_text_selection(TextSelection { anchor, focus });
        }
    }
}

/// In bytes. A grapheme too long for AccessKit counts as its code points.
fn character_lengths(text: &str) -> Vec<u8> {
    let lengths = |grapheme: &str| match u8::try_from(grapheme.len()) {
        Ok(length) => vec![length],
        Err(_) => grapheme.chars().map(|c| c.len_utf8() as u8).collect(),
    };
    text.graphemes(true).flat_map(lengths).collect()
}

/// In a list, a menu or a grid, the focus is on what the cursor is on.
fn cursor_in(frame: &Frame, index: usize) -> usize {
    let has_cursor = matches!(frame.nodes[index].role, Role::List | Role::Menu | Role::Grid);
    frame.inside(index).position(|node| has_cursor && node.is_selected).map_or(index, |offset| index + 1 + offset)
}

/// The labels inside these are their name, and are not read again.
fn is_named_by_labels(role: Role) -> bool {
    use Role::{Alert, Button, Cell, ColumnHeader, MenuItem, Row, Switch, Tab};
    matches!(role, Alert | Button | Switch | Tab | MenuItem | Row | ColumnHeader | Cell)
}

fn describe(frame: &Frame, index: usize) -> Option<accesskit::Node> {
    let node = &frame.nodes[index];
    let is_read_above = || frame.lineage(index).any(|above| is_named_by_labels(above.role) || above.role.takes_text());
    if node.role == Role::Label && is_read_above() {
        return None;
    }
    let mut described = accesskit::Node::new(role(node.role)?);
    described.set_bounds(bounds(node));
    let labels = || frame.inside(index).filter(|inner| inner.role == Role::Label).map(spoken);
    match spoken(node) {
        text if node.role == Role::Label => described.set_value(text),
        "" if is_named_by_labels(node.role) => {
            described.set_label(labels().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" "))
        }
        text => described.set_label(text),
    }
    node.tip.iter().for_each(|tip| described.set_description(tip.as_str()));
    node.is_expanded.into_iter().for_each(|is_expanded| described.set_expanded(is_expanded));
    node.is_disabled.then(|| described.set_disabled());
    match node.role {
        Role::Switch => described.set_toggled(node.is_selected.into()),
        Role::Button if node.is_selected => described.set_toggled(true.into()),
        Role::Tab | Role::Row | Role::Cell | Role::MenuItem => described.set_selected(node.is_selected),
        Role::Dialog | Role::AlertDialog => described.set_modal(),
        Role::Alert => described.set_live(Live::Polite),
        _ => {}
    }
    Some(described)
}

fn spoken(node: &Node) -> &str {
    if node.label.is_empty() { node.text() } else { &node.label }
}

fn bounds(Node { rect, .. }: &Node) -> accesskit::Rect {
    accesskit::Rect::new(rect.x0, rect.y0, rect.x1, rect.y1)
}

fn role(role: Role) -> Option<accesskit::Role> {
    use accesskit::Role as Theirs;
    Some(match role {
        Role::Decoration | Role::ScrollBar | Role::ColumnEdge | Role::RowEdge => return None,
        Role::Label => Theirs::Label,
        Role::Group => Theirs::Group,
        Role::Alert => Theirs::Alert,
        Role::Dialog => Theirs::Dialog,
        Role::AlertDialog => Theirs::AlertDialog,
        Role::Button => Theirs::Button,
        Role::Switch => Theirs::Switch,
        Role::TabList => Theirs::TabList,
        Role::Tab => Theirs::Tab,
        Role::Menu => Theirs::Menu,
        Role::MenuItem => Theirs::MenuItem,
        Role::List => Theirs::ListBox,
        Role::Row => Theirs::ListBoxOption,
        Role::Grid => Theirs::Grid,
        Role::GridRow => Theirs::Row,
        Role::ColumnHeader => Theirs::ColumnHeader,
        Role::Cell => Theirs::GridCell,
        Role::Field => Theirs::TextInput,
        Role::Password => Theirs::PasswordInput,
        Role::Editor => Theirs::MultilineTextInput,
        Role::Document => Theirs::Pane,
    })
}

#[cfg(test)]
mod tests {
    use ide99_workbench::Transaction;

    use super::*;
    use crate::tests::Rig;

    fn tree(rig: &mut Rig) -> TreeUpdate {
        rig.workspace.frame();
        AccessibleTree::of(&rig.workspace, 1.0).update
    }

    fn node(tree: &TreeUpdate, id: NodeId) -> &accesskit::Node {
        &tree.nodes.iter().find(|(known, _)| *known == id).unwrap().1
    }

    #[test]
    fn the_caret_is_counted_in_graphemes_and_the_editor_keeps_its_id() {
        let mut rig = Rig::on(&["dev"]);
        let before = tree(&mut rig).focus;
        let endless = format!("e{}", "\u{301}".repeat(200));
        for (text, keys, line, character) in [
            ("a\nя👍🏽b", "left", "я👍🏽b", 2),
            ("a\n", "", "", 0),
            ("a\nb", "up", "a\n", 1),
            (&endless, "", &endless, 201),
        ] {
            rig.write(text);
            rig.keys(keys);
            let tree = tree(&mut rig);
            let caret = node(&tree, tree.focus).text_selection().unwrap().focus;
            assert_eq!((node(&tree, caret.node).value(), caret.character_index), (Some(line), character));
            assert_eq!(tree.focus, before);
        }
    }

    #[test]
    fn the_focus_in_the_grid_is_on_the_cell() {
        let mut rig = Rig::on(&["dev"]);
        rig.run("SELECT 1", &["first", "second"], Transaction::Idle);
        rig.click("first");
        rig.keys("down");
        let tree = tree(&mut rig);
        let cell = node(&tree, tree.focus);
        assert_eq!((cell.role(), cell.label()), (accesskit::Role::GridCell, Some("second")));
    }

    #[test]
    fn a_password_is_nowhere_in_the_tree() {
        let mut rig = Rig::on(&["dev"]);
        rig.palette("New connection");
        while rig.focused().role != Role::Password {
            rig.keys("tab");
        }
        rig.paste("hunter2");
        rig.workspace.compose("", crate::widgets::Preedit { text: "hunter3".into(), caret: 0 });
        let tree = tree(&mut rig);
        assert_eq!(node(&tree, tree.focus).role(), accesskit::Role::PasswordInput);
        assert!(!format!("{tree:?}").contains("hunter"));
    }
}
