// Opens a draft with what this tab left unsaved, and keeps its copy up to date.
import { useEffect, useState } from "react";
import { type Draft, differ } from "./draft";
import { merge } from "./merge";
import { type Desk, type DeskStore, openDesk } from "./store";
import { keep, recall, type Unsaved } from "./unsaved";

/** Merges it with what is on the desk, which may be of a later revision. */
export function bringBack(store: DeskStore, left: Unsaved) {
  store.setState((desk) => {
    const { draft, conflicts } = merge(left.base, left.draft, desk.draft);
    return { draft, conflicts: [...desk.conflicts, ...left.conflicts, ...conflicts] };
  });
}

/** Nothing is kept without a `keptAs`. */
export function useKeptDesk(open: () => { base: Draft } & Partial<Desk>): DeskStore {
  const [store] = useState(() => {
    const given = open();
    const [store, left] = [openDesk(given.base, given), given.keptAs && recall(given.keptAs)];
    if (left) bringBack(store, left);
    return store;
  });
  useEffect(() => {
    const remember = () => {
      const { keptAs, base, draft, conflicts } = store.getState();
      if (keptAs) keep(keptAs, differ(draft, base) ? { base, draft, conflicts } : undefined);
    };
    remember();
    return store.subscribe(remember);
  }, [store]);
  return store;
}

export const discard = (store: DeskStore) => store.setState(({ base }) => ({ draft: base, conflicts: [] }));
