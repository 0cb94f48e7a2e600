//! Who may sign for whom, and whether they still may. Times are seconds since the Unix epoch.

mod encoding;
mod keys;
mod revocation;
mod store;
mod verifier;

pub use encoding::{Algorithm, Hex};
pub use keys::{PrivateKey, PrivateKeyFile, PublicKey};
pub use revocation::{MAX_WINDOW_SECONDS, RevocationList};
pub use store::TrustStore;
pub use verifier::{Claim, Envelope, Trust, Verified};
