//! Shows the steps of the one-time compile: a spinner on a terminal, and a line for each elsewhere.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pxflow_runtime::Progress;

use super::terminal;

#[derive(Default)]
pub struct Spinner(OnceLock<ProgressBar>);

impl Spinner {
    pub fn show(&self, progress: Progress) {
        let step = match progress {
            Progress::WaitingForAnotherProcess => "waiting for another process that is doing so",
            Progress::CompilingInterpreter => "[1/3] compiling the interpreter",
            Progress::CompilingLibrary => "[2/3] compiling the standard library",
            Progress::SavingImage => "[3/3] saving a memory image",
        };
        let message = format!("Setting up the Python sandbox, once: {step}");
        let bar = self.0.get_or_init(|| {
            let style =
                ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
            let bar = ProgressBar::new_spinner().with_style(style);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        match bar.is_hidden() {
            true => terminal::say(&message),
            false => bar.set_message(message),
        }
    }

    pub fn finish(&self) {
        self.0.get().map(ProgressBar::finish_and_clear);
    }
}
