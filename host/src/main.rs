//! The `pxlab` program.

fn main() -> std::process::ExitCode {
    pxlab::cli::main()
}
