//! The exports of the world `body`, for every crate that depends on this one.

use std::panic::{self, PanicHookInfo};

use self::pipelinexlab::guest::{abort, types::FailureKind};
use crate::{call, describe};

wit_bindgen::generate!({ path: "../../wit", world: "body" });

struct Body;

impl Guest for Body {
    fn describe() -> String {
        panic::set_hook(Box::new(report));
        describe::describe().to_string()
    }

    fn execute(target: Vec<u8>, inputs: Values, settings: Vec<u8>) -> Result<Values, Failure> {
        panic::set_hook(Box::new(report));
        let target = call::find(&target).map_err(|message| failure(FailureKind::Raised, message, ""))?;
        match target.execute(&inputs.json, &inputs.data, &settings) {
            Ok(out) => Ok(Values { json: out.json, data: out.data }),
            Err(message) => Err(failure(FailureKind::Raised, message, target.location)),
        }
    }
}

export!(Body);

pub fn failure(kind: FailureKind, message: String, location: &str) -> Failure {
    Failure { message, traceback: String::new(), location: location.into(), kind }
}

/// A panic ends in a trap, which carries no message, so the host is told first.
fn report(panic: &PanicHookInfo) {
    let message = panic.payload_as_str().unwrap_or("the code panicked");
    let location = panic.location().map(|at| format!("{}:{}", at.file(), at.line())).unwrap_or_default();
    // A collection refuses 2 GiB or more in this way, without asking the allocator.
    let kind = if message == "capacity overflow" { FailureKind::OutOfMemory } else { FailureKind::Raised };
    abort::fail(&failure(kind, message.into(), &location));
}
