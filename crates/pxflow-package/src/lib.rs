//! Package containers, signatures and trust.
