//! MCP's framing: one JSON message a line.

use ide99_core::Failure;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use crate::pact;

/// Room for 1 MiB of SQL with every character escaped.
const MAX_LINE_BYTES: u64 = 8 << 20;
pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;

pub(crate) enum Line {
    Message(Vec<u8>),
    /// `note` tells the server of it, for the log.
    TooLong {
        note: Vec<u8>,
        reply: Vec<u8>,
    },
}

pub(crate) struct Lines<R> {
    reader: BufReader<R>,
    in_long_line: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), in_long_line: false }
    }

    /// The next line that is not blank, ending in a line feed. `None` at the end of the stream.
    pub(crate) async fn next(&mut self) -> Option<Line> {
        loop {
            let mut line = Vec::new();
            let limit = if self.in_long_line { 64 << 10 } else { MAX_LINE_BYTES };
            let length =
                (&mut self.reader).take(limit).read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
            let is_cut = length as u64 == limit && !line.ends_with(b"\n");
            if std::mem::replace(&mut self.in_long_line, is_cut) {
                continue;
            }
            if is_cut {
                let message = "The message is over the limit of 8 MiB (1 MiB of SQL). Nothing ran.";
                let reply = error_line(&leading_id(&line), INVALID_REQUEST, message);
                return Some(Line::TooLong { note: pact::unread(leading_tool(&line).unwrap_or_default()), reply });
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                return Some(Line::Message([text, b"\n"].concat()));
            }
        }
    }
}

/// The id of a message that is cut short, if it comes before the parameters.
fn leading_id(start: &[u8]) -> Value {
    let params = start.windows(9).take(256).position(|window| window == br#""params":"#);
    let head = params.and_then(|at| serde_json::from_slice::<Value>(&[&start[..at], br#""":0}"#].concat()).ok());
    head.map_or(Value::Null, |mut head| head["id"].take())
}

/// The same for the tool's name, if it comes before the arguments.
fn leading_tool(start: &[u8]) -> Option<&str> {
    let name = start.windows(6).take(512).position(|window| window == br#""name""#)?;
    str::from_utf8(start[name + 6..].split(|byte| *byte == b'"').nth(1)?).ok().filter(|name| name.len() < 100)
}

/// The parts of a message that routing needs.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Head<'a> {
    pub id: Value,
    pub method: Option<String>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

impl<'a> Head<'a> {
    /// The error is the reply that the line gets.
    pub(crate) fn parse(line: &'a [u8]) -> Result<Self, Vec<u8>> {
        let refuse = |code, message: &str| error_line(&Value::Null, code, message);
        match serde_json::from_slice(line) {
            Ok(head) if line.starts_with(b"{") => Ok(head),
            Err(error) if !error.is_data() => Err(refuse(PARSE_ERROR, &format!("Malformed JSON: {error}"))),
            _ => Err(refuse(INVALID_REQUEST, "Send one JSON-RPC object a line; only revision 2025-03-26 has batches")),
        }
    }

    /// Null if there is none.
    pub(crate) fn param(&self, name: &str) -> Value {
        let params = self.params.and_then(|params| serde_json::from_str::<Value>(params.get()).ok());
        params.and_then(|mut params| params.get_mut(name).map(Value::take)).unwrap_or_default()
    }

    pub(crate) fn is_request(&self) -> bool {
        self.method.is_some() && !self.id.is_null()
    }

    pub(crate) fn has_valid_id(&self) -> bool {
        self.id.is_string() || self.id.is_i64()
    }

    pub(crate) fn is_call(&self) -> bool {
        self.is_request() && self.method.as_deref() == Some("tools/call")
    }
}

pub(crate) fn error_line(id: &Value, code: i32, message: &str) -> Vec<u8> {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})).into_bytes()
}

/// The reply to a request that never reached a server. Both eras of the protocol accept it.
pub(crate) fn failure_line(id: &Value, is_call: bool, failure: &Failure) -> Vec<u8> {
    if !is_call {
        return error_line(id, -32000, &failure.message);
    }
    let content = json!([{"type": "text", "text": failure.to_json()}]);
    let result = json!({"resultType": "complete", "content": content, "isError": true});
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "result": result})).into_bytes()
}
