//! Shows that work is going on: the one-time compile, a Run's Nodes and a Batch's cases.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pxflow_core::run::{Counts, Run};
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
            Some(Progress::CompilingScience) => {
                "[1/3] compiling the science interpreter, which takes a few minutes"
            }
            Some(Progress::CompilingLibrary) => "[2/3] compiling the standard library",
            Some(Progress::SavingImage) => "[3/3] saving a memory image",
            None => return self.0.get().into_iter().for_each(ProgressBar::finish_and_clear),
        };
        self.say(&format!("Setting up the Python sandbox, once: {step}"));
    }

    pub fn say(&self, message: &str) {
        let bar = self.0.get_or_init(spinner);
        match bar.is_hidden() {
            true => terminal::say(message),
            false => bar.set_message(message.to_owned()),
        }
    }
}

/// What a Run's Nodes report, on a terminal, until this is dropped.
#[derive(Default)]
pub struct Reports(OnceLock<ProgressBar>);

impl Reports {
    /// How long to wait for the Run before looking again.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// For what is printed meanwhile.
    pub fn aside(&self, print: impl FnOnce()) {
        self.0.get_or_init(spinner).suspend(print);
    }

    pub fn show(&self, run: &Run) {
        let reports = run
            .progress
            .iter()
            .map(|report| format!("{} {:.0}% {}", report.node_key, report.fraction * 100.0, report.message));
        let line = [run.state.to_string()].into_iter().chain(reports).collect::<Vec<_>>().join(" | ");
        self.0.get_or_init(spinner).set_message(terminal::plain(&line).replace('\n', " "));
    }
}

/// How many of a Batch's cases have ended, on a terminal, until this is dropped.
pub struct Cases(ProgressBar);

impl Cases {
    pub fn new(counts: &Counts) -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} cases, {eta} left {wide_msg}");
        let bar = ProgressBar::new(counts.cases.into()).with_style(style.expect("the template is valid"));
        Self(
            bar.with_position((counts.cases - counts.unfinished).into())
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn show(&self, counts: &Counts) {
        let unsuccessful = counts.cases - counts.unfinished - counts.succeeded;
        self.0.set_message(if unsuccessful > 0 {
            format!("({unsuccessful} did not succeed)")
        } else {
            String::new()
        });
        self.0.set_position((counts.cases - counts.unfinished).into());
    }
}
