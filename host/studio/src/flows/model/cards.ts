// A Flow as the canvas shows it: cards with ports, and the links between them.
import type { Diagnostic, Schemas } from "../../api";
import {
  type Binding,
  type FlowView,
  INPUTS,
  type Offer,
  own,
  type Place,
  placeOf,
  RESULTS,
  sourceOf,
  stepId,
  type Viewer,
  viewerId,
} from "./types";

export type DeclaredPort = Offer["inputs"][number];

export interface CardPort {
  key: string;
  /** Unknown where the card cannot be resolved. */
  declared?: DeclaredPort;
  binding?: Binding;
  /** A constant Node is shown as a value at the ports that it feeds. */
  literal?: { value: unknown };
  faults: Diagnostic[];
}

export interface Card {
  id: string;
  kind: "node" | "subflow" | "inputs" | "results" | "viewer";
  key: string;
  inputs: CardPort[];
  results: CardPort[];
  /** Those that belong to none of its ports. */
  faults: (Diagnostic & Place)[];
  offer?: Offer;
  node?: Schemas["Node"];
  subflow?: Schemas["ExternalSubflow"];
  viewer?: Viewer;
}

export interface Link {
  source: string;
  sourcePort: string;
  target: string;
  targetPort: string;
  /** Of its source. */
  type?: DeclaredPort["type"];
  isWrong: boolean;
}

export interface Graph {
  cards: Map<string, Card>;
  links: Link[];
  groups: Schemas["Group"][];
}

export const isStep = (card: Card) => card.kind === "node" || card.kind === "subflow";
export const isUnresolved = (card: Card) => isStep(card) && !card.offer;
export const portName = (port: CardPort) => port.declared?.symbol ?? port.key;

export function bindingTo(card: Card, portKey: string): Binding {
  if (card.kind === "inputs") return { kind: "flowInput", portKey };
  return card.subflow
    ? { kind: "subflowResult", subflowKey: card.key, portKey }
    : { kind: "nodeResult", nodeKey: card.key, portKey };
}

const portOf = (declared: DeclaredPort): CardPort => ({ key: declared.portKey, declared, faults: [] });

function blank(id: string, kind: Card["kind"], key: string): Card {
  return { id, kind, key, inputs: [], results: [], faults: [] };
}

/** A binding may name a port that is not declared, and it must still be seen to be mended. */
function portNamed(ports: CardPort[], key: string): CardPort {
  const port = ports.find((each) => each.key === key) ?? { key, faults: [] };
  if (!ports.includes(port)) ports.push(port);
  return port;
}

function stepCard(view: FlowView, kind: "node" | "subflow", key: string, bindings: Record<string, Binding>): Card {
  const offer = view.offers[own(view.steps, key) ?? -1];
  const inputs = offer?.inputs.map(portOf) ?? [];
  for (const [portKey, binding] of Object.entries(bindings)) portNamed(inputs, portKey).binding = binding;
  return { ...blank(stepId(key), kind, key), offer, inputs, results: offer?.results.map(portOf) ?? [] };
}

function foldConstants(cards: Map<string, Card>) {
  const folded = new Set<string>();
  const kept = new Set<string>();
  for (const card of cards.values()) {
    for (const port of card.inputs) {
      const source = port.binding && cards.get(sourceOf(port.binding).id);
      if (source?.offer?.constant === undefined) continue;
      // Where the units differ, the bare value would read wrongly at this port.
      const fits = isStep(card) && port.declared && port.declared.unit === source.offer.results[0]?.unit;
      if (fits) port.literal = { value: source.offer.constant };
      (fits ? folded : kept).add(source.id);
    }
  }
  for (const id of folded) if (!kept.has(id)) cards.delete(id);
}

function attachFaults(view: FlowView, cards: Map<string, Card>) {
  for (const fault of view.diagnostics) {
    const place = placeOf(view.document, fault.path);
    const card = place && cards.get(place.id);
    if (!card) continue;
    const port = (card.kind === "inputs" ? card.results : card.inputs).find((each) => each.key === place.portKey);
    if (port) port.faults.push(fault);
    else card.faults.push({ ...fault, ...place });
  }
}

export function graphOf(view: FlowView): Graph {
  const { inputs, nodes, externalSubflows, results, presentation, groups } = view.document;
  const all: Card[] = [
    { ...blank(INPUTS, "inputs", "Inputs"), results: inputs.map(portOf) },
    ...nodes.map((node) => ({ ...stepCard(view, "node", node.nodeKey, node.inputBindings), node })),
    ...externalSubflows.map((subflow) => ({
      ...stepCard(view, "subflow", subflow.subflowKey, subflow.inputBindings),
      subflow,
    })),
    {
      ...blank(RESULTS, "results", "Results"),
      inputs: results.map((result) => ({ ...portOf(result), binding: result.source })),
    },
    ...Object.entries(presentation.viewers ?? {}).map(([key, viewer]) => ({
      ...blank(viewerId(key), "viewer", key),
      viewer,
    })),
  ];
  const cards = new Map(all.map((card) => [card.id, card]));
  foldConstants(cards);
  attachFaults(view, cards);
  const links: Link[] = [];
  for (const card of cards.values()) {
    for (const port of card.inputs) {
      const from = port.binding && !port.literal && sourceOf(port.binding);
      const source = from && cards.get(from.id);
      if (!source) continue;
      const { declared } = portNamed(source.results, from.portKey);
      links.push({
        source: from.id,
        sourcePort: from.portKey,
        target: card.id,
        targetPort: port.key,
        type: declared?.type,
        isWrong: port.faults.length > 0,
      });
    }
  }
  return { cards, links, groups };
}
