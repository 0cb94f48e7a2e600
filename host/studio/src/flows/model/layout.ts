// Positions for the cards that have none.
import dagre from "@dagrejs/dagre";
import { type Card, type Graph, isStep } from "./cards";
import { type Box, boundsOf, overlap, sizeOf } from "./geometry";
import { groupId, INPUTS, type Position, RESULTS, stepId } from "./types";

const COLUMN_GAP = 72;
const ROW_GAP = 28;
/** Dagre takes seconds over a few hundred Nodes. Beyond this, each is simply put beside its sources. */
const MOST_FOR_DAGRE = 80;

type Boxes = Map<string, Box>;

function layered({ links, groups }: Graph, steps: Card[], boxes: Boxes) {
  const layers = new dagre.graphlib.Graph({ compound: true });
  layers.setGraph({ rankdir: "LR", ranksep: COLUMN_GAP, nodesep: ROW_GAP, edgesep: 24 });
  for (const step of steps) layers.setNode(step.id, sizeOf(step));
  for (const group of groups) {
    const members = group.members.map(stepId).filter((id) => layers.hasNode(id));
    if (members.length > 0) layers.setNode(groupId(group.groupKey), {});
    for (const id of members) layers.setParent(id, groupId(group.groupKey));
  }
  for (const { source, target } of links)
    if (layers.hasNode(source) && layers.hasNode(target)) layers.setEdge(source, target, {});
  dagre.layout(layers);
  for (const step of steps) {
    const { x, y, width, height } = layers.node(step.id);
    boxes.set(step.id, { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height });
  }
}

/** The first place at or below `box` that is clear of the others. */
export function clearOf(others: Iterable<Box>, box: Box): Box {
  const column = [...others]
    .filter((other) => overlap({ ...box, y: other.y }, other, ROW_GAP))
    .sort((a, b) => a.y - b.y);
  let { y } = box;
  for (const other of column) if (overlap({ ...box, y }, other, ROW_GAP)) y = other.y + other.height + ROW_GAP;
  return { ...box, y };
}

export const rightOf = (box: Box): Position => ({ x: box.x + box.width + COLUMN_GAP, y: box.y });

function besideSources({ links, cards }: Graph, steps: Card[], boxes: Boxes) {
  const sources = new Map(steps.map((step) => [step.id, [] as string[]]));
  for (const link of links) if (link.source !== INPUTS) sources.get(link.target)?.push(link.source);
  // Depth first without recursion, since a chain of Nodes may be longer than the stack.
  const [waiting, seen] = [steps.map((step) => step.id).reverse(), new Set<string>()];
  for (let id = waiting.pop(); id; id = waiting.pop()) {
    const feeding = sources.get(id) ?? [];
    if (boxes.has(id)) continue;
    if (!seen.has(id)) {
      seen.add(id);
      waiting.push(id, ...feeding.filter((source) => !seen.has(source)));
      continue;
    }
    const placed = feeding.flatMap((source) => boxes.get(source) ?? []);
    const wanted = placed.length > 0 ? rightOf(boundsOf(placed)) : { x: 0, y: 0 };
    boxes.set(id, clearOf(boxes.values(), { ...wanted, ...sizeOf(cards.get(id) as Card) }));
  }
}

/** A document keeps no position for its inputs and results, so their cards stand at either end. */
function ends({ cards, links }: Graph, boxes: Boxes) {
  const all = boxes.size > 0 ? boundsOf([...boxes.values()]) : { x: 0, y: 0, width: 208, height: 120 };
  for (const id of [INPUTS, RESULTS]) {
    const size = sizeOf(cards.get(id) as Card);
    const linked = links.flatMap((link) =>
      link.source === id ? (boxes.get(link.target) ?? []) : link.target === id ? (boxes.get(link.source) ?? []) : [],
    );
    const near = linked.length > 0 ? boundsOf(linked) : all;
    const x = id === INPUTS ? all.x - COLUMN_GAP - size.width : rightOf(all).x;
    boxes.set(id, { x, y: Math.round(near.y + (near.height - size.height) / 2), ...size });
  }
}

/** The box of every card. Those with a `known` position stay there. */
export function layOut(graph: Graph, known: (card: Card) => Position | undefined): Boxes {
  const boxes: Boxes = new Map();
  const cards = [...graph.cards.values()];
  const steps = cards.filter(isStep);
  for (const step of steps) {
    const position = known(step);
    if (position) boxes.set(step.id, { ...position, ...sizeOf(step) });
  }
  if (boxes.size === 0 && steps.length > 0 && steps.length <= MOST_FOR_DAGRE) layered(graph, steps, boxes);
  else besideSources(graph, steps, boxes);
  ends(graph, boxes);
  for (const card of cards.filter((each) => each.viewer)) {
    const [position, results] = [known(card), boxes.get(RESULTS) as Box];
    const size = sizeOf(card);
    const box = { ...(position ?? { x: results.x + results.width - size.width, y: results.y }), ...size };
    boxes.set(card.id, position ? box : clearOf(boxes.values(), box));
  }
  return boxes;
}
