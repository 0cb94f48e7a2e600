//! `pxlab dependency`: the Python distributions that a Project's Functions may import.

use pxflow_core::environment::Lock;

use super::context::{self, InProject};
use super::{Done, results, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Resolve distributions for the sandbox, and lock them with all that they need
    Add {
        /// A name, `NAME==VERSION`, or the path of a wheel
        #[arg(required = true, value_name = "REQUIREMENT")]
        requirements: Vec<String>,
        /// A requirement to leave out, such as one that needs native code
        #[arg(long, value_name = "NAME")]
        without: Vec<String>,
        #[command(flatten)]
        project: InProject,
    },
    /// Take some out, with whatever only they needed; saved Functions keep theirs
    Remove {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        project: InProject,
    },
    /// Show what is locked
    List {
        #[command(flatten)]
        project: InProject,
        /// Print the lock as JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn main(command: Command) -> Done {
    match command {
        Command::Add { requirements, without, project } => {
            show_change(&project.client()?.add_dependencies(&context::python()?, &requirements, &without)?)
        }
        Command::Remove { names, project } => show_change(&project.client()?.remove_dependencies(&names)?),
        Command::List { project, json: true } => terminal::print_json(&project.client()?.dependencies()?)?,
        Command::List { project, json: false } => return list(&project.client()?.dependencies()?),
    }
    Ok(true)
}

fn show_change([before, after]: &[Lock; 2]) {
    let only_in = |one: &Lock, other: &Lock, sign: char| {
        let own = one.distributions.iter().filter(|(name, it)| {
            other.distributions.get(*name).is_none_or(|same| same.version != it.version)
        });
        own.map(|(name, it)| format!("{sign} {name} {}", it.version)).collect::<Vec<_>>()
    };
    let lines = [only_in(before, after, '-'), only_in(after, before, '+')].concat();
    terminal::say(&if lines.is_empty() { "No version has changed.".into() } else { lines.join("\n") });
}

fn list(lock: &Lock) -> Done {
    let locked = lock.distributions.iter().map(|(name, it)| {
        let users = lock
            .distributions
            .iter()
            .filter(|(_, user)| user.requires.contains(name))
            .map(|(user, _)| user.as_str());
        let why = match lock.requested.get(name) {
            Some(asked) => format!("added as {asked}"),
            None => format!("for {}", users.collect::<Vec<_>>().join(", ")),
        };
        vec![
            name.clone(),
            it.version.clone(),
            if it.wheel.is_some() { "wheel" } else { "built in" }.into(),
            why,
        ]
    });
    let left_out = lock.without.iter().map(|name| vec![name.clone(), String::new(), "left out".into()]);
    results::list(
        &locked.chain(left_out).collect::<Vec<_>>(),
        false,
        Vec::clone,
        "The Project has added none.",
    )
}
