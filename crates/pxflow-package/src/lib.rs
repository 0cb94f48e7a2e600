//! Package containers, the safe reader, signatures and trust. Nothing here knows a home, a ledger, the
//! network or the clock, and nothing here runs what a package holds.

mod build;
mod container;
mod contents;
mod digests;
mod document;
mod envelope;
mod layout;
mod manifest;
mod package;
mod project;
mod refusal;
mod remap;
pub mod schemas;
mod trust;
mod unpack;

pub use build::{Builder, Header, ProjectBuilder, Source};
pub use container::{Limit, check_path};
pub use contents::{PackagedExport, PackagedFlow};
pub use digests::Digests;
pub use envelope::sign;
pub use layout::{attachment_path, wheel_path};
pub use manifest::{ControlPlaneReference, Entry, Kind, Manifest, ProjectSnapshot, ReferenceKind, Snapshot};
pub use package::Package;
pub use project::{Embedded, External, ExternalReason, Portability, PortabilityStatus, ProjectContents};
pub use refusal::{Distrust, Refusal};
pub use remap::{ArtifactMapping, DerivationOperation, ImportOutcome, ImportReceipt, OperationKind, Remap};
pub use trust::{
    Claim, Envelope, MAX_WINDOW_SECONDS, PrivateKey, PublicKey, RevocationList, Trust, TrustStore, Verified,
};
