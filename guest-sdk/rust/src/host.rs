//! What the host does for a body. Natively, `testing` stands in for it.

#[cfg(not(target_family = "wasm"))]
use crate::testing::host;
#[cfg(target_family = "wasm")]
use crate::world::pipelinexlab::guest::host;

/// Adds a line to the Node's log, as `println!` does. Natively it goes to stderr.
pub fn log(message: impl AsRef<str>) {
    host::log(message.as_ref());
}

/// Says how far the body has come, from 0 to 1.
pub fn progress(fraction: f64, message: impl AsRef<str>) {
    host::progress(fraction, message.as_ref());
}

/// The value of a declared and granted `secret:NAME`.
pub fn secret(name: &str) -> Result<String, String> {
    host::secret(name)
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub status: u32,
    /// Lines of `name: value`.
    pub headers: String,
    pub body: Vec<u8>,
}

impl Response {
    /// The first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

/// One HTTP exchange with a declared and granted `http:HOST`. A status such as 404 is not an error.
pub fn fetch(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Response, String> {
    let mut lines = Vec::new();
    for (name, value) in headers {
        // Headers cross as lines, so a line break would start another one.
        if name.contains([':', '\r', '\n']) || value.contains(['\r', '\n']) {
            return Err(format!("the header {name:?} has a line break, or a colon in its name"));
        }
        lines.push(format!("{name}: {value}"));
    }
    let reply = host::fetch(method, url, &lines.join("\n"), body)?;
    Ok(Response { status: reply.status, headers: reply.headers, body: reply.body })
}
