//! The guest's file system: the folders that it was given, under quotas. wasmtime keeps paths inside them.

mod descriptors;
mod folders;
mod quota;
mod scratch;
mod streams;

use wasmtime::Result;
use wasmtime::component::{HasData, Linker};
use wasmtime_wasi::filesystem::WasiFilesystemCtxView;
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};

pub use self::folders::Folders;
pub use self::scratch::Scratch;
use crate::guest::Guest;

/// wasmtime's file system, with our checks around it.
pub struct Files<'a> {
    inner: WasiFilesystemCtxView<'a>,
    folders: &'a mut Folders,
}

struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = Files<'a>;
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    fn files(guest: &mut Guest) -> Files<'_> {
        let inner = WasiFilesystemCtxView { ctx: guest.wasi.filesystem(), table: &mut guest.table };
        Files { inner, folders: &mut guest.folders }
    }
    preopens::add_to_linker::<_, HasFiles>(linker, files)?;
    types::add_to_linker::<_, HasFiles>(linker, files)
}
