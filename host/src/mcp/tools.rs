//! The 21 tools of the specification's registry. An assistant has only these descriptions to go by.

use std::sync::LazyLock;

use pxflow_core::change::FunctionCommand;

use super::editing::{self, Applying, ApplyingReport, AsPlanned, FlowEdit, FunctionEdit};
use super::tool::Effect::{Changes, Reads, Runs};
use super::tool::Tool;
use super::{reading, running};

#[rustfmt::skip]
pub static ALL: LazyLock<Vec<Tool>> = LazyLock::new(|| vec![
    Tool::new("project_search", Reads, reading::projects,
        r#"Lists the Projects that you can read, each as the `scope` that every other tool needs. On a personal machine a Project comes into being with its first change, and the usual one is {"kind":"project","workspaceKey":"local","projectKey":"default"}."#),
    Tool::new("report_search", Reads, reading::reports,
        "Finds a Project's Reports by the words of their keys, titles and descriptions. Each word of the query must begin one of those."),
    Tool::new("report_describe", Reads, reading::report,
        "Reads a Report: its `target` for report_plan_change, its blocks, values and connections, and the results shown in `document.resultSlots` and `resultTables`. `standings` says of each whether it is current, stale or missing.").with_parts(),
    Tool::new("pxflow_search", Reads, reading::flows,
        "Finds a Project's Flows by the words of their keys, labels and descriptions. Each word of the query must begin one of those."),
    Tool::new("pxflow_describe", Reads, reading::flow,
        "Reads a Flow: its `target` and `generation` for changing or running it, its document, and the ports of each Node (`offers[steps[nodeKey]]`). `subflowTarget` places it in another Flow. With a `sourceFile` it is written in Python, and commands edit that file.").with_parts(),
    Tool::new("function_search", Reads, reading::functions,
        "Finds a Project's own Python Functions by the words of their keys, labels and descriptions. Each word of the query must begin one of those. What packages offer is in component_search."),
    Tool::new("function_describe", Reads, reading::function,
        "Reads a Project's Function: the `target` that a Node pins, its ports, its Python `source`, its versions and the Flows that use it. Unless `isWhole`, the source is only its bare definitions, and a new version must add the imports, decorator and constants.").with_parts(),
    Tool::new("component_search", Reads, reading::components,
        "Finds the Components and Functions that a Project's active packages offer. They can be placed in a Flow, but not edited. Only a person can install a package."),
    Tool::new("component_describe", Reads, reading::component,
        "Reads one Component or Function of a package: the `target` that a Node pins, its ports, its settings and the capabilities that it needs.").with_parts(),
    Tool::new("report_plan_change", Reads, editing::plan_report,
        r#"Checks commands for a Report and shows their diff. It saves nothing: pass the same arguments and the `planDigest` to report_apply_change.
Edits come first and end with one SaveReportRevision. Commands that run a connection may follow, and fill its result slots. A section is a heading block, and values and slots belong to one by `blockKey`. A new Report that feeds a Flow and shows its result:
[{"kind":"CreateReport","title":"Girder review"},
{"kind":"InsertReportBlock","blockKey":"basis","block":{"type":"heading","attrs":{"level":1},"content":[{"type":"text","text":"Design basis"}]}},
{"kind":"UpsertReportValue","blockKey":"basis","fieldKey":"span","value":{"label":"Span","type":{"kind":"float64"},"unit":"m","value":24}},
{"kind":"InsertReportResultSlot","blockKey":"basis","slotKey":"moment","slot":{"label":"Moment","type":{"kind":"float64"},"unit":"kN*m"}},
{"kind":"AddReportFlowConnection","connectionKey":"check","flowTarget":THE_FLOWS_TARGET},
{"kind":"SetReportFlowInputSource","connectionKey":"check","mappingKey":"span_in","portKey":"span","source":{"kind":"reportValue","blockKey":"basis","fieldKey":"span"}},
{"kind":"SetReportFlowResultTarget","connectionKey":"check","mappingKey":"moment_out","portKey":"moment","target":{"kind":"reportResultSlot","blockKey":"basis","slotKey":"moment"}},
{"kind":"SaveReportRevision"},{"kind":"RunReportFlowConnection","connectionKey":"check"}]
Results reach a Report only by running its connection, never from pxflow_run. Only a person can sign one off."#).with_parts(),
    Tool::new("report_apply_change", Changes, editing::apply_report,
        "Saves what report_plan_change planned, as the Report's next revision, then starts and waits for the Runs that its commands ask for. Send the same `target` and `commands`. To run connections without editing, no `planDigest` is needed. A Run's `projection` says whether its results reached the Report; report_describe shows them.").shown_as::<ApplyingReport<AsPlanned>>(),
    Tool::new("function_validate_change", Reads, editing::validate_functions,
        "Evaluates Function drafts in the sandbox, and gives their ports and `target`s, or their faults with line numbers. It takes the arguments of function_plan_change, does not call the Functions, and looks at no Flow.").shown_as::<FunctionEdit<AsPlanned, AsPlanned>>().with_parts(),
    Tool::new("function_plan_change", Reads, editing::plan_functions,
        r#"Checks commands that write Python Functions, and shows the source diff and every Flow and Report that would move to the new version. It saves nothing: pass the same arguments and the `planDigest` to function_apply_change.
A draft's `source` is a whole module:

from typing import Annotated
from pipelinexlab import px

class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m", description="Midspan moment")]

@px.function(key="load_effect")
def load_effect(span: Annotated[float, px.input(unit="m")], load: Annotated[float, px.input(unit="kN/m")] = 35.0) -> Effects:
    """Effects of a uniform load."""
    return Effects(moment=load * span**2 / 8)

Each parameter is an input port, optional if it has a default, and each field of the px.Results class a result port. A plain `-> float` gives one port, `result`. Ports' keys are in lower case: `M_Ed` is `m_ed`. Values arrive as plain numbers in the declared units, which are such as m, mm^4, MPa, kN/m, deg and "1".
Types: bool, int, float, Decimal, str, date, time, datetime, timedelta, Literal[...], list[T], T | None, a class with `@px.record(key="row")` and annotated fields, px.Table[Row] (a list of those), px.Artifact (a file), and px.Check, which `px.check(demand, capacity, clause="...")` returns.
It runs in a sandbox with the standard library, and no files, network or other libraries unless a person has granted or added them."#).shown_as::<FunctionEdit<FunctionCommand, AsPlanned>>().with_parts(),
    Tool::new("function_apply_change", Changes, editing::apply_functions,
        "Saves what function_plan_change planned: the Functions and all the Flows and Reports that it listed, or nothing. Send the same `scope`, `commands` and `flowChanges`. It gives each Function's `target`, for AddNode. If the plan had `needsApproval`, the first call asks a person, and one after they approve succeeds.").shown_as::<Applying<FunctionEdit<AsPlanned, AsPlanned>>>(),
    Tool::new("pxflow_validate", Reads, editing::validate_flow,
        "Lists all that would be wrong with a Flow after some commands, such as unconnected inputs or units that do not fit. It takes the arguments of pxflow_plan_change, which makes the same checks, and looks at no Report or source file.").shown_as::<FlowEdit<AsPlanned>>().with_parts(),
    Tool::new("pxflow_plan_change", Reads, editing::plan_flow,
        r#"Checks commands for a Flow, and shows the diff, any edit to its Python file, and every Flow and Report that would follow. It saves nothing: pass the same arguments and the `planDigest` to pxflow_apply_change.
The commands must leave the Flow valid, so add a Node and connect its required inputs in one change. A Node's `target` comes from function_apply_change, function_describe or component_describe. Keys are lower_snake_case. A new Flow, with `expectedGeneration` 0 and no `revisionRef`:
[{"kind":"CreateFlow","document":{"schemaVersion":1,"flowKey":"girder","label":"Girder","description":"","inputs":[],"results":[],"nodes":[],"groups":[],"externalSubflows":[],"presentation":{"nodes":{}},"dependencies":[],"authoring":{"mode":"pxflowNative"}}},
{"kind":"AddFlowInput","input":{"portKey":"span","type":{"kind":"float64"},"unit":"m"}},
{"kind":"AddNode","node":{"nodeKey":"effect","target":THE_FUNCTIONS_TARGET,"inputBindings":{"span":{"kind":"flowInput","portKey":"span"}}}},
{"kind":"ConnectInput","nodeKey":"effect","portKey":"load","binding":{"kind":"literal","value":40}},
{"kind":"AddFlowResult","portKey":"moment","source":{"kind":"nodeResult","nodeKey":"effect","portKey":"moment"}}]"#).with_parts(),
    Tool::new("pxflow_apply_change", Changes, editing::apply_flow,
        "Saves what pxflow_plan_change planned: the Flow's next revision and all else that it listed, or nothing. Send the same `target`, `expectedGeneration` and `commands`. It gives the new `target`, for running the Flow or connecting a Report, and `newGeneration`. Earlier revisions are kept.").shown_as::<Applying<FlowEdit<AsPlanned>>>(),
    Tool::new("pxflow_run", Runs, running::start,
        r#"Runs one saved revision of a Flow, waits for it, and gives its `state`, its small results and its diagnostics. Inputs are by key, as {"span": 24} or {"span": "24000 mm"}; a record is an object, and a table a list of them. In results, an int64 or a decimal is a string. A Run that fails is not an error of this tool: look at `state`."#),
    Tool::new("run_get", Reads, running::look,
        "Waits for a Run and gives its `state`, its small results and its diagnostics. It runs nothing.").with_parts(),
    Tool::new("run_cancel", Changes, running::cancel,
        "Stops a Run for good. One that has ended stays as it is."),
    Tool::new("result_read", Reads, running::read,
        "Reads one result of a Run that succeeded, with its type and unit. A list or a table comes a page at a time, with its `total` and the `nextRow` to ask for. A file is linked by `href`, on this server's HTTP API.").with_parts(),
]);
