//! What routes take and give: extractors that refuse with a diagnostic, JSON, faults and files.

use std::fs::File;
use std::io::{Read, Seek};

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use pxflow_core::access::AUTHENTICATED;
use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Faults, json};
use pxflow_runtime::Upload;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use crate::protocol::{self, Refusal, broken};

const PIECE_BYTES: u64 = 256 << 10;

pub type Answer = Result<Response, Refused>;

pub fn answer(body: &impl Serialize) -> Answer {
    Ok(json_response(json::compact(body).into_bytes()))
}

pub fn json_response(body: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

/// Faults as a response. The first one's code decides the status.
pub struct Refused(Faults);

impl<T: Into<Faults>> From<T> for Refused {
    fn from(faults: T) -> Self {
        Self(faults.into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let param = |name: &str| self.0.first().and_then(|fault| fault.params.get(name));
        let status = match self.0.first().map(|fault| fault.code) {
            Some(Code::PermissionDenied)
                if param("requiredPermission").is_some_and(|it| it == AUTHENTICATED) =>
            {
                StatusCode::UNAUTHORIZED
            }
            Some(Code::ResourceLimit) if param("retryAfterSeconds").is_some() => {
                StatusCode::TOO_MANY_REQUESTS
            }
            Some(Code::PermissionDenied | Code::ApprovalRequired) => StatusCode::FORBIDDEN,
            Some(Code::TargetNotFound) => StatusCode::NOT_FOUND,
            Some(Code::ResourceLimit) => StatusCode::PAYLOAD_TOO_LARGE,
            Some(Code::ExecutionInfrastructureFailed) => StatusCode::SERVICE_UNAVAILABLE,
            Some(Code::StorageDamaged) => StatusCode::INTERNAL_SERVER_ERROR,
            Some(
                Code::CommandConflict
                | Code::FlowHeadAlreadyExists
                | Code::FunctionVersionMismatch
                | Code::ReportHeadAlreadyExists
                | Code::RuntimeIncompatible
                | Code::StaleRevision,
            ) => StatusCode::CONFLICT,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        let advice = match status.as_u16() {
            401 => Some([(header::WWW_AUTHENTICATE, "Bearer".into())]),
            429 | 503 => Some([(
                header::RETRY_AFTER,
                param("retryAfterSeconds").map_or("1".into(), ToString::to_string),
            )]),
            _ => None,
        };
        (status, advice, json_response(json::compact(&Refusal { diagnostics: self.0 }).into_bytes()))
            .into_response()
    }
}

pub struct Named<T>(pub T);
pub struct Search<T>(pub T);
pub struct Body(pub Bytes);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Named<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refused> {
        let named = Path::from_request_parts(parts, state).await;
        Ok(Self(named.map_err(|error| Diagnostic::new(Code::KeyInvalid, error.body_text()))?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Search<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refused> {
        let search = Query::try_from_uri(&parts.uri);
        Ok(Self(search.map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.body_text()))?.0))
    }
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refused> {
        let body = request.into_body();
        if body.size_hint().lower() > MAX_PAYLOAD_BYTES as u64 {
            return Err(protocol::too_large().into());
        }
        // Reading also fails when the client has gone, and then nobody sees the answer.
        Ok(Self(axum::body::to_bytes(body, MAX_PAYLOAD_BYTES).await.map_err(|_| protocol::too_large())?))
    }
}

/// Writes a request's body to `upload` as it arrives.
pub async fn receive(mut upload: Upload, body: axum::body::Body) -> Result<Upload, Faults> {
    upload.expect(body.size_hint().lower())?;
    let mut pieces = body.into_data_stream();
    while let Some(piece) = pieces.next().await {
        upload.write(&piece.map_err(|error| broken("receive the file", error))?)?;
    }
    Ok(upload)
}

/// Sends a file piece by piece. It is never shown as a page, whatever a guest put in it.
pub fn file_response(file: std::io::Result<File>) -> Answer {
    let rewound = file.and_then(|mut file| Ok((file.metadata()?.len(), file.rewind()?, file)));
    let (length, (), file) = rewound.map_err(|error| broken("read the file", error))?;
    let pieces = std::iter::from_fn(move || {
        let mut piece = Vec::with_capacity(PIECE_BYTES as usize);
        let read = (&file).take(PIECE_BYTES).read_to_end(&mut piece);
        read.map(|count| (count > 0).then_some(piece)).transpose()
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((headers, axum::body::Body::from_stream(futures_util::stream::iter(pieces))).into_response())
}

impl Body {
    /// Through the type's closed schema.
    pub fn decode<T: DeserializeOwned + schemars::JsonSchema + 'static>(&self) -> Result<T, Faults> {
        block_in_place(|| json::decode(&self.0))
    }
}
