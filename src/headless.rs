//! `ide99 --demo --headless`: the demo where there is no display.

use std::process::Stdio;

use anyhow::Context;
use ide99_cluster::{Cluster, DEMO_DATABASE};
use ide99_core::{clip, visible};
use ide99_mcp::SampleLine;
use tokio::process::Command;

pub(crate) fn run() -> anyhow::Result<()> {
    println!("Starting a throwaway PostgreSQL with a sample shop…");
    let cluster = Cluster::demo()?;
    let profile = tempfile::tempdir()?;
    let program = std::env::current_exe()?;
    let ide99 = || {
        let mut command = Command::new(&program);
        command.arg("--profile").arg(profile.path()).kill_on_drop(true);
        command
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        println!("A sample agent talks to `ide99 serve --read-only`. With no window to ask in, only reads run.");
        let mut server = ide99();
        server.args(["serve", "--read-only", &cluster.url(DEMO_DATABASE)]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = server.spawn()?;
        let (input, output) = server.stdout.take().zip(server.stdin.take()).context("the server has no pipes")?;
        ide99_mcp::play_sample(input, output, None, |line| match line {
            SampleLine::Call { tool, arguments } => println!("\n→ {tool} {arguments}"),
            SampleLine::Answer { text, .. } => println!("← {}", visible(&clip(&text, 900))),
        })
        .await?;
        server.wait().await?;
        println!("\nThe audit log:");
        for action in ["show", "verify"] {
            anyhow::ensure!(ide99().args(["audit", action]).status().await?.success(), "audit {action} failed");
        }
        Ok(())
    })
}
