mod agent;
mod database;
mod ide;

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub(crate) use agent::Agent;
pub(crate) use database::{Db, Session};
pub(crate) use ide::{Ide, SHOP, audit_lines};
use proptest::test_runner::{Config, RngSeed};

pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until the probe gives something.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// For cases that mostly wait, as every approval does until it is armed.
pub(crate) fn in_parallel<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let test = &test;
    std::thread::scope(|scope| cases.into_iter().for_each(|case| drop(scope.spawn(move || test(case)))));
}

pub(crate) fn ide99() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ide99"))
}

pub(crate) fn run_with_input(command: &mut Command, input: impl Into<Vec<u8>>) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    std::thread::spawn(move || stdin.write_all(&input));
    child.wait_with_output().unwrap()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(99), ..Config::default() }
}

#[track_caller]
pub(crate) fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in: {text}");
}
