use std::io::Cursor;

use ed25519_dalek::{Signer, SigningKey};
use pxflow_core::{Diagnostic, json};
use pxflow_package::{
    Builder, Claim, Envelope, MAX_WINDOW_SECONDS, PrivateKey, PublicKey, RevocationList, Trust, TrustStore,
    Verified, sign,
};
use serde_json::{Value, json};

use crate::support::{built, component, key, open, release, signed, why};
use crate::zipped::{Zipped, item};

const NOW: u64 = 1_800_000_000;
const SIGNATURE: &str = "signature.json";

fn root() -> PrivateKey {
    key("root", 0)
}

fn publisher() -> PrivateKey {
    key("example", 1)
}

fn store() -> TrustStore {
    let mut store = TrustStore::new(root().public());
    store.add(publisher().public()).unwrap();
    store.add(key("rival", 2).public()).unwrap();
    TrustStore::decode(&store.encode()).unwrap()
}

fn list() -> RevocationList {
    RevocationList::decode(&RevocationList::new(&root(), NOW).encode()).unwrap()
}

fn trusting(list: RevocationList, now: u64) -> Result<Trust, Diagnostic> {
    Trust::new(store(), Some(list), now, 0)
}

fn verify(bytes: &[u8]) -> Result<Verified, Diagnostic> {
    trusting(list(), NOW)?.verify(&open(bytes).unwrap(), NOW)
}

fn claim() -> Claim {
    verify(&signed(&built(&release()), &publisher())).unwrap().claim().clone()
}

#[track_caller]
fn assert_untrusted<T>(result: Result<T, impl Into<pxflow_core::Faults>>, reason: &str) {
    assert_eq!(why(result), format!("PX_PACKAGE_UNTRUSTED {reason}"));
}

#[test]
fn every_container_verifies_once_signed_and_keeps_its_identity() {
    let release_v1 = Builder { v1: true, flows: vec![], project_functions: vec![], ..release() };
    for builder in [component(), Builder { v1: true, ..component() }, release(), release_v1] {
        let bytes = built(&builder);
        assert_untrusted(verify(&bytes), "unsigned");
        let signed_again = signed(&signed(&bytes, &key("example", 9)), &publisher());
        assert_eq!(signed_again, signed(&bytes, &publisher()));
        for file in [Zipped::of(&signed_again).bytes(), signed_again] {
            assert_eq!(verify(&file).unwrap().release(), open(&bytes).unwrap().release());
        }
    }
}

#[test]
fn content_that_changed_after_signing_is_refused() {
    for builder in [component(), release()] {
        let zipped = Zipped::of(&signed(&built(&builder), &publisher()));
        let with_helper = zipped.clone().with(item("content/evil.py", "")).resealed();
        let renumbered =
            zipped.edited("manifest.json", |manifest| manifest["packageVersion"] = "9.0.0".into());
        assert_untrusted(verify(&with_helper.bytes()), "bad-signature");
        assert_untrusted(verify(&renumbered.bytes()), "bad-signature");
    }
}

#[test]
fn a_key_must_be_trusted_and_for_this_publisher() {
    let bytes = built(&component());
    assert_untrusted(verify(&signed(&bytes, &key("example", 9))), "unknown-key");
    assert_untrusted(verify(&signed(&bytes, &key("example", 0))), "unknown-key");
    // The rival's key, in a file that was edited to name another publisher.
    assert_untrusted(verify(&signed(&bytes, &key("example", 2))), "wrong-publisher");
    assert_untrusted(store().add(key("example", 2).public()), "wrong-publisher");
    assert_untrusted(sign(Cursor::new(&bytes), &key("rival", 2), Cursor::new(Vec::new())), "wrong-publisher");
}

#[test]
fn a_signature_of_one_envelope_is_not_valid_in_the_other() {
    let mut relabelled = claim();
    relabelled.envelope = Envelope::ContainerDetachedSignature;
    assert_untrusted(trusting(list(), NOW).unwrap().check(&relabelled, NOW), "bad-signature");

    let envelope = Zipped::of(&signed(&built(&release()), &publisher())).get(SIGNATURE).clone();
    assert_untrusted(verify(&Zipped::of(&built(&component())).with(envelope).bytes()), "malformed-signature");
}

