// The commands that a gesture on the canvas stands for.
import { freeKey } from "../../documents";
import { bindingTo, type Card, type CardPort, type Graph, isStep, type Link } from "./cards";
import { type Binding, type Command, type FlowDocument, INPUTS, type Position, RESULTS, stepId } from "./types";

export const stepKeys = (document: FlowDocument) => [
  ...document.nodes.map((node) => node.nodeKey),
  ...document.externalSubflows.map((subflow) => subflow.subflowKey),
];

export function move(card: Card, { x, y }: Position): Command {
  const position = { x: Math.round(x), y: Math.round(y) };
  return card.viewer
    ? { kind: "SetResultViewer", viewerKey: card.key, viewer: { ...card.viewer, position } }
    : { kind: "SetPresentation", targetKey: card.key, position };
}

export function connect(target: Card, portKey: string, binding: Binding): Command {
  if (isStep(target)) return { kind: "ConnectInput", nodeKey: target.key, portKey, binding };
  const { unit, description } = target.inputs.find((port) => port.key === portKey)?.declared ?? {};
  return { kind: "UpdateFlowResult", portKey, source: binding, unit, description };
}

/** A new input of the Flow that has this port's type and unit, and feeds it. */
export function feedFromNewInput(document: FlowDocument, target: Card, port: CardPort): Command[] {
  if (!port.declared) return [];
  const { type, unit, nullable, description, constraints, symbol } = port.declared;
  const portKey = freeKey(
    port.key,
    document.inputs.map((input) => input.portKey),
  );
  const input = {
    portKey,
    symbol: portKey === port.key ? symbol : undefined,
    type,
    unit,
    nullable,
    description,
    constraints,
  };
  return [
    { kind: "AddFlowInput", input, records: target.offer?.typeDefinitions?.records },
    connect(target, port.key, { kind: "flowInput", portKey }),
  ];
}

export function exposeAsResult(document: FlowDocument, source: Card, port: CardPort): Command {
  const wanted = isStep(source) && ["result", "value"].includes(port.key) ? source.key : port.key;
  const portKey = freeKey(
    wanted,
    document.results.map((result) => result.portKey),
  );
  return {
    kind: "AddFlowResult",
    portKey,
    source: bindingTo(source, port.key),
    description: port.declared?.description,
  };
}

/** Results leave their viewers as they go, and a viewer goes with its last. */
function removeResults({ cards }: Graph, keys: string[], goneViewers: Card[]): Command[] {
  const viewers = [...cards.values()].flatMap((card): Command[] => {
    const results = card.viewer?.results.filter((key) => !keys.includes(key)) ?? [];
    if (!card.viewer) return [];
    if (results.length === 0 || goneViewers.includes(card))
      return [{ kind: "RemoveResultViewer", viewerKey: card.key }];
    return results.length < card.viewer.results.length
      ? [{ kind: "SetResultViewer", viewerKey: card.key, viewer: { ...card.viewer, results } }]
      : [];
  });
  return [...viewers, ...keys.map((portKey): Command => ({ kind: "RemoveFlowResult", portKey }))];
}

export const removeResult = (graph: Graph, key: string) => removeResults(graph, [key], []);

/** Removes cards and links. A result of the Flow cannot stand without its source, so it goes too. */
export function remove(graph: Graph, cards: Card[], links: Link[]): Command[] {
  const gone = new Set(cards.filter(isStep).map((card) => card.id));
  const cut = graph.links.filter((link) => links.includes(link) || gone.has(link.source));
  const results = cut.filter((link) => link.target === RESULTS).map((link) => link.targetPort);
  return [
    ...removeResults(graph, results, cards),
    ...links.flatMap(({ target, targetPort }): Command[] => {
      const card = graph.cards.get(target);
      return card && isStep(card) && !gone.has(target)
        ? [{ kind: "DisconnectInput", nodeKey: card.key, portKey: targetPort }]
        : [];
    }),
    ...cards
      .filter(isStep)
      .map(
        (card): Command =>
          card.node
            ? { kind: "RemoveNode", nodeKey: card.key }
            : { kind: "RemoveExternalSubflow", subflowKey: card.key },
      ),
  ];
}

export function removeInput(graph: Graph, portKey: string): Command[] {
  const links = graph.links.filter((link) => link.source === INPUTS && link.sourcePort === portKey);
  const results = links.filter((link) => link.target === RESULTS);
  return [...remove(graph, [], results), { kind: "RemoveFlowInput", portKey }];
}

export function setMembers(groupKey: string, members: string[]): Command {
  return members.length > 0 ? { kind: "SetGroupMembers", groupKey, members } : { kind: "RemoveGroup", groupKey };
}

/** Takes Nodes out of the Groups that they are in, before they join another. */
export function leaveGroups({ groups }: Graph, nodes: Card[]): Command[] {
  const stays = (member: string) => !nodes.some((node) => node.id === stepId(member));
  return groups
    .filter((group) => !group.members.every(stays))
    .map((group) => setMembers(group.groupKey, group.members.filter(stays)));
}

type Renamed = Extract<Command, { kind: "RenameSemanticKey" }>["targetKind"];

export function rename(targetKind: Renamed, currentKey: string, newKey: string): Command[] {
  return currentKey === newKey ? [] : [{ kind: "RenameSemanticKey", targetKind, currentKey, newKey }];
}
