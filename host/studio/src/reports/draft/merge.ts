// Carries a draft over to a revision that someone else has saved meanwhile. Nothing that was typed is dropped.
import { type Block, type Draft, shownIn } from "./draft";
import { equal } from "./equal";
import { shownBy } from "./items";
import { newBlockKey } from "./keys";

/** A part that both changed. The merged draft has ours, or for text both. */
export interface Conflict {
  group: "about" | "blocks" | "items" | "connections";
  key: string;
  theirs: unknown;
}

function mergeParts<T extends object>(base: T, ours: T, theirs: T, conflict: (key: string, theirs: unknown) => void) {
  const merged: Partial<T> = {};
  for (const key of Object.keys({ ...theirs, ...ours }) as (keyof T & string)[]) {
    const [before, own, other] = [base[key], ours[key], theirs[key]];
    const isOurs = !equal(own, before);
    const isBoth = isOurs && !equal(other, before) && !equal(other, own);
    if (isBoth && own !== undefined && other !== undefined) conflict(key, other);
    // What one changed stays, though the other removed it.
    const part = isBoth ? (own ?? other) : isOurs ? own : other;
    if (part !== undefined) merged[key] = part;
  }
  return merged as T;
}

/** In the order of whoever moved blocks, with the other's after those that they followed. */
function mergeOrder(base: string[], ours: string[], theirs: string[]): string[] {
  const within = (list: string[], other: string[]) => {
    const known = new Set(other);
    return list.filter((key) => known.has(key));
  };
  const [lead, follow] = equal(within(ours, base), within(base, ours)) ? [theirs, ours] : [ours, theirs];
  const order = [...lead];
  follow.forEach((key, index) => {
    if (!order.includes(key)) order.splice(order.indexOf(follow[index - 1] ?? "") + 1, 0, key);
  });
  return order;
}

/** With `isEcho`, theirs is only the server's canonical form of `base`, so ours wins without a word. */
export function merge(base: Draft, ours: Draft, theirs: Draft, isEcho = false) {
  const conflicts: Conflict[] = [];
  // An item that is only kept for Undo is no change of ours.
  const shownHere = shownIn(ours);
  const written = Object.entries(ours.items).filter(([pointer]) => shownHere.has(pointer));
  const own = { ...ours, items: { ...base.items, ...Object.fromEntries(written) } };
  const part = <Group extends Conflict["group"]>(group: Group) =>
    mergeParts(base[group], own[group], theirs[group], (key, other) => {
      if (!isEcho) conflicts.push({ group, key, theirs: other });
    });
  const [about, blocks, items, connections] = [part("about"), part("blocks"), part("items"), part("connections")];
  const order = mergeOrder(base.order, ours.order, theirs.order);
  for (const { group, key, theirs: block } of conflicts) {
    if (group !== "blocks") continue;
    // Theirs is the one that gets a new key, since ours may have the caret.
    const copy = newBlockKey("text");
    blocks[copy] = block as Block;
    order.splice(order.indexOf(key), 0, copy);
  }
  const draft = { ...ours, about, blocks, items: { ...theirs.items, ...ours.items, ...items }, connections, order };
  // A value that one changed keeps a block, though the other removed that.
  for (const side of [ours, theirs]) {
    const shown = shownIn(draft);
    const isLost = (pointer: string) => !shown.has(pointer) && !equal(side.items[pointer], base.items[pointer]);
    for (const [key, block] of Object.entries(side.blocks)) {
      if (!isEcho && !blocks[key] && shownBy(block).some(isLost)) blocks[key] = block;
    }
  }
  return { draft: { ...draft, order: order.filter((key) => blocks[key]) }, conflicts };
}
