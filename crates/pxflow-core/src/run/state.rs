//! A Run's states. Its history can only grow through the table of twelve transitions.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic, Faults};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    Created,
    Validating,
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Indeterminate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    User,
    System,
}

impl RunState {
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled | Self::Indeterminate)
    }

    /// How a Run or a Task ends. A cancel is the one way to have neither a result nor a fault.
    pub fn after<T>(ended: &Result<T, Faults>) -> Self {
        match ended {
            Ok(_) => Self::Succeeded,
            Err(faults) if faults.is_empty() => Self::Cancelled,
            Err(faults) if faults.iter().any(|fault| fault.code == Code::EffectIndeterminate) => {
                Self::Indeterminate
            }
            Err(_) => Self::Failed,
        }
    }

    pub fn may_become(self, next: Self, driver: Driver) -> bool {
        use RunState::*;
        match (self, next) {
            (Created | Validating | Queued | Running, Cancelled) => true,
            (Created, Validating)
            | (Validating, Queued | Failed)
            | (Queued, Running | Failed)
            | (Running, Succeeded | Failed | Indeterminate) => driver == Driver::System,
            _ => false,
        }
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transition {
    pub state: RunState,
    /// Microseconds since the Unix epoch.
    pub at_micros: i64,
}

/// Every state that a Run has been in, from `created` on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Transition>")]
pub struct History(Vec<Transition>);

impl History {
    pub fn created(at_micros: i64) -> Self {
        Self(vec![Transition { state: RunState::Created, at_micros }])
    }

    pub fn state(&self) -> RunState {
        self.0.last().map_or(RunState::Created, |last| last.state)
    }

    pub fn includes(&self, state: RunState) -> bool {
        self.0.iter().any(|transition| transition.state == state)
    }

    /// The times of its first and its last transition.
    pub fn span(&self) -> [i64; 2] {
        [self.0.first(), self.0.last()].map(|transition| transition.map_or(0, |it| it.at_micros))
    }

    /// An edge that is not in the table changes nothing.
    pub fn advance(&mut self, state: RunState, driver: Driver, at_micros: i64) -> Result<(), Diagnostic> {
        if !self.state().may_become(state, driver) {
            let message = format!("a Run that is {} cannot become {state}", self.state());
            return Err(Diagnostic::new(Code::CommandConflict, message));
        }
        self.0.push(Transition { state, at_micros });
        Ok(())
    }
}

impl TryFrom<Vec<Transition>> for History {
    type Error = Diagnostic;

    fn try_from(transitions: Vec<Transition>) -> Result<Self, Diagnostic> {
        let [Transition { state: RunState::Created, at_micros }, rest @ ..] = &transitions[..] else {
            return Err(Diagnostic::new(Code::SchemaInvalid, "a Run's history must begin with `created`"));
        };
        let mut history = Self::created(*at_micros);
        rest.iter().try_for_each(|next| history.advance(next.state, Driver::System, next.at_micros))?;
        Ok(history)
    }
}
