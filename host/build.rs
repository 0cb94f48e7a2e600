//! Builds the web app with npm, and compresses it for `pxlab` to embed. Without npm, `pxlab` has no app.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Names a folder that `npm run build` has already made.
const BUILT: &str = "PXLAB_STUDIO_DIST";
/// The wheel's build sets it.
const REQUIRED: &str = "PXLAB_STUDIO_REQUIRED";
/// What working on the app leaves beside its source.
const MADE: [&str; 2] = ["node_modules", "dist"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let files = match variable(BUILT) {
        Some(folder) => {
            watch(&folder);
            pack(&folder, &out).map_err(|error| format!("{BUILT} names {}: {error}", folder.display()))?
        }
        None => match build(&out.join("source")) {
            Ok(folder) => pack(&folder, &out)?,
            Err(error) => return go_without(&error.to_string(), &out),
        },
    };
    Ok(fs::write(out.join("studio.rs"), format!("Ok(&[{files}])"))?)
}

fn variable(name: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn go_without(reason: &str, out: &Path) -> Result<()> {
    let advice = "install Node.js 20.19 or later, with npm";
    match variable(REQUIRED) {
        Some(_) => println!("cargo::error=the wheel includes the web app, but {reason}; {advice}"),
        None => println!("cargo::warning=`pxlab studio` will not work, because {reason}; {advice}"),
    }
    Ok(fs::write(out.join("studio.rs"), format!("Err({reason:?})"))?)
}

/// In a copy, since the source may be Cargo's or pip's own checkout. Returns the built folder.
fn build(root: &Path) -> Result<PathBuf> {
    let (app, installed) = (root.join("host/studio"), root.join("installed-lock.json"));
    fs::create_dir_all(&app)?;
    for stale in sources(&app)? {
        if stale.is_dir() { fs::remove_dir_all(stale) } else { fs::remove_file(stale) }?;
    }
    for source in sources(Path::new("studio"))? {
        watch(&source);
        copy(&source, &root.join("host").join(&source))?;
    }
    let description = Path::new("../schemas/openapi.json");
    watch(description);
    copy(description, &root.join("schemas/openapi.json"))?;

    let lock = fs::read(app.join("package-lock.json"))?;
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        fs::remove_file(&installed).ok();
        npm(&app, &["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(&installed, lock)?;
    }
    npm(&app, &["run", "build"])?;
    Ok(app.join("dist"))
}

fn npm(folder: &Path, arguments: &[&str]) -> Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let ended = Command::new(program).args(arguments).current_dir(folder).stdout(std::io::stderr()).status();
    match ended.map_err(|error| format!("npm could not be started ({error})"))? {
        ended if ended.success() => Ok(()),
        _ => Err(format!("`npm {}` failed in {}", arguments.join(" "), folder.display()).into()),
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?)
}

fn sources(app: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries(app)?.into_iter().filter(|path| !MADE.iter().any(|name| path.ends_with(name))).collect())
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    match path.is_dir() {
        true => Ok(entries(path)?.iter().map(|it| files_in(it)).collect::<Result<Vec<_>>>()?.concat()),
        false => Ok(vec![path.into()]),
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in files_in(from)? {
        let copy: PathBuf = to.iter().chain(file.strip_prefix(from)?).collect();
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(file, copy)?;
    }
    Ok(())
}

/// Returns Rust's text for each file's name and its gzipped bytes.
fn pack(folder: &Path, out: &Path) -> Result<String> {
    fs::metadata(folder.join("index.html")).map_err(|_| "it has no index.html")?;
    let (mut files, mut listed) = (files_in(folder)?, String::new());
    files.sort();
    for (index, file) in files.iter().enumerate() {
        let name = file.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        let (packed, mut encoder) =
            (out.join(format!("{index}.gz")), GzEncoder::new(Vec::new(), Compression::best()));
        encoder.write_all(&fs::read(file)?)?;
        fs::write(&packed, encoder.finish()?)?;
        writeln!(listed, "({name:?}, include_bytes!({packed:?})),")?;
    }
    Ok(listed)
}
