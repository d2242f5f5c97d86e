//! One suite for every transport: stdio, the bridge, and the endpoint, which is a socket or on Windows a named pipe.
//!
//! A stand-in for the core echoes reads, leaves writes waiting, and notes in a file what it is told.
#![cfg(test)]

use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use ide99_core::AgentEvent;
use ide99_mcp::{AtEnd, Envelope, Gateway, ListenError, Listener, Update};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Lines};

const PATIENCE: Duration = Duration::from_secs(60);
const CHILD_DIR: &str = "IDE99_TEST_STDIO_DIR";

fn stand_in(dir: &Path) -> Gateway {
    let (gateway, mut events) = Gateway::new();
    let mut notes = std::fs::File::options().create(true).append(true).open(dir.join("notes")).unwrap();
    tokio::spawn(async move {
        let mut kept_open = Vec::new();
        while let Some(Envelope { event, updates }) = events.recv().await {
            let update = match event {
                AgentEvent::Called { request, .. } if request.tool() == "db_query_write" => {
                    if let Some(updates) = updates.as_ref().filter(|_| request.sql() == Some("DELETE FROM approved")) {
                        Update::announce_run(updates).await;
                    }
                    Update::Progress("asking".into())
                }
                AgentEvent::Called { request, .. } => Update::Done(Ok(request.sql().unwrap_or_default().into())),
                AgentEvent::Opened { .. } => Update::Done(Ok(String::new())),
                other => {
                    notes.write_all(format!("{other:?}\n").as_bytes()).unwrap();
                    continue;
                }
            };
            kept_open.extend(updates.filter(|updates| updates.send(update).is_ok()));
        }
    });
    gateway
}

#[tokio::test]
#[ignore = "the server half of the stdio tests, which start it"]
async fn stdio_server() {
    let (input, output) = ide99_mcp::stdio();
    ide99_mcp::serve(stand_in(Path::new(&std::env::var(CHILD_DIR).unwrap())), input, output, AtEnd::Cancel).await;
    tokio::task::yield_now().await;
    std::process::exit(0);
}

struct Client {
    input: Lines<BufReader<Box<dyn AsyncRead + Unpin>>>,
    output: Box<dyn AsyncWrite + Unpin>,
}

impl Client {
    async fn new(input: impl AsyncRead + Unpin + 'static, output: impl AsyncWrite + Unpin + 'static) -> Self {
        let mut client = Self { input: BufReader::new(Box::new(input) as Box<_>).lines(), output: Box::new(output) };
        let info = json!({"name": "suite", "version": "1"});
        client
            .request(0, "initialize", json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": info}))
            .await;
        assert_eq!(client.receive().await["result"]["serverInfo"]["name"], "ide99");
        client
    }

    async fn write(&mut self, text: &str) {
        self.output.write_all(text.as_bytes()).await.unwrap();
        self.output.flush().await.unwrap();
    }

    async fn request(&mut self, id: u64, method: &str, params: Value) {
        self.write(&format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))).await;
    }

    /// Passes over what the test harness prints in a child.
    async fn receive(&mut self) -> Value {
        loop {
            let line = tokio::time::timeout(PATIENCE, self.input.next_line()).await.unwrap().unwrap().unwrap();
            if line.starts_with(['{', '[']) {
                return serde_json::from_str(&line).unwrap();
            }
        }
    }

    async fn echo(&mut self, id: u64, sql: &str) {
        self.request(id, "tools/call", json!({"name": "db_query_readonly", "arguments": {"sql": sql}})).await;
        let reply = self.receive().await;
        assert!(reply["id"] == id && reply["result"]["content"][0]["text"] == sql);
    }

    async fn start_write(&mut self, id: u64) {
        let call =
            json!({"name": "db_query_write", "arguments": {"sql": "DELETE FROM t"}, "_meta": {"progressToken": 7}});
        self.request(id, "tools/call", call).await;
        assert_eq!(self.receive().await["params"]["message"], "asking");
    }
}

fn listen(dir: &Path) -> tokio::task::JoinHandle<()> {
    tokio::spawn(Listener::bind(&dir.join("mcp.sock")).unwrap().run(stand_in(dir)))
}

async fn dial(dir: &Path) -> Client {
    let (input, output) = ide99_mcp::connect(&dir.join("mcp.sock")).await.unwrap();
    Client::new(input, output).await
}

async fn over_endpoint(dir: &Path) -> Client {
    listen(dir);
    dial(dir).await
}

async fn over_bridge(dir: &Path) -> Client {
    listen(dir);
    start_bridge(dir, None).await
}

async fn start_bridge(dir: &Path, timeout: Option<Duration>) -> Client {
    let (address, (near, far)) = (dir.join("mcp.sock"), tokio::io::duplex(4096));
    let ((input, output), (far_input, far_output)) = (tokio::io::split(near), tokio::io::split(far));
    tokio::spawn(async move { ide99_mcp::bridge(&address, timeout, Gateway::new().0, far_input, far_output).await });
    Client::new(input, output).await
}

async fn over_stdio(dir: &Path) -> Client {
    let mut command = tokio::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--quiet", "stdio_server"]).env(CHILD_DIR, dir);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    Client::new(child.stdout.take().unwrap(), child.stdin.take().unwrap()).await
}

