//! The work that the benchmark times, the same code natively and in the sandbox.

use pxflow_guest::component;

/// Sizes that each take about 50 ms natively.
pub const SOLVE_SIZE: i64 = 820;
pub const SIEVE_SIZE: i64 = 20_000_000;
pub const INTEGRATE_SIZE: i64 = 15_000_000;

/// Midspan moment under 35 kN/m.
#[component(key = "moment")]
pub fn moment(span: f64) -> f64 {
    35.0 * span * span / 8.0
}

fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 32
}

/// Solves `size` random equations by elimination with pivoting, and sums the unknowns.
#[component(key = "solve")]
pub fn solve(size: i64, seed: i64) -> f64 {
    let (n, mut state) = (size as usize, seed as u64);
    let mut entry = || next(&mut state) as f64 / 2f64.powi(32) - 0.5;
    let mut rows: Vec<Vec<f64>> = (0..n).map(|_| (0..=n).map(|_| entry()).collect()).collect();
    for k in 0..n {
        let largest = (k..n).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs())).unwrap_or(k);
        rows.swap(k, largest);
        let (done, below) = rows.split_at_mut(k + 1);
        let pivot = &done[k][k..];
        for row in below {
            let factor = row[k] / pivot[0];
            row[k..].iter_mut().zip(pivot).for_each(|(cell, above)| *cell -= factor * above);
        }
    }
    let mut unknowns = vec![0.0; n];
    for (k, row) in rows.iter().enumerate().rev() {
        let known: f64 = row[k + 1..n].iter().zip(&unknowns[k + 1..]).map(|(a, x)| a * x).sum();
        unknowns[k] = (row[n] - known) / row[k];
    }
    unknowns.iter().sum()
}

/// Hashes the primes below `size`.
#[component(key = "sieve")]
pub fn sieve(size: i64, seed: i64) -> f64 {
    let (n, mut state) = (size as usize, seed as u64);
    let mut composite = vec![false; n];
    for number in 2..n {
        if !composite[number] {
            state = next(&mut state) ^ number as u64;
            for multiple in (number.saturating_mul(number)..n).step_by(number) {
                composite[multiple] = true;
            }
        }
    }
    next(&mut state) as f64
}

/// Integrates an elliptic integrand over 0 to 1 by the midpoint rule, in `size` strips.
#[component(key = "integrate")]
pub fn integrate(size: i64, seed: i64) -> f64 {
    // No sin or exp, which would compare two maths libraries and not two ways to run.
    let (width, k) = (1.0 / size as f64, 1.0 + seed.rem_euclid(100) as f64 / 100.0);
    let height = |x: f64| ((1.0 + k * x * x) / (1.0 + x * x)).sqrt();
    (0..size).map(|strip| height((strip as f64 + 0.5) * width)).sum::<f64>() * width
}

#[cfg(test)]
mod tests {
    #[test]
    fn known_cases_have_their_values() {
        assert_eq!(super::moment(24.0), 2520.0);
        assert!((super::integrate(1000, 0) - 1.0).abs() < 1e-12);
    }
}
