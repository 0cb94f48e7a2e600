//! `pxlab changes`: the changes of AI assistants that wait for a person.

use pxflow_core::change::ApprovalRequest;
use pxflow_core::{Code, Diagnostic};

use super::context::InProject;
use super::{Done, terminal};
use crate::client::{Method, Payload};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    project: InProject,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each one, with its code (the default)
    List {
        #[arg(long)]
        json: bool,
    },
    /// Let the assistant apply one, once
    Approve { plan: String },
    /// Drop one
    Decline { plan: String },
}

fn shown(request: &ApprovalRequest) -> String {
    let ApprovalRequest { plan_digest, requested_by, subject, reason, plan, .. } = request;
    let mut lines = vec![
        format!("{}  {subject}, for {requested_by}", plan_digest.short()),
        format!("It needs you since {reason}."),
    ];
    lines.extend(
        plan.impact
            .affected
            .iter()
            .filter(|it| it.not_updated.is_none())
            .map(|it| format!("It also changes the {:?} {}.", it.kind, it.key)),
    );
    lines.extend(plan.impact.functions.iter().map(|it| it.diff.clone()));
    lines.extend(
        plan.impact
            .source_edits
            .iter()
            .map(|it| format!("In {}:\n{}", it.file, it.diff.replace("\r\n", "\n"))),
    );
    terminal::plain(&lines.join("\n"))
}

pub fn main(Arguments { command, project }: &Arguments) -> Done {
    let client = project.client()?;
    let waiting: Vec<ApprovalRequest> = client.ask(Method::GET, "/change-approvals", Payload::Nothing)?;
    let (method, plan, done) = match command {
        Some(Command::Approve { plan }) => (Method::POST, plan, "Approved. The assistant can now apply it."),
        Some(Command::Decline { plan }) => (Method::DELETE, plan, "Declined."),
        Some(Command::List { json: true }) => return Ok(terminal::print_json(&waiting).map(|()| true)?),
        _ if waiting.is_empty() => {
            terminal::note("No change waits for approval.");
            return Ok(true);
        }
        _ => return Ok(waiting.iter().try_for_each(|it| terminal::print(&shown(it))).map(|()| true)?),
    };
    let mut named =
        waiting.iter().filter(|it| [it.plan_digest.short(), it.plan_digest.to_string()].contains(plan));
    let (Some(request), None) = (named.next(), named.next()) else {
        let fault = Diagnostic::new(
            Code::TargetNotFound,
            format!("`{plan}` does not name one change that waits in {}", project.project),
        );
        return Err(fault.help(format!("to see them: pxlab changes{}", project.project.option())).into());
    };
    client.ask::<serde_json::Value>(
        method,
        &format!("/change-approvals/{}", request.plan_digest),
        Payload::Nothing,
    )?;
    terminal::print(&shown(request))?;
    terminal::note(done);
    Ok(true)
}
