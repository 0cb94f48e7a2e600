//! The supervisor's life: it locks its home, serves on loopback, and leaves when it is not wanted.

mod guard;
mod routes;
mod wire;

use std::fs::File;
use std::io::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::serve::ListenerExt;
use pxflow_core::{Diagnostic, Faults, PrincipalRef, json};
use pxflow_runtime::{Machine, Service};
use tokio::net::TcpListener;
use tokio::sync::Notify;

use self::guard::Activity;
use crate::home::{Address, Folders, Home};
use crate::protocol::broken;

const WATCH_INTERVAL: Duration = Duration::from_millis(250);
/// Clients hold the lock for an instant to see whether it is taken.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub struct Supervisor {
    service: Arc<Service>,
    folders: Folders,
    address: Address,
    /// Whoever has the token.
    owner: PrincipalRef,
    activity: Activity,
    stop: Notify,
}

pub struct Options<'a> {
    /// Without it, the supervisor stays until it is stopped.
    pub idle_limit: Option<Duration>,
    pub machine: Machine,
    /// Called once requests are being accepted.
    pub ready: &'a dyn Fn(&Address),
}

/// Runs that have not ended stay in the ledger, and the next supervisor takes them up.
pub fn serve(folders: Folders, options: &Options<'_>) -> Result<(), Faults> {
    let home = Home(&folders.home);
    home.create()?;
    let lock = lock(&home)?;
    home.withdraw();
    raise_open_files();
    let executor = pxflow_runtime::executor().map_err(|error| broken("start threads", error))?;
    let served = executor.block_on(serve_until_unwanted(folders, options));
    executor.shutdown_timeout(Duration::from_secs(2));
    // Only the end of the process releases the home, so a client that sees it free knows we are gone.
    std::mem::forget(lock);
    served
}

/// Every running guest may hold hundreds, and the usual soft limit is 1,024 in all.
fn raise_open_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
        // macOS refuses more than this, whatever its hard limit says.
        let fallback = Rlimit { current: Some(10_240), maximum };
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })
            .or_else(|_| setrlimit(Resource::Nofile, fallback))
            .ok();
    }
}

fn lock(home: &Home<'_>) -> Result<File, Diagnostic> {
    let (lock, started) = (home.supervisor_lock()?, Instant::now());
    while let Err(error) = lock.try_lock() {
        if started.elapsed() > LOCK_PATIENCE {
            return Err(broken(format!("lock {}", home.0.display()), error)
                .help("it has a supervisor; see `pxlab status`"));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(lock)
}

async fn serve_until_unwanted(folders: Folders, options: &Options<'_>) -> Result<(), Faults> {
    let owner = PrincipalRef::from("principal_local".to_owned());
    let service = Service::open(&folders.home, options.machine.clone(), owner.clone())?;
    let cannot_listen = |error| broken("listen on loopback", error);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot_listen)?;
    let address = Address {
        url: format!("http://{}", listener.local_addr().map_err(cannot_listen)?),
        token: new_token()?,
    };
    let supervisor = Arc::new(Supervisor {
        service,
        folders,
        address,
        owner,
        activity: Activity::default(),
        stop: Notify::new(),
    });

    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes::router(supervisor.clone())).into_future());
    let home = Home(&supervisor.folders.home);
    home.publish(&supervisor.address)?;
    (options.ready)(&supervisor.address);
    tokio::select! {
        () = supervisor.stop.notified() => {}
        () = terminated() => {}
        () = supervisor.idle(options.idle_limit) => {}
        // The folder may be a new home by now, whose address is not ours to withdraw.
        () = supervisor.homeless() => return Ok(()),
    }
    home.withdraw();
    Ok(())
}

impl Supervisor {
    async fn idle(&self, limit: Option<Duration>) {
        let Some(limit) = limit else { return std::future::pending().await };
        while self.activity.quiet_for() < limit {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if self.service.active_runs() > 0 {
                drop(self.activity.begin());
            }
        }
    }

    async fn homeless(&self) {
        while Home(&self.folders.home).address().as_ref() == Some(&self.address) {
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        };
    }
    tokio::signal::ctrl_c().await.ok();
}

fn new_token() -> Result<String, Diagnostic> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| broken("make a token", error))?;
    Ok(hex::encode(bytes))
}

/// Serves for a client that started us. It reads one line: our address, or why there is none.
pub fn supervise(folders: Folders, machine: Machine, idle_limit: Duration) -> bool {
    // With a session of our own, neither the starter's Ctrl-C nor its closed terminal reaches us.
    #[cfg(unix)]
    rustix::process::setsid().ok();
    let tell =
        |started: Result<&Address, &Faults>| drop(writeln!(std::io::stdout(), "{}", json::compact(&started)));
    let options = Options { idle_limit: Some(idle_limit), machine, ready: &|address| tell(Ok(address)) };
    serve(folders, &options).inspect_err(|faults| tell(Err(faults))).is_ok()
}
