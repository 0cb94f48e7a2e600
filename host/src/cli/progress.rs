//! Shows that work is going on: the one-time compile, and a Run's Nodes.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pxflow_core::run::Run;
use pxflow_runtime::Progress;

use super::terminal;

fn spinner() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

/// A spinner on a terminal, and a line for each step elsewhere.
#[derive(Default)]
pub struct Spinner(OnceLock<ProgressBar>);

impl Spinner {
    /// `None` ends it.
    pub fn show(&self, progress: Option<Progress>) {
        let step = match progress {
            Some(Progress::WaitingForAnotherProcess) => "waiting for another process that is doing so",
            Some(Progress::CompilingInterpreter) => "[1/3] compiling the interpreter",
            Some(Progress::CompilingLibrary) => "[2/3] compiling the standard library",
            Some(Progress::SavingImage) => "[3/3] saving a memory image",
            None => return self.0.get().into_iter().for_each(ProgressBar::finish_and_clear),
        };
        let (message, bar) =
            (format!("Setting up the Python sandbox, once: {step}"), self.0.get_or_init(spinner));
        match bar.is_hidden() {
            true => terminal::say(&message),
            false => bar.set_message(message),
        }
    }
}

/// What a Run's Nodes report, on a terminal, until this is dropped.
#[derive(Default)]
pub struct Reports(OnceLock<ProgressBar>);

impl Reports {
    /// How long to wait for the Run before looking again.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    pub fn show(&self, run: &Run) {
        let reports = run
            .progress
            .iter()
            .map(|report| format!("{} {:.0}% {}", report.node_key, report.fraction * 100.0, report.message));
        let line = [run.state.to_string()].into_iter().chain(reports).collect::<Vec<_>>().join(" | ");
        self.0.get_or_init(spinner).set_message(terminal::plain(&line).replace('\n', " "));
    }
}
