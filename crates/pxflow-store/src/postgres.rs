//! The PostgreSQL driver. Each connection has a little executor of its own, so its callers can block.

use std::cell::{self, RefCell};
use std::collections::HashMap;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::maybe_done;
use futures_util::{FutureExt, TryStreamExt};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::runtime::Runtime;
use tokio::task::block_in_place;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{AsyncMessage, Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::sql::{Cell, Connection, Row, Sql, cells};
use crate::{Clock, Error, Result};

const MAX_DEFERRED: usize = 256;
const PATIENCE: Duration = Duration::from_secs(10);
/// Every query has an index, and plans are made once, perhaps while the tables are empty. A process that
/// freezes in a transaction must not keep its Project's turn.
const SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET plan_cache_mode = force_generic_plan; SET synchronous_commit = on; SET client_min_messages = error;
    SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '10s'";
const NOW: &str = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint";

/// Where a database is, and how to reach it.
#[derive(Clone)]
pub struct Address(Arc<(Config, MakeRustlsConnect)>);

impl Address {
    /// Unless `sslmode` says otherwise, only this machine is reached without TLS. TLS always checks the certificate.
    pub fn parse(url: &str) -> Result<Self> {
        let parsed = url.replace("sslmode=verify-full", "sslmode=require").parse::<Config>();
        let mut config =
            parsed.map_err(|error| Error::Invalid(format!("the database's URL: {}", why(&error)).into()))?;
        let is_here = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse().is_ok_and(|it: std::net::IpAddr| it.is_loopback())
            }
            #[cfg(unix)]
            Host::Unix(_) => true,
        };
        if config.get_ssl_mode() == SslMode::Prefer {
            let is_local = config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_here);
            config.ssl_mode(if is_local { SslMode::Disable } else { SslMode::Require });
        }
        config
            .application_name("pxlab")
            .connect_timeout(PATIENCE)
            .keepalives_idle(PATIENCE)
            .tcp_user_timeout(3 * PATIENCE);
        let tls = rustls::ClientConfig::with_platform_verifier().map_err(Error::unavailable)?;
        Ok(Self(Arc::new((config, MakeRustlsConnect::new(tls)))))
    }

    /// Calls `heard` for each hint, until the connection is lost.
    pub async fn listen(&self, heard: impl Fn()) -> Result<()> {
        let (client, mut connection) = self.0.0.connect(self.0.1.clone()).await?;
        let hear = async {
            while let Some(message) = std::future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(_) = message? {
                    heard();
                }
            }
            Ok(())
        };
        tokio::try_join!(client.batch_execute("LISTEN pxlab"), hear)?;
        Ok(())
    }
}

struct Link {
    client: Client,
    statements: HashMap<&'static str, Statement>,
}

type Answer = (Vec<tokio_postgres::Row>, u64);

pub struct Postgres {
    address: Address,
    executor: Option<Runtime>,
    link: RefCell<Option<Link>>,
    deferred: RefCell<Vec<(&'static str, Vec<Cell<'static>>)>>,
    is_in_transaction: cell::Cell<bool>,
    /// The database's time, and ours when we learnt it.
    time: cell::Cell<(i64, Instant)>,
    pub clock: Option<Clock>,
}

impl Postgres {
    pub fn open(address: &Address) -> Result<Self> {
        let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let (link, deferred, is_in_transaction, clock) = Default::default();
        let (executor, time) =
            (Some(executor.map_err(Error::unavailable)?), cell::Cell::new((0, Instant::now())));
        let opened =
            Self { address: address.clone(), executor, link, deferred, is_in_transaction, time, clock };
        opened.set_time().map(|()| opened)
    }

    fn set_time(&self) -> Result<()> {
        let now = self.first(NOW, &[])?.map_or(Ok(0), |mut row| row.integer())?;
        self.time.set((now, Instant::now()));
        Ok(())
    }

    /// Outside a transaction all that we send may be repeated, so a connection that was lost is made again.
    fn with_link<T>(&self, work: impl AsyncFn(&mut Link) -> Result<T, tokio_postgres::Error>) -> Result<T> {
        let link = &mut *self.link.borrow_mut();
        let attempts = async {
            if let Some(open) = link {
                match work(open).await {
                    Err(error) if is_lost(&error) && !self.is_in_transaction.get() => {}
                    done => return done,
                }
            }
            *link = None;
            let (client, connection) = self.address.0.0.connect(self.address.0.1.clone()).await?;
            tokio::spawn(connection);
            client.batch_execute(SETTINGS).await?;
            work(link.insert(Link { client, statements: HashMap::new() })).await
        };
        Ok(block_in_place(|| self.executor.as_ref().expect("only dropping takes it").block_on(attempts))?)
    }

