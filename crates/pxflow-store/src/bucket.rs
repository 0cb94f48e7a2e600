//! An S3 bucket that holds large objects under their digests.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use pxflow_core::Digest;
use rusty_s3::actions::CreateMultipartUpload;
use rusty_s3::{Credentials, S3Action, UrlStyle};
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::{Error, Result};

const SIGNED_FOR: Duration = Duration::from_secs(3600);
const PATIENCE: Duration = Duration::from_secs(60);
const PART_BYTES: u64 = 16 << 20;

pub struct Bucket {
    bucket: rusty_s3::Bucket,
    prefix: String,
    credentials: Credentials,
    agent: Agent,
}

/// A client that trusts this machine's certificates. What it is given to send goes only where it was meant to:
/// through no proxy from the environment, and after no redirect.
pub fn https() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    Agent::config_builder().tls_config(tls).proxy(None).max_redirects(0).timeout_connect(Some(PATIENCE))
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the bucket cannot be used: {error}"))
}

impl Bucket {
    /// `url` is `s3://BUCKET[/PREFIX]`. The rest comes from the usual `AWS_` variables, and from nowhere else.
    pub fn open(url: &str) -> Result<Self> {
        let invalid =
            |why: &str| Error::Invalid(format!("the objects cannot be kept at {url}: {why}").into());
        let path =
            url.strip_prefix("s3://").ok_or_else(|| invalid("it is not of the form s3://BUCKET/PREFIX"))?;
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let region = std::env::var("AWS_REGION").unwrap_or("us-east-1".into());
        let (endpoint, style) = match std::env::var("AWS_ENDPOINT_URL") {
            Ok(endpoint) => (endpoint, UrlStyle::Path),
            Err(_) => (format!("https://s3.{region}.amazonaws.com"), UrlStyle::VirtualHost),
        };
        let bucket = endpoint
            .parse()
            .ok()
            .and_then(|at| rusty_s3::Bucket::new(at, style, name.to_owned(), region).ok());
        let opened = Self {
            bucket: bucket.ok_or_else(|| invalid("AWS_ENDPOINT_URL is not an http or https URL"))?,
            prefix: prefix.split('/').filter(|part| !part.is_empty()).flat_map(|part| [part, "/"]).collect(),
            credentials: Credentials::from_env()
                .ok_or_else(|| invalid("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not set"))?,
            agent: https()
                .timeout_recv_response(Some(PATIENCE))
                .timeout_global(Some(SIGNED_FOR))
                .build()
                .new_agent(),
        };
        let probe = opened.bucket.head_bucket(Some(&opened.credentials)).sign(SIGNED_FOR);
        opened.agent.head(probe.as_str()).call().map_err(failed).map(|_| opened)
    }

    fn key(&self, digest: Digest) -> String {
        format!("{}{}", self.prefix, digest.hex())
    }

    pub fn get(&self, digest: Digest) -> Result<impl Read + use<>> {
        let url = self.bucket.get_object(Some(&self.credentials), &self.key(digest)).sign(SIGNED_FOR);
        match self.agent.get(url.as_str()).call() {
            Err(ureq::Error::StatusCode(404)) => {
                Err(Error::damaged(format!("the object {digest} is not in the bucket")))
            }
            answer => Ok(answer.map_err(failed)?.into_body().into_reader()),
        }
    }

    pub fn put(&self, digest: Digest, path: &Path) -> Result<()> {
        let (key, file, credentials) =
            (self.key(digest), File::open(path).map_err(failed)?, Some(&self.credentials));
        let size = file.metadata().map_err(failed)?.len();
        if size <= PART_BYTES {
            let url = self.bucket.put_object(credentials, &key).sign(SIGNED_FOR);
            return self.agent.put(url.as_str()).send(&file).map(drop).map_err(failed);
        }
        let url = self.bucket.create_multipart_upload(credentials, &key).sign(SIGNED_FOR);
        let begun = CreateMultipartUpload::parse_response(&self.post(url.as_str(), "")?).map_err(failed)?;
        self.put_parts(&key, begun.upload_id(), &file, size.div_ceil(PART_BYTES)).inspect_err(|_| {
            let url =
                self.bucket.abort_multipart_upload(credentials, &key, begun.upload_id()).sign(SIGNED_FOR);
            self.agent.delete(url.as_str()).call().ok();
        })
    }

    fn put_parts(&self, key: &str, upload: &str, file: &File, parts: u64) -> Result<()> {
        let (credentials, mut tags) = (Some(&self.credentials), Vec::new());
        for number in 1..=u16::try_from(parts).map_err(failed)? {
            let (url, mut part) =
                (self.bucket.upload_part(credentials, key, number, upload).sign(SIGNED_FOR), Vec::new());
            file.take(PART_BYTES).read_to_end(&mut part).map_err(failed)?;
            let answer = self.agent.put(url.as_str()).send(&part).map_err(failed)?;
            tags.push(
                answer.headers().get("etag").and_then(|tag| tag.to_str().ok()).unwrap_or_default().to_owned(),
            );
        }
        let end =
            self.bucket.complete_multipart_upload(credentials, key, upload, tags.iter().map(String::as_str));
        // S3 may answer this with 200 and an error.
        let answer = self.post(end.sign(SIGNED_FOR).as_str(), &end.body().map_err(failed)?)?;
        answer.contains("<CompleteMultipartUploadResult").then_some(()).ok_or_else(|| failed(answer))
    }

    fn post(&self, url: &str, body: &str) -> Result<String> {
        self.agent.post(url).send(body).and_then(|answer| answer.into_body().read_to_string()).map_err(failed)
    }
}
