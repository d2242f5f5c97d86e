use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{PATIENCE, ide99};

/// An MCP client that can also send what no SDK would.
pub(crate) struct Agent {
    output: Box<dyn Write + Send>,
    input: Receiver<Value>,
    /// Messages that came while another was awaited.
    pub unread: Vec<Value>,
    last_id: u64,
    socket: Option<UnixStream>,
    pub child: Option<Child>,
    /// The profile of a server that this agent started.
    pub profile: Option<TempDir>,
}

impl Agent {
    fn over(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Self {
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let _ = BufReader::new(input)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()));
        });
        Self {
            output: Box::new(output),
            input: messages,
            unread: Vec::new(),
            last_id: 0,
            socket: None,
            child: None,
            profile: None,
        }
    }

    /// Before any handshake.
    pub(crate) fn dial(path: &Path) -> Self {
        let socket = UnixStream::connect(path).unwrap();
        let mut agent = Self::over(socket.try_clone().unwrap(), socket.try_clone().unwrap());
        agent.socket = Some(socket);
        agent
    }

    /// Before any handshake.
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut agent = Self::over(child.stdout.take().unwrap(), child.stdin.take().unwrap());
        agent.child = Some(child);
        agent
    }

    pub(crate) fn serve(url: &str) -> Self {
        Self::serve_with(url, &[])
    }

    pub(crate) fn serve_with(url: &str, flags: &[&str]) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut serve = ide99();
        // A zone that no server has, to show that the machine's plays no part.
        serve.env("TZ", "Pacific/Chatham").arg("--profile").arg(profile.path()).args(["serve", "--read-only"]);
        let mut agent = Self::spawn(serve.args(flags).arg(url)).greet();
        agent.profile = Some(profile);
        agent
    }

    pub(crate) fn greet(mut self) -> Self {
        assert_eq!(self.initialize("2025-11-25")["result"]["serverInfo"]["name"], "ide99");
        self.notify("notifications/initialized", json!({}));
        self
    }

    pub(crate) fn initialize(&mut self, version: &str) -> Value {
        let client = json!({"name": "test-agent", "version": "1"});
        self.request("initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}))
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.output.write_all(bytes.as_ref()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.write(format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(format!("{}\n", json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})));
        self.last_id
    }

    #[track_caller]
    pub(crate) fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&wanted) {
                return self.unread.remove(at);
            }
            self.unread.push(self.input.recv_timeout(PATIENCE).expect("the server's next message"));
        }
    }

    pub(crate) fn has_reply(&mut self, id: u64) -> bool {
        self.unread.extend(self.input.try_iter());
        self.unread.iter().any(|message| message["id"] == id)
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.receive(|message| message["id"] == id)
    }

    pub(crate) fn start(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The call's one text block, parsed.
    #[track_caller]
    pub(crate) fn finish(&mut self, id: u64) -> Value {
        let reply = self.receive(|message| message["id"] == id);
        let [block] = &reply["result"]["content"].as_array().unwrap_or_else(|| panic!("{reply}"))[..] else {
            panic!("{reply}")
        };
        let result: Value = serde_json::from_str(block["text"].as_str().unwrap()).unwrap();
        assert_eq!(reply["result"]["isError"] == true, result.get("error").is_some(), "{reply}");
        result
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.start(tool, arguments);
        self.finish(id)
    }

    #[track_caller]
    pub(crate) fn query(&mut self, sql: &str) -> Value {
        self.call("db_query_readonly", json!({"sql": sql}))
    }

    /// The first cell.
    #[track_caller]
    pub(crate) fn value(&mut self, sql: &str) -> String {
        let result = self.query(sql);
        result["rows"][0][0].as_str().unwrap_or_else(|| panic!("{result}")).to_owned()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if let Some(socket) = &self.socket {
            let _ = socket.shutdown(Shutdown::Both);
        }
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