    /// Sends what was deferred and then this, all before it waits for any answer.
    fn send(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<Answer> {
        let deferred = self.deferred.take();
        let all: Vec<_> = deferred
            .iter()
            .map(|(text, cells)| (*text, &cells[..]))
            .chain([(statement, parameters)])
            .collect();
        self.with_link(async |Link { client, statements }| {
            for (text, _) in &all {
                if !statements.contains_key(text) {
                    statements.insert(text, client.prepare(text).await?);
                }
            }
            let ask = async |text, cells: &[Cell<'_>]| {
                let mut stream = pin!(client.query_raw(&statements[text], cells).await?);
                let rows = stream.as_mut().try_collect().await?;
                Ok((rows, stream.rows_affected().unwrap_or(0)))
            };
            let mut asked: Vec<_> =
                all.iter().map(|(text, cells)| maybe_done(Box::pin(ask(*text, cells)))).collect();
            // The first poll of each is what sends it.
            asked.iter_mut().for_each(|one| one.now_or_never().unwrap_or(()));
            let mut last = Answer::default();
            for mut one in asked {
                (&mut one).await;
                last = Pin::new(&mut one).take_output().expect("it is done")?;
            }
            Ok(last)
        })
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.executor.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Sql for Postgres {
    fn execute(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<usize> {
        Ok(self.send(statement, parameters)?.1 as usize)
    }

    fn perform(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<()> {
        if !self.is_in_transaction.get() || self.deferred.borrow().len() >= MAX_DEFERRED {
            return self.send(statement, parameters).map(drop);
        }
        self.deferred.borrow_mut().push((statement, parameters.iter().map(Cell::owned).collect()));
        Ok(())
    }

    fn hint(&self) -> Result<()> {
        self.perform("NOTIFY pxlab", &[])
    }

    fn query(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<Vec<Row>> {
        let row = |row: &tokio_postgres::Row| {
            let cells = (0..row.len()).map(|column| cell(row, column));
            Ok(cells.collect::<Result<Vec<_>, _>>()?.into())
        };
        self.send(statement, parameters)?.0.iter().map(row).collect()
    }

    /// Text is ordered by its bytes, as in SQLite.
    fn script(&self, statements: &str) -> Result<()> {
        let statements = statements.replace(" TEXT", r#" TEXT COLLATE "C""#);
        self.send(NOW, &[])?;
        self.with_link(async |link| link.client.batch_execute(&statements).await)
    }

    fn now(&self) -> i64 {
        let (then, at) = self.time.get();
        self.clock.as_ref().map_or_else(|| then + at.elapsed().as_micros() as i64, |clock| clock())
    }
}

impl Connection for Postgres {
    /// With the lock, whatever a write has read still holds when it commits, as with SQLite's one writer.
    fn begin(&self, turn: &str) -> Result<()> {
        let lock = "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))";
        self.deferred.replace(vec![
            ("BEGIN", Vec::new()),
            (lock, Vec::from(cells![turn].each_ref().map(Cell::owned))),
        ]);
        let begun = self.set_time();
        // If it failed halfway, closing the connection ends whatever was begun.
        begun.inspect(|()| self.is_in_transaction.set(true)).inspect_err(|_| drop(self.link.take()))
    }

    fn commit(&self) -> Result<()> {
        // To commit a transaction that has failed is no error, but to ask anything of it is.
        self.perform("SELECT 1", &[])?;
        self.send("COMMIT", &[]).map(|_| self.is_in_transaction.set(false))
    }

    fn roll_back(&self) {
        self.deferred.take();
        if self.is_in_transaction.get() && self.send("ROLLBACK", &[]).is_err() {
            self.link.take();
        }
        self.is_in_transaction.set(false);
    }

    fn is_in_transaction(&self) -> bool {
        self.is_in_transaction.get()
    }
}

fn cell(row: &tokio_postgres::Row, column: usize) -> Result<Cell<'static>, tokio_postgres::Error> {
    Ok(match *row.columns()[column].type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(column)?.into(),
        Type::INT4 => row.try_get::<_, Option<i32>>(column)?.map(i64::from).into(),
        Type::BYTEA => {
            row.try_get::<_, Option<Vec<u8>>>(column)?.map_or(Cell::Null, |bytes| Cell::Bytes(bytes.into()))
        }
        _ => row.try_get::<_, Option<String>>(column)?.into(),
    })
}

impl ToSql for Cell<'_> {
    fn to_sql(
        &self,
        ty: &Type,
        out: &mut bytes::BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Cell::Null => Ok(IsNull::Yes),
            Cell::Integer(number) if *ty == Type::INT4 => i32::try_from(*number)?.to_sql(ty, out),
            Cell::Integer(number) => number.to_sql_checked(ty, out),
            Cell::Text(text) => text.to_sql_checked(ty, out),
            Cell::Bytes(bytes) => bytes.to_sql_checked(ty, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn is_lost(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_none_or(|error| error.severity() != "ERROR")
}

fn why(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        // Its detail may quote another's row.
        (Some(error), _) => error.message().into(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code().map(|state| state.code()) {
            // A NUL in some text, or a key that is too long for an index.
            Some("22021" | "54000") => {
                Self::Invalid(format!("the ledger cannot hold this: {}", why(&error)).into())
            }
            _ => Self::unavailable(format!("the database cannot be used: {}", why(&error))),
        }
    }
}
