// The requests by which a Flow is read and changed.
import { api, body, newCommandId, type Project, queryClient, type Schemas } from "../../api";
import type { Command, FlowChange, FlowView } from "../model/types";

export interface Planned {
  change: FlowChange;
  plan: Schemas["Plan"];
}

export function readView(project: Project, flowKey: string, query: { revisionRef?: string; package?: string } = {}) {
  return project.api.GET("/flows/{flowKey}/view", { params: { path: { flowKey }, query } });
}

export function changeOf({ scope }: Project, base: FlowView, commands: Command[]): FlowChange {
  const target = { scope, flowKey: base.document.flowKey, revisionRef: base.revisionRef };
  return { target, expectedGeneration: base.generation, commands, origin: "studio" };
}

export const validate = (change: FlowChange) => body(api.POST("/v1/flow-changes/validate", { body: change }));

export async function plan(change: FlowChange): Promise<Planned> {
  return { change, plan: await body(api.POST("/v1/flow-changes/plan", { body: change })) };
}

export async function apply(project: Project, { change, plan }: Planned) {
  await api.POST("/v1/flow-changes/apply", {
    body: { commandId: newCommandId(), planDigest: plan.planDigest, change },
  });
  // Other Flows and Reports may have been pinned again. They are read when they are next shown.
  void queryClient.invalidateQueries({ queryKey: [project.id], refetchType: "none" });
}

export async function createFlow(project: Project, flowKey: string, label: string) {
  const lists = { inputs: [], results: [], nodes: [], groups: [], externalSubflows: [], dependencies: [] };
  const command: Command = {
    kind: "CreateFlow",
    document: {
      schemaVersion: 1,
      flowKey,
      label,
      description: "",
      ...lists,
      presentation: { nodes: {} },
      authoring: { mode: "pxflowNative" },
    },
  };
  await apply(
    project,
    await plan({
      target: { scope: project.scope, flowKey },
      expectedGeneration: 0,
      commands: [command],
      origin: "studio",
    }),
  );
}

/** What pins a Flow of the Project, as it is now. */
export async function subflowTarget(project: Project, flowKey: string) {
  const { revisionRef, semanticDigest } = await body(readView(project, flowKey));
  return { kind: "flow" as const, scope: project.scope, flowKey, revisionRef, semanticDigest };
}
