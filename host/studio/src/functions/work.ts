// What the editor is making: a new Function, its next version, or a branch of it for one Node.
import { api, body, newCommandId, type Project, queryClient, type Schemas } from "../api";
import type { Plan } from "../documents";
import { changeOf, readView } from "../flows/state/server";

export type Saved = Schemas["DescribedFunction"];
type FunctionChange = Schemas["FunctionChange"];

export interface Work {
  functionKey: string;
  /** The text that the editor opens with. */
  source: string;
  /** The version that it starts from, unless the Function is new. */
  saved?: Saved;
  /** The one Node that moves to a branch. */
  node?: { flowKey: string; nodeKey: string };
}

export function newWork(functionKey: string, label: string): Work {
  const source = `from typing import Annotated

from pipelinexlab import px


@px.function(key=${JSON.stringify(functionKey)}, label=${JSON.stringify(label)})
def calculate(
    span: Annotated[float, px.input(unit="m")],
    load: Annotated[float, px.input(unit="kN/m")] = 35.0,
) -> Annotated[float, px.result(unit="kN*m")]:
    """Say here what it calculates."""
    return load * span**2 / 8
`;
  return { functionKey, source };
}

/** The key and the name are changed as a courtesy. If the source spells them in another way, the server says so. */
export function branchWork(saved: Saved, functionKey: string, node: Work["node"]): Work {
  const declared = new RegExp(`(\\bkey\\s*=\\s*)["']${saved.descriptor.functionKey}["'](.*?^def )\\w+`, "ms");
  const rename = (_: string, before: string, between: string) =>
    before + JSON.stringify(functionKey) + between + functionKey;
  return { functionKey, saved, node, source: saved.source.replace(declared, rename) };
}

function functionChange({ scope }: Project, { functionKey, saved, node }: Work, source: string): FunctionChange {
  const draft = { functionKey, source };
  const base = saved?.target;
  if (base?.kind !== "projectFunction")
    return { scope, origin: "studio", commands: [{ kind: "CreateProjectFunction", draft }] };
  if (node) return { scope, origin: "studio", commands: [{ kind: "BranchProjectFunction", base, draft }] };
  return {
    scope,
    origin: "studio",
    commands: [{ kind: "CreateFunctionVersion", base, draft, referencePolicy: "all_current_usages" }],
  };
}

export function validate(project: Project, work: Work, source: string, signal?: AbortSignal) {
  return api.POST("/v1/function-changes/validate", { body: functionChange(project, work, source), signal });
}

export async function plan(
  project: Project,
  work: Work,
  source: string,
): Promise<{ change: FunctionChange; plan: Plan }> {
  const change = functionChange(project, work, source);
  const target = work.node && (await body(validate(project, work, source))).functions[0]?.target;
  if (work.node && work.saved && target) {
    const { flowKey, nodeKey } = work.node;
    const head = await body(readView(project, flowKey));
    change.flowChanges = [
      changeOf(project, head, [{ kind: "ReplaceNodeTarget", nodeKey, target, precondition: work.saved.target }]),
    ];
  }
  return { change, plan: await body(api.POST("/v1/function-changes/plan", { body: change })) };
}

export async function apply(project: Project, change: FunctionChange, { planDigest }: Plan) {
  await api.POST("/v1/function-changes/apply", { body: { commandId: newCommandId(), planDigest, change } });
  void queryClient.invalidateQueries({ queryKey: [project.id], refetchType: "none" });
}
