//! Gives each random command to the store and to the model, and then compares all that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use pxflow_core::access::{Authorized, Authorizer, Permission};
use pxflow_core::run::{
    self, Approval, Attempt, AttemptState, Batch, Counts, EffectOutcome, Evidence, History, Reconcile, Run,
    RunState,
};
use pxflow_core::{CaseKey, Digest, PrincipalRef, RunRef, json};
use pxflow_store::{
    Acceptance, AttemptEntry, Claim, Definition, Error, Lease, NewCase, Place, Result, Scope, Selection,
    Shared, Store, StoredBatch, Writer,
};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::model::{ModelRun, SECOND};

const OWNERS: usize = 3;
const BATCH: &str = "batch_1";

/// A worker's idea of a Run. It keeps writing however stale that becomes.
#[derive(Clone)]
struct Holder {
    owner: usize,
    lease: Lease,
    run: Run,
}

pub struct Driver {
    store: Arc<Store>,
    shared: Option<Shared>,
    pub home: TempDir,
    clock: Arc<AtomicI64>,
    access: Authorized,
    executor: tokio::runtime::Runtime,
    chance: StdRng,
    minted: u32,
    holders: Vec<Holder>,
    runs: BTreeMap<String, ModelRun>,
    cases: BTreeMap<CaseKey, String>,
    /// Each Run's record when it was first seen to have ended.
    ended: BTreeMap<String, String>,
    /// The rules that have come into play.
    pub met: BTreeSet<&'static str>,
}

fn open(home: &TempDir, shared: &Option<Shared>, clock: &Arc<AtomicI64>) -> Arc<Store> {
    let (place, clock) = (Place { home: home.path().into(), shared: shared.clone() }, clock.clone());
    Arc::new(Store::open_with(&place, Some(Arc::new(move || clock.load(Ordering::SeqCst)))).unwrap())
}

fn name(owner: usize) -> Arc<str> {
    format!("holder_{owner}").into()
}

fn queued() -> History {
    let mut history = History::created(0);
    for state in [RunState::Validating, RunState::Queued] {
        history.advance(state, run::Driver::System, 0).unwrap();
    }
    history
}

impl Driver {
    pub fn new(seed: u64, shared: Option<Shared>) -> Self {
        let (home, clock) = (TempDir::new().unwrap(), Arc::new(AtomicI64::new(1000 * SECOND)));
        let (owner, project) = (PrincipalRef::from("owner".to_owned()), "local/default".parse().unwrap());
        let (holders, runs, cases, ended, met) = Default::default();
        let store = open(&home, &shared, &clock);
        let driver = Self {
            store: store.clone(),
            shared,
            access: Authorizer::new(owner.clone(), store)
                .authorize(&owner, &project, Permission::Execute)
                .unwrap(),
            executor: tokio::runtime::Builder::new_current_thread().build().unwrap(),
            chance: StdRng::seed_from_u64(seed),
            minted: 0,
            home,
            clock,
            holders,
            runs,
            cases,
            ended,
            met,
        };
        driver.write(|writer| writer.create_project(0)).unwrap();
        driver
    }

    pub fn pass(&self, seconds: i64) {
        self.clock.fetch_add(seconds * SECOND, Ordering::SeqCst);
    }

    pub fn step(&mut self) {
        match self.chance.random_range(0..100) {
            0..5 => self.add_run(),
            5..8 if self.cases.is_empty() => self.add_batch(),
            5..8 => self.retry(),
            8..20 => self.claim(),
            20..28 => {
                self.clock.store(self.now() + self.chance.random_range(-2..8) * 10 * SECOND, Ordering::SeqCst)
            }
            28..30 => self.crash(),
            30..34 => self.decide(),
            34..38 => self.reconcile(),
            _ => self.record(),
        }
        self.compare();
    }

    fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Writer<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let written = self.executor.block_on(self.store.write(&self.access, write));
        assert!(matches!(written, Ok(_) | Err(Error::Conflict)), "{:?}", written.err());
        written
    }

    fn now(&self) -> i64 {
        self.clock.load(Ordering::SeqCst)
    }

    fn mint(&mut self, kind: &str) -> String {
        self.minted += 1;
        format!("{kind}_{:06}", self.minted)
    }

    fn stored(&self, run_ref: &str) -> Run {
        self.store.read(&self.access, |reader| reader.run(&run_ref.to_owned().into())).unwrap().unwrap()
    }

    fn batch(&self) -> StoredBatch {
        self.store.read(&self.access, |reader| reader.batch_at(BATCH)).unwrap()
    }

    /// Only what had reached the files goes on, as nothing is closed first.
    pub fn crash(&mut self) {
        let home = TempDir::new().unwrap();
        if self.shared.is_some() {
            // Other machines may be alive, so every lease stands until it runs out.
            (self.store, self.home) = (open(&home, &self.shared, &self.clock), home);
            return;
        }
        for file in ["ledger.sqlite", "ledger.sqlite-wal"] {
            std::fs::copy(self.home.path().join(file), home.path().join(file)).unwrap();
        }
        (self.store, self.home) = (open(&home, &None, &self.clock), home);
        self.runs.values_mut().for_each(|run| run.holder = None);
    }

    pub fn add_run(&mut self) {
        let (run_ref, owner) = (self.mint("run"), self.chance.random_range(0..OWNERS));
        let (inputs, lease) = (self.store.stage("{}").unwrap(), Lease::first(name(owner)));
        let run = Run::created(
            run_ref.clone().into(),
            "flow".parse().unwrap(),
            inputs.digest,
            inputs.digest,
            Vec::new(),
            queued(),
        );
        self.holders.push(Holder { owner, lease: lease.clone(), run: run.clone() });
        let acceptance = Arc::new(Acceptance {
            command_id: run_ref.clone().into(),
            command_digest: inputs.digest,
            inputs,
        });
        let twin = Run { run_ref: self.mint("run").into(), ..run.clone() };
        for (run, is_first) in [(run, true), (twin, false)] {
            let (acceptance, lease) = (acceptance.clone(), lease.clone());
            let added =
                self.write(move |writer| writer.add_run(&acceptance, &lease, &run, &Default::default()));
            assert_eq!(added.is_ok(), is_first, "a command has one Run");
        }
        self.runs.insert(run_ref, ModelRun::new(queued(), Some((owner, self.now()))));
    }

    fn new_case(&mut self, key: CaseKey) -> NewCase {
        let run_ref = self.mint("run");
        NewCase { key, run_ref: run_ref.clone().into(), command_id: run_ref.into() }
    }

    fn note_case(&mut self, key: CaseKey, run_ref: &RunRef) {
        self.cases.insert(key, run_ref.to_string());
        self.runs.insert(run_ref.to_string(), ModelRun::new(queued(), None));
    }

    fn add_batch(&mut self) {
        let (digest, inputs) = (Digest::of_bytes(""), self.store.stage("{}").unwrap());
        let cases = ["a", "b", "c"].map(|key| (self.new_case(key.parse().unwrap()), inputs.clone()));
        cases.iter().for_each(|(case, _)| self.note_case(case.key.clone(), &case.run_ref));
        let batch = Batch {
            report: None,
            batch_key: "batch".parse().unwrap(),
            generation: 1,
            flow_key: "flow".parse().unwrap(),
            flow_revision_ref: digest,
            requested_results: Vec::new(),
            bounded_parallelism: 1,
            refresh: false,
            has_effects: true,
            created_at_micros: 0,
            counts: Counts { cases: 3, ..Counts::default() },
        };
        let definition = Definition { flow: digest, environment: digest, cases: digest };
        let stored = StoredBatch { batch_ref: BATCH.into(), batch, definition };
        self.write(move |writer| {
            writer.add_batch(&stored).and_then(|()| writer.add_cases(&stored, &cases, &queued(), false))
        })
        .unwrap();
    }

    fn retry(&mut self) {
        let (stored, key) = (self.batch(), self.cases.keys().choose(&mut self.chance).unwrap().clone());
        let current = self
            .store
            .read(&self.access, |reader| reader.case_runs(&stored, Selection::Case(&key)))
            .unwrap()
            .remove(0);
        let has_ended = self.runs[&self.cases[&key]].has_ended();
        // Two people ask at once.
        for is_first in [true, false] {
            let (stored, current, next) = (stored.clone(), current.clone(), self.new_case(key.clone()));
            let run_ref = next.run_ref.clone();
            let retried =
                self.write(move |writer| writer.retry_case(&stored, &current, &next, &queued(), false));
            assert_eq!(retried.is_ok(), has_ended && is_first);
            if retried.is_ok() {
                self.note_case(key.clone(), &run_ref);
                self.met.insert("retried");
            }
        }
    }

    pub fn claim_singles(&self) -> Vec<Claim> {
        self.write(|writer| writer.claim(&name(0), &Scope::Single, 10)).unwrap()
    }

    fn claim(&mut self) {
        let (owner, is_in_batch, now) =
            (self.chance.random_range(0..OWNERS), self.chance.random_bool(0.4), self.now());
        let scope = if is_in_batch { Scope::Batch(BATCH.into()) } else { Scope::Single };
        let claims = self.write(move |writer| writer.claim(&name(owner), &scope, 2)).unwrap();
        let free =
            self.runs.iter().filter(|(_, run)| run.is_in_batch == is_in_batch && run.is_free_for(owner, now));
        assert!(
            claims.iter().map(|claim| claim.run_ref.as_str()).eq(free.map(|(run_ref, _)| run_ref).take(2))
        );
        for Claim { run_ref, held, .. } in claims {
            let model = self.runs.get_mut(run_ref.as_str()).unwrap();
            assert!(held.lease.fence() > model.fence && held.is_unwanted == model.is_unwanted);
            self.met.extend(model.holder.replace((owner, now)).map(|_| "lease reclaimed"));
            self.met.extend(model.close_attempts(AttemptState::Interrupted).then_some("interrupted effect"));
            model.fence = held.lease.fence();
            self.holders.push(Holder { owner, lease: held.lease, run: self.stored(run_ref.as_str()) });
        }
    }

    /// Someone cancels or approves a Run.
    fn decide(&mut self) {
        let open = self.runs.iter_mut().filter(|(_, run)| !run.has_ended() || run.fence % 3 == 0);
        let Some((run_ref, model)) = open.choose(&mut self.chance) else { return };
        let (run_ref, approves) = (RunRef::from(run_ref.clone()), self.chance.random_bool(0.8));
        self.met.extend((std::mem::take(&mut model.awaits_approval) && approves).then_some("approved"));
        model.is_unwanted |= !approves;
        let approval = Approval { approved_by: self.access.principal().clone(), at_micros: 0 };
        self.write(move |writer| {
            if approves { writer.approve_run(&run_ref, &approval) } else { writer.disown_run(&run_ref) }
        })
        .unwrap();
    }

    fn reconcile(&mut self) {
        let all = self
            .runs
            .iter_mut()
            .flat_map(|(run_ref, run)| run.attempts.values_mut().flatten().map(move |it| (run_ref, it)));
        let Some((run_ref, attempt)) = all.choose(&mut self.chance) else { return };
        let evidence = Evidence {
            source: "bank".into(),
            lookup_time: "2027-01-04T09:30:00Z".into(),
            external_identifier: "17".into(),
        };
        let command = Reconcile { node_key: None, outcome: EffectOutcome::Applied, evidence };
        let record =
            command.record(self.access.principal().clone(), self.chance.random_range(0..1000)).unwrap();
        let is_open = attempt.state == AttemptState::Indeterminate && attempt.reconciliation.is_none();
        if is_open {
            attempt.reconciliation = Some(record.clone());
            self.met.insert("reconciled");
        }
        let (run_ref, attempt_ref) = (RunRef::from(run_ref.clone()), attempt.attempt_ref.clone());
        assert_eq!(
            self.write(move |writer| writer.reconcile(&run_ref, &attempt_ref, &record)).is_ok(),
            is_open
        );
    }

    /// The next thing that a Task might do, which is often what it may not.
    fn some_attempt(&mut self, run_ref: &str) -> Attempt {
        use AttemptState::*;
        let node = *["pure", "acting"].choose(&mut self.chance).unwrap();
        let last = self.runs[run_ref].attempts.get(node).and_then(|attempts| attempts.last()).cloned();
        match last {
            Some(last) if self.chance.random_bool(if last.state == Running { 0.8 } else { 0.1 }) => {
                let states =
                    [Succeeded, Cancelled, Cancelled, if node == "pure" { Interrupted } else { Failed }];
                Attempt { state: *states.choose(&mut self.chance).unwrap(), reconciliation: None, ..last }
            }
            _ => Attempt {
                attempt_ref: self.mint("attempt").into(),
                node_key: node.parse().ok(),
                ordinal: last.map_or(0, |last| last.ordinal)
                    + if self.chance.random_bool(0.9) { 1 } else { 2 },
                state: Running,
                effect_ref: (node == "acting").then(|| self.mint("effect").into()),
                reason: None,
                reconciliation: None,
            },
        }
    }

    fn record(&mut self) {
        use RunState::*;
        let recent = self.holders.len().saturating_sub(if self.chance.random_bool(0.9) { 4 } else { 99 })
            ..self.holders.len();
        let Some(index) = recent.choose(&mut self.chance) else { return };
        let (Holder { owner, lease, mut run }, now) = (self.holders[index].clone(), self.now());
        let (run_ref, mut attempts) = (run.run_ref.to_string(), Vec::new());
        let next = match (run.history.state(), self.chance.random_range(0..20)) {
            (Queued, 0..3) => {
                run.awaits_approval = true;
                None
            }
            (Queued, 3..17) => Some(Running),
            (Running, 0..17) => {
                attempts.push(AttemptEntry {
                    attempt: self.some_attempt(&run_ref),
                    outcome: None,
                    artifacts: Vec::new(),
                });
                None
            }
            (_, 17) => {
                run.history = queued();
                None
            }
            _ => [Succeeded, Failed, Cancelled, Indeterminate, Running].choose(&mut self.chance).copied(),
        };
        next.map(|state| run.history.advance(state, run::Driver::System, now));

        let mut model = self.runs[&run_ref].clone();
        let expected =
            match model.holder.filter(|(holder, _)| (*holder, model.fence) == (owner, lease.fence())) {
                None => Err(if run.history.state().is_terminal() && !model.has_ended() {
                    "stale completion refused"
                } else {
                    ""
                }),
                Some(_) if model.history.state() == Running && run.history.state() == Queued => Err(""),
                Some((_, renewed)) => attempts
                    .iter()
                    .try_for_each(|entry| model.note(&entry.attempt))
                    .map(|()| now - renewed >= 60 * SECOND),
            };
        let (entry, written) = (self.store.stage_run(&run, &[], &attempts).unwrap(), run.clone());
        let recorded = match [true, false].choose(&mut self.chance) {
            Some(true) => self.write(move |writer| writer.record_run(&lease, &written, &entry)),
            _ => self.write(move |writer| Ok(writer.record_runs(&[(&lease, &written, &entry)])?.remove(0))),
        };
        match (recorded, expected) {
            (Err(_), Err(why)) => self.met.extend((!why.is_empty()).then_some(why)),
            (Ok(held), Ok(had_expired)) => {
                model.fence += i64::from(had_expired);
                assert_eq!((held.lease.fence(), held.is_unwanted), (model.fence, model.is_unwanted));
                self.met.extend(had_expired.then_some("lease acquired again"));
                (model.history, model.awaits_approval) =
                    (run.history.clone(), run.awaits_approval && !model.is_unwanted);
                model.holder = (!model.has_ended() && !run.awaits_approval).then_some((owner, now));
                if model.has_ended() {
                    model.close_attempts(AttemptState::Cancelled);
                }
                self.runs.insert(run_ref, model);
                self.holders[index] = Holder { owner, lease: held.lease, run };
            }
            (written, expected) => panic!("the store gave {written:?}, and the model {expected:?}"),
        }
    }

    fn compare(&mut self) {
        for (run_ref, model) in &self.runs {
            let run = self.stored(run_ref);
            assert_eq!((&run.history, run.awaits_approval), (&model.history, model.awaits_approval));
            if model.has_ended() {
                let record = json::compact(&Run { effects: Vec::new(), ..run.clone() });
                assert_eq!(
                    *self.ended.entry(run_ref.clone()).or_insert(record.clone()),
                    record,
                    "an end never changes"
                );
            }
            let past = self.store.read(&self.access, |reader| reader.attempts(&run.run_ref)).unwrap();
            let attempts: Vec<_> =
                past.into_iter().map(|past| Attempt { reason: None, ..past.attempt }).collect();
            assert!(attempts.iter().eq(model.attempts.values().flatten()), "{attempts:?} {model:?}");
            let acts =
                attempts.iter().filter(|it| it.effect_ref.is_some() && it.state != AttemptState::Cancelled);
            assert!(acts.count() <= 1 && attempts.iter().all(|attempt| attempt.ordinal <= 3));
        }
        if !self.cases.is_empty() {
            let (stored, states) =
                (self.batch(), self.cases.values().map(|run_ref| self.runs[run_ref].history.state()));
            let count = |counted: RunState| states.clone().filter(|state| *state == counted).count() as u32;
            let expected = Counts {
                cases: 3,
                succeeded: count(RunState::Succeeded),
                failed: count(RunState::Failed),
                cancelled: count(RunState::Cancelled),
                indeterminate: count(RunState::Indeterminate),
                unfinished: count(RunState::Queued) + count(RunState::Running),
                awaiting_approval: self
                    .cases
                    .values()
                    .filter(|run_ref| self.runs[*run_ref].awaits_approval)
                    .count() as u32,
            };
            assert_eq!(stored.batch.counts, expected);
            let outcomes =
                self.store.read(&self.access, |reader| reader.case_outcomes(&stored, 0, 10)).unwrap();
            assert!(outcomes.iter().map(|case| case.run_ref.as_str()).eq(self.cases.values()));
        }
    }
}
