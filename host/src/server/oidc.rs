//! Checks the tokens of one OpenID Connect provider, with the keys that it publishes.

use std::time::{Duration, Instant};

use jsonwebtoken::jwk::{Jwk, JwkSet};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use pxflow_core::{Diagnostic, Faults};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use super::guard::unknown;
use super::settings::is_private_url;
use crate::protocol::broken;

/// A key that the provider has withdrawn is believed for no longer.
const KEEP_KEYS: Duration = Duration::from_secs(600);
/// Tokens that name unknown keys cannot make us ask more often.
const ASK_EVERY: Duration = Duration::from_secs(2);

pub struct Provider {
    issuer: String,
    audience: String,
    /// The last answer, and when it came.
    keys: Mutex<Option<(Instant, Result<JwkSet, Diagnostic>)>>,
}

impl Provider {
    pub fn new(issuer: String, audience: String) -> Self {
        Self { issuer, audience, keys: Mutex::default() }
    }

    /// Whom the provider says the bearer is.
    pub async fn subject(&self, token: &str) -> Result<String, Faults> {
        #[derive(Deserialize)]
        struct Claims {
            sub: String,
        }
        let invalid = |error: jsonwebtoken::errors::Error| unknown().param("reason", error.to_string());
        let header = jsonwebtoken::decode_header(token).map_err(invalid)?;
        let key =
            DecodingKey::from_jwk(&self.key(&header.kid.ok_or_else(unknown)?).await?).map_err(invalid)?;
        // A published secret is no secret.
        if key.family() == AlgorithmFamily::Hmac {
            return Err(unknown().into());
        }
        let mut rules = Validation::new_for_family(key.family());
        rules.set_issuer(&[&self.issuer]);
        rules.set_audience(&[&self.audience]);
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        rules.validate_nbf = true;
        Ok(jsonwebtoken::decode::<Claims>(token, &key, &rules).map_err(invalid)?.claims.sub)
    }

    async fn key(&self, id: &str) -> Result<Jwk, Diagnostic> {
        let mut known = self.keys.lock().await;
        let is_good = |(at, keys): &(Instant, Result<JwkSet, _>)| {
            at.elapsed()
                < if keys.as_ref().is_ok_and(|keys| keys.find(id).is_some()) { KEEP_KEYS } else { ASK_EVERY }
        };
        let last = known.take().filter(is_good).unwrap_or_else(|| {
            let keys = tokio::task::block_in_place(|| self.fetch_keys());
            (Instant::now(), keys)
        });
        known.insert(last).1.as_ref().map_err(Clone::clone)?.find(id).cloned().ok_or_else(unknown)
    }

    fn fetch_keys(&self) -> Result<JwkSet, Diagnostic> {
        #[derive(Deserialize)]
        struct Discovery {
            issuer: String,
            jwks_uri: String,
        }
        let found: Discovery =
            fetch(&format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/')))?;
        match found.issuer == self.issuer && is_private_url(&found.jwks_uri) {
            true => fetch(&found.jwks_uri),
            false => Err(broken("use the identity provider", "it names another issuer, or keys without TLS")),
        }
    }
}

fn fetch<T: DeserializeOwned>(url: &str) -> Result<T, Diagnostic> {
    let agent = pxflow_runtime::https().timeout_global(Some(Duration::from_secs(10))).build().new_agent();
    let bytes = agent.get(url).call().and_then(|answer| answer.into_body().read_to_vec());
    let read = bytes
        .map_err(|error| error.to_string())
        .and_then(|bytes| serde_json::from_slice(&bytes).map_err(|error| error.to_string()));
    read.map_err(|error| broken("ask the identity provider", error))
}
