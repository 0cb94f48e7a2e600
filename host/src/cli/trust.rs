//! `pxlab key` and `pxlab trust`.

use std::io::Write;
use std::path::{Path, PathBuf};

use pxflow_core::{Code, Diagnostic, Digest, Faults, PublisherKey, json};
use pxflow_package::{PrivateKey, PublicKey};
use pxflow_runtime::{TrustView, TrustedKey};

use super::{Done, context, results, terminal};
use crate::client::{Client, Method, Payload};
use crate::files;

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Write a private key to FILE, and its public key to FILE.pub
    New {
        publisher: PublisherKey,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Accept what this public key signs in its publisher's name
    Add { key: PathBuf },
    /// Refuse, from now on and for good, all that this key has signed
    Revoke {
        /// A public key's file, or its id
        key: PathBuf,
        #[command(flatten)]
        root: Root,
    },
    /// Sign a new revocation list, good for 90 days
    Renew(Root),
    /// Show the trusted keys
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Root {
    /// The root key, if you keep it outside PXLAB_HOME
    #[arg(long, value_name = "FILE")]
    root: Option<PathBuf>,
}

pub fn key(KeyCommand::New { publisher, out }: KeyCommand) -> Done {
    let (key, public) = (PrivateKey::generate(publisher)?, out.with_added_extension("pub"));
    if let Some(taken) = [&out, &public].into_iter().find(|path| path.exists()) {
        let fault = Diagnostic::new(Code::KeyConflict, format!("{} already exists", taken.display()));
        return Err(fault.help("a key is never overwritten; choose another name").into());
    }
    // A temporary file is made for its owner alone.
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(files::beside(&out))?;
        file.write_all(&key.encode()).and_then(|()| file.as_file().sync_all())?;
        file.persist_noclobber(&out)?;
        std::fs::write(&public, key.public().encode())
    };
    write().map_err(|error| files::unwritable(&out, error))?;
    terminal::say(&format!(
        "Wrote {}, which you must keep to yourself, and {} for operators to trust.",
        out.display(),
        public.display()
    ));
    Ok(true)
}

pub fn view(client: &Client) -> Result<TrustView, Faults> {
    client.ask_installation(Method::GET, "/v1/trust", Payload::Nothing)
}

pub fn main(command: Command) -> Done {
    let client = context::installation()?;
    match command {
        Command::Add { key } => {
            let key = files::decode(&key, PublicKey::decode)?;
            client.ask_installation::<serde_json::Value>(
                Method::POST,
                "/v1/trust/keys",
                Payload::Bytes(&key.encode()),
            )?;
            terminal::say(&format!("The key {} is trusted to sign for `{}`.", key.id(), key.publisher()));
        }
        Command::Revoke { key, root } => {
            let id = key
                .to_string_lossy()
                .parse()
                .or_else(|_| files::decode(&key, PublicKey::decode).map(|key| key.id()))?;
            sign_list(&client, root.root.as_deref(), Some(id))?;
            terminal::say(&format!("Revoked {id}. No Run will use a release that it signed."));
        }
        Command::Renew(Root { root }) => {
            sign_list(&client, root.as_deref(), None)?;
            terminal::say("The revocation list is good for 90 days.");
        }
        Command::List { json: true } => terminal::print(&json::compact(&view(&client)?))?,
        Command::List { json: false } => {
            let view = view(&client)?;
            let row = |key: &TrustedKey| {
                let state = if key.is_revoked { "revoked" } else { "trusted" };
                vec![key.publisher.to_string(), key.key_id.to_string(), state.into()]
            };
            results::list(&view.keys(), false, row, "No key is trusted yet.")?;
            view.trust()?;
        }
    }
    Ok(true)
}

/// A root key that is kept offline signs here, and is never sent.
fn sign_list(client: &Client, root: Option<&Path>, revoked: Option<Digest>) -> Result<TrustView, Faults> {
    let route = "/v1/trust/revocations";
    let Some(root) = root else {
        let query = revoked.map(|id| format!("?revoke={id}")).unwrap_or_default();
        return client.ask_installation(Method::POST, &format!("{route}{query}"), Payload::Nothing);
    };
    let list = view(client)?.next_list(&files::decode(root, PrivateKey::decode)?, revoked)?;
    client.ask_installation(Method::PUT, route, Payload::Bytes(&list.encode()))
}
