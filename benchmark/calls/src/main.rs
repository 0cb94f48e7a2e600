//! Fresh sandbox calls, ours and those of the peers that can share our wasmtime, for the benchmark's driver.

mod componentize;
mod ours;
mod turns;

use std::path::PathBuf;

fn main() -> Result<(), turns::Failure> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [cache, pxlab, flows, component, peer] = &arguments[..] else {
        return Err("usage: CACHE PXLAB FLOWS.py OURS.wasm COMPONENTIZED.wasm".into());
    };
    let ours = ours::Ours::new(cache, pxlab)?;
    let (python, body, peer) = (ours.python(flows)?, ours.body(component)?, componentize::Peer::new(peer)?);
    turns::serve(|work, given| {
        let span = || format!(r#"{{"span":{given}}}"#);
        Ok(match work.split_once(':') {
            Some(("python", _)) => ours.call_python(&python, span(), "moment")?,
            Some(("componentize", _)) => peer.moment(given as f64)?,
            Some(("rust", "moment")) => ours.call_body(&body, "moment", span())?,
            Some(("rust", key)) => {
                ours.call_body(&body, key, format!(r#"{{"size":"{}","seed":"{given}"}}"#, kernel(key)?.1))?
            }
            Some(("native", key)) => {
                kernel(key).map(|(compute, size)| compute(std::hint::black_box(size), given))?
            }
            Some(("inflate", file)) => inflate_and_hash(file).map(|()| 0.0)?,
            _ => return Err(work.into()),
        })
    })
}

/// The least that verifying a package must do, with the libraries that the product uses.
fn inflate_and_hash(file: &str) -> Result<(), turns::Failure> {
    let mut archive = zip::ZipArchive::new(std::io::BufReader::new(std::fs::File::open(file)?))?;
    for index in 0..archive.len() {
        let mut hash = sha2::Sha256::default();
        std::io::copy(&mut std::io::BufReader::with_capacity(1 << 16, archive.by_index(index)?), &mut hash)?;
        std::hint::black_box(sha2::Digest::finalize(hash));
    }
    Ok(())
}

type Kernel = fn(i64, i64) -> f64;

/// CPU-bound work, and the size at which it takes about 50 ms.
fn kernel(key: &str) -> Result<(Kernel, i64), turns::Failure> {
    use benchmark_guests::{INTEGRATE_SIZE, SIEVE_SIZE, SOLVE_SIZE, integrate, sieve, solve};
    match key {
        "solve" => Ok((solve, SOLVE_SIZE)),
        "sieve" => Ok((sieve, SIEVE_SIZE)),
        "integrate" => Ok((integrate, INTEGRATE_SIZE)),
        other => Err(other.into()),
    }
}
