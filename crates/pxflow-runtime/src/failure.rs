//! Says why a call failed, in diagnostics.

use std::fmt::Display;

use pxflow_core::capability::{Grant, Grantee};
use pxflow_core::limits::{Allowance, Limit};
use pxflow_core::{Code, Diagnostic, Faults, Project};
use pxflow_sandbox::{Denial, Failure, FailureKind, Stop};

use crate::exchange::Job;

/// A guest writes these texts, and they go into every view of the Run.
const MAX_MESSAGE_BYTES: usize = 4 << 10;
const MAX_TRACEBACK_BYTES: usize = 64 << 10;
const MAX_PRINTED_BYTES: usize = 2 << 10;

pub const RAISE_HOST_MEMORY: &str = "start the supervisor with a larger PXLAB_MEMORY_MB";

pub fn of_host(error: &dyn Display) -> Diagnostic {
    Diagnostic::new(Code::ExecutionInfrastructureFailed, format!("the sandbox cannot be used: {error:#}"))
}

pub fn indeterminate(message: &str) -> Diagnostic {
    Diagnostic::new(Code::EffectIndeterminate, message)
        .help("look up whether its effects happened, and record that with `pxlab runs reconcile`")
}

pub fn leaks(secret: &str) -> Diagnostic {
    Diagnostic::new(
        Code::CapabilityDenied,
        format!("a result holds the value of `secret:{secret}`, and results are kept for ever"),
    )
    .help("use the secret inside the Node that declares it")
}

/// Of a call that only reads declarations. `subject` is such as "reading flow.py".
pub fn of_reading(subject: &str, code: Code, stop: Stop, allowance: Allowance) -> Faults {
    match stop {
        Stop::Failed(Failure { kind: FailureKind::Refused, message, .. }) => {
            serde_json::from_str(&message).ok().filter(|faults: &Faults| !faults.is_empty()).unwrap_or_else(
                || Diagnostic::new(Code::DeclarationInvalid, format!("{subject} failed: {message}")).into(),
            )
        }
        stop => describe(subject, code, stop, allowance).into(),
    }
}

fn describe(subject: &str, code: Code, stop: Stop, allowance: Allowance) -> Diagnostic {
    match stop {
        Stop::Failed(Failure { message, traceback, location, .. }) => {
            Diagnostic::new(code, format!("{subject} failed: {}", head(&message, MAX_MESSAGE_BYTES)))
                .param("traceback", head(&traceback, MAX_TRACEBACK_BYTES))
                .located(head(&location, MAX_MESSAGE_BYTES))
        }
        Stop::Exceeded(limit) => limit.passed(subject, allowance.of(limit)),
        Stop::Overflowed(limit, how) => Diagnostic::new(Code::ResourceLimit, format!("{subject} {how}"))
            .param("limit", limit)
            .help("this limit cannot be raised; do the work in smaller steps"),
        Stop::Crashed(reason) => {
            Diagnostic::new(code, format!("{subject} stopped: {}", head(&reason, MAX_MESSAGE_BYTES)))
        }
        Stop::Cancelled { .. } => of_host(&format_args!("{subject} was cancelled")),
        Stop::Host(error) => of_host(&error),
    }
}

/// A Node's call.
pub struct Called<'a> {
    job: &'a Job,
    project: &'a Project,
}

impl<'a> Called<'a> {
    pub fn node(job: &'a Job, project: &'a Project) -> Self {
        Self { job, project }
    }

    fn subject(&self) -> String {
        format!("the Node `{}`", self.job.path)
    }

