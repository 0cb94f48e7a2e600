// The sizes of cards, known without measuring, so that those out of sight need not be rendered.
import { type Card, isStep } from "./cards";
import type { Position } from "./types";

export interface Box extends Position {
  width: number;
  height: number;
}

// canvas.css has the same heights.
const HEAD = 44;
const ROW = 22;
const PADDING = 5;

/** The middle of a row of ports. Inputs come first, then results. */
export const rowY = (row: number) => HEAD + PADDING + (row + 0.5) * ROW;

export function sizeOf(card: Card) {
  if (card.kind === "viewer") return { width: 440, height: 340 };
  const rows = card.inputs.length + card.results.length + (isStep(card) ? 0 : 1);
  return { width: isStep(card) ? 208 : 168, height: HEAD + 2 * PADDING + rows * ROW };
}

export function boundsOf(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** A Group's frame, with room above for its label. */
export function frameOf(members: Box[]): Box {
  const { x, y, width, height } = boundsOf(members);
  return { x: x - 16, y: y - 36, width: width + 32, height: height + 52 };
}

export const overlap = (a: Box, b: Box, gap: number) =>
  a.x < b.x + b.width + gap && b.x < a.x + a.width + gap && a.y < b.y + b.height + gap && b.y < a.y + a.height + gap;
