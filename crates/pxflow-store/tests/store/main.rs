//! Drives the store with seeded random commands, crashes and jumps of the clock, beside a model of it.

mod driver;
mod ledgers;
mod model;

use driver::Driver;
use ledgers::Kind;

macro_rules! on_each_ledger {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn on_sqlite() {
                super::$test(super::Kind::Sqlite);
            }

            #[test]
            #[ignore = "needs the servers of scripts/services.py"]
            fn on_postgres() {
                super::$test(super::Kind::Postgres);
            }
        }
    )*};
}

on_each_ledger!(
    random_commands_crashes_and_clock_jumps_keep_every_invariant,
    a_fence_that_would_overflow_gives_no_new_lease
);

fn random_commands_crashes_and_clock_jumps_keep_every_invariant(kind: Kind) {
    let seeds = std::env::var("PXLAB_TEST_SEEDS").map_or(12, |count| count.parse().unwrap());
    let mut met = std::collections::BTreeSet::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut driver = Driver::new(seed, kind.empty());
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

fn a_fence_that_would_overflow_gives_no_new_lease(kind: Kind) {
    let shared = kind.empty();
    let mut driver = Driver::new(0, shared.clone());
    driver.add_run();
    driver.crash();
    let statement =
        format!("UPDATE runs SET fence = {}, awaits_approval = 0, lease_owner = 'gone'", i64::MAX - 1);
    ledgers::tamper(driver.home.path(), &shared, &statement);
    driver.pass(60);
    let fences =
        |driver: &Driver| Vec::from_iter(driver.claim_singles().iter().map(|it| it.held.lease.fence()));
    assert_eq!(fences(&driver), [i64::MAX]);
    driver.crash();
    ledgers::tamper(driver.home.path(), &shared, "UPDATE runs SET lease_owner = NULL");
    assert!(fences(&driver).is_empty());
}
