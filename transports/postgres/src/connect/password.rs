//! A password that a program prints, such as a cloud's short-lived token.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::{SpecError, stream};

/// Tokens last 15 minutes or more, but one may have come from the program's own cache.
const KEPT_FOR: Duration = Duration::from_secs(300);
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_BYTES: u64 = 64 << 10;

pub(super) struct PasswordCommand {
    program: String,
    arguments: Vec<String>,
    last: Mutex<Option<(String, Instant)>>,
}

impl PasswordCommand {
    pub(super) fn parse(line: &str) -> Result<Self, SpecError> {
        let unclear =
            || SpecError::new("password_command must be a program and its arguments, with every quote closed");
        let mut words = shlex::split(line).ok_or_else(unclear)?.into_iter();
        Ok(Self { program: words.next().ok_or_else(unclear)?, arguments: words.collect(), last: Mutex::default() })
    }

    /// The password, and whether it is an earlier run's. One that the server has `refused` is not given again unasked.
    pub(super) async fn password(&self, refused: Option<&str>) -> Result<(String, bool), String> {
        let mut last = self.last.lock().await;
        if let Some((password, since)) = &*last
            && since.elapsed() < KEPT_FOR
            && refused != Some(password)
        {
            return Ok((password.clone(), true));
        }
        let late = |_| format!("did not end within {} s", PATIENCE.as_secs());
        let password = timeout(PATIENCE, self.run()).await.map_err(late).flatten();
        let password = password.map_err(|why| format!("The password command {why}; try it in a terminal"))?;
        *last = Some((password.clone(), Instant::now()));
        Ok((password, false))
    }

    /// Nothing that it prints goes into an error, as that may hold the secret.
    async fn run(&self) -> Result<String, String> {
        let mut command = stream::background(&self.program);
        command.args(&self.arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("could not be started ({error})"))?;
        let mut output = String::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MOST_BYTES).read_to_string(&mut output).await.map_err(|_| "printed what is not UTF-8")?;
        }
        let status = child.wait().await.map_err(|error| format!("was lost ({error})"))?;
        match output.trim_start_matches('\u{feff}').lines().next() {
            _ if !status.success() => Err(format!("failed ({status})")),
            Some(password) if !password.is_empty() => Ok(password.to_owned()),
            _ => Err("printed no password".to_owned()),
        }
    }
}