    /// What it was denied follows, since that is often why it failed. It `has_acted` if its effects had begun.
    pub fn stopped(&self, stop: Stop, denials: &[Denial], has_acted: bool) -> Faults {
        let (permit, code) = (&self.job.permit, self.job.target.blame().0);
        // A Node that raised, or was refused a write, ended at a place of its own choosing.
        let is_cut_short = !matches!(
            stop,
            Stop::Failed(_)
                | Stop::Cancelled { .. }
                | Stop::Exceeded(Limit::ScratchMb | Limit::Files | Limit::OpenFiles)
        );
        let mut faults = match stop {
            Stop::Failed(Failure { message, kind: FailureKind::BadResult, .. }) => self.misfit(
                Diagnostic::new(Code::TypeIncompatible, head(&message, MAX_MESSAGE_BYTES))
                    .at("/results")
                    .into(),
            ),
            Stop::Exceeded(limit) => {
                let amount = permit.allowance.of(limit);
                let help = match limit == Limit::MemoryMb && amount >= permit.host_memory_mb as f64 {
                    true => RAISE_HOST_MEMORY.into(),
                    false => limit.how_to_raise(amount, &permit.policy, self.project),
                };
                limit.passed(&self.subject(), amount).help(help).into()
            }
            // The specification gives a cancel no code.
            Stop::Cancelled { has_started } if !(has_started && has_acted) => {
                return Faults::default();
            }
            Stop::Cancelled { .. } => {
                indeterminate(&format!("{}, which has effects, was cancelled while it ran", self.subject()))
                    .into()
            }
            stop => describe(&self.subject(), code, stop, permit.allowance).into(),
        };
        if is_cut_short && has_acted {
            let cut = indeterminate(&format!("{}, which has effects, was cut short", self.subject()));
            let causes = std::mem::replace(&mut faults, cut.into());
            faults.extend(causes);
        }
        faults.extend(denials.iter().map(|denial| self.denied(denial)));
        faults
    }

    fn denied(&self, denial: &Denial) -> Diagnostic {
        let (Denial::NotHeld(capability) | Denial::PrivateAddress(capability)) = denial;
        let command = Grant::command(
            capability,
            &Grantee::Either(self.job.target.grantee().key().into()),
            self.project,
        );
        let (why, help) = match denial {
            Denial::NotHeld(_) => (
                "which it does not declare",
                format!("declare it in `capabilities`, then allow it: {command}"),
            ),
            Denial::PrivateAddress(_) => (
                "which leads to an address that is not public",
                format!("if that is your own network: {command} --allow-private"),
            ),
        };
        Diagnostic::new(Code::CapabilityDenied, format!("{} tried `{capability}`, {why}", self.subject()))
            .param("capability", capability)
            .help(help)
    }

    /// A Run that fails while running does so with its target's code. The exact faults follow it.
    pub fn misfit(&self, causes: Faults) -> Faults {
        if matches!(causes[0].code, Code::ResourceLimit | Code::ExecutionInfrastructureFailed) {
            return causes;
        }
        let message = format!("{} returned what it may not: {}", self.subject(), causes[0].message);
        let first = Diagnostic::new(self.job.target.blame().0, message)
            .param("cause", causes[0].code)
            .at(&causes[0].path);
        let mut faults = Faults::from(first);
        faults.extend(causes);
        faults
    }

    /// Puts the faults under this Node, gives the first the end of what it printed, and hides its secrets.
    pub fn blame(&self, faults: Faults, log: &str) -> Faults {
        let (key, target, mut printed) = (&self.job.path, &self.job.target, tail(log));
        let faults = faults.under(key.pointer()).map(|fault| {
            let fault = fault.param("nodeKey", key).param(target.blame().1, target.export.key());
            printed.take().into_iter().fold(fault, |fault, printed| fault.param("printed", printed))
        });
        faults.map(|mut fault| {
            let details = &mut *fault;
            let texts = details.params.values_mut().filter_map(|param| match param {
                serde_json::Value::String(text) => Some(text),
                _ => None,
            });
            let texts = texts
                .chain([&mut details.message, &mut details.path])
                .chain(&mut details.help)
                .chain(&mut details.location);
            texts.for_each(|text| self.job.permit.secrets.redact(text));
            fault
        })
    }
}

pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of a log, if there is one.
fn tail(log: &str) -> Option<String> {
    match log.ceil_char_boundary(log.len().saturating_sub(MAX_PRINTED_BYTES)) {
        0 => (!log.is_empty()).then(|| log.to_owned()),
        start => Some(format!("…{}", &log[start..])),
    }
}
