//! Every operation of the API. The router and the OpenAPI document are both made from this list.

use std::collections::BTreeMap;

use pxflow_core::access::Permission::*;
use pxflow_core::access::{ADMINISTER_INSTALLATION, AUTHENTICATED};
use pxflow_core::account::{Account, Assignment, AuditEntry, NewToken, SetAccount, Token};
use pxflow_core::capability::{Grant, SetGrant};
use pxflow_core::change::{
    Apply, ApprovalRequest, FunctionChange, FunctionPlan, HistoryEntry, Listing, Plan,
};
use pxflow_core::component::CatalogEntry;
use pxflow_core::environment::{Lock, SetLock};
use pxflow_core::flow::{FlowChange, FlowDocument, Release, SaveFlow};
use pxflow_core::limits::Policy;
use pxflow_core::report::{ApplyReportChange, PdfArtifact, ReportChange, ReportHead};
use pxflow_core::run::{
    self, Batch, BatchCommand, CaseOutcome, CasesCommand, Governing, Reconcile, Run, RunCommand, RunSummary,
    WireValue,
};
use pxflow_core::surface::{AppSurfaceDescriptor, PublishApp};
use pxflow_core::{Faults, FlowKey, Project, ReportKey};
use pxflow_runtime::{
    CopyTo, DescribedFunction, Earlier, FlowView, InputDraft, RunForm, Search, ValidatedFunctions, Which,
};
use pxflow_runtime::{
    Documents, Identity, ImportOptions, Imported, InstalledRelease, OpenedFlow, Page, PagePlan,
    ReportApplied, Revision, TrustView, Usage, View, Window,
};
use serde_json::Value;

use super::batches::Generation;
use super::sheets::{self, CasePreview, CaseSheet, ResultsFile, SheetBatch};
use super::{
    Wait, accounts, administration, apps, batches, editing, flows, packages, process, reports, runs, sessions,
};
use crate::protocol::{Status, Ticket, TicketLink};
use crate::server::operation::{FILE, Operation, on};

