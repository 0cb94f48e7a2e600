"""The revocation list fails closed, wherever trust is checked."""

import json
import time
from pathlib import Path

import pytest
from oracle import jcs
from packaging_support import (
    admit,
    build,
    private_key,
    reasons,
    releases,
    result,
    scaling,
    trusted_key,
    untrusted,
)
from support import project, refusal

DAY = 86_400


class Installation:
    """A home with a signed, active release that has run once, and its root key taken offline."""

    def __init__(self, home):
        self.home, self.client = home, home.client()
        self.package = build(home, sign=trusted_key(home))
        admit(home, self.client, self.package)
        self.flow = scaling(self.client)
        assert self.run() == 6.0
        self.list = home.path / "trust" / "publisher-revocation-list.v1.json"
        self.root = (home.path / "trust" / "root.key").rename("root.key")

    def run(self):
        return result(self.client, self.flow)

    def verify(self, exits=0):
        return self.home.json("package", "verify", self.package, exits=exits)

    def sign_list(self, start, end, key=None, **members):
        """Replaces the list by the next one, whose window is given in seconds from now."""
        listed, now = json.loads(self.list.read_text()), int(time.time())
        del listed["signatureValue"]
        listed |= {"sequence": listed["sequence"] + 1, "notBefore": now + start, "notAfter": now + end}
        listed |= members
        signature = private_key(key or self.root).sign(jcs(listed))
        self.list.write_bytes(jcs(listed | {"signatureValue": signature.hex()}))

    def roll_back(self):
        earlier = self.list.read_bytes()
        self.home.pxlab("trust", "renew", "--root", self.root)
        self.list.write_bytes(earlier)

    def bring_root_online(self):
        self.root.rename(self.home.path / "trust" / "root.key")


@pytest.fixture
def site(empty_home):
    return Installation(empty_home)


FAULTS = {
    "missing": lambda site: site.list.unlink(),
    "not-yet-valid": lambda site: site.sign_list(DAY, 2 * DAY),
    "expired": lambda site: site.sign_list(-2 * DAY, -DAY),
    "window-invalid": lambda site: site.sign_list(-DAY, 89 * DAY + 1),
    "bad-signature": lambda site: site.sign_list(-DAY, DAY, key=Path("publisher.key")),
    "rolled-back": Installation.roll_back,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_list_stops_verify_install_activate_and_run(site, fault):
    home, expected = site.home, untrusted(f"revocation-list-{fault}")
    waiting, empty = home.client("waiting"), home.client("empty")
    empty.create_project()
    home.pxlab("package", "install", site.package, *project(waiting))
    FAULTS[fault](site)

    assert reasons(site.verify(exits=1)) == expected
    for flags in ([], ["--allow-unsigned"]):
        done = home.pxlab("package", "install", site.package, *flags, *project(empty), exits=1)
        assert "PX_PACKAGE_UNTRUSTED" in done.stderr
    assert (
        "PX_PACKAGE_UNTRUSTED"
        in home.pxlab("package", "activate", "tools", *project(waiting), exits=1).stderr
    )
    assert reasons(refusal(site.run)) == expected
    assert releases(home, empty) == []
    assert [(r["state"], r["verified"]) for r in releases(home, waiting)] == [("quarantined", False)]


def test_a_list_of_exactly_ninety_days_signed_by_another_tool_is_accepted(site):
    site.sign_list(-DAY, 89 * DAY)
    assert site.verify()["verified"]
    assert site.run() == 6.0


def test_an_installation_renews_its_own_list(site):
    site.sign_list(-2 * DAY, -DAY, sequence=7)
    site.bring_root_online()
    assert site.run() == 6.0
    renewed = json.loads(site.list.read_text())
    assert renewed["sequence"] > 7
    assert renewed["notAfter"] > time.time() + 89 * DAY


def test_an_offline_root_key_renews_only_when_the_operator_brings_it(site):
    site.sign_list(-2 * DAY, -DAY)
    expired = site.list.read_bytes()
    refusal(site.run)
    assert "--root" in site.home.pxlab("trust", "renew", exits=1).stderr
    site.home.pxlab("trust", "renew", "--root", "publisher.key", exits=1)
    assert site.list.read_bytes() == expired
    site.home.pxlab("trust", "renew", "--root", site.root)
    assert site.run() == 6.0
    assert not (site.home.path / "trust" / "root.key").exists()


def test_a_revocation_outlasts_renewing_restarting_and_trusting_again(site):
    site.home.pxlab("trust", "revoke", "publisher.key.pub", exits=1)
    site.home.pxlab("trust", "revoke", "publisher.key.pub", "--root", site.root)
    site.home.pxlab("trust", "renew", "--root", site.root)
    site.home.pxlab("stop")
    site.home.pxlab("trust", "add", "publisher.key.pub", exits=1)
    assert reasons(site.verify(exits=1)) == untrusted("revoked-key")
    assert reasons(refusal(result, site.home.client(), site.flow)) == untrusted("revoked-key")


@pytest.mark.parametrize("loss", ["deleted", "restored from before"])
def test_losing_the_list_does_not_undo_a_revocation_though_the_root_key_is_at_hand(site, loss):
    site.bring_root_online()
    earlier = site.list.read_bytes()
    site.home.pxlab("trust", "revoke", "publisher.key.pub")
    if loss == "deleted":
        site.list.unlink()
    else:
        site.list.write_bytes(earlier)
    assert not site.verify(exits=1)["verified"]
    assert refusal(site.run).code == "PX_PACKAGE_UNTRUSTED"


def test_a_key_belongs_to_one_publisher(home):
    public = json.loads(Path(f"{trusted_key(home)}.pub").read_text())
    Path("rival.pub").write_text(json.dumps(public | {"publisher": "rival"}))
    home.pxlab("trust", "add", "rival.pub", exits=1)


def test_a_private_key_is_its_owners_alone_and_is_not_taken_as_a_public_one(home):
    key = trusted_key(home)
    assert key.stat().st_mode & 0o077 == 0
    done = home.pxlab("trust", "add", key, exits=1)
    assert json.loads(key.read_text())["privateKey"] not in done.stdout + done.stderr
