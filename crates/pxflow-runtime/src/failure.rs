//! Says why a call failed, in diagnostics.

use std::fmt::Display;

use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_sandbox::{Failure, FailureKind, Limit, Limits, Stop};

/// A guest writes these texts, and they go into every view of the Run.
const MAX_MESSAGE_BYTES: usize = 4 << 10;
const MAX_TRACEBACK_BYTES: usize = 64 << 10;
const MAX_PRINTED_BYTES: usize = 2 << 10;

pub fn of_host(error: &dyn Display) -> Diagnostic {
    Diagnostic::new(Code::ExecutionInfrastructureFailed, format!("the sandbox cannot be used: {error:#}"))
}

/// `subject` is what was called, such as "the Node `effect`".
pub fn of_call(subject: &str, stop: Stop, limits: Limits) -> Faults {
    match stop {
        Stop::Failed(Failure { message, kind: FailureKind::BadResult, .. }) => of_results(
            subject,
            Diagnostic::new(Code::TypeIncompatible, head(&message, MAX_MESSAGE_BYTES)).at("/results").into(),
        ),
        Stop::Failed(Failure { message, traceback, location, .. }) => Diagnostic::new(
            Code::FunctionFailed,
            format!("{subject} failed: {}", head(&message, MAX_MESSAGE_BYTES)),
        )
        .param("traceback", head(&traceback, MAX_TRACEBACK_BYTES))
        .located(head(&location, MAX_MESSAGE_BYTES))
        .into(),
        Stop::Exceeded(limit) => of_limit(subject, limit, limits).into(),
        Stop::Crashed(reason) => {
            Diagnostic::new(Code::FunctionFailed, format!("{subject} stopped its interpreter: {reason}"))
                .into()
        }
        Stop::Host(error) => of_host(&error).into(),
    }
}

/// A Run that fails while running does so with the Function's code. The exact faults follow it.
pub fn of_results(subject: &str, causes: Faults) -> Faults {
    let message = format!("{subject} returned what it does not declare: {}", causes[0].message);
    let mut faults = Faults::from(
        Diagnostic::new(Code::FunctionFailed, message).param("cause", causes[0].code).at(&causes[0].path),
    );
    faults.extend(causes);
    faults
}

fn of_limit(subject: &str, limit: Limit, limits: Limits) -> Diagnostic {
    let (name, amount, passed) = match limit {
        Limit::Time => ("seconds", limits.time.as_secs_f64(), "time limit of {} s"),
        Limit::Fuel => ("fuel", limits.fuel as f64, "limit of {} fuel"),
        Limit::Memory => ("memory_mb", (limits.memory_bytes >> 20) as f64, "memory limit of {} MiB"),
        Limit::Stack => {
            let fault = Diagnostic::new(
                Code::ResourceLimit,
                format!("{subject} recursed too deeply for the sandbox's stack"),
            );
            return fault.param("limit", "stack").help("use a loop in place of the recursion");
        }
    };
    Diagnostic::new(
        Code::ResourceLimit,
        format!("{subject} passed its {}", passed.replace("{}", &amount.to_string())),
    )
    .param("limit", name)
    .param("amount", amount)
    .help(format!("if it needs more, declare `limits=px.Limits({name}=...)` in `@px.function`"))
}

pub fn too_large(what: &str, bytes: usize) -> Diagnostic {
    let message = format!(
        "{what} take {} MiB as JSON, and the limit is {} MiB",
        bytes.div_ceil(1 << 20),
        MAX_PAYLOAD_BYTES >> 20
    );
    Diagnostic::new(Code::ResourceLimit, message).param("limit", "payload").param("amount", MAX_PAYLOAD_BYTES)
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of a log, if there is one.
pub fn tail(log: &str) -> Option<String> {
    match log.ceil_char_boundary(log.len().saturating_sub(MAX_PRINTED_BYTES)) {
        0 => (!log.is_empty()).then(|| log.to_owned()),
        start => Some(format!("…{}", &log[start..])),
    }
}
