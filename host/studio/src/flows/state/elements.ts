// Cards, Groups and links as React Flow's nodes and edges.
import { type Edge, type Node, type NodeHandle, Position } from "@xyflow/react";
import type { Schemas } from "../../api";
import { portHue } from "../../documents";
import { type Card, isStep, type Link } from "../model/cards";
import { type Box, frameOf, rowY } from "../model/geometry";
import { groupId, NEW_PORT, stepId } from "../model/types";

export type CardNode = Node<{ card: Card }, "card" | "viewer">;
export type FrameNode = Node<{ group: Schemas["Group"] }, "frame">;
export type BoardNode = CardNode | FrameNode;
export type LinkEdge = Edge;

const NOUNS = { node: "Node", subflow: "Subflow", viewer: "Viewer", inputs: "Flow", results: "Flow" };
const HANDLE = 10;

export const boxOf = (node: BoardNode): Box => ({ ...node.position, width: node.width ?? 0, height: node.height ?? 0 });

/** With these, an edge can be drawn to a card that has never been rendered. */
function handlesOf(card: Card, width: number): NodeHandle[] {
  const rows = [
    ...card.inputs.map((port) => [port.key, "target"] as const),
    ...card.results.map((port) => [port.key, "source"] as const),
    ...(card.kind === "inputs"
      ? [[NEW_PORT, "source"] as const]
      : card.kind === "results"
        ? [[NEW_PORT, "target"] as const]
        : []),
  ];
  return rows.map(([id, type], row) => ({
    id,
    type,
    position: type === "source" ? Position.Right : Position.Left,
    x: (type === "source" ? width : 0) - HANDLE / 2,
    y: rowY(row) - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  }));
}

export function cardNode(card: Card, { x, y, width, height }: Box): CardNode {
  return {
    id: card.id,
    type: card.viewer ? "viewer" : "card",
    data: { card },
    position: { x, y },
    width,
    height,
    measured: { width, height },
    handles: handlesOf(card, width),
    draggable: isStep(card) || card.viewer ? undefined : false,
    ariaLabel: `${NOUNS[card.kind]} ${card.key}`,
  };
}

export function frameNode(group: Schemas["Group"], box: (id: string) => Box | undefined): FrameNode[] {
  const members = group.members.flatMap((key) => box(stepId(key)) ?? []);
  if (members.length === 0) return [];
  const { x, y, width, height } = frameOf(members);
  return [
    {
      id: groupId(group.groupKey),
      type: "frame",
      data: { group },
      position: { x, y },
      width,
      height,
      measured: { width, height },
      handles: [],
      // Below the edges, even when it is selected.
      zIndex: -2000,
      style: { pointerEvents: "none" },
      ariaLabel: `Group ${group.label}`,
    },
  ];
}

export function linkEdge(link: Link): LinkEdge {
  return {
    id: `${link.target}/${link.targetPort}`,
    source: link.source,
    sourceHandle: link.sourcePort,
    target: link.target,
    targetHandle: link.targetPort,
    className: link.isWrong ? "wrong" : `hue-${portHue(link.type)}`,
  };
}
