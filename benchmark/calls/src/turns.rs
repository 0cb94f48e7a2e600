//! Makes calls when the benchmark's driver says that it is this program's turn.
//!
//! Each line of stdin is `FIRST COUNT WORK`, for the inputs from FIRST on. Each line of stdout is then a
//! JSON list of `[seconds, answer]`.

use std::error::Error;
use std::time::Instant;

pub type Failure = Box<dyn Error + Send + Sync>;

pub fn serve(mut call: impl FnMut(&str, i64) -> Result<f64, Failure>) -> Result<(), Failure> {
    for line in std::io::stdin().lines() {
        let line = line?;
        let [first, count, work] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err(line.into());
        };
        let timed = (first.parse()?..).take(count.parse()?).map(|given| {
            let started = Instant::now();
            call(work, given).map(|answer| [started.elapsed().as_secs_f64(), answer])
        });
        println!("{:?}", timed.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(())
}
