//! `pxlab prepare`: the one-time download and compile of an interpreter.

use std::path::{Path, PathBuf};

use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_runtime::{Authoring, science};

use super::progress::Spinner;
use super::{Done, context};
use crate::home;
use crate::pip::Pip;

#[derive(clap::Args)]
pub struct Arguments {
    /// The science interpreter too, which has numpy, scipy, pandas and matplotlib
    #[arg(long)]
    science: bool,
    /// Take it from this copy of its wheel, and not from the package index
    #[arg(long, value_name = "FILE", requires = "science")]
    from: Option<PathBuf>,
}

pub fn prepare(arguments: &Arguments) -> Done {
    if arguments.science {
        obtain_science(arguments.from.as_deref())?;
    }
    context::authoring(async |authoring| {
        authoring.prepare(false).await?;
        if arguments.science {
            authoring.prepare(true).await?;
        }
        Ok(true)
    })
}

/// Leaves the checked download in the cache, unless the interpreter is already there.
pub fn obtain_science(file: Option<&Path>) -> Result<(), Faults> {
    let cache = home::folders()?.cache;
    let keep = |file: &Path, name: &str| {
        science::keep_download(&cache, file).map_err(|error| {
            Diagnostic::new(
                Code::DependencyResolutionFailed,
                format!("{name} is not the science interpreter: {error:#}"),
            )
            .help("nothing was kept; get it again")
        })
    };
    match file {
        Some(file) => Ok(keep(file, &file.to_string_lossy())?),
        None if science::is_downloaded(&cache) || Authoring::is_prepared(&cache, true) => Ok(()),
        None => {
            let (pip, spinner) = (Pip::new(&context::python()?)?, Spinner::default());
            spinner.say("Downloading the science interpreter, once: 98 MB");
            Ok(keep(&pip.download(science::REQUIREMENT)?, "what the index sent")?)
        }
    }
}
