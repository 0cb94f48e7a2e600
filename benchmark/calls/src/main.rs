//! Times a fresh sandbox call and its peer's, in alternating rounds, and prints the seconds of each as JSON.

mod componentize;
mod ours;

use std::path::Path;
use std::time::Instant;

use wasmtime::{Result, bail, ensure};

const ROUNDS: u32 = 10;
const CALLS_PER_ROUND: u32 = 300;

/// Creates an instance, has it compute a midspan moment from a span, and drops it.
trait FreshCall {
    fn moment(&mut self, span: f64) -> Result<f64>;
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [cache, flows, component] = &arguments[..] else { bail!("usage: CACHE FLOWS.py PEER.wasm") };
    let mut ours = ours::Python::new(Path::new(cache), Path::new(flows))?;
    let mut peer = componentize::Peer::new(Path::new(component))?;
    let (mut our_seconds, mut peer_seconds) = (Vec::new(), Vec::new());
    // The first round is a warm-up.
    for round in 0..=ROUNDS {
        for (call, seconds) in
            [(&mut ours as &mut dyn FreshCall, &mut our_seconds), (&mut peer, &mut peer_seconds)]
        {
            let times = time_round(call, round)?;
            seconds.extend(times.into_iter().filter(|_| round > 0));
        }
    }
    println!("{}", serde_json::json!({"ours": our_seconds, "peer": peer_seconds}));
    Ok(())
}

fn time_round(call: &mut dyn FreshCall, round: u32) -> Result<Vec<f64>> {
    let spans = (0..CALLS_PER_ROUND).map(|n| f64::from(round * CALLS_PER_ROUND + n));
    let timed = spans.map(|span| {
        let started = Instant::now();
        let moment = call.moment(span)?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(moment == 35.0 * span * span / 8.0, "a span of {span} gave a moment of {moment}");
        Ok(seconds)
    });
    timed.collect()
}
