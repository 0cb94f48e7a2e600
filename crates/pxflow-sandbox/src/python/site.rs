//! The folder that holds an environment's wheels, unpacked and with their bytecode.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::Digest;
use tokio::task::block_in_place;
use wasmtime::Result;

use super::folders::{Made, link_tree, unzip};
use super::interpreter::Interpreter;
use crate::{Image, Mount};

/// As in the runner's `preload.py`.
const GUEST_FOLDER: &str = "/site-packages";

#[derive(Clone)]
pub struct Site {
    pub key: Digest,
    pub mount: Mount,
    pub made: Made,
}

impl Site {
    /// `fetch` gives the file of a wheel that the cache lacks. None of the wheels' code is run.
    pub async fn open(
        interpreter: &Arc<Interpreter>,
        base: &Image,
        wheels: &[Digest],
        fetch: &(dyn Fn(Digest) -> Result<PathBuf> + Sync),
    ) -> Result<Self> {
        let (key, installation) = (Digest::of_json(&wheels), &interpreter.installation);
        let made = Made::at(installation.path("sites").join(key.hex()));
        let fill = async {
            for &digest in wheels {
                let wheel = Made::at(installation.path("wheels").join(digest.hex()));
                let files = wheel.folder.join("files");
                let unpack = async {
                    crate::compiled::create_folder(&files)?;
                    block_in_place(|| unzip(File::open(fetch(digest)?)?, &files, installed_place))?;
                    interpreter.precompile(base, &files, GUEST_FOLDER).await
                };
                wheel.ensure(|| true, || {}, unpack).await?;
                block_in_place(|| link_tree(&files, &made.folder.join("files")))?;
            }
            Ok(())
        };
        made.ensure(|| true, || {}, fill).await?;
        Ok(Self { key, mount: Mount::read_only(made.folder.join("files"), GUEST_FOLDER), made })
    }
}

/// A wheel's scripts, headers and the like have no place, and we make its bytecode ourselves.
fn installed_place(path: &Path) -> Option<PathBuf> {
    let mut parts = path.iter();
    if path.iter().any(|part| part == "__pycache__") {
        return None;
    }
    match parts.next()?.to_str()?.ends_with(".data") {
        true => parts
            .next()
            .filter(|scheme| *scheme == "purelib" || *scheme == "platlib")
            .map(|_| parts.collect()),
        false => Some(path.into()),
    }
}
