//! A server's settings. Each is an option, a variable and a key of the file, and the first of those wins.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use pxflow_core::{Code, Diagnostic};
use pxflow_runtime::{Place, Shared};
use serde::Deserialize;

use crate::files;

macro_rules! settings {
    ($($(#[$about:meta])* $name:ident: $ty:ty, $variable:literal, $value:literal;)*) => {
        #[derive(Clone, Default, clap::Args, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Settings {
            /// A TOML file of these settings
            #[arg(long, env = "PXLAB_CONFIG", value_name = "FILE")]
            #[serde(skip)]
            config: Option<PathBuf>,
            $($(#[$about])* #[arg(long, env = $variable, hide_env_values = true, value_name = $value)] pub $name: Option<$ty>,)*
        }

        impl Settings {
            fn or(self, file: Self) -> Self {
                Self { config: None, $($name: self.$name.or(file.$name),)* }
            }
        }
    };
}

settings! {
    /// Where others reach the API, such as 0.0.0.0:8443
    listen: SocketAddr, "PXLAB_LISTEN", "ADDRESS";
    /// The server's certificate chain, as PEM
    tls_certificate: PathBuf, "PXLAB_TLS_CERTIFICATE", "FILE";
    /// Its private key, as PEM
    tls_key: PathBuf, "PXLAB_TLS_KEY", "FILE";
    /// Allow plain HTTP beyond this machine and under any name, because a proxy does the TLS
    behind_proxy: bool, "PXLAB_BEHIND_PROXY", "true|false";
    /// A PostgreSQL database that machines share, as postgres://USER:PASSWORD@HOST/NAME
    database: String, "PXLAB_DATABASE", "URL";
    /// The bucket that goes with it, as s3://BUCKET/PREFIX
    objects: String, "PXLAB_OBJECTS", "URL";
    /// Whether this server computes Runs, or leaves them all to workers [default: true]
    compute: bool, "PXLAB_COMPUTE", "true|false";
    /// The OpenID Connect provider whose tokens are accepted
    oidc_issuer: String, "PXLAB_OIDC_ISSUER", "URL";
    /// The audience that those tokens must name
    oidc_audience: String, "PXLAB_OIDC_AUDIENCE", "NAME";
    /// For each account [default: 1000]
    requests_per_second: NonZeroU32, "PXLAB_REQUESTS_PER_SECOND", "N";
    /// How long running Runs get to end after SIGTERM [default: 30]
    drain_seconds: u64, "PXLAB_DRAIN_SECONDS", "N";
    /// error, warn, info or debug [default: info]
    log: String, "PXLAB_LOG", "LEVEL";
}

pub fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::SchemaInvalid, message)
}

pub fn is_loopback_name(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// Whether nobody on the way can read what is sent there.
pub fn is_private_url(url: &str) -> bool {
    url.parse().is_ok_and(|url: ureq::http::Uri| {
        url.scheme_str() == Some("https") || url.host().is_some_and(is_loopback_name)
    })
}

impl Settings {
    /// With what its file adds, and checked.
    pub fn complete(&self) -> Result<Self, Diagnostic> {
        let read = |path: &Path| {
            let parsed = toml::from_slice(&files::read(path)?);
            // The line that it would quote may hold a password.
            parsed
                .map_err(|error: toml::de::Error| invalid(format!("{}: {}", path.display(), error.message())))
        };
        let all = self.clone().or(self.config.as_deref().map(read).transpose()?.unwrap_or_default());
        let is_open = all.listen.is_some_and(|address| !address.ip().is_loopback());
        let flaws = [
            (all.database.is_some() != all.objects.is_some(), "`database` and `objects` go together"),
            (
                all.tls_certificate.is_some() != all.tls_key.is_some(),
                "`tls_certificate` and `tls_key` go together",
            ),
            (
                all.oidc_issuer.is_some() != all.oidc_audience.is_some(),
                "`oidc_issuer` and `oidc_audience` go together",
            ),
            (
                all.oidc_issuer.as_deref().is_some_and(|url| !is_private_url(url)),
                "`oidc_issuer` must be an https URL",
            ),
            (
                all.compute == Some(false) && all.database.is_none(),
                "without a `database`, no worker could compute the Runs",
            ),
            (
                is_open && all.tls_key.is_none() && all.behind_proxy != Some(true),
                "tokens would cross the network in the clear; give `tls_certificate` and `tls_key`, or `behind_proxy`",
            ),
        ];
        flaws.into_iter().find(|(is_so, _)| *is_so).map_or(Ok(all), |(_, flaw)| Err(invalid(flaw)))
    }

    pub fn place(&self, home: &Path) -> Place {
        let shared = self
            .database
            .clone()
            .zip(self.objects.clone())
            .map(|(database, objects)| Shared { database, objects });
        Place { home: home.into(), shared }
    }
}
