//! `pxlab check`, `backup` and `restore`. They read the data directly, and need no supervisor.

use std::path::{Path, PathBuf};

use pxflow_core::Faults;
use pxflow_runtime::Place;
use pxflow_runtime::care::{self, Checked};

use super::{Done, context, terminal};
use crate::home;
use crate::server::settings::{Settings, invalid};

/// With its name for a person.
fn place(settings: &Settings) -> Result<(Place, String), Faults> {
    let place = settings.complete()?.place(&home::folders()?.home);
    pxflow_runtime::enable_tls();
    match place.shared {
        Some(_) => Ok((place, "the database".into())),
        None if context::is_remote()? => {
            Err(invalid("this works on the data itself, and not through PXLAB_URL")
                .help("run it on the server's machine, or give `--database` and `--objects`")
                .into())
        }
        None => {
            home::Home(&place.home).check_unshared()?;
            Ok((place.clone(), place.home.display().to_string()))
        }
    }
}

pub fn check(backup: Option<PathBuf>, settings: &Settings) -> Done {
    let (place, name) =
        backup.map_or_else(|| place(settings), |it| Ok((it.as_path().into(), it.display().to_string())))?;
    report(care::check(&place)?, &format!("{name} is sound"))
}

pub fn backup(folder: &Path, settings: &Settings) -> Done {
    report(care::back_up(&place(settings)?.0, folder)?, &format!("Backed up to {}", folder.display()))
}

pub fn restore(folder: &Path, settings: &Settings) -> Done {
    let (place, name) = place(settings)?;
    report(care::restore(folder, &place)?, &format!("Restored to {name}"))
}

fn report(Checked { objects, damage }: Checked, done: &str) -> Done {
    let mut faults = Faults::default();
    faults.extend(damage.into_iter().map(pxflow_core::Diagnostic::from));
    faults.or(())?;
    terminal::say(&format!("{done}: all {objects} objects match their digests."));
    Ok(true)
}