/// The service does the authorizing, and a test holds it to what is said here.
#[rustfmt::skip]
pub fn operations() -> Vec<Operation> {
    vec![
        on("health", "GET /healthz", process::health)
            .does("Whether the process is alive"),
        on("ready", "GET /readyz", process::ready)
            .does("Whether it should be sent requests"),
        on("metrics", "GET /metrics", process::metrics)
            .does("Figures for Prometheus").needs(ADMINISTER_INSTALLATION).gives_raw("application/openmetrics-text"),
        on("describe", "GET /v1/openapi.json", process::describe)
            .does("This document").needs(AUTHENTICATED),
        on("status", "GET /v1/status", process::status)
            .does("The release, and the versions of the API that it speaks").needs(AUTHENTICATED).gives::<Status>(),
        on("stop", "POST /v1/stop", process::stop)
            .does("Stop the process").needs(ADMINISTER_INSTALLATION).asks::<process::Stop>(),
        on("newTicket", "POST /v1/tickets", sessions::new_ticket)
            .does("Make a ticket that signs one browser in; only the home's owner may").needs(ADMINISTER_INSTALLATION).gives::<TicketLink>(),
        on("openSession", "POST /v1/sessions", sessions::open)
            .does("Trade a ticket for a token").takes::<Ticket>().gives::<sessions::Session>(),
        on("identity", "GET /v1/me", accounts::identity)
            .does("Your account and roles").needs(AUTHENTICATED).gives::<Identity>(),
        on("listProjects", "GET /v1/projects", accounts::projects)
            .does("The Projects that you can read").needs(AUTHENTICATED).asks::<accounts::After>().gives::<Vec<Project>>(),
        on("listAccounts", "GET /v1/accounts", accounts::list)
            .does("The accounts").needs(ADMINISTER_INSTALLATION).asks::<accounts::After>().gives::<Vec<Account>>(),
        on("setAccount", "PUT /v1/accounts", accounts::set)
            .does("Add or change an account").needs(ADMINISTER_INSTALLATION).takes::<SetAccount>().gives::<Account>(),
        on("newToken", "POST /v1/tokens", accounts::new_token)
            .does("Make a token, whose secret is shown once").needs(ADMINISTER_INSTALLATION).takes::<NewToken>().gives::<Token>(),
        on("listTokens", "GET /v1/accounts/{account}/tokens", accounts::tokens)
            .does("An account's tokens; anyone may list their own").needs(ADMINISTER_INSTALLATION).gives::<Vec<Token>>(),
        on("revokeToken", "POST /v1/accounts/{account}/tokens/{tokenRef}/revoke", accounts::revoke_token)
            .does("Revoke a token; anyone may revoke their own").needs(ADMINISTER_INSTALLATION),
        on("listRoles", "GET /v1/roles", accounts::roles)
            .does("The roles in a Workspace or a Project").needs(Administer).asks::<accounts::Within>().gives::<Vec<Assignment>>(),
        on("giveRole", "PUT /v1/roles", accounts::give_role)
            .does("Give a role, and with it membership").needs(Administer).takes::<Assignment>().gives::<Assignment>(),
        on("takeRole", "POST /v1/roles/take", accounts::take_role)
            .does("Take a role back").needs(Administer).takes::<Assignment>(),
        on("removeMember", "DELETE /v1/workspaces/{workspaceKey}/members/{account}", accounts::remove_member)
            .does("Remove a member, with all their roles there").needs(Administer),
        on("auditLog", "GET /v1/audit", accounts::audit_log)
            .does("The whole audit log, newest first").needs(ADMINISTER_INSTALLATION).asks::<accounts::Before>().gives::<Vec<AuditEntry>>(),
        on("projectAuditLog", "GET PROJECT/audit", accounts::project_audit_log)
            .does("The Project's audit log").needs(Administer).asks::<accounts::Before>().gives::<Vec<AuditEntry>>(),
        on("trust", "GET /v1/trust", administration::trust)
            .does("The trusted keys and the revocation list").needs(AUTHENTICATED).gives::<TrustView>(),
        on("trustedKeys", "GET /v1/trust/keys", administration::trusted_keys)
            .does("Each trusted key's publisher and id, and whether it is revoked").needs(AUTHENTICATED).gives::<Vec<pxflow_runtime::TrustedKey>>(),
        on("trustKey", "POST /v1/trust/keys", administration::trust_key)
            .does("Trust a publisher's public key").needs(ADMINISTER_INSTALLATION).takes::<Value>(),
        on("signRevocations", "POST /v1/trust/revocations", administration::sign_revocations)
            .does("Sign a new revocation list").needs(ADMINISTER_INSTALLATION).asks::<administration::Revoke>().gives::<TrustView>(),
        on("replaceRevocations", "PUT /v1/trust/revocations", administration::replace_revocations)
            .does("Take a list that was signed offline").needs(ADMINISTER_INSTALLATION).takes::<Value>().gives::<TrustView>(),
        on("createProject", "PUT PROJECT", flows::create_project)
            .does("Create the Project").needs(CreateProject),
        on("search", "GET PROJECT/search", editing::search)
            .does("The Flows, Reports or Functions that match, by key").needs(ReadFlow).asks::<editing::OfKind>().asks::<Search>().gives::<Vec<Listing>>(),
        on("validateFlowChange", "POST /v1/flow-changes/validate", editing::validate_flow)
            .does("What some commands would make, even if it is not valid yet").needs(WriteFlow).takes::<FlowChange>().gives::<FlowView>(),
        on("planFlowChange", "POST /v1/flow-changes/plan", editing::plan::<FlowChange>)
            .does("Check a change, and change nothing").needs(WriteFlow).takes::<FlowChange>().gives::<Plan>(),
        on("applyFlowChange", "POST /v1/flow-changes/apply", editing::apply::<FlowChange>)
            .does("Apply a change that was planned").needs(WriteFlow).takes::<Apply<FlowChange>>().gives::<Plan>(),
        on("describeFunction", "GET PROJECT/functions/{functionKey}", editing::function)
            .does("A Function's ports, source, versions and usages").needs(ReadFlow).asks::<editing::Version>().gives::<DescribedFunction>(),
        on("validateFunctionChange", "POST /v1/function-changes/validate", editing::validate_functions)
            .does("Evaluate Functions' drafts in the sandbox").needs(WriteFlow).takes::<FunctionChange>().gives::<ValidatedFunctions>(),
        on("planFunctionChange", "POST /v1/function-changes/plan", editing::plan::<FunctionChange>)
            .does("Check a change to Functions, and change nothing").needs(WriteFlow).takes::<FunctionChange>().gives::<FunctionPlan>(),
        on("applyFunctionChange", "POST /v1/function-changes/apply", editing::apply::<FunctionChange>)
            .does("Apply a change to Functions that was planned").needs(WriteFlow).takes::<Apply<FunctionChange>>().gives::<FunctionPlan>(),
        on("listChangeApprovals", "GET PROJECT/change-approvals", editing::approval_requests)
            .does("Assistants' changes that wait for a person").needs(ReadFlow).gives::<Vec<ApprovalRequest>>(),
        on("approveChange", "POST PROJECT/change-approvals/{planDigest}", editing::decide::<true>)
            .does("Let an assistant apply one").needs(Administer),
        on("declineChange", "DELETE PROJECT/change-approvals/{planDigest}", editing::decide::<false>)
            .does("Drop one").needs(Administer),
        on("viewFlow", "GET PROJECT/flows/{flowKey}/view", editing::view)
            .does("A Flow, with the ports of its targets").needs(ReadFlow).asks::<Which>().gives::<FlowView>(),
        on("flowHistory", "GET PROJECT/flows/{flowKey}/history", editing::flow_history)
            .does("Its revisions, newest first").needs(ReadFlow).asks::<Earlier>().gives::<Vec<HistoryEntry>>(),
        on("copyFlow", "POST PROJECT/flows/{flowKey}/copy", editing::copy_flow)
            .does("Make a new Flow of one of them").needs(WriteFlow).takes::<CopyTo<FlowKey>>().gives::<Plan>(),
        on("readInputDraft", "GET PROJECT/flows/{flowKey}/input-draft", editing::input_draft)
            .does("What you last put in its form").needs(ReadFlow).gives::<InputDraft>(),
        on("saveInputDraft", "PUT PROJECT/flows/{flowKey}/input-draft", editing::set_input_draft)
            .does("Keep what is in its form").needs(Execute).takes::<InputDraft>().gives::<InputDraft>(),
        on("runFlow", "POST PROJECT/flows/{flowKey}/runs", editing::run_form)
            .does("Start a Run from inputs as a person writes them").needs(Execute).asks::<Wait>().takes::<RunForm>().gives::<Run>(),
        on("reportHistory", "GET PROJECT/reports/{reportKey}/history", editing::report_history)
            .does("A Report's revisions, newest first").needs(ReadReport).asks::<Earlier>().gives::<Vec<HistoryEntry>>(),
        on("copyReport", "POST PROJECT/reports/{reportKey}/copy", editing::copy_report)
            .does("Make a new Report of one of them").needs(WriteReport).takes::<CopyTo<ReportKey>>().gives::<Plan>(),
        on("callTool", "POST /v1/tools/{name}", editing::call_tool)
            .does("Call an MCP tool, as `pxlab mcp` does; it needs what its operation needs").needs(AUTHENTICATED).asks::<editing::McpClient>().takes::<serde_json::Map<String, Value>>(),
        on("saveFlow", "POST PROJECT/flows", flows::save_flow)
            .does("Make a document the head").needs(WriteFlow).takes::<SaveFlow>().gives::<Plan>(),
        on("flowHead", "GET PROJECT/flows/{flowKey}", flows::flow_head)
            .does("A Flow's head").needs(ReadFlow).gives::<OpenedFlow>(),
        on("flowRevision", "GET PROJECT/flows/{flowKey}/revisions/{revisionRef}", flows::flow_revision)
            .does("A revision's canonical bytes").needs(ReadFlow).gives::<FlowDocument>(),
        on("uploadArtifact", "POST PROJECT/artifacts", flows::upload_artifact)
            .does("Upload a file").needs(Execute).takes_file(),
        on("artifact", "GET PROJECT/artifacts/{artifactRef}", flows::artifact)
            .does("Download a file").needs(ReadArtifact).gives_raw(FILE),
        on("planReportChange", "POST /v1/report-changes/plan", reports::plan)
            .does("Check a change to a Report, and change nothing").needs(WriteReport).takes::<ReportChange>().gives::<Plan>(),
        on("applyReportChange", "POST /v1/report-changes/apply", reports::apply)
            .does("Edit a Report and run its connections; running alone needs only run.execute").needs(WriteReport).takes::<ApplyReportChange>().gives::<ReportApplied>(),
        on("viewReportDraft", "POST PROJECT/report-drafts", super::report_drafts::view)
            .does("A draft of a Report: typeset, with its faults and the commands that would save it").needs(ReadReport).takes::<pxflow_runtime::ReportDraft>().gives::<pxflow_runtime::ReportDraftView>(),
        on("readPastedCells", "POST /v1/pasted-cells", super::report_drafts::paste)
            .does("Cells that were copied from a spreadsheet, as a table").needs(AUTHENTICATED).takes::<pxflow_sheets::Paste>().gives::<pxflow_sheets::Pasted>(),
        on("listReports", "GET PROJECT/reports", reports::list)
            .does("The keys of the Reports").needs(ReadReport).asks::<reports::After>().gives::<Vec<ReportKey>>(),
        on("readReport", "GET PROJECT/reports/{reportKey}", reports::read)
            .does("A revision of a Report").needs(ReadReport).asks::<Revision>().gives::<ReportHead>(),
        on("reportHtml", "GET PROJECT/reports/{reportKey}/html", reports::html)
            .does("A Report as one page").needs(ReadReport).asks::<reports::Exact>().gives_raw("text/html"),
        on("reportPdf", "GET PROJECT/reports/{reportKey}/pdf", reports::pdf)
            .does("A Report as a PDF").needs(ReadReport).asks::<reports::Exact>().gives_raw("application/pdf"),
        on("reportPages", "GET PROJECT/reports/{reportKey}/pages", reports::pages)
            .does("The blocks that begin on each page of that").needs(ReadReport).asks::<reports::Exact>().gives::<Vec<PagePlan>>(),
        on("exportPaper", "POST PROJECT/artifacts/{artifactRef}/pdf", reports::export_paper)
            .does("Make a PDF artifact of an Engineering Paper's document").needs(ReadArtifact).gives::<PdfArtifact>(),
        on("submitRun", "POST /v1/runs", runs::submit)
            .does("Start a Run").needs(Execute).asks::<Wait>().takes::<RunCommand>().gives::<Run>(),
        on("listRuns", "GET PROJECT/runs", runs::list)
            .does("The Runs, newest first").needs(ReadRun).asks::<runs::Page>().asks::<run::RunFilter>().gives::<Vec<RunSummary>>(),
        on("readRun", "GET PROJECT/runs/{runRef}", runs::read)
            .does("A Run").needs(ReadRun).asks::<Wait>().asks::<View>().gives::<Run>(),
        on("followRun", "GET PROJECT/runs/{runRef}/events", runs::events)
            .does("The Run each time that it changes").needs(ReadRun).gives_raw("text/event-stream"),
        on("cancelRun", "POST PROJECT/runs/{runRef}/cancel", runs::cancel)
            .does("Cancel a Run").needs(CancelRun).gives::<Run>(),
        on("approveRun", "POST PROJECT/runs/{runRef}/approve", runs::approve)
            .does("Approve a Run's effects").needs(ApproveEffect).gives::<Run>(),
        on("reconcileRun", "POST PROJECT/runs/{runRef}/reconcile", runs::reconcile)
            .does("Record what became of an effect").needs(ReconcileEffect).takes::<Reconcile>().gives::<Run>(),
        on("readInputs", "GET PROJECT/runs/{runRef}/inputs", runs::inputs)
            .does("Its inputs").needs(ReadRun).gives::<BTreeMap<String, WireValue>>(),
        on("readInput", "GET PROJECT/runs/{runRef}/inputs/{portKey}", runs::inputs)
            .does("One input, or a page of it").needs(ReadRun).asks::<Window>().gives::<Page>(),
        on("readResults", "GET PROJECT/runs/{runRef}/results", runs::results)
            .does("Its results").needs(ReadRun).gives::<BTreeMap<String, WireValue>>(),
        on("readResult", "GET PROJECT/runs/{runRef}/results/{portKey}", runs::results)
            .does("One result, or a page of it").needs(ReadRun).asks::<Window>().gives::<Page>(),
        on("submitBatch", "POST /v1/batches", batches::submit)
            .does("Start or reopen a Batch").needs(Execute).takes::<BatchCommand>().gives::<Batch>(),
        on("listBatches", "GET PROJECT/batches", batches::list)
            .does("Every generation, newest first").needs(ReadRun).asks::<batches::Page>().gives::<Vec<Batch>>(),
        on("readBatch", "GET PROJECT/batches/{batchKey}", batches::read)
            .does("A Batch").needs(ReadRun).asks::<Generation>().asks::<Wait>().gives::<Batch>(),
        on("listCases", "GET PROJECT/batches/{batchKey}/cases", batches::cases)
            .does("A page of its cases").needs(ReadRun).asks::<Generation>().asks::<batches::Page>().gives::<Vec<CaseOutcome>>(),
        on("governingCase", "GET PROJECT/batches/{batchKey}/governing", batches::governing)
            .does("The case with the worst value").needs(ReadRun).asks::<Generation>().asks::<batches::Worst>().gives::<Governing>(),
        on("listCaseRows", "GET PROJECT/batches/{batchKey}/rows", batches::rows)
            .does("A page of its cases with their inputs, without values over 2 KiB").needs(ReadRun).asks::<Generation>().asks::<pxflow_runtime::CaseWindow>().gives::<Vec<run::CaseRow>>(),
        on("readSeries", "GET PROJECT/batches/{batchKey}/series", batches::series)
            .does("One result across its cases").needs(ReadRun).asks::<Generation>().asks::<pxflow_runtime::Plotted>().gives::<run::Series>(),
        on("exportResults", "GET PROJECT/batches/{batchKey}/results", sheets::results)
            .does("A file with a row for every case").needs(ReadRun).asks::<Generation>().asks::<ResultsFile>().gives_raw(FILE),
        on("previewCases", "POST PROJECT/flows/{flowKey}/cases", sheets::preview)
            .does("Read the cases in an uploaded spreadsheet, and start nothing").needs(Execute).takes::<CaseSheet>().gives::<CasePreview>(),
        on("submitSheet", "POST PROJECT/flows/{flowKey}/batches", sheets::submit)
            .does("Start or reopen a Batch of the cases in an uploaded spreadsheet").needs(Execute).takes::<SheetBatch>().gives::<Batch>(),
        on("cancelCases", "POST PROJECT/batches/{batchKey}/cancel", batches::cancel)
            .does("Cancel some cases, or all").needs(CancelRun).asks::<Generation>().takes::<CasesCommand>().gives::<Batch>(),
        on("retryCases", "POST PROJECT/batches/{batchKey}/retry", batches::retry)
            .does("Give cases new Runs").needs(Execute).asks::<Generation>().takes::<CasesCommand>().gives::<Batch>(),
        on("approveBatch", "POST PROJECT/batches/{batchKey}/approve", batches::approve)
            .does("Approve its cases' effects").needs(ApproveEffect).asks::<Generation>().gives::<Batch>(),
        on("listApps", "GET PROJECT/apps", apps::list)
            .does("The App Surfaces, by key").needs(ReadFlow).asks::<accounts::After>().gives::<Vec<AppSurfaceDescriptor>>(),
        on("publishApp", "POST PROJECT/apps", apps::publish)
            .does("Make an app of a Flow revision, replacing any of that key").needs(WriteFlow).takes::<PublishApp>().gives::<AppSurfaceDescriptor>(),
        on("saveApp", "PUT PROJECT/apps", apps::save)
            .does("Check a descriptor, and keep it").needs(WriteFlow).takes::<AppSurfaceDescriptor>().gives::<AppSurfaceDescriptor>(),
        on("readApp", "GET PROJECT/apps/{surfaceKey}", apps::read)
            .does("An app's descriptor").needs(ReadFlow).gives::<AppSurfaceDescriptor>(),
        on("removeApp", "DELETE PROJECT/apps/{surfaceKey}", apps::remove)
            .does("Remove an app").needs(WriteFlow),
        on("waitingRuns", "GET PROJECT/waiting-runs", administration::waiting_runs)
            .does("The oldest Runs that wait for an approval or a reconciliation").needs(ReadRun).gives::<pxflow_runtime::WaitingRuns>(),
        on("listGrants", "GET PROJECT/grants", administration::grants)
            .does("The capabilities that are granted").needs(Administer).gives::<Vec<Grant>>(),
        on("setGrant", "PUT PROJECT/grants", administration::set_grant)
            .does("Grant a capability").needs(Administer).takes::<SetGrant>().gives::<Grant>(),
        on("revokeGrant", "POST PROJECT/grants/revoke", administration::revoke_grant)
            .does("Take a capability back").needs(Administer).takes::<Grant>(),
        on("readPolicy", "GET PROJECT/policy", administration::policy)
            .does("The policy").needs(ReadFlow).gives::<Policy>(),
        on("setPolicy", "PUT PROJECT/policy", administration::set_policy)
            .does("Change the policy").needs(Administer).asks::<administration::Reset>().takes::<Policy>().gives::<Policy>(),
        on("readDependencies", "GET PROJECT/dependencies", administration::python_lock)
            .does("The lock of Python distributions").needs(ReadFlow).gives::<Lock>(),
        on("setDependencies", "PUT PROJECT/dependencies", administration::set_python_lock)
            .does("Replace the lock").needs(InstallPackage).takes::<SetLock>().gives::<Lock>(),
        on("listPackages", "GET PROJECT/packages", packages::list)
            .does("The installed releases").needs(ReadFlow).gives::<Vec<InstalledRelease>>(),
        on("installPackage", "POST PROJECT/packages", packages::install)
            .does("Put a release in quarantine").needs(InstallPackage).asks::<packages::Options>().takes_file().gives::<InstalledRelease>(),
        on("reviewPackage", "GET PROJECT/packages/{name}", packages::review)
            .does("A release, with its signature's standing and its declarations").needs(ReadFlow).gives::<pxflow_runtime::ReleaseReview>(),
        on("activatePackage", "POST PROJECT/packages/{name}/activate", packages::activate)
            .does("Let Flows use a release").needs(ActivatePackage).gives::<InstalledRelease>(),
        on("deactivatePackage", "POST PROJECT/packages/{name}/deactivate", packages::deactivate)
            .does("Put releases back in quarantine").needs(ActivatePackage).gives::<Vec<InstalledRelease>>(),
        on("packageUsages", "GET PROJECT/packages/{name}/usages", packages::usages)
            .does("What pins it").needs(ReadFlow).gives::<Vec<Usage>>(),
        on("packagedFlow", "GET PROJECT/packages/{name}/flows/{flowKey}", flows::packaged_flow)
            .does("One of its Flows").needs(ReadFlow),
        on("checkPins", "POST PROJECT/pins/check", packages::check_pins)
            .does("Which of these releases cannot be used now").needs(ReadFlow).takes::<Vec<Release>>().gives::<Faults>(),
        on("searchCatalog", "GET PROJECT/catalog", packages::catalog)
            .does("What the active releases offer").needs(ReadFlow).asks::<packages::Options>().gives::<Vec<CatalogEntry>>(),
        on("exportProject", "GET PROJECT/export", packages::export_project)
            .does("A .pxproject file").needs(ReadFlow).asks::<packages::Options>().gives_raw(FILE),
        on("importProject", "POST PROJECT/import", packages::import_project)
            .does("Bring in a .pxproject file").needs(InstallPackage).asks::<ImportOptions>().takes_file().gives::<Imported>(),
        on("exportDocuments", "GET PROJECT/documents", packages::export_documents)
            .does("Flows and Reports, with their Functions").needs(ReadFlow).asks::<packages::Options>().gives::<Documents>(),
        on("importDocuments", "POST PROJECT/documents", packages::import_documents)
            .does("Bring those in").needs(WriteFlow).asks::<ImportOptions>().takes::<Documents>().gives::<Imported>(),
    ]
}
