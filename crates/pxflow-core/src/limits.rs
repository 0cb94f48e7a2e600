//! What one Attempt may use: the defaults, what a target asks for, and the most that its Project allows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic, Faults, Project};

/// More than a fast core burns, so that time is the limit that people meet.
const FUEL_PER_SECOND: f64 = 5e10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Seconds,
    MemoryMb,
    Fuel,
    ScratchMb,
    Files,
    OpenFiles,
}

struct Facts {
    /// As Python and the Rust SDK spell it.
    name: &'static str,
    about: &'static str,
    default: f64,
    /// A Project's policy, until its administrator sets one.
    usual_most: f64,
    /// Whatever the policy.
    most: f64,
}

impl Limit {
    pub const ALL: [Self; 6] =
        [Self::Seconds, Self::MemoryMb, Self::Fuel, Self::ScratchMb, Self::Files, Self::OpenFiles];

    fn facts(self) -> Facts {
        let all_fuel = 2f64.powi(53);
        let (name, about, default, usual_most, most) = match self {
            Self::Seconds => ("seconds", "s of time", 300.0, 3600.0, 7.0 * 24.0 * 3600.0),
            // A 32-bit guest can address no more.
            Self::MemoryMb => ("memory_mb", "MiB of memory", 1024.0, 4096.0, 4096.0),
            Self::Fuel => ("fuel", "units of fuel", all_fuel, all_fuel, all_fuel),
            Self::ScratchMb => ("scratch_mb", "MiB written to files", 256.0, 4096.0, 1048576.0),
            Self::Files => ("files", "new files and folders", 10_000.0, 100_000.0, 1_000_000.0),
            Self::OpenFiles => ("open_files", "open files", 256.0, 256.0, 1024.0),
        };
        Facts { name, about, default, usual_most, most }
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// `subject` passed this limit, which stood at `amount`.
    pub fn passed(self, subject: &str, amount: f64) -> Diagnostic {
        self.fault(format!("{subject} passed its limit of {amount} {}", self.facts().about), amount)
    }

    pub fn how_to_raise(self, amount: f64, policy: &Limits, project: &Project) -> String {
        let name = self.name();
        match policy.most(self) > amount {
            true => format!(
                "if it needs more, declare `limits=px.Limits({name}=...)` in Python, or `limits({name} = ...)` in Rust"
            ),
            false => format!("that is the most that {project} allows; {}", self.raise(project)),
        }
    }

    fn raise(self, project: &Project) -> String {
        format!(
            "an administrator can raise it: pxlab policy --{} N{}",
            self.name().replace('_', "-"),
            project.option()
        )
    }

    fn fault(self, message: String, amount: f64) -> Diagnostic {
        Diagnostic::new(Code::ResourceLimit, message).param("limit", self.name()).param("amount", amount)
    }
}

/// Some limits: those that a target asks for in place of the defaults, or a Project's policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuel: Option<u64>,
    /// Of `/tmp` and granted folders together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_mb: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_files: Option<u64>,
}

/// What a Project's administrator has set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    /// The most that a target may ask for.
    #[serde(flatten)]
    pub limits: Limits,
    /// Whether a Run with effects waits until someone approves it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve_effects: Option<bool>,
    /// The Runs, and the calls, that one process may be computing at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 4096))]
    pub concurrency: Option<u32>,
    /// The Runs that may be unfinished.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub queue_depth: Option<u32>,
}

impl Policy {
    /// This, and `other` where this says nothing.
    pub fn or(self, other: Self) -> Self {
        Self {
            limits: self.limits.or(other.limits),
            approve_effects: self.approve_effects.or(other.approve_effects),
            concurrency: self.concurrency.or(other.concurrency),
            queue_depth: self.queue_depth.or(other.queue_depth),
        }
    }

    pub fn check(&self) -> Result<(), Faults> {
        if self.concurrency.is_some_and(|it| !(1..=4096).contains(&it)) || self.queue_depth == Some(0) {
            let message = "`concurrency` must be from 1 to 4096, and `queue_depth` above 0";
            return Err(Diagnostic::new(Code::DeclarationInvalid, message).into());
        }
        self.limits.check()
    }

    pub fn needs_approval(&self) -> bool {
        self.approve_effects == Some(true)
    }
}

/// Every limit of one Attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance([f64; 6]);

impl Allowance {
    pub fn of(&self, limit: Limit) -> f64 {
        self.0[limit as usize]
    }

    pub fn lowered(mut self, limit: Limit, most: f64) -> Self {
        self.0[limit as usize] = self.of(limit).min(most);
        self
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Limits::default().within(&Limits::default())
    }
}

impl Limits {
    fn get(&self, limit: Limit) -> Option<f64> {
        let whole = match limit {
            Limit::Seconds => return self.seconds,
            Limit::MemoryMb => self.memory_mb,
            Limit::Fuel => self.fuel,
            Limit::ScratchMb => self.scratch_mb,
            Limit::Files => self.files,
            Limit::OpenFiles => self.open_files,
        };
        whole.map(|amount| amount as f64)
    }

    /// Of a policy.
    pub fn most(&self, limit: Limit) -> f64 {
        self.get(limit).unwrap_or(limit.facts().usual_most)
    }

    /// These, and `others` where these say nothing.
    fn or(self, others: Self) -> Self {
        Self {
            seconds: self.seconds.or(others.seconds),
            memory_mb: self.memory_mb.or(others.memory_mb),
            fuel: self.fuel.or(others.fuel),
            scratch_mb: self.scratch_mb.or(others.scratch_mb),
            files: self.files.or(others.files),
            open_files: self.open_files.or(others.open_files),
        }
    }

    pub fn check(&self) -> Result<(), Faults> {
        let mut faults = Faults::default();
        for limit in Limit::ALL {
            let Facts { name, most, .. } = limit.facts();
            if self.get(limit).is_some_and(|amount| !(amount > 0.0 && amount <= most)) {
                faults.push(Diagnostic::new(
                    Code::DeclarationInvalid,
                    format!("the limit `{name}` must be above 0 and at most {most}"),
                ));
            }
        }
        faults.or(())
    }

    /// Refuses what `subject` asks for beyond its Project's `policy`.
    pub fn admit(&self, subject: &str, policy: &Self, project: &Project) -> Result<(), Faults> {
        let mut faults = Faults::default();
        for limit in Limit::ALL {
            let most = policy.most(limit);
            if let Some(asked) = self.get(limit).filter(|asked| *asked > most) {
                let message = format!(
                    "{subject} asks for {asked} {}, and {project} allows {most}",
                    limit.facts().about
                );
                faults.push(limit.fault(message, most).help(limit.raise(project)));
            }
        }
        faults.or(())
    }

    /// What is asked for or else the default, and never more than `policy`.
    pub fn within(&self, policy: &Self) -> Allowance {
        let allowance = Allowance(
            Limit::ALL.map(|limit| self.get(limit).unwrap_or(limit.facts().default).min(policy.most(limit))),
        );
        match self.fuel {
            Some(_) => allowance,
            None => allowance.lowered(Limit::Fuel, (allowance.of(Limit::Seconds) * FUEL_PER_SECOND).ceil()),
        }
    }
}
