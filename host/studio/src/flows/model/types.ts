// The API's types that Studio works with, and the ids of what is on the canvas.
import type { Schemas } from "../../api";

export type FlowView = Schemas["FlowView"];
export type FlowDocument = Schemas["FlowDocument"];
export type FlowChange = Schemas["FlowChange"];
export type Command = Schemas["FlowCommand"];
export type Binding = Schemas["Binding"];
export type Offer = Schemas["Offer"];
export type Position = Schemas["Position"];
export type Viewer = Schemas["Viewer"];

export const INPUTS = "inputs";
export const RESULTS = "results";
/** The port of those two cards that makes a new input or result. No key looks like it. */
export const NEW_PORT = "+";

/** A step is a Node or a Subflow. */
export const stepId = (key: string) => `step:${key}`;
export const viewerId = (key: string) => `viewer:${key}`;
export const groupId = (key: string) => `group:${key}`;

/** A card, or one of its ports or settings. */
export interface Place {
  id: string;
  portKey?: string;
  settingKey?: string;
}

/** A member of a map by a person's key, which may well be `constructor`. */
export function own<T>(map: Record<string, T> | null | undefined, key: string): T | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

export function sourceOf(binding: Binding): Required<Omit<Place, "settingKey">> {
  if (binding.kind === "flowInput") return { id: INPUTS, portKey: binding.portKey };
  return { id: stepId(binding.kind === "nodeResult" ? binding.nodeKey : binding.subflowKey), portKey: binding.portKey };
}

export function sourceName(binding: Binding): string {
  if (binding.kind === "flowInput") return binding.portKey;
  return `${binding.kind === "nodeResult" ? binding.nodeKey : binding.subflowKey}.${binding.portKey}`;
}

/** Where on the canvas a diagnostic's JSON Pointer leads. */
export function placeOf(document: FlowDocument, path: string): Place | undefined {
  const [, list, index = "", member = "", key] = path.split("/");
  const at = Number(index || Number.NaN);
  const step =
    list === "nodes"
      ? document.nodes[at]?.nodeKey
      : list === "externalSubflows" && document.externalSubflows[at]?.subflowKey;
  if (step)
    return {
      id: stepId(step),
      portKey: member === "inputBindings" ? key : undefined,
      settingKey: member === "settings" ? key : undefined,
    };
  if (list === "inputs") return { id: INPUTS, portKey: document.inputs[at]?.portKey };
  if (list === "results") return { id: RESULTS, portKey: document.results[at]?.portKey };
  if (list === "groups") return { id: groupId(document.groups[at]?.groupKey ?? "") };
  return index === "viewers" ? { id: viewerId(member) } : undefined;
}
