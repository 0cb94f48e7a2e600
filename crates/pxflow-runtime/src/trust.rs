//! The installation as its own trust authority: its trust store, its root key and its revocation list.
//!
//! The files are read for every check, so an operator who keeps the root key offline can put a new list there.

use std::sync::Arc;

use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef};
use pxflow_package::{
    Distrust, MAX_WINDOW_SECONDS, PrivateKey, PublicKey, RevocationList, Trust, TrustStore,
};
use serde::{Deserialize, Serialize};

use crate::Service;
use crate::service::lock;

const ROOT_KEY: &str = "root.key";

/// The last files that were found sound, and what they said. Holding its lock orders every change to them.
pub type TrustCache = Option<([Vec<u8>; 2], Arc<Trust>)>;

/// All that verifying a package needs. None of it is secret.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustView {
    #[schemars(with = "serde_json::Value")]
    pub store: TrustStore,
    #[schemars(with = "serde_json::Value")]
    pub list: Option<RevocationList>,
    pub highest_sequence: u64,
}

impl TrustView {
    pub fn trust(self) -> Result<Trust, Diagnostic> {
        Trust::new(self.store, self.list, unix_now(), self.highest_sequence)
    }

    /// The next list, with `revoked` added to it.
    pub fn next_list(
        &self,
        root: &PrivateKey,
        revoked: Option<Digest>,
    ) -> Result<RevocationList, Diagnostic> {
        let list = self
            .list
            .as_ref()
            .ok_or_else(|| untrusted("the revocation list is missing", Distrust::ListMissing.as_str()))?;
        match revoked {
            Some(key_id) => list.revoke(key_id, root, unix_now(), self.highest_sequence),
            None => list.renew(root, unix_now(), self.highest_sequence),
        }
    }
}

pub fn unix_now() -> u64 {
    jiff::Timestamp::now().as_second().max(0) as u64
}

fn untrusted(why: &str, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::PackageUntrusted, why)
        .param("reason", reason)
        .help("restore the `trust` folder of PXLAB_HOME from a backup")
}

impl Service {
    pub fn trust_view(&self) -> Result<TrustView, Faults> {
        let _turn = (lock(&self.trust), self.store.trust_turn()?);
        Ok(self.current_view()?)
    }

    /// Returns whether the key is new.
    pub async fn trust_key(&self, principal: &PrincipalRef, key: &[u8]) -> Result<bool, Faults> {
        let (officer, key) = (self.authorizer.authorize_installation(principal)?, PublicKey::decode(key)?);
        let (detail, is_new) =
            (serde_json::json!({"keyId": key.id(), "publisher": key.publisher()}), self.add_key(key)?);
        Ok(self.store.audit(&officer, "trust.add", detail).await.map(|()| is_new)?)
    }

    fn add_key(&self, key: PublicKey) -> Result<bool, Faults> {
        let _turn = (lock(&self.trust), self.store.trust_turn()?);
        let TrustView { mut store, list, .. } = self.current_view()?;
        if list.is_some_and(|list| list.revoked().contains(&key.id())) {
            let fault = Diagnostic::new(
                Code::PackageUntrusted,
                "this key has been revoked, and that is never undone",
            );
            return Err(fault
                .param("reason", Distrust::RevokedKey.as_str())
                .help("ask the publisher for a new key")
                .into());
        }
        let is_new = store.add(key)?;
        self.store.trust_file(TrustStore::FILE_NAME).write(&store.encode())?;
        Ok(is_new)
    }

    /// Signs the next list with the root key, and revokes a key in it if one is given.
    pub async fn sign_revocations(
        &self,
        principal: &PrincipalRef,
        revoked: Option<Digest>,
    ) -> Result<(), Faults> {
        self.change_list(principal, |view| {
            let offline = || {
                Diagnostic::new(Code::PermissionDenied, "the root key is kept offline")
                    .help("pass its file with `--root`")
            };
            view.next_list(&self.root_key()?.ok_or_else(offline)?, revoked)
        })
        .await
    }

    /// Takes a list that was signed elsewhere.
    pub async fn replace_revocations(&self, principal: &PrincipalRef, list: &[u8]) -> Result<(), Faults> {
        self.check_administrator(principal)?;
        let list = RevocationList::decode(list)?;
        self.change_list(principal, |view| {
            // Two lists with one number could each lack what the other revoked.
            Trust::new(view.store.clone(), Some(list.clone()), unix_now(), view.highest_sequence + 1)
                .map(|_| list)
        })
        .await
    }

