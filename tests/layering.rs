//! Who may depend on what. What the core may take from `std` is in `core/clippy.toml`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Each crate of the workspace with its direct dependencies, tests' own left out.
fn dependencies() -> Vec<(String, BTreeSet<String>)> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    let direct = |package: &Value| {
        package["dependencies"].as_array().unwrap().iter().filter(|used| used["kind"] != "dev").map(name).collect()
    };
    metadata["packages"].as_array().unwrap().iter().map(|package| (name(package), direct(package))).collect()
}

#[test]
fn the_core_depends_on_no_io_crate_and_each_library_has_one_adapter() {
    let crates = dependencies();
    let of = |name: &str| &crates.iter().find(|(known, _)| known == name).unwrap().1;
    assert_eq!(
        Vec::from_iter(of("ide99-core")),
        ["regex-syntax", "serde", "serde_json", "similar", "sqlparser", "stacker"]
    );
    for (library, adapter) in
        [("tokio-postgres", "ide99-postgres"), ("rmcp", "ide99-mcp"), ("druid", "ide99-frontend-druid")]
    {
        let users: Vec<_> = crates.iter().filter(|(_, used)| used.contains(library)).map(|(name, _)| name).collect();
        assert_eq!(users, [adapter]);
    }
    assert_eq!(Vec::from_iter(of("ide99-mcp").iter().filter(|used| used.starts_with("ide99"))), ["ide99-core"]);
}

fn sources(dir: &Path) -> String {
    let read = |path: &Path| if path.is_dir() { sources(path) } else { std::fs::read_to_string(path).unwrap() };
    dir.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

#[test]
fn no_transport_can_speak_for_the_person() {
    assert!(!sources(Path::new("transports/mcp/src")).contains("PersonEvent"));
}
