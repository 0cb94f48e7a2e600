//! The stable reasons for which a package is refused or not trusted.

use std::io;

use pxflow_core::{Code, Diagnostic};

macro_rules! reasons {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $token:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// What `params.reason` holds.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $token,)*
                }
            }

            /// Whether `fault` was given for this reason.
            pub fn explains(self, fault: &Diagnostic) -> bool {
                fault.params.get("reason").is_some_and(|reason| reason == self.as_str())
            }
        }
    };
}

reasons! {
    /// The specification's thirteen reasons, its four classes of path, and two of ours.
    Refusal {
        PathTraversal = "path-traversal",
        AbsolutePath = "absolute-path",
        NulByteInPath = "nul-byte-in-path",
        ExcessivePathDepth = "excessive-path-depth",
        DuplicateNormalizedPath = "duplicate-normalized-path",
        SymlinkOrHardlinkEntry = "symlink-or-hardlink-entry",
        EncryptedOrUnsupportedEntry = "encrypted-or-unsupported-entry",
        OversizedEntry = "oversized-entry",
        CompressionBomb = "compression-bomb",
        UnsupportedRequiredFeature = "unsupported-required-feature",
        UnmanifestedContentEntry = "unmanifested-content-entry",
        MissingManifestedEntry = "missing-manifested-entry",
        EntryDigestMismatch = "entry-digest-mismatch",
        HostAbsolutePath = "host-absolute-path",
        OtherUserWorkspacePath = "other-user-workspace-path",
        VersionControlOrCache = "version-control-dependency-or-build-cache",
        BrowserStorageOrPreference = "browser-storage-dump-recent-file-list-or-ui-preference",
        MalformedContainer = "malformed-container",
        InvalidContent = "invalid-content",
    }
}

reasons! {
    /// Why a signature, a key or the revocation list does not hold.
    Distrust {
        Unsigned = "unsigned",
        MalformedSignature = "malformed-signature",
        BadSignature = "bad-signature",
        UnknownKey = "unknown-key",
        WrongPublisher = "wrong-publisher",
        RevokedKey = "revoked-key",
        WrongRootKey = "wrong-root-key",
        ListMissing = "revocation-list-missing",
        ListBadSignature = "revocation-list-bad-signature",
        ListWindowInvalid = "revocation-list-window-invalid",
        ListNotYetValid = "revocation-list-not-yet-valid",
        ListExpired = "revocation-list-expired",
        ListRolledBack = "revocation-list-rolled-back",
    }
}

impl Refusal {
    pub(crate) fn because(self, message: impl Into<String>) -> Diagnostic {
        let code = match self {
            Self::OversizedEntry | Self::CompressionBomb => Code::ResourceLimit,
            _ => Code::PackageInvalid,
        };
        Diagnostic::new(code, message).param("reason", self.as_str())
    }

    /// `predicate` completes a sentence about the entry. `path` must not be a host's absolute path.
    pub(crate) fn of(self, path: &str, predicate: &str) -> Diagnostic {
        let shown = shown(path);
        self.because(format!("the entry `{shown}` {predicate}")).param("entry", shown)
    }
}

impl Distrust {
    pub(crate) fn because(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::PackageUntrusted, message).param("reason", self.as_str())
    }
}

/// A stranger's text, made short and harmless to a terminal.
pub(crate) fn shown(text: &str) -> String {
    let mut kept: String = text.chars().take(140).flat_map(char::escape_debug).collect();
    kept.extend(text.chars().nth(140).map(|_| '…'));
    kept
}

pub(crate) fn unreadable(error: io::Error) -> Diagnostic {
    Diagnostic::new(Code::FileUnreadable, format!("cannot read the package: {error}"))
}

pub(crate) fn unwritable(error: impl Into<io::Error>) -> Diagnostic {
    Diagnostic::new(
        Code::ExecutionInfrastructureFailed,
        format!("cannot write the package: {}", error.into()),
    )
}
