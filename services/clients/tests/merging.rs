#![cfg(test)]

use std::fs;

use ide99_clients::{Client, Folders, Installed, Launch};
use serde_json::{Value, json};

fn launch() -> Launch {
    Launch { command: r#"C:\Мои "программы"\ide99"#.into(), args: vec!["--mcp-stdio".into()] }
}

/// The file afterwards, or the reason for declining. Either way the old text survives, and a second run does nothing.
fn merged(client: Client, old: impl AsRef<[u8]>) -> Result<String, String> {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("config");
    fs::write(&file, &old).unwrap();
    match client.install(&file, &launch()) {
        Ok(Installed::Updated { backup }) => assert_eq!(fs::read(backup).unwrap(), old.as_ref()),
        Ok(other) => panic!("{other:?}"),
        Err(declined) => {
            assert_eq!(fs::read(&file).unwrap(), old.as_ref());
            assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
            return Err(declined.to_string());
        }
    }
    assert_eq!(client.install(&file, &launch()).unwrap(), Installed::Unchanged);
    Ok(fs::read_to_string(file).unwrap())
}

#[track_caller]
fn assert_only_added_to(old: &str, new: &str) {
    let mut rest = new.chars();
    assert!(old.chars().all(|kept| rest.any(|found| found == kept)), "{new}");
}

#[test]
fn every_client_gets_its_own_shape_in_a_new_file() {
    let home = tempfile::tempdir().unwrap();
    let folders = Folders { home: home.path().into(), config: home.path().join(".config"), ..Folders::default() };
    let Launch { command, args } = launch();
    let waiting =
        |timeout| json!({"command": command, "args": ["--mcp-stdio", "--call-timeout", "600"], "timeout": timeout});
    for client in Client::ALL {
        let file = client.file(&folders);
        assert_eq!(client.install(&file, &launch()).unwrap(), Installed::Created);
        let text = fs::read_to_string(file).unwrap();
        assert_eq!(text, client.snippet(&launch()));
        let expected = match client {
            Client::Codex => {
                let document: toml_edit::DocumentMut = text.parse().unwrap();
                assert_eq!(document["mcp_servers"]["ide99"]["command"].as_str(), Some(command.as_str()));
                assert_eq!(document["mcp_servers"]["ide99"]["tool_timeout_sec"].as_integer(), Some(600));
                assert!(text.starts_with("[mcp_servers.ide99]\n"), "{text}");
                continue;
            }
            Client::VsCode => json!({"servers": {"ide99": {"type": "stdio", "command": command, "args": args}}}),
            Client::Zed => json!({"context_servers": {"ide99": waiting(600)}}),
            Client::Cline => json!({"mcpServers": {"ide99": waiting(600)}}),
            Client::GeminiCli => json!({"mcpServers": {"ide99": waiting(600_000)}}),
            _ => json!({"mcpServers": {"ide99": {"command": command, "args": args}}}),
        };
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
    }
}

#[test]
fn comments_line_ends_and_other_servers_are_kept() {
    let zed =
        "// mine\n{\n\t\"size\": 1.50, /* why */\n\t\"context_servers\": {\n\t\t\"other\": {}, // keep\n\t},\n}\n";
    let codex = "# mine\nmodel = 'x' # why\n\n[mcp_servers.other]\ncommand = \"other\"\n\n[tui]\n# end\n";
    let inline = "mcp_servers = { other = { command = \"other\" } }\n";
    for (client, clean) in [(Client::Zed, zed), (Client::Codex, codex), (Client::Codex, inline)] {
        let new = merged(client, clean).unwrap();
        assert_only_added_to(clean, &new);
        assert!(new.contains("--mcp-stdio"), "{new}");
        let by_notepad = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(merged(client, by_notepad(clean)).unwrap(), by_notepad(&new));
    }
    for (client, bare) in [(Client::Zed, "// nothing yet"), (Client::Cursor, ""), (Client::Codex, "# nothing yet")] {
        assert_only_added_to(bare, &merged(client, bare).unwrap());
    }
}

#[test]
fn an_old_entry_is_updated_and_keeps_what_the_person_added() {
    let new = merged(Client::Cursor, r#"{"mcpServers": {"ide99": {"command": "/old", "disabled": true}}}"#).unwrap();
    let expected = json!({"command": launch().command, "disabled": true, "args": ["--mcp-stdio"]});
    assert_eq!(serde_json::from_str::<Value>(&new).unwrap()["mcpServers"]["ide99"], expected);
    let new = merged(Client::Codex, "[mcp_servers.ide99]\n# a\ncommand = '/old' # b\ntool_timeout_sec = 9\n").unwrap();
    assert!(
        !new.contains("/old") && new.contains("# a\ncommand") && new.contains(" # b\ntool_timeout_sec = 600\n"),
        "{new}"
    );
}

#[test]
fn a_file_that_is_not_understood_is_left_alone_and_never_quoted() {
    for (client, text, cause) in [
        (Client::Cursor, &b"{\n\"token\": \"hunter2\" \"a\": 1}"[..], "line 2 is not valid JSON"),
        (Client::Cursor, b"[]", "does not hold a JSON object"),
        (Client::Cursor, br#"{"mcpServers": []}"#, "\"mcpServers\" is not an object"),
        (Client::Cursor, br#"{"mcpServers": {}, "mcpServers": {}}"#, "appears twice"),
        (Client::Cursor, b"\xff\xfe{\0}\0", "UTF-8"),
        (Client::Cursor, &b"[".repeat(100_000), "not valid JSON"),
        (Client::Codex, b"\ntoken = hunter2", "line 2 is not valid TOML"),
        (Client::Codex, b"[[mcp_servers]]", "mcp_servers is not a table"),
    ] {
        let declined = merged(client, text).unwrap_err();
        assert!(declined.contains(cause) && !declined.contains("hunter2"), "{declined}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_the_backup_is_private() {
    use std::os::unix::fs::{MetadataExt, symlink};
    let dir = tempfile::tempdir().unwrap();
    let (real, link) = (dir.path().join("real"), dir.path().join("link"));
    fs::write(&real, "{}").unwrap();
    let mode = real.metadata().unwrap().mode();
    symlink(&real, &link).unwrap();
    let Installed::Updated { backup } = Client::Cursor.install(&link, &launch()).unwrap() else { panic!() };
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("ide99"));
    assert_eq!((real.metadata().unwrap().mode(), backup.metadata().unwrap().mode() & 0o777), (mode, 0o600));
}

#[test]
fn names_are_taken_as_people_type_them() {
    for (typed, client) in
        [("VS Code", Client::VsCode), ("gemini-cli", Client::GeminiCli), ("Claude_Code", Client::ClaudeCode)]
    {
        assert_eq!(typed.parse(), Ok(client));
    }
    assert!("claude".parse::<Client>().unwrap_err().contains("claude-code, claude-desktop"));
}

#[test]
fn a_longer_timeout_is_kept_a_shorter_raised_and_the_bridge_told() {
    let json = |section: &str, timeout: &str| format!(r#"{{"{section}": {{"ide99": {{"timeout": {timeout}}}}}}}"#);
    for (client, old, kept, seconds) in [
        (Client::Cline, json("mcpServers", "60"), ": 600", "600"),
        (Client::Cline, json("mcpServers", "1800"), ": 1800", "1800"),
        (Client::Cline, json("mcpServers", "\"soon\""), ": 600", "600"),
        (Client::GeminiCli, json("mcpServers", "1.2e6"), ": 1.2e6", "1200"),
        (Client::ClaudeCode, json("mcpServers", "30000"), ": 600000", "600"),
        (Client::Zed, json("context_servers", "9000"), ": 9000", "600"),
        (Client::Codex, "[mcp_servers.ide99]\ntool_timeout_sec = 900.5\n".to_owned(), "= 900.5", "900"),
    ] {
        let new = merged(client, old).unwrap();
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("config"), &new).unwrap();
        let entry = client.entry(&dir.path().join("config")).unwrap().unwrap();
        assert!(new.contains(kept), "{new}");
        assert_eq!(entry.launch.option("--call-timeout"), Some(seconds));
        assert_eq!(entry.timeout.unwrap().as_secs().to_string(), seconds);
    }
}

#[test]
fn the_packaged_claude_desktop_is_found() {
    let home = tempfile::tempdir().unwrap();
    let (config, packages) = (home.path().join("Roaming"), home.path().join("Packages"));
    let folders = Folders { config: config.clone(), packages: Some(packages.clone()), ..Folders::default() };
    let [plain, packaged] = [config, packages.join("Claude_abc123/LocalCache/Roaming")]
        .map(|folder| folder.join("Claude/claude_desktop_config.json"));
    assert_eq!(Client::ClaudeDesktop.file(&folders), plain);
    fs::create_dir_all(packaged.parent().unwrap()).unwrap();
    assert_eq!(Client::ClaudeDesktop.file(&folders), packaged);
    for file in [plain, packaged] {
        Client::ClaudeDesktop.install(&file, &launch()).unwrap();
        assert_eq!(Client::ClaudeDesktop.file(&folders), file);
    }
}
