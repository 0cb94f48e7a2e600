//! The supervisor's life: it locks its home, serves, and leaves when it is not wanted.

mod guard;
mod oidc;
mod operation;
mod origin;
mod routes;
mod sessions;
pub mod settings;
mod studio;
mod tls;
mod wire;

use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::serve::ListenerExt;
use pxflow_core::{Diagnostic, Faults, PrincipalRef, json};
use pxflow_runtime::{Duty, Machine, Service, new_secret};
use tokio::net::TcpListener;
use tokio::sync::Notify;

use self::guard::{Activity, Rates};
use self::oidc::Provider;
use self::operation::openapi;
use self::origin::Entrance;
use self::sessions::Sessions;
pub use self::sessions::TICKET_LIFE;
use self::settings::Settings;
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
    provider: Option<Provider>,
    sessions: Sessions,
    rates: Rates,
    activity: Activity,
    is_leaving: AtomicBool,
    stop: Notify,
}

pub struct Options<'a> {
    /// Without it, the supervisor stays until it is stopped.
    pub idle_limit: Option<Duration>,
    pub machine: Machine,
    pub settings: Settings,
    /// Whether `settings.listen` serves only health and metrics.
    pub is_worker: bool,
    /// Called once requests are being accepted.
    pub ready: &'a dyn Fn(&Ready<'_>),
}

pub struct Ready<'a> {
    /// For the home's owner.
    pub address: &'a Address,
    /// For everyone else.
    pub url: Option<String>,
    pub has_administrator: bool,
}

/// Runs that have not ended stay in the ledger, and the next supervisor takes them up.
pub fn serve(folders: Folders, options: &Options<'_>) -> Result<(), Faults> {
    let home = Home(&folders.home);
    home.create()?;
    let lock = lock(&home)?;
    if options.settings.database.is_none() {
        home.check_unshared()?;
    }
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
    let settings = &options.settings;
    let duty = match settings.compute {
        Some(false) => Duty::ApiOnly,
        _ if settings.listen.is_some() || settings.database.is_some() => Duty::Server,
        _ => Duty::Personal,
    };
    let (local, local_address) = listen((Ipv4Addr::LOCALHOST, 0).into()).await?;
    let supervisor = Arc::new(Supervisor {
        service: Service::open(&settings.place(&folders.home), options.machine.clone(), duty, owner.clone())?,
        folders,
        address: Address { url: format!("http://{local_address}"), token: new_secret()? },
        owner,
        provider: settings
            .oidc_issuer
            .clone()
            .zip(settings.oidc_audience.clone())
            .map(|(issuer, audience)| Provider::new(issuer, audience)),
        sessions: Sessions::default(),
        rates: Rates::new(settings.requests_per_second.map_or(1000, Into::into)),
        activity: Activity::default(),
        is_leaving: false.into(),
        stop: Notify::new(),
    });

    let router = |entrance: Entrance, is_worker: bool| {
        let api = routes::router(supervisor.clone(), is_worker);
        entrance.guard(if is_worker { api } else { api.merge(studio::router()) })
    };
    tokio::spawn(axum::serve(local, router(Entrance::Loopback, false)).into_future());
    let mut url = None;
    if let Some(address) = settings.listen {
        let ((public, address), router) =
            (listen(address).await?, router(Entrance::of(settings), options.is_worker));
        match settings.tls_certificate.as_ref().zip(settings.tls_key.as_ref()) {
            Some((certificate, key)) => {
                tokio::spawn(axum::serve(tls::Tls::over(public, certificate, key)?, router).into_future())
            }
            None => tokio::spawn(axum::serve(public, router).into_future()),
        };
        url = Some(format!("{}://{address}", if settings.tls_key.is_some() { "https" } else { "http" }));
    }
    let home = Home(&supervisor.folders.home);
    if settings.database.is_some() {
        home.mark_shared()?;
    }
    home.publish(&supervisor.address)?;
    (options.ready)(&Ready {
        address: &supervisor.address,
        url,
        has_administrator: supervisor.service.has_administrator()?,
    });
    tokio::select! {
        () = supervisor.stop.notified() => {}
        () = terminated() => {}
        () = supervisor.idle(options.idle_limit) => {}
        // The folder may be a new home by now, whose address is not ours to withdraw.
        () = supervisor.homeless() => return Ok(()),
    }
    let drained = match duty {
        Duty::Personal => Ok(()),
        _ => supervisor.drain(Duration::from_secs(settings.drain_seconds.unwrap_or(30))).await,
    };
    home.withdraw();
    drained
}

async fn listen(
    address: SocketAddr,
) -> Result<(impl axum::serve::Listener<Addr = SocketAddr>, SocketAddr), Diagnostic> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (address, listener) = bound.map_err(|error| broken(format!("listen on {address}"), error))?;
    Ok((listener.tap_io(|connection| drop(connection.set_nodelay(true))), address))
}

impl Supervisor {
    fn is_ready(&self) -> bool {
        !self.is_leaving.load(Ordering::SeqCst) && self.service.check_ready().is_ok()
    }

    /// Requests that only wait are cut short, and their clients ask again.
    async fn drain(&self, grace: Duration) -> Result<(), Faults> {
        tracing::info!(active_runs = self.service.active_runs(), "draining");
        self.is_leaving.store(true, Ordering::SeqCst);
        self.service.retire(grace).await?;
        let started = Instant::now();
        while self.activity.requests() > 0 && started.elapsed() < grace.min(LOCK_PATIENCE) {
            tokio::time::sleep(WATCH_INTERVAL / 10).await;
        }
        Ok(())
    }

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

/// Serves for a client that started us. It reads one line: our address, or why there is none.
pub fn supervise(folders: Folders, machine: Machine, idle_limit: Duration) -> bool {
    // With a session of our own, neither the starter's Ctrl-C nor its closed terminal reaches us.
    #[cfg(unix)]
    rustix::process::setsid().ok();
    let tell =
        |started: Result<&Address, &Faults>| drop(writeln!(std::io::stdout(), "{}", json::compact(&started)));
    let options = Options {
        idle_limit: Some(idle_limit),
        machine,
        settings: Settings::default(),
        is_worker: false,
        ready: &|ready| tell(Ok(ready.address)),
    };
    serve(folders, &options).inspect_err(|faults| tell(Err(faults))).is_ok()
}
