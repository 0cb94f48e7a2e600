// Keeps a tab's unsaved drafts while it shows other pages or is reloaded, and asks before it is closed.
import type { Draft } from "./draft";
import type { Conflict } from "./merge";

export interface Unsaved {
  base: Draft;
  draft: Draft;
  conflicts: Conflict[];
}

const PREFIX = "pxlab.report.";
const held = new Map<string, Unsaved>();

export function recall(id: string): Unsaved | undefined {
  return held.get(id) ?? JSON.parse(sessionStorage.getItem(PREFIX + id) ?? "null") ?? undefined;
}

export function keep(id: string, unsaved: Unsaved | undefined) {
  if (unsaved) return void held.set(id, unsaved);
  held.delete(id);
  sessionStorage.removeItem(PREFIX + id);
}

addEventListener("beforeunload", (event) => held.size > 0 && event.preventDefault());
// A draft that is larger than the browser allows is not stored; its writer has just been warned.
addEventListener("pagehide", () => {
  for (const [id, unsaved] of held) sessionStorage.setItem(PREFIX + id, JSON.stringify(unsaved));
});