#[test]
fn a_kept_claim_holds_for_its_own_release_until_the_key_is_revoked() {
    let kept: Claim = json::decode(json::compact(&claim()).as_bytes()).unwrap();
    let trust = trusting(list(), NOW).unwrap();
    trust.check(&kept, NOW).unwrap();
    let mut borrowed = kept.clone();
    borrowed.release = open(&built(&component())).unwrap().release().clone();
    assert_untrusted(trust.check(&borrowed, NOW), "bad-signature");

    let revoked = list().revoke(publisher().public().id(), &root(), NOW, 1).unwrap();
    let renewed = revoked.renew(&root(), NOW, 2).unwrap();
    for list in [revoked, renewed] {
        assert_untrusted(trusting(list, NOW).unwrap().check(&kept, NOW), "revoked-key");
    }
}

#[test]
fn the_window_includes_both_ends_and_nothing_else() {
    let (last, claim) = (NOW + MAX_WINDOW_SECONDS, claim());
    let trust = trusting(list(), NOW).unwrap();
    trust.check(&claim, last).unwrap();
    assert_untrusted(trust.check(&claim, last + 1), "revocation-list-expired");
    assert_untrusted(trusting(list(), last + 1), "revocation-list-expired");
    assert_untrusted(trusting(list(), NOW - 1), "revocation-list-not-yet-valid");
    trusting(list().renew(&root(), last + 1, 1).unwrap(), last + 1).unwrap();
}

#[test]
fn a_missing_or_rolled_back_list_fails_closed() {
    assert_untrusted(Trust::new(store(), None, NOW, 0), "revocation-list-missing");
    assert_untrusted(Trust::new(store(), Some(list()), NOW, 2), "revocation-list-rolled-back");
    assert_untrusted(list().renew(&root(), NOW, 2), "revocation-list-rolled-back");
}

#[test]
fn only_the_root_can_make_or_change_a_list() {
    let mut edited = json::to_value(&list().revoke(publisher().public().id(), &root(), NOW, 1).unwrap());
    edited["revokedKeyIds"] = json!([]);
    let edited: RevocationList = serde_json::from_value(edited).unwrap();
    assert_untrusted(edited.renew(&root(), NOW, 0), "revocation-list-bad-signature");
    assert_untrusted(trusting(edited, NOW), "revocation-list-bad-signature");
    assert_untrusted(trusting(RevocationList::new(&publisher(), NOW), NOW), "revocation-list-bad-signature");
    assert_untrusted(list().renew(&publisher(), NOW, 0), "wrong-root-key");
}

#[test]
fn not_even_the_root_can_sign_a_window_beyond_ninety_days() {
    let mut long = json::to_value(&list());
    long["notAfter"] = (NOW + MAX_WINDOW_SECONDS + 1).into();
    long.as_object_mut().unwrap().remove("signatureValue");
    let signature = SigningKey::from_bytes(&[0; 32]).sign(json::canonical(&long).as_bytes());
    long["signatureValue"] = hex::encode(signature.to_bytes()).into();
    assert_untrusted(trusting(serde_json::from_value(long).unwrap(), NOW), "revocation-list-window-invalid");
}

#[test]
fn key_files_round_trip_and_are_not_taken_for_each_other() {
    let key = PrivateKey::generate("example".parse().unwrap()).unwrap();
    let (private, public) = (key.encode(), key.public().encode());
    assert_eq!(PrivateKey::decode(&private).unwrap().public(), PublicKey::decode(&public).unwrap());
    assert!(PrivateKey::decode(&public).is_err() && PublicKey::decode(&private).is_err());
    let secret =
        serde_json::from_slice::<Value>(&private).unwrap()["privateKey"].as_str().unwrap().to_owned();
    assert!(!format!("{key:?}").contains(&secret));
}

#[test]
fn a_weak_key_is_refused() {
    let mut file = json::to_value(&publisher().public());
    file["publicKey"] = format!("01{}", "00".repeat(31)).into();
    assert_eq!(why(PublicKey::decode(file.to_string().as_bytes())), "PX_SCHEMA_INVALID");
}
