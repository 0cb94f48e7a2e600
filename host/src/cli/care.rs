//! `pxlab check`, `backup` and `restore`. They read a home's files directly, and need no supervisor.

use std::path::{Path, PathBuf};

use pxflow_core::Faults;
use pxflow_runtime::care::{self, Checked};

use super::{Done, terminal};
use crate::home;

pub fn check(folder: Option<PathBuf>) -> Done {
    let folder = folder.unwrap_or(home::folders()?.home);
    report(care::check(&folder)?, &format!("{} is sound", folder.display()))
}

pub fn backup(folder: &Path) -> Done {
    report(care::back_up(&home::folders()?.home, folder)?, &format!("Backed up to {}", folder.display()))
}

pub fn restore(folder: &Path) -> Done {
    let home = home::folders()?.home;
    report(care::restore(folder, &home)?, &format!("Restored to {}", home.display()))
}

fn report(Checked { objects, damage }: Checked, done: &str) -> Done {
    let mut faults = Faults::default();
    faults.extend(damage.into_iter().map(pxflow_core::Diagnostic::from));
    faults.or(())?;
    terminal::say(&format!("{done}: all {objects} objects match their digests."));
    Ok(true)
}
