use std::sync::Arc;

use pxflow_core::Diagnostic;
use pxflow_core::access::{Authorizer, Directory, Permission, Reach, Standing};
use pxflow_core::run::RunState::*;
use pxflow_core::run::{Driver, History, RunState};
use pxflow_core::{Code, PrincipalRef};

const STATES: [RunState; 8] =
    [Created, Validating, Queued, Running, Succeeded, Failed, Cancelled, Indeterminate];

fn edges(driver: Driver) -> Vec<(RunState, RunState)> {
    let pairs = STATES.into_iter().flat_map(|from| STATES.map(|to| (from, to)));
    pairs.filter(|(from, to)| from.may_become(*to, driver)).collect()
}

#[test]
fn the_system_drives_exactly_twelve_transitions() {
    let expected = [
        (Created, Validating),
        (Created, Cancelled),
        (Validating, Queued),
        (Validating, Failed),
        (Validating, Cancelled),
        (Queued, Running),
        (Queued, Failed),
        (Queued, Cancelled),
        (Running, Succeeded),
        (Running, Failed),
        (Running, Cancelled),
        (Running, Indeterminate),
    ];
    assert_eq!(edges(Driver::System), expected);
}

#[test]
fn a_user_can_only_cancel() {
    assert_eq!(edges(Driver::User), [Created, Validating, Queued, Running].map(|from| (from, Cancelled)));
}

#[test]
fn a_refused_transition_changes_nothing() {
    let mut history = History::created(1);
    history.advance(Cancelled, Driver::User, 2).unwrap();
    let before = history.clone();
    assert!(history.advance(Succeeded, Driver::System, 3).is_err());
    assert_eq!(history, before);
}

#[test]
fn a_stored_history_that_skips_a_state_does_not_load() {
    let skipping = r#"[{"state": "created", "atMicros": 1}, {"state": "succeeded", "atMicros": 2}]"#;
    assert!(serde_json::from_str::<History>(skipping).is_err());
}

#[test]
fn a_run_does_not_start_when_its_submitter_is_unknown_or_cannot_be_looked_up() {
    struct Nobody(Option<Diagnostic>);
    impl Directory for Nobody {
        fn standing(&self, _: &PrincipalRef, _: Option<Reach<'_>>) -> Result<Option<Standing>, Diagnostic> {
            self.0.clone().map_or(Ok(None), Err)
        }
    }
    let [owner, stranger] = ["owner", "stranger"].map(|name| PrincipalRef::from(name.to_owned()));
    let refusal = |outage| {
        let (authorizer, project) =
            (Authorizer::new(owner.clone(), Arc::new(Nobody(outage))), "a/b".parse().unwrap());
        authorizer.recheck(&authorizer.authorize(&owner, &project, Permission::Execute).unwrap()).unwrap();
        assert!(authorizer.authorize(&stranger, &project, Permission::ReadRun).is_err());
        let fault = authorizer.recheck(&authorizer.custody(&stranger, &project)).unwrap_err();
        (fault.code, serde_json::to_string(&fault.params).unwrap())
    };
    assert_eq!(
        refusal(None),
        (Code::PermissionDenied, r#"{"requiredPermission":"authenticatedRunSubmitter"}"#.into())
    );
    let down = Code::ExecutionInfrastructureFailed;
    assert_eq!(
        refusal(Some(Diagnostic::new(down, "down"))),
        (down, r#"{"reason":"authorizationUnavailable","stage":"workerStart"}"#.into())
    );
}
