//! A stand-in for the host in native tests. Its state is per thread, and so per test.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

pub use serde_json::{Value as Json, json};

pub use crate::describe::describe;
use crate::{Response, call};

type Server = dyn Fn(&str, &str, &str, &[u8]) -> Result<Response, String>;

thread_local! {
    static LOG: RefCell<Vec<String>> = RefCell::default();
    static PROGRESS: RefCell<Option<(f64, String)>> = RefCell::default();
    static SECRETS: RefCell<HashMap<String, String>> = RefCell::default();
    static SERVER: RefCell<Option<Rc<Server>>> = RefCell::default();
}

/// Runs a target as the host would, on canonical values. Units are not converted.
pub fn execute(key: &str, inputs: Json, settings: Json) -> Result<Json, String> {
    execute_with_data(key, inputs, &[], settings).map(|(results, _)| results)
}

/// Like [`execute`], with the binary columns that go in and come out.
pub fn execute_with_data(
    key: &str,
    inputs: Json,
    data: &[u8],
    settings: Json,
) -> Result<(Json, Vec<u8>), String> {
    let out = call::find(key.as_bytes())?.execute(
        inputs.to_string().as_bytes(),
        data,
        settings.to_string().as_bytes(),
    )?;
    Ok((serde_json::from_slice(&out.json).map_err(|error| error.to_string())?, out.data))
}

pub fn set_secret(name: &str, value: &str) {
    SECRETS.with_borrow_mut(|secrets| secrets.insert(name.into(), value.into()));
}

/// Answers each `fetch`, given its method, URL, header lines and body.
pub fn on_fetch(server: impl Fn(&str, &str, &str, &[u8]) -> Result<Response, String> + 'static) {
    SERVER.set(Some(Rc::new(server)));
}

pub fn take_log() -> Vec<String> {
    LOG.take()
}

pub fn take_progress() -> Option<(f64, String)> {
    PROGRESS.take()
}

pub(crate) mod host {
    use super::{LOG, PROGRESS, Response, SECRETS, SERVER};

    pub fn log(message: &str) {
        eprintln!("{message}");
        LOG.with_borrow_mut(|log| log.push(message.into()));
    }

    pub fn progress(fraction: f64, message: &str) {
        PROGRESS.set(Some((fraction, message.into())));
    }

    pub fn secret(name: &str) -> Result<String, String> {
        let value = SECRETS.with_borrow(|secrets| secrets.get(name).cloned());
        value.ok_or_else(|| {
            format!("there is no secret `{name}`; in a test, call `testing::set_secret` first")
        })
    }

    pub fn fetch(method: &str, url: &str, headers: &str, body: &[u8]) -> Result<Response, String> {
        let server = SERVER.with_borrow(Clone::clone);
        server.ok_or("there is no network; in a test, call `testing::on_fetch` first")?(
            method, url, headers, body,
        )
    }
}
