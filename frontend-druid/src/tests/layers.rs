//! Who may import whom.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type Module = Vec<String>;

/// Each module outside the tests, with its text.
fn read(dir: &Path, module: &Module, found: &mut BTreeMap<Module, String>) {
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let inner = [&module[..], &[name.to_owned()]].concat();
        match name {
            "tests" => {}
            _ if path.is_dir() => read(&path, &inner, found),
            _ => {
                let text = std::fs::read_to_string(&path).unwrap();
                let module = if matches!(name, "mod" | "lib") { module.clone() } else { inner };
                found.insert(module, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
            }
        }
    }
}

fn modules() -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    read(Path::new("src"), &Vec::new(), &mut found);
    found
}

/// The files that each file's `use` lines name.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let modules = modules();
    let used = |module: &Module, text: &str| {
        let statements = text.split("use ").skip(1).filter_map(|rest| rest.split_once(';')).map(|(path, _)| path);
        let paths = statements.flat_map(|path| match path.split_once('{') {
            Some((stem, names)) => {
                names.split([',', '}']).map(|name| format!("{stem}{}", name.trim())).filter(|it| it != stem).collect()
            }
            None => vec![path.to_owned()],
        });
        let resolve = |path: String| {
            let mut at = module.clone();
            for (step, part) in path.split("::").enumerate() {
                match part {
                    "crate" => at.clear(),
                    "super" => _ = at.pop(),
                    "self" => {}
                    _ if modules.contains_key(&[&at[..], &[part.to_owned()]].concat()) => at.push(part.to_owned()),
                    _ if step == 0 => return None,
                    _ => break,
                }
            }
            Some(at).filter(|at| at != module)
        };
        paths.filter_map(resolve).collect()
    };
    modules.iter().map(|(module, text)| (module.clone(), used(module, text))).collect()
}

#[test]
fn no_imports_run_in_a_circle() {
    let mut left = imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > left.len());
    while let Some(leaf) =
        left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it))).map(|(it, _)| it.clone())
    {
        left.remove(&leaf);
    }
    assert_eq!(left, BTreeMap::new());
}

#[test]
fn a_pane_imports_no_other_and_each_layer_only_those_before_it() {
    let layer = |module: &Module| {
        ["widgets", "pane", "panes", "workspace", "shell"]
            .iter()
            .position(|it| module.first().is_some_and(|top| top == it))
    };
    for (module, used) in imports().into_iter().filter(|(module, _)| layer(module).is_some()) {
        for other in used {
            assert!(layer(&other) <= layer(&module), "{module:?} uses {other:?}");
            assert!(
                other[0] != "panes" || other.len() == 1 || module.len() == 1 || module[1] == other[1],
                "{module:?} uses {other:?}"
            );
        }
    }
}

#[test]
fn only_the_shell_knows_the_toolkit_and_no_widget_a_database() {
    for (module, text) in modules().into_iter().filter(|(module, _)| !module.is_empty()) {
        let names = |words: &[&str]| words.iter().any(|word| text.contains(word));
        assert!(module[0] == "shell" || !names(&["druid::", "gtk::", "accesskit"]), "{module:?}");
        assert!(
            module[0] != "widgets" || !names(&["ide99_workbench", "ide99_host", "ide99_profile", "::sql"]),
            "{module:?}"
        );
    }
}
