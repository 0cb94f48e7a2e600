//! Drives the store with seeded random commands, crashes and jumps of the clock, beside a model of it.

mod driver;
mod model;

use driver::Driver;

#[test]
fn random_commands_crashes_and_clock_jumps_keep_every_invariant() {
    let seeds = std::env::var("PXLAB_TEST_SEEDS").map_or(12, |count| count.parse().unwrap());
    let mut met = std::collections::BTreeSet::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut driver = Driver::new(seed);
        (0..400).for_each(|_| driver.step());
        met.append(&mut driver.met);
    }
    let expected = [
        "approved",
        "fourth Attempt refused",
        "interrupted effect",
        "lease acquired again",
        "lease reclaimed",
        "reconciled",
        "retried",
        "second effect refused",
        "stale completion refused",
    ];
    assert_eq!(Vec::from_iter(met), expected, "the commands no longer reach every rule");
}

#[test]
fn a_fence_that_would_overflow_gives_no_new_lease() {
    let mut driver = Driver::new(0);
    driver.add_run();
    driver.crash();
    let ledger = rusqlite::Connection::open(driver.home.path().join("ledger.sqlite")).unwrap();
    ledger.execute("UPDATE runs SET fence = ?1, awaits_approval = 0", [i64::MAX - 1]).unwrap();
    let fences =
        |driver: &Driver| Vec::from_iter(driver.claim_singles().iter().map(|it| it.held.lease.fence()));
    assert_eq!(fences(&driver), [i64::MAX]);
    driver.crash();
    assert!(fences(&driver).is_empty());
}
