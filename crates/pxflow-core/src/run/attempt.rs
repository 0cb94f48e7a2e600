//! Attempts, the effects that they may have had, and what people decide about those.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunState;
use crate::{AttemptRef, Code, Diagnostic, Digest, EffectRef, NodePath, PrincipalRef};

/// Of one Task, the first included.
pub const MAX_ATTEMPTS: u32 = 3;

/// One try at a Task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub attempt_ref: AttemptRef,
    /// Left out where the ledger cannot know which of the Run's Nodes was at work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_key: Option<NodePath>,
    /// From 1, within its Task.
    pub ordinal: u32,
    pub state: AttemptState,
    /// Of a Node with effects. It is on disk before the Node starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect_ref: Option<EffectRef>,
    /// What interrupted it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconciliation: Option<Reconciliation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AttemptState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Indeterminate,
    /// By a fault of the host. Only this leads to another Attempt.
    Interrupted,
}

impl From<RunState> for AttemptState {
    fn from(state: RunState) -> Self {
        match state {
            RunState::Succeeded => Self::Succeeded,
            RunState::Failed => Self::Failed,
            RunState::Cancelled => Self::Cancelled,
            RunState::Indeterminate => Self::Indeterminate,
            _ => Self::Running,
        }
    }
}

impl fmt::Display for AttemptState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub approved_by: PrincipalRef,
    pub at_micros: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EffectOutcome {
    Applied,
    NotApplied,
}

impl fmt::Display for EffectOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Applied { "applied" } else { "not-applied" })
    }
}

/// What someone found when they looked an effect up where it would have happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The system that was asked.
    #[schemars(length(min = 1, max = 2000))]
    pub source: String,
    /// RFC 3339.
    pub lookup_time: String,
    /// What that system calls the thing that was looked up.
    #[schemars(length(min = 1, max = 2000))]
    pub external_identifier: String,
}

/// The command that settles an indeterminate effect.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reconcile {
    /// Needed only where the Run has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_key: Option<NodePath>,
    pub outcome: EffectOutcome,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reconciliation {
    pub outcome: EffectOutcome,
    pub evidence: Evidence,
    pub evidence_ref: Digest,
    pub reconciled_by: PrincipalRef,
    pub at_micros: i64,
}

impl Reconcile {
    /// The one of a Run's `effects` that this settles.
    pub fn choose<'a>(&self, effects: &'a [Attempt]) -> Result<&'a Attempt, Diagnostic> {
        let doubtful = || effects.iter().filter(|effect| effect.state == AttemptState::Indeterminate);
        let mut named =
            doubtful().filter(|effect| self.node_key.is_none() || effect.node_key == self.node_key);
        let (code, message) = match (named.next(), named.next()) {
            (Some(only), None) => return Ok(only),
            (Some(_), _) => {
                (Code::AmbiguousTarget, "the Run has several indeterminate effects; name the Node")
            }
            (None, _) => (Code::TargetNotFound, "the Run has no such indeterminate effect"),
        };
        let nodes = doubtful().filter_map(|effect| Some(effect.node_key.as_ref()?.as_str()));
        let wrong = self.node_key.as_ref().map_or("", NodePath::as_str);
        Err(Diagnostic::new(code, message).at("/nodeKey").suggest(wrong, nodes))
    }

    pub fn record(self, reconciled_by: PrincipalRef, at_micros: i64) -> Result<Reconciliation, Diagnostic> {
        let Self { outcome, evidence, .. } = self;
        let refuse = |member: &str, why: &str| {
            Err(Diagnostic::new(Code::SchemaInvalid, format!("the evidence's `{member}` {why}"))
                .at(format!("/evidence/{member}")))
        };
        for (member, text) in
            [("source", &evidence.source), ("externalIdentifier", &evidence.external_identifier)]
        {
            if text.trim().is_empty() {
                return refuse(member, "is blank");
            }
        }
        if evidence.lookup_time.parse::<jiff::Timestamp>().is_err() {
            return refuse("lookupTime", "is not a time with its offset, such as 2027-01-04T09:30:00Z");
        }
        Ok(Reconciliation {
            outcome,
            evidence_ref: Digest::of_json(&evidence),
            evidence,
            reconciled_by,
            at_micros,
        })
    }
}
