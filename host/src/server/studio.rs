//! Serves the web app, which is embedded. Its files are the same for everyone, so they need no token.

use std::io::Read;

use axum::Router;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use flate2::read::GzDecoder;
use pxflow_core::{Code, Diagnostic};
use pxflow_runtime::new_secret;

use super::wire::Answer;
use crate::protocol::broken;

/// Each file's name, and its bytes in gzip.
type Files = &'static [(&'static str, &'static [u8])];

/// Or why the build could not make them.
static FILES: Result<Files, &str> = include!(concat!(env!("OUT_DIR"), "/studio.rs"));
const POLICY: &str = include_str!("../../studio/policy.txt");
/// Stands for the nonce, in the policy and in the page.
const NONCE: &str = "__CSP_NONCE__";
const PAGE: &str = "index.html";
/// The name of each file there has its hash.
const HASHED: &str = "assets/";

pub fn router() -> Router {
    let to_app = get(async || Redirect::temporary("/studio/"));
    Router::new()
        .route("/", to_app.clone())
        .route("/studio", to_app)
        .route("/studio/", get(serve))
        .route("/studio/{*path}", get(serve))
}

pub fn files() -> Result<Files, Diagnostic> {
    FILES.map_err(|reason| {
        Diagnostic::new(Code::TargetNotFound, format!("this pxlab was built without its web app: {reason}")).help(
            "run `pxlab stop`; then install the wheel, or install Node.js and build again after `cargo clean --release -p pxlab`",
        )
    })
}

async fn serve(uri: Uri, headers: HeaderMap) -> Answer {
    let (files, name) = (files()?, uri.path().strip_prefix("/studio/").unwrap_or_default());
    let find = |name: &str| files.iter().find(|(known, _)| *known == name).map(|(_, packed)| *packed);
    match find(name) {
        Some(packed) if name != PAGE => file(name, packed, &headers),
        // No key has a dot, so a Workspace called `assets` still opens.
        None if name.starts_with(HASHED) && name.contains('.') && name.matches('/').count() == 1 => {
            Err(Diagnostic::new(Code::TargetNotFound, "the web app has no such file").into())
        }
        _ => page(find(PAGE).expect("the build has checked that it is there")),
    }
}

fn page(packed: &[u8]) -> Answer {
    let (nonce, policy) = (new_secret()?, POLICY.lines().collect::<Vec<_>>().join("; "));
    let headers = [
        ("content-type", "text/html; charset=utf-8"),
        ("content-security-policy", &policy.replace(NONCE, &nonce)),
        // A nonce serves once, and an upgrade renames the files.
        ("cache-control", "no-store"),
        ("cross-origin-opener-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("x-frame-options", "DENY"),
    ];
    Ok((headers, String::from_utf8_lossy(&unpack(packed)?).replace(NONCE, &nonce)).into_response())
}

fn file(name: &str, packed: &'static [u8], asked: &HeaderMap) -> Answer {
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("txt") => "text/plain; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("woff2") => "font/woff2",
        _ => "application/octet-stream",
    };
    let keep = if name.starts_with(HASHED) { "public, max-age=31536000, immutable" } else { "no-cache" };
    let headers = [("content-type", media_type), ("cache-control", keep), ("vary", "accept-encoding")];
    let encodings = asked.get(header::ACCEPT_ENCODING).and_then(|it| it.to_str().ok()).unwrap_or_default();
    Ok(match encodings.split(',').any(|encoding| encoding.trim() == "gzip") {
        true => (headers, [(header::CONTENT_ENCODING, "gzip")], packed).into_response(),
        false => (headers, unpack(packed)?).into_response(),
    })
}

fn unpack(packed: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut bytes).map_err(|error| broken("unpack the web app", error))?;
    Ok(bytes)
}
