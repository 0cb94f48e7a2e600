//! Lets the owner's browser in without the owner's token: a ticket is traded, once, for a session's token.
//! Both are kept only in memory, as digests.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pxflow_core::{Code, Diagnostic, Digest};
use pxflow_runtime::new_secret;

pub const TICKET_LIFE: Duration = Duration::from_secs(120);
const SESSION_PREFIX: &str = "pxs_";

#[derive(Default)]
pub struct Sessions(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// With when each ends.
    tickets: HashMap<Digest, Instant>,
    tokens: HashSet<Digest>,
}

impl Sessions {
    pub fn new_ticket(&self, now: Instant) -> Result<String, Diagnostic> {
        let (ticket, mut known) = (new_secret()?, self.known());
        known.tickets.retain(|_, end| now < *end);
        known.tickets.insert(Digest::of_bytes(&ticket), now + TICKET_LIFE);
        Ok(ticket)
    }

    pub fn trade(&self, ticket: &str, now: Instant) -> Result<String, Diagnostic> {
        let mut known = self.known();
        known.tickets.remove(&Digest::of_bytes(ticket)).filter(|end| now < *end).ok_or_else(|| {
            Diagnostic::new(Code::TargetNotFound, "this link has been used, or has expired")
                .help("`pxlab studio` makes a new one")
        })?;
        let token = format!("{SESSION_PREFIX}{}", new_secret()?);
        known.tokens.insert(Digest::of_bytes(&token));
        Ok(token)
    }

    pub fn has(&self, token: &str) -> bool {
        token.starts_with(SESSION_PREFIX) && self.known().tokens.contains(&Digest::of_bytes(token))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn a_ticket_is_good_only_for_its_life() {
    let (sessions, now) = (Sessions::default(), Instant::now());
    let [early, late] = [(); 2].map(|()| sessions.new_ticket(now).unwrap());
    assert!(sessions.has(&sessions.trade(&early, now + TICKET_LIFE / 2).unwrap()));
    assert!(sessions.trade(&late, now + TICKET_LIFE).is_err());
}
