// A plan names a constant Node by its digest. A person who reviews it needs its value.
import type { Schemas } from "../../api";
import { briefWithUnit } from "../../values";
import { type FlowView, own } from "./types";

function valuesByVersion({ document, steps, offers }: FlowView) {
  return document.nodes.flatMap(({ nodeKey, target }) => {
    const { constant, results = [], typeDefinitions } = offers[own(steps, nodeKey) ?? -1] ?? {};
    if (constant === undefined || !results[0] || target.kind !== "projectFunction") return [];
    return [[target.versionRef, briefWithUnit(constant, results[0], typeDefinitions)] as const];
  });
}

export function withLiterals(plan: Schemas["Plan"], views: FlowView[]): Schemas["Plan"] {
  const values = new Map(views.flatMap(valuesByVersion));
  const shown = (side: unknown) => {
    const nodeOrTarget = side as { versionRef?: string; target?: { versionRef?: string } } | undefined;
    return values.get((nodeOrTarget?.target ?? nodeOrTarget)?.versionRef ?? "") ?? side;
  };
  return {
    ...plan,
    diff: plan.diff?.map((each) => ({ ...each, before: shown(each.before), after: shown(each.after) })),
  };
}
