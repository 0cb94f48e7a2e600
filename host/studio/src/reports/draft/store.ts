// The state of one open Report or Engineering Paper, which all parts of its editor share.
import type { Editor } from "@tiptap/core";
import { createContext, use } from "react";
import { createStore, type StoreApi, useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { Schemas } from "../../api";
import { isWithin } from "../../values";
import type { Connection, Draft } from "./draft";
import type { Declared, Definition } from "./items";
import type { Conflict } from "./merge";

export type View = Schemas["ReportDraftView"];

/** What the person is being asked, before something is inserted. */
export type Asking = { for: "value" | "resultSlot"; isInline: boolean } | { for: "table"; text?: string };

export interface Desk {
  draft: Draft;
  /** What `draft` began as. */
  base: Draft;
  /** The revision that `base` is of. A Paper has none. */
  head?: Schemas["ReportHead"];
  conflicts: Conflict[];
  /** The server's answer for the draft, as it was a moment ago. */
  view?: View;
  viewError?: unknown;
  /** For a Paper: the fields of `values`, which its slots can show. */
  paperFields?: Record<string, Declared>;
  readOnly: boolean;
  editor?: Editor;
  asking?: Asking;
  renaming?: { targetKind: Schemas["ReportKeyKind"]; currentKey: string };
  /** Under which the browser keeps what is unsaved. It names the account, since several may share a browser. */
  keptAs?: string;
}

export type DeskStore = StoreApi<Desk>;

export const openDesk = (base: Draft, rest: Partial<Desk>): DeskStore =>
  createStore<Desk>(() => ({ draft: base, base, conflicts: [], readOnly: false, ...rest }));

export const DeskContext = createContext<DeskStore | null>(null);

export function useDeskStore(): DeskStore {
  const store = use(DeskContext);
  if (!store) throw new Error("no Report is open");
  return store;
}

export function useDesk<T>(select: (desk: Desk) => T): T {
  return useStore(useDeskStore(), useShallow(select));
}

export function edit(store: DeskStore, change: (draft: Draft) => Partial<Draft>) {
  store.setState(({ draft }) => ({ draft: { ...draft, ...change(draft) } }));
}

export const setAbout = (store: DeskStore, change: Partial<Draft["about"]>) =>
  edit(store, ({ about }) => ({ about: { ...about, ...change } }));

export const setItem = (store: DeskStore, pointer: string, definition: Definition) =>
  edit(store, ({ items }) => ({ items: { ...items, [pointer]: definition } }));

export const setConnection = (store: DeskStore, connection: Connection) =>
  edit(store, ({ connections }) => ({ connections: { ...connections, [connection.connectionKey]: connection } }));

export const useFaults = (path: string) =>
  useDesk(({ view }) => view?.diagnostics.filter((fault) => isWithin(fault, path)) ?? []);
