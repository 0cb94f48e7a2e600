//! The HTTP clients. A name is looked up once, and the addresses that were checked are the ones dialled.

use std::error::Error;
use std::sync::OnceLock;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, redirect};

use super::address::may_lead_to;

#[derive(Debug, thiserror::Error)]
#[error("the name leads to an address that is not public")]
pub struct Prohibited;

struct Checked {
    allow_private: bool,
}

impl Resolve for Checked {
    fn resolve(&self, name: Name) -> Resolving {
        let allow_private = self.allow_private;
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            match found.iter().all(|address| may_lead_to(name.as_str(), address.ip(), allow_private)) {
                true => Ok(Box::new(found.into_iter()) as Addrs),
                false => Err(Prohibited.into()),
            }
        })
    }
}

/// Chooses the cryptography of every HTTPS client in this process.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a long C build")]
pub fn enable_tls() {
    rustls::crypto::ring::default_provider().install_default().ok();
}

/// It keeps no connection or cookie from one request for the next, uses no proxy and follows no redirect.
pub fn client(allow_private: bool) -> Result<&'static Client, &'static reqwest::Error> {
    static CLIENTS: [OnceLock<reqwest::Result<Client>>; 2] = [const { OnceLock::new() }; 2];
    let build = || {
        enable_tls();
        let builder =
            Client::builder().no_proxy().redirect(redirect::Policy::none()).pool_max_idle_per_host(0);
        builder.dns_resolver(Checked { allow_private }).build()
    };
    CLIENTS[usize::from(allow_private)].get_or_init(build).as_ref()
}

/// An error, and each that caused it.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}
