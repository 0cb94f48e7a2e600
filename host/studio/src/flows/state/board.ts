// What is on the canvas now: where each card stands, and what is selected.
import { replaceEqualDeep } from "@tanstack/react-query";
import type { EdgeChangeset, NodeChangeset } from "@xyflow/react";
import { createStore } from "zustand";
import { type Card, type Graph, graphOf, isStep } from "../model/cards";
import { move } from "../model/commands";
import { layOut } from "../model/layout";
import { type Command, type FlowView, own, type Position, stepId } from "../model/types";
import { type BoardNode, boxOf, cardNode, frameNode, type LinkEdge, linkEdge } from "./elements";

export interface BoardState {
  graph: Graph;
  nodes: BoardNode[];
  edges: LinkEdge[];
}

/** The SDK gives a viewer the origin unless it is told otherwise, which is as good as no position. */
function storedPosition({ document }: FlowView, card: Card): Position | undefined {
  if (!card.viewer) return own(document.presentation.nodes, card.key);
  const { position } = card.viewer;
  return position.x === 0 && position.y === 0 ? undefined : position;
}

/** Keeps the objects that have not changed, so that React renders only the others. */
function reuse<T extends { id: string; selected?: boolean }>(before: T[], after: T[]): T[] {
  const old = new Map(before.map((each) => [each.id, each]));
  return after.map((each) =>
    replaceEqualDeep(old.get(each.id), { ...each, selected: old.get(each.id)?.selected ?? false }),
  );
}

/** A frame that is moved takes its members along, and every frame follows its members. */
function reframe(before: BoardNode[], after: BoardNode[]): BoardNode[] {
  if (after[0]?.type !== "frame") return after;
  const old = new Map(before.map((node) => [node.id, node.position]));
  const nodes = new Map(after.map((node) => [node.id, node]));
  const frames = after.filter((node) => node.type === "frame");
  for (const frame of frames) {
    const from = old.get(frame.id) ?? frame.position;
    const [dx, dy] = [frame.position.x - from.x, frame.position.y - from.y];
    for (const id of dx || dy ? frame.data.group.members.map(stepId) : []) {
      const [member, was] = [nodes.get(id), old.get(id)];
      if (member && was) nodes.set(id, { ...member, position: { x: was.x + dx, y: was.y + dy } });
    }
  }
  for (const frame of frames) {
    const [fitted] = frameNode(frame.data.group, (id) =>
      nodes.has(id) ? boxOf(nodes.get(id) as BoardNode) : undefined,
    );
    nodes.set(frame.id, replaceEqualDeep(frame, { ...frame, ...fitted }));
  }
  return [...nodes.values()];
}

export function createBoard(opened: FlowView) {
  let view = opened;
  /** Positions that were worked out here. They hold still while the Flow is edited, and are saved with it. */
  const automatic = new Map<string, Position>();
  /** Where each card was last put, by the document or by a command that is on its way. */
  let settled = new Map<string, Position>();

  function build(before: Omit<BoardState, "graph">): BoardState {
    const graph = graphOf(view);
    const boxes = layOut(graph, (card) => storedPosition(view, card) ?? automatic.get(card.id));
    const cards = [...graph.cards.values()].map((card) =>
      cardNode(card, boxes.get(card.id) ?? { x: 0, y: 0, width: 0, height: 0 }),
    );
    for (const { id, data, position } of cards)
      if (isStep(data.card) && !storedPosition(view, data.card)) automatic.set(id, position);
    settled = new Map(cards.map((node) => [node.id, node.position]));
    const frames = graph.groups.flatMap((group) => frameNode(group, (id) => boxes.get(id)));
    const dragged = new Map(before.nodes.filter((node) => node.dragging).map((node) => [node.id, node]));
    const nodes = reuse<BoardNode>(before.nodes, [...frames, ...cards]).map((node) => dragged.get(node.id) ?? node);
    return { graph, nodes, edges: reuse(before.edges, graph.links.map(linkEdge)) };
  }

  const store = createStore<BoardState>(() => build({ nodes: [], edges: [] }));
  const { getState: get, setState: set } = store;
  const movable = () =>
    get().nodes.flatMap((node) => (node.type !== "frame" && node.draggable !== false ? [node] : []));

  return {
    store,

    show(next: FlowView) {
      view = next;
      set(build(get()));
    },

    select(ids: string[]) {
      const mark = <T extends BoardNode | LinkEdge>(each: T) =>
        each.selected === ids.includes(each.id) ? each : { ...each, selected: !each.selected };
      set({ nodes: get().nodes.map(mark), edges: get().edges.map(mark) });
    },

    changeEdges: (changes: EdgeChangeset<LinkEdge>) => set({ edges: changes.applyTo(get().edges) }),

    /** Gives the commands for the cards that have come to rest somewhere new. */
    changeNodes(changes: NodeChangeset<BoardNode>): Command[] {
      const nodes = reframe(get().nodes, changes.applyTo(get().nodes));
      set({ nodes });
      if (nodes.some((node) => node.dragging)) return [];
      const moved = movable().filter(
        ({ id, position }) => position.x !== settled.get(id)?.x || position.y !== settled.get(id)?.y,
      );
      for (const node of moved) settled.set(node.id, node.position);
      return moved.map((node) => move(node.data.card, node.position));
    },

    /** The commands that keep the automatic positions. */
    pins: () =>
      movable()
        .filter(({ data }) => isStep(data.card) && !storedPosition(view, data.card))
        .map((node) => move(node.data.card, node.position)),

    /** The commands that lay everything out afresh. */
    tidy(): Command[] {
      const boxes = layOut(get().graph, () => undefined);
      return [...get().graph.cards.values()]
        .filter((card) => isStep(card) || card.viewer)
        .map((card) => move(card, boxes.get(card.id) as Position));
    },
  };
}

export type Board = ReturnType<typeof createBoard>;

export const selectedCards = ({ nodes, graph }: BoardState) =>
  nodes.flatMap((node) => (node.selected && graph.cards.get(node.id)) || []);
export const selectedGroups = ({ nodes }: BoardState) =>
  nodes.flatMap((node) => (node.selected && node.type === "frame" ? [node.data.group] : []));
