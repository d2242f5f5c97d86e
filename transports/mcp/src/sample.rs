//! The sample agent: a short fixed script, played as an ordinary MCP client against the demo's shop.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

/// One side of the exchange.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SampleLine {
    Call { tool: String, arguments: String },
    Answer { failed: bool, text: String },
}

fn script() -> [(&'static str, Value); 6] {
    let cancel = "UPDATE orders\nSET status = 'cancelled', note = 'never paid'\nWHERE status = 'pending'";
    let purge = "DELETE FROM orders\nWHERE status = 'cancelled' AND created_at < '2024-01-01'";
    [
        ("schema_list", json!({"schema": "public", "kind": "table"})),
        ("editor_current_query", json!({})),
        ("db_query_readonly", json!({"sql": "SELECT status, count(*) FROM orders GROUP BY 1 ORDER BY 1"})),
        ("db_query_write", json!({"sql": cancel, "reason": "These orders were never paid, and still hold stock."})),
        ("db_query_write", json!({"sql": purge, "reason": "Old cancelled orders only slow the reports down."})),
        (
            "db_drop",
            json!({"kind": "table", "name": "orders_backup_2023", "reason": "Its comment says that it is no longer used."}),
        ),
    ]
}

/// Plays the script over the stream, reporting each call and its answer. Each call names `connection`, so that a click
/// on another tab never sends the rest of the script to a real database.
pub async fn play_sample(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
    connection: Option<&str>,
    mut report: impl FnMut(SampleLine),
) -> io::Result<()> {
    let mut replies = BufReader::new(input).lines();
    let mut id = 0;
    let mut request = async |before: &str, method: &str, params: Value| {
        id += 1;
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        output.write_all(format!("{before}{message}\n").as_bytes()).await?;
        let reply = replies.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut reply: Value = serde_json::from_str(&reply)?;
        reply["error"]["message"].as_str().map(io::Error::other).map_or(Ok(reply["result"].take()), Err)
    };
    let client = json!({"name": "sample-agent", "version": env!("CARGO_PKG_VERSION")});
    request("", "initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))
        .await?;
    request("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n", "tools/list", json!({})).await?;
    for (tool, mut arguments) in script() {
        report(SampleLine::Call { tool: tool.to_owned(), arguments: arguments.to_string() });
        connection.inspect(|&name| arguments["connection"] = json!(name));
        loop {
            let result = request("", "tools/call", json!({"name": tool, "arguments": arguments})).await?;
            let text = result["content"][0]["text"].as_str().unwrap_or_default().to_owned();
            if !text.starts_with(r#"{"error":"approval_timeout""#) {
                report(SampleLine::Answer { failed: result["isError"] == true, text });
                break;
            }
        }
    }
    Ok(())
}
