//! Finds or makes the image for a set of imports, and keeps their number bounded.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use pxflow_core::Digest;
use tokio::sync::OnceCell;
use wasmtime::Result;

use super::interpreter::Interpreter;
use super::site::Site;
use crate::{Image, compiled};

/// An open image keeps about 20 MB mapped.
const USUALLY_OPEN: NonZeroUsize = NonZeroUsize::new(16).unwrap();
const MAX_OPEN: NonZeroUsize = NonZeroUsize::new(64).unwrap();

pub struct Images {
    base: Image,
    base_modules: HashSet<String>,
    open: Mutex<Open>,
}

struct Open {
    images: LruCache<Digest, Arc<OnceCell<Image>>>,
    recent: LruCache<Digest, ()>,
}

impl Open {
    /// There is room for one more whenever an image is wanted again soon after it was closed.
    fn get(&mut self, key: Digest) -> Arc<OnceCell<Image>> {
        if self.recent.put(key, ()).is_some() && !self.images.contains(&key) {
            self.images.resize(self.images.cap().saturating_add(1).min(MAX_OPEN));
        }
        self.images.get_or_insert(key, Arc::default).clone()
    }
}

impl Images {
    pub fn open(interpreter: &Interpreter) -> Result<Self> {
        Ok(Self {
            base: interpreter.load_image(&interpreter.installation.path("base-image"))?,
            base_modules: serde_json::from_slice(&fs::read(
                interpreter.installation.path("base-modules.json"),
            )?)?,
            open: Mutex::new(Open { images: LruCache::new(USUALLY_OPEN), recent: LruCache::new(MAX_OPEN) }),
        })
    }

    /// The runner and the modules that it needs. It holds nothing of any owner's.
    pub fn base(&self) -> &Image {
        &self.base
    }

    pub async fn get(
        &self,
        interpreter: &Interpreter,
        owner: &str,
        site: Option<&Site>,
        imports: &[String],
    ) -> Image {
        let missing: BTreeSet<&str> =
            imports.iter().map(String::as_str).filter(|name| !self.base_modules.contains(*name)).collect();
        if missing.is_empty() {
            return self.base.clone();
        }
        let key = Digest::of_bytes(pxflow_core::json::compact(&(owner, site.map(|site| site.key), &missing)));
        let cell = self.open.lock().unwrap_or_else(PoisonError::into_inner).get(key);
        let image =
            cell.get_or_try_init(|| self.load_or_make(interpreter, key, site, Vec::from_iter(missing))).await;
        // An image only saves time: without it the call does its own importing.
        image.cloned().unwrap_or_else(|error| {
            tracing::warn!("cannot make an image with {imports:?}: {error:#}");
            self.base.clone()
        })
    }

    async fn load_or_make(
        &self,
        interpreter: &Interpreter,
        key: Digest,
        site: Option<&Site>,
        imports: Vec<&str>,
    ) -> Result<Image> {
        let folder = interpreter.installation.path("images");
        let path = folder.join(key.hex());
        if let Ok(image) = interpreter.load_image(&path) {
            compiled::mark_used(&path);
            return Ok(image);
        }
        let (_, memory) =
            interpreter.preload(&self.base, site.map(|site| site.mount.clone()), &imports).await?;
        compiled::make_room(&folder)?;
        tokio::task::block_in_place(|| interpreter.save_image(&path, &memory))
    }
}
