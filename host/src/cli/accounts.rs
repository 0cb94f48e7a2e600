//! `pxlab account`, `token`, `role`, `audit` and `whoami`.

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use pxflow_core::account::{Account, Assignment, AuditEntry, NewToken, Role, SetAccount, Token};
use pxflow_core::{AccountName, Diagnostic, Faults, Project, ProjectKey, WorkspaceKey, json};
use pxflow_runtime::Identity;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Done, context, results, terminal};
use crate::client::{Method, Payload, escaped};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add, change and list a server's accounts
    #[command(subcommand)]
    Account(AccountCommand),
    /// Make, list and revoke API tokens
    #[command(subcommand)]
    Token(TokenCommand),
    /// Say who may do what in a Workspace or a Project
    #[command(subcommand)]
    Role(RoleCommand),
    /// Show who changed what, newest first
    Audit {
        /// Only in this Project
        #[arg(long, value_name = "WORKSPACE/PROJECT")]
        project: Option<Project>,
        /// Only those before this entry
        #[arg(long, value_name = "REF")]
        before: Option<String>,
        #[arg(long, default_value_t = 50)]
        limit: u32,
        #[command(flatten)]
        form: Form,
    },
    /// Show your account and its roles
    Whoami(Form),
}

#[derive(clap::Args)]
pub struct Form {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
pub enum AccountCommand {
    /// Add an account, or change one
    Set {
        /// Any name, or `oidc:SUBJECT` for someone who signs in with the identity provider
        name: AccountName,
        /// Of the whole installation
        #[arg(long, value_name = "YES|NO", value_parser = BoolishValueParser::new())]
        administrator: Option<bool>,
        /// Its tokens stop working, and its queued Runs fail
        #[arg(long, value_name = "YES|NO", value_parser = BoolishValueParser::new())]
        disabled: Option<bool>,
        /// A personal account edits and runs only while it is entitled
        #[arg(long, value_name = "YES|NO", value_parser = BoolishValueParser::new())]
        personal: Option<bool>,
        #[arg(long, value_name = "YES|NO", value_parser = BoolishValueParser::new())]
        entitled: Option<bool>,
    },
    /// Show them all
    List(Form),
}

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Print a new token, which is never shown again
    New {
        account: AccountName,
        /// What it is for
        #[arg(long, default_value = "")]
        label: String,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Show an account's tokens
    List {
        account: AccountName,
        #[command(flatten)]
        form: Form,
    },
    /// End one for good
    Revoke { account: AccountName, token_ref: String },
}

#[derive(clap::Subcommand)]
pub enum RoleCommand {
    /// Give a role, which makes the account a member of the Workspace
    Give {
        #[command(flatten)]
        role: Held,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Take one back
    Take(Held),
    /// Take an account out of a Workspace, with all its roles there
    RemoveMember { account: AccountName, workspace: WorkspaceKey },
    /// Show who has which
    List {
        #[arg(value_name = "WORKSPACE[/PROJECT]", value_parser = place)]
        place: Place,
        #[command(flatten)]
        form: Form,
    },
}

type Place = (WorkspaceKey, Option<ProjectKey>);

fn place(text: &str) -> Result<Place, Diagnostic> {
    let (workspace, project) =
        text.split_once('/').map_or((text, None), |(workspace, project)| (workspace, Some(project)));
    Ok((workspace.parse()?, project.map(str::parse).transpose()?))
}

#[derive(clap::Args)]
pub struct Held {
    #[arg(value_parser = PossibleValuesParser::new(["viewer", "runner", "editor", "approver", "reconciler", "admin"])
        .try_map(|name| serde_json::from_value::<Role>(name.into())))]
    role: Role,
    account: AccountName,
    #[arg(value_name = "WORKSPACE[/PROJECT]", value_parser = place)]
    place: Place,
}

impl Held {
    fn until(self, expires_at_micros: Option<i64>) -> Assignment {
        let Self { role, account, place: (workspace_key, project_key) } = self;
        Assignment { account, role, workspace_key, project_key, expires_at_micros }
    }
}

#[derive(clap::Args)]
pub struct Expiry {
    /// How long it lasts, such as `12h` or `90d`; otherwise until it is taken back
    #[arg(long = "for", value_name = "TIME", value_parser = micros_after)]
    at_micros: Option<i64>,
}

fn micros_after(text: &str) -> Result<i64, jiff::Error> {
    let span = text.parse::<jiff::Span>()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?;
    Ok(jiff::Timestamp::now().checked_add(span)?.as_microsecond())
}

fn get<T: DeserializeOwned>(path: &str) -> Result<T, Faults> {
    context::installation()?.ask_installation(Method::GET, path, Payload::Nothing)
}

fn send<T: DeserializeOwned>(method: Method, path: &str, body: &impl Serialize) -> Result<T, Faults> {
    context::installation()?.ask_installation(method, path, Payload::Json(&json::compact(body)))
}

fn change(method: Method, path: &str, body: &impl Serialize, done: &str) -> Done {
    send::<IgnoredAny>(method, path, body)?;
    terminal::say(done);
    Ok(true)
}

fn time(micros: i64) -> String {
    jiff::Timestamp::from_microsecond(micros).map(|at| format!("{at:.0}")).unwrap_or_default()
}

