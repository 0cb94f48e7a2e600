// Keeps unsaved drafts in the browser. Each tab writes only a copy of its own, so that none writes over another's.
import { newCommandId } from "../../api";
import { toastError } from "../../ui";
import type { Draft } from "./draft";
import type { Conflict } from "./merge";

export interface Unsaved {
  base: Draft;
  draft: Draft;
  conflicts: Conflict[];
}

/** What another tab stored. */
export interface Left extends Unsaved {
  name: string;
  atMicros: number;
}

const WRITE_AFTER_MS = 300;
// New at each load, since a tab that is duplicated has all that the first one stored for itself.
const TAB = `pxlab.tab.${newCommandId()}`;
const nameOf = (id: string, tab = TAB) => `pxlab.unsaved.${id}#${tab}`;
const held = new Map<string, Unsaved>();
const unwritten = new Set<string>();
let hasWarned = false;

function read(name: string): Left | undefined {
  try {
    const stored = JSON.parse(localStorage.getItem(name) ?? "null");
    return stored?.draft ? { ...stored, name } : undefined;
  } catch {
    return undefined;
  }
}

export const drop = (name: string) => localStorage.removeItem(name);

/** `sessionStorage` says which copy is this tab's after a reload. */
function write() {
  for (const id of unwritten) {
    const earlier = sessionStorage.getItem(nameOf(id, ""));
    // First, so that a large draft does not need room for two.
    if (earlier && earlier !== nameOf(id)) drop(earlier);
    try {
      localStorage.setItem(nameOf(id), JSON.stringify({ ...held.get(id), atMicros: Date.now() * 1000 }));
      sessionStorage.setItem(nameOf(id, ""), nameOf(id));
    } catch {
      if (!hasWarned) toastError(new Error("The browser has no room for a copy of your changes. Save them soon."));
      hasWarned = true;
    }
  }
  unwritten.clear();
}

/** What this tab had, before it showed another page or was reloaded. */
export const recall = (id: string): Unsaved | undefined =>
  held.get(id) ?? read(sessionStorage.getItem(nameOf(id, "")) ?? "");

export function keep(id: string, unsaved: Unsaved | undefined) {
  if (unsaved) {
    held.set(id, unsaved);
    if (unwritten.size === 0) setTimeout(write, WRITE_AFTER_MS);
    unwritten.add(id);
    return;
  }
  held.delete(id);
  unwritten.delete(id);
  drop(sessionStorage.getItem(nameOf(id, "")) ?? nameOf(id));
  sessionStorage.removeItem(nameOf(id, ""));
}

/** The drafts of tabs that have gone, newest first. A page served over plain HTTP has no locks, and lists all. */
export async function leftOf(id: string): Promise<Left[]> {
  const open = (await navigator.locks?.query())?.held ?? [];
  const taken = [nameOf(id), sessionStorage.getItem(nameOf(id, "")), ...open.map((lock) => nameOf(id, lock.name))];
  const names = Object.keys(localStorage).filter((name) => name.startsWith(nameOf(id, "")) && !taken.includes(name));
  return names.flatMap((name) => read(name) ?? []).sort((a, b) => b.atMicros - a.atMicros);
}

// The browser lets go of it when the tab closes or crashes.
void navigator.locks?.request(TAB, () => new Promise(() => {}));
addEventListener("beforeunload", (event) => held.size > 0 && event.preventDefault());
addEventListener("pagehide", write);
// Another tab may take this one for gone, and remove its copy.
addEventListener("storage", ({ key, newValue }) => {
  for (const [id, unsaved] of held) if (newValue === null && key === nameOf(id)) keep(id, unsaved);
});
