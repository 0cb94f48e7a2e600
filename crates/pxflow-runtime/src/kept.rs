//! What a Task came to, as the Node cache and the ledger keep it, and the key that the cache keeps it under.

use pxflow_core::run::{ArtifactProvenance, Task};
use pxflow_core::value::Value;
use pxflow_core::{Digest, Faults, Hasher, json};
use pxflow_sandbox::Values;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::exchange::Job;
use crate::workers::Workers;

#[derive(Clone, Serialize, Deserialize)]
pub struct Kept<V = Value> {
    pub task: Task,
    /// In the order of the target's results.
    #[serde(skip_serializing)]
    pub values: Vec<V>,
    pub artifacts: Vec<ArtifactProvenance>,
    pub faults: Faults,
}

impl Kept {
    pub fn new(task: Task) -> Self {
        Self { task, values: Vec::new(), artifacts: Vec::new(), faults: Faults::default() }
    }

    /// The values are JSON already, which serializing them would parse again.
    pub fn encode(&self) -> String {
        let values: Vec<_> = self.values.iter().map(Value::as_str).collect();
        json::compact_with(self, "values", &format!("[{}]", values.join(",")))
    }

    /// `bytes` have been checked against a digest.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let Kept::<&RawValue> { task, values, artifacts, faults } = serde_json::from_slice(bytes).ok()?;
        Some(Self { task, values: values.into_iter().map(Value::recorded).collect(), artifacts, faults })
    }

    /// Near enough to tell how much work encoding it is.
    pub fn size(&self) -> usize {
        self.task.log.len() + self.values.iter().map(|value| value.as_str().len()).sum::<usize>()
    }
}

/// The target's digests cover its code and its result contract. Nothing else in the Flow counts.
pub fn cache_key(job: &Job, inputs: &Values) -> Digest {
    static ENVIRONMENT: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| json::compact(&Workers::environment()));
    let environment = job.target.environment.as_ref().map(|pinned| pinned.digest);
    let (target, mut hasher) = (json::compact(&(&job.node().target, environment)), Hasher::default());
    for part in
        [ENVIRONMENT.as_bytes(), target.as_bytes(), job.settings().as_bytes(), &inputs.json, &inputs.data]
    {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finish()
}