fn until(micros: Option<i64>) -> String {
    micros.map(|at| format!("until {}", time(at))).unwrap_or_default()
}

fn account_row(it: &Account) -> Vec<String> {
    let marks = [
        (it.is_administrator, "administrator"),
        (it.is_disabled, "disabled"),
        (it.is_personal, "personal"),
        (it.is_entitled, "entitled"),
    ];
    vec![
        it.name.to_string(),
        Vec::from_iter(marks.into_iter().filter_map(|(is_so, mark)| is_so.then_some(mark))).join(", "),
    ]
}

fn role_row(it: &Assignment) -> Vec<String> {
    let project = it.project_key.as_ref().map(|key| format!("/{key}")).unwrap_or_default();
    vec![
        it.account.to_string(),
        it.role.to_string(),
        format!("{}{project}", it.workspace_key),
        until(it.expires_at_micros),
    ]
}

pub fn main(command: Command) -> Done {
    match command {
        Command::Account(command) => account(command),
        Command::Token(command) => token(command),
        Command::Role(command) => role(command),
        Command::Audit { project, before, limit, form } => {
            let place = project
                .map(|it| format!("/workspaces/{}/projects/{}", it.workspace_key, it.project_key))
                .unwrap_or_default();
            let before = before.map(|before| format!("&before={}", escaped(&before))).unwrap_or_default();
            let row = |it: &AuditEntry| {
                vec![
                    it.audit_ref.clone(),
                    time(it.at_micros),
                    it.principal.to_string(),
                    it.place.clone(),
                    it.action.clone(),
                    it.detail.to_string(),
                ]
            };
            results::list(
                &get::<Vec<_>>(&format!("/v1{place}/audit?limit={limit}{before}"))?,
                form.json,
                row,
                "Nothing is on record.",
            )
        }
        Command::Whoami(Form { json: true }) => {
            Ok(terminal::print_json(&get::<Identity>("/v1/me")?).map(|()| true)?)
        }
        Command::Whoami(_) => {
            let Identity { account, roles } = get("/v1/me")?;
            terminal::print(account_row(&account).join("  ").trim_end())?;
            results::list(&roles, false, role_row, "It has no roles.")
        }
    }
}

fn account(command: AccountCommand) -> Done {
    match command {
        AccountCommand::Set { name, administrator, disabled, personal, entitled } => {
            let set = SetAccount {
                name,
                is_administrator: administrator,
                is_disabled: disabled,
                is_personal: personal,
                is_entitled: entitled,
            };
            change(Method::PUT, "/v1/accounts", &set, &format!("Saved the account `{}`.", set.name))
        }
        AccountCommand::List(form) => {
            let mut all: Vec<Account> = Vec::new();
            loop {
                let page: Vec<_> = get(&format!(
                    "/v1/accounts?limit=1000&after={}",
                    escaped(all.last().map_or("", |it| it.name.as_str()))
                ))?;
                if page.is_empty() {
                    return results::list(&all, form.json, account_row, "There are no accounts.");
                }
                all.extend(page);
            }
        }
    }
}

fn token(command: TokenCommand) -> Done {
    let tokens = |account: &AccountName| format!("/v1/accounts/{}/tokens", escaped(account.as_str()));
    match command {
        TokenCommand::New { account, label, expiry } => {
            let token: Token = send(
                Method::POST,
                "/v1/tokens",
                &NewToken { account, label, expires_at_micros: expiry.at_micros },
            )?;
            terminal::say(&format!("Made {}. Keep this, for it is not shown again:", token.token_ref));
            Ok(terminal::print(&token.secret.unwrap_or_default()).map(|()| true)?)
        }
        TokenCommand::List { account, form } => {
            let row = |it: &Token| {
                vec![
                    it.token_ref.clone(),
                    it.terms.label.clone(),
                    if it.is_revoked { "revoked".into() } else { until(it.terms.expires_at_micros) },
                ]
            };
            results::list(&get::<Vec<_>>(&tokens(&account))?, form.json, row, "It has no tokens.")
        }
        TokenCommand::Revoke { account, token_ref } => change(
            Method::POST,
            &format!("{}/{}/revoke", tokens(&account), escaped(&token_ref)),
            &(),
            "Revoked it.",
        ),
    }
}

fn role(command: RoleCommand) -> Done {
    match command {
        RoleCommand::Give { role, expiry } => {
            change(Method::PUT, "/v1/roles", &role.until(expiry.at_micros), "Gave the role.")
        }
        RoleCommand::Take(role) => {
            change(Method::POST, "/v1/roles/take", &role.until(None), "Took the role back.")
        }
        RoleCommand::RemoveMember { account, workspace } => {
            let path = format!("/v1/workspaces/{workspace}/members/{}", escaped(account.as_str()));
            change(Method::DELETE, &path, &(), &format!("`{account}` is no longer a member of {workspace}."))
        }
        RoleCommand::List { place: (workspace, project), form } => {
            let project = project.map(|key| format!("&projectKey={key}")).unwrap_or_default();
            results::list(
                &get::<Vec<_>>(&format!("/v1/roles?workspaceKey={workspace}{project}"))?,
                form.json,
                role_row,
                "Nobody has a role there.",
            )
        }
    }
}