async fn core_hears(dir: &TempDir, event: &str) {
    let wait = async {
        while !std::fs::read_to_string(dir.path().join("notes")).unwrap().contains(event) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.expect(event);
}

macro_rules! suite {
    ($($transport:ident: $open:ident,)*) => {$(
        mod $transport {
            use super::*;

            async fn open() -> (Client, TempDir) {
                let dir = tempfile::tempdir().unwrap();
                ($open(dir.path()).await, dir)
            }

            #[tokio::test]
            async fn lists_the_tools_and_carries_large_text_whole() {
                let (mut client, _dir) = open().await;
                client.request(1, "tools/list", json!({})).await;
                assert_eq!(client.receive().await["result"]["tools"].as_array().unwrap().len(), 20);
                client.echo(2, &format!("SELECT '{}'", "я\r\n\u{1a}".repeat(100_000))).await;
            }

            #[tokio::test]
            async fn survives_split_joined_and_malformed_lines() {
                let (mut client, _dir) = open().await;
                client.write("\r\nnot json\n{\"jsonrpc\":\"2.0\",\"id\":1,").await;
                assert_eq!(client.receive().await["error"]["code"], -32700);
                client.write("\"method\":\"ping\"}\r\n").await;
                assert_eq!(client.receive().await, json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
            }

            #[tokio::test]
            async fn a_waiting_call_holds_up_no_other_and_can_be_cancelled() {
                let (mut client, dir) = open().await;
                client.start_write(1).await;
                client.write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}\n").await;
                core_hears(&dir, "Cancelled").await;
                client.request(2, "tools/call", json!({"name": "db_query_write", "arguments": {"sql": "DELETE FROM t"}})).await;
                client.echo(3, "SELECT 1").await;
            }

            #[tokio::test]
            async fn a_batch_gets_one_reply_for_its_requests() {
                let (mut client, _dir) = open().await;
                let call = |id, name| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": {"sql": "TABLE t"}}});
                let ping = json!({"jsonrpc": "2.0", "id": "p", "method": "ping"});
                let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}});
                let batch = json!([call(1, "db_query_readonly"), call(2, "db_query_write"), ping, ping, 7]);
                client.write(&format!("{batch}\n")).await;
                client.echo(3, "SELECT 1").await;
                client.write(&format!("{}\n", json!([cancel]))).await;
                let replies = client.receive().await;
                let outcome = |reply: &Value| format!("{} {}", reply["id"], reply["error"]["code"]);
                let mut outcomes: Vec<_> = replies.as_array().unwrap().iter().map(outcome).collect();
                outcomes.sort();
                assert_eq!(outcomes, ["\"p\" -32600", "\"p\" null", "1 null", "null -32600"]);
                for refused in [json!([]), json!(vec![ping; 101])] {
                    client.write(&format!("{refused}\n")).await;
                    assert!(client.receive().await["error"]["message"].as_str().unwrap().contains("1 to 100"));
                }
            }

            #[tokio::test]
            async fn the_core_hears_when_a_client_stops_sending() {
                let (mut client, dir) = open().await;
                client.start_write(1).await;
                client.output.shutdown().await.unwrap();
                drop(client.output);
                core_hears(&dir, "Closed").await;
            }
        }
    )*};
}

suite! {
    endpoint: over_endpoint,
    bridge: over_bridge,
    stdio: over_stdio,
}

#[tokio::test]
async fn clients_that_arrive_together_are_all_served() {
    let dir = tempfile::tempdir().unwrap();
    listen(dir.path());
    let (mut a, mut b, mut c) = tokio::join!(dial(dir.path()), dial(dir.path()), dial(dir.path()));
    tokio::join!(a.echo(1, "SELECT 'a'"), b.echo(1, "SELECT 'b'"), c.echo(1, "SELECT 'c'"));
}

#[tokio::test]
async fn an_address_has_one_listener_and_is_free_again_afterwards() {
    let dir = tempfile::tempdir().unwrap();
    let address = dir.path().join("mcp.sock");
    assert!(ide99_mcp::connect(&address).await.is_err());
    let first = Listener::bind(&address).unwrap();
    assert!(matches!(Listener::bind(&address), Err(ListenError::AlreadyRunning(_))));
    drop(first);
    // Windows closes a pipe only once its cancelled operations have come back.
    tokio::time::sleep(Duration::from_millis(50)).await;
    over_endpoint(dir.path()).await.echo(1, "SELECT 1").await;
}

/// A window on a runtime of its own, which can be ended as abruptly as a crash.
fn mortal_window(dir: &Path) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let dir = dir.to_owned();
    let _ = std::fs::remove_file(dir.join("die"));
    {
        let _inside = runtime.enter();
        listen(&dir);
    }
    std::thread::spawn(move || {
        runtime.block_on(async {
            while !dir.join("die").exists() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        });
        drop(runtime);
        std::fs::write(dir.join("notes"), "dead").unwrap();
    });
}

#[tokio::test]
async fn each_window_learns_the_timeout_and_only_an_announced_write_may_have_run() {
    let dir = tempfile::tempdir().unwrap();
    mortal_window(dir.path());
    let mut client = start_bridge(dir.path(), Some(Duration::from_secs(600))).await;
    for (sql, error) in [("DELETE FROM t", "ide_not_running"), ("DELETE FROM approved", "outcome_unknown")] {
        let call = json!({"name": "db_query_write", "arguments": {"sql": sql}, "_meta": {"progressToken": 7}});
        client.request(1, "tools/call", call).await;
        assert_eq!(client.receive().await["params"]["message"], "asking");
        core_hears(&dir, "timeout: 600s").await;
        std::fs::write(dir.path().join("die"), "").unwrap();
        let mut reply = client.receive().await;
        while reply["id"] != 1 {
            reply = client.receive().await;
        }
        assert!(reply["result"]["content"][0]["text"].as_str().unwrap().contains(error), "{reply}");
        core_hears(&dir, "dead").await;
        mortal_window(dir.path());
    }
}