    async fn change_list(
        &self,
        principal: &PrincipalRef,
        next: impl FnOnce(&TrustView) -> Result<RevocationList, Diagnostic>,
    ) -> Result<(), Faults> {
        let officer = self.authorizer.authorize_installation(principal)?;
        let (noted, list) = {
            let _turn = (lock(&self.trust), self.store.trust_turn()?);
            let list = next(&self.current_view()?)?;
            (self.keep_list(&list)?, list)
        };
        noted.await?;
        let detail = serde_json::json!({"sequence": list.sequence(), "revoked": list.revoked()});
        Ok(self.store.audit(&officer, "trust.revocations", detail).await?)
    }

    pub(crate) fn trust(&self) -> Result<Arc<Trust>, Diagnostic> {
        let mut cache = lock(&self.trust);
        let files = || {
            Ok::<_, Diagnostic>(
                [self.trust_bytes(TrustStore::FILE_NAME)?, self.trust_bytes(RevocationList::FILE_NAME)?]
                    .map(Option::unwrap_or_default),
            )
        };
        let now = files()?;
        if let Some((_, trust)) = cache
            .as_ref()
            .filter(|(then, trust)| *then == now && !is_due(trust.list()) && self.is_newest(trust.list()))
        {
            return Ok(trust.clone());
        }
        let _turn = self.store.trust_turn()?;
        let trust = Arc::new(self.current_view()?.trust()?);
        // The write is queued at once, and nothing here waits on it.
        drop(self.store.note_revocation_sequence(trust.list().sequence()));
        Ok(cache.insert((files()?, trust)).1.clone())
    }

    fn is_newest(&self, list: &RevocationList) -> bool {
        self.store.revocation_sequence().is_ok_and(|highest| list.sequence() >= highest)
    }

    fn trust_bytes(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        Ok(self.store.trust_file(name).read()?)
    }

    fn decoded<T>(
        &self,
        name: &str,
        decode: impl FnOnce(&[u8]) -> Result<T, Faults>,
    ) -> Result<Option<T>, Diagnostic> {
        let damaged = |faults: Faults| {
            untrusted(&format!("{name} is damaged: {}", faults[0].message), "trust-file-damaged")
        };
        self.trust_bytes(name)?.map(|bytes| decode(&bytes).map_err(damaged)).transpose()
    }

    fn root_key(&self) -> Result<Option<PrivateKey>, Diagnostic> {
        self.decoded(ROOT_KEY, PrivateKey::decode)
    }

    fn keep_list(
        &self,
        list: &RevocationList,
    ) -> Result<impl Future<Output = pxflow_store::Result<()>> + use<>, Diagnostic> {
        self.store.trust_file(RevocationList::FILE_NAME).write(&list.encode())?;
        Ok(self.store.note_revocation_sequence(list.sequence()))
    }

    /// Founds the authority on first use, and renews a list that is getting old if the root key is here.
    fn current_view(&self) -> Result<TrustView, Diagnostic> {
        let highest_sequence = self.store.revocation_sequence()?;
        let store = match self.decoded(TrustStore::FILE_NAME, TrustStore::decode)? {
            Some(store) => store,
            // Starting again would forget every revocation.
            None if highest_sequence > 0 => {
                return Err(untrusted("the trust store is missing", "trust-file-damaged"));
            }
            None => self.found_authority()?,
        };
        let mut view = TrustView {
            store,
            list: self.decoded(RevocationList::FILE_NAME, RevocationList::decode)?,
            highest_sequence,
        };
        if let (true, Some(root)) = (view.list.as_ref().is_some_and(is_due), self.root_key()?) {
            let renewed = view.next_list(&root, None)?;
            drop(self.keep_list(view.list.insert(renewed))?);
        }
        Ok(view)
    }

    /// The store is written last, so that an interrupted start is simply made again.
    fn found_authority(&self) -> Result<TrustStore, Diagnostic> {
        let root = PrivateKey::generate("root".parse()?)?;
        let (store, list) = (TrustStore::new(root.public()), RevocationList::new(&root, unix_now()));
        for (name, bytes) in [
            (ROOT_KEY, root.encode()),
            (RevocationList::FILE_NAME, list.encode()),
            (TrustStore::FILE_NAME, store.encode()),
        ] {
            self.store.trust_file(name).write(&bytes)?;
        }
        Ok(store)
    }
}

fn is_due(list: &RevocationList) -> bool {
    unix_now() + MAX_WINDOW_SECONDS / 3 > list.not_after()
}
