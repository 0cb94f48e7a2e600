//! Finds, starts and stops the supervisor of a home.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_runtime::Authoring;
use semver::Version;
use ureq::http::Method;

use super::http::{Connection, Failed, Payload, parse, whole};
use crate::home::{Address, Folders, Home, MEMORY_VARIABLE, NODE_CACHE_VARIABLE};
use crate::pip::PYTHON_VARIABLE;
use crate::protocol::{RELEASE, Status, broken};

/// A supervisor that is starting may first have to compile the interpreter.
const PATIENCE: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const IDLE_VARIABLE: &str = "PXLAB_IDLE_SECONDS";

pub(super) fn connect(folders: &Folders, program: &Path) -> Result<Connection, Faults> {
    let home = Home(&folders.home);
    if let Some(connection) = find(&home)?.filter(|connection| !is_older(&connection.status)) {
        return Ok(connection.compatible()?);
    }
    home.create()?;
    let turn = home.start_lock()?;
    turn.lock().map_err(|error| broken("wait for another client", error))?;
    let connection = match find(&home)? {
        Some(connection) if !is_older(&connection.status) || !stop_at(&home, &connection, true)? => {
            connection
        }
        _ => Connection::greet(start(folders, program)?)?,
    };
    Ok(connection.compatible()?)
}

/// `None` if no supervisor is running. This starts none.
pub fn status(folders: &Folders) -> Result<Option<Status>, Faults> {
    Ok(find(&Home(&folders.home))?.map(|connection| Status::clone(&connection.status)))
}

/// Returns the status that it had, once it has gone.
pub fn stop(folders: &Folders) -> Result<Option<Status>, Faults> {
    let home = Home(&folders.home);
    let Some(connection) = find(&home)? else { return Ok(None) };
    stop_at(&home, &connection, false)?;
    Ok(Some(Status::clone(&connection.status)))
}

/// Waits out a supervisor that is starting or leaving.
fn find(home: &Home<'_>) -> Result<Option<Connection>, Faults> {
    let started = Instant::now();
    while home.has_supervisor() {
        match home.address().map(Connection::greet) {
            Some(Ok(connection)) => return Ok(Some(connection)),
            Some(Err(failed)) if started.elapsed() > PATIENCE / 20 => return Err(failed.into()),
            _ if started.elapsed() > PATIENCE => return Err(unresponsive(home).into()),
            _ => std::thread::sleep(POLL_INTERVAL),
        }
    }
    Ok(None)
}

fn is_older(status: &Status) -> bool {
    matches!((Version::parse(&status.release), Version::parse(RELEASE)), (Ok(theirs), Ok(ours)) if theirs < ours)
}

/// Returns whether it has gone.
fn stop_at(home: &Home<'_>, connection: &Connection, only_if_idle: bool) -> Result<bool, Faults> {
    let (address, started) = (home.address(), Instant::now());
    match connection
        .send(Method::POST, &format!("/v1/stop?ifIdle={only_if_idle}"), Payload::Nothing)
        .and_then(whole)
    {
        Ok(answer) if parse::<serde_json::Value>(&answer)?["stopping"] == false => return Ok(false),
        Err(Failed::Refused(faults)) => return Err(faults),
        // It may be gone before its answer is out.
        Ok(_) | Err(Failed::Unreachable(_)) => {}
    }
    // A client that is waiting on a Run starts the next supervisor at once, under another address.
    while home.has_supervisor() && home.address().is_none_or(|now| Some(now) == address) {
        if started.elapsed() > PATIENCE {
            return Err(unresponsive(home).into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(true)
}

fn unresponsive(home: &Home<'_>) -> Diagnostic {
    broken("reach the supervisor", "it holds its home but does not answer")
        .help(format!("see {}", home.log_path().display()))
}

/// In a child of ours, which shows its progress here and takes its gigabytes with it.
pub fn prepare_science(folders: &Folders, program: &Path, python: &Path) -> Result<(), Diagnostic> {
    if Authoring::is_prepared(&folders.cache, true) {
        return Ok(());
    }
    let mut prepare = Command::new(program);
    prepare.args(["prepare", "--science"]).env("PXLAB_CACHE", &folders.cache).env(PYTHON_VARIABLE, python);
    match prepare
        .stdin(Stdio::null())
        .status()
        .map_err(|error| broken(format!("run {}", program.display()), error))?
    {
        ended if ended.success() => Ok(()),
        _ => Err(Diagnostic::new(
            Code::DependencyResolutionFailed,
            "the science interpreter could not be installed",
        )
        .help("`pxlab prepare --science` says why, and `--from FILE` installs it with no index")),
    }
}

/// Compiling in a child of ours shows its progress here, and leaves the supervisor's memory small.
/// If it fails, the supervisor tries too and reports why.
pub fn prepare(folders: &Folders, program: &Path) -> Result<(), Diagnostic> {
    if Authoring::is_prepared(&folders.cache, false) {
        return Ok(());
    }
    let ended =
        Command::new(program).arg("prepare").env("PXLAB_CACHE", &folders.cache).stdin(Stdio::null()).status();
    let ended = ended.map_err(|error| broken(format!("run {}", program.display()), error))?;
    ended.code().map(drop).ok_or_else(|| broken("compile the interpreter", ended))
}

fn start(folders: &Folders, program: &Path) -> Result<Address, Faults> {
    // What it would start works on the home's own ledger, where a revoked token would only seem revoked.
    if std::env::var_os("PXLAB_DATABASE").is_some_and(|url| !url.is_empty()) {
        let fault =
            crate::server::settings::invalid("PXLAB_DATABASE is set, and no server is running on this home");
        return Err(fault.help("start it with `pxlab serve`, or name one with PXLAB_URL").into());
    }
    let home = Home(&folders.home);
    let cannot_run = |error| broken(format!("run {}", program.display()), error);
    prepare(folders, program)?;
    home.withdraw();
    let log = File::create(home.log_path()).map_err(|error| broken("open the supervisor's log", error))?;
    let mut command = Command::new(program);
    command
        .args(["serve", "--supervisor"])
        .env_clear()
        .env("PXLAB_HOME", &folders.home)
        .env("PXLAB_CACHE", &folders.cache);
    // Windows cannot open a socket without SystemRoot.
    command.envs(
        [IDLE_VARIABLE, MEMORY_VARIABLE, NODE_CACHE_VARIABLE, "SystemRoot"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    command.current_dir(folders.home.ancestors().last().unwrap_or(&folders.home));
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP,
        );
    }
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log).spawn().map_err(cannot_run)?;
    let line = child.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
    // Unless someone waits for it, a supervisor that leaves stays a zombie of a long-lived notebook.
    std::thread::spawn(move || child.wait());
    line.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_else(|| {
        let log = std::fs::read_to_string(home.log_path()).unwrap_or_default();
        Err(broken("start the supervisor", format!("it ended at once: {}", log.trim())).into())
    })
}
