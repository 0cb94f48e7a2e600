// Maps a Flow's ports to a Report's items, and makes new items for them.
import type { Schemas } from "../../api";
import type { Connection, Draft } from "./draft";
import { type Declared, type ItemKind, itemKinds, parsePointer, rowOf } from "./items";
import { freeKey } from "./keys";
import { type DeskStore, setConnection, setItem } from "./store";
import { withRowNumbers } from "./table";

export type Source = Schemas["ReportSource"];
export type Target = Schemas["ReportTarget"];

/** How a new item's pointer begins. A value's or a slot's key starts with a block's, which is only a name. */
export function placeOf(kind: ItemKind): string {
  const { member, attrs } = itemKinds[kind];
  return `/${member}/${attrs.length === 1 ? "" : kind === "value" ? "inputs." : "results."}`;
}

export function freePointer(draft: Draft, kind: ItemKind, name: string): string {
  const start = placeOf(kind);
  return start + freeKey(name, kind.toLowerCase(), (key) => start + key in draft.items);
}

/** The record that a port is, or that its rows are. */
export function recordOf({ type, typeDefinitions }: Declared) {
  const own = type.kind === "list" ? type.item : type;
  return typeDefinitions?.records.find((record) => "recordKey" in own && record.recordKey === own.recordKey);
}

type Mapping = { mappingKey: string; portKey: string };

function replaced<M extends Mapping>(
  connection: Connection,
  mappings: M[],
  portKey: string,
  end?: Omit<M, keyof Mapping>,
) {
  const others = mappings.filter((mapping) => mapping.portKey !== portKey);
  if (!end) return others;
  const all = [...connection.inputMappings, ...connection.resultMappings];
  const mappingKey =
    mappings.find((mapping) => mapping.portKey === portKey)?.mappingKey ??
    freeKey(portKey, "mapping", (key) => all.some((mapping) => mapping.mappingKey === key));
  return [...others, { mappingKey, portKey, ...end } as M].sort((a, b) => (a.mappingKey < b.mappingKey ? -1 : 1));
}

export function bind(store: DeskStore, connectionKey: string, portKey: string, source?: Source) {
  const old = store.getState().draft.connections[connectionKey];
  if (old)
    setConnection(store, { ...old, inputMappings: replaced(old, old.inputMappings, portKey, source && { source }) });
}

export function show(store: DeskStore, connectionKey: string, portKey: string, target?: Target) {
  const old = store.getState().draft.connections[connectionKey];
  if (old)
    setConnection(store, { ...old, resultMappings: replaced(old, old.resultMappings, portKey, target && { target }) });
}

/** A new value or table for an input. It gives the item's pointer, for a block to show. */
export function bindNew(store: DeskStore, connectionKey: string, portKey: string, declared: Declared): string {
  const row = rowOf(declared);
  const pointer = freePointer(store.getState().draft, row ? "table" : "value", portKey);
  const { attrs, key: tableKey } = parsePointer(pointer);
  const pairs = (row?.fields ?? []).map(({ fieldKey }) => ({ sourceFieldKey: fieldKey, inputFieldKey: fieldKey }));
  const rowKey = pairs.find((pair) => pair.sourceFieldKey === row?.rowKeyField);
  const table = { ...declared, nullable: undefined, value: [{}] };
  setItem(store, pointer, row ? (rowKey ? table : withRowNumbers(table)) : { ...declared, value: null });
  const source = row
    ? { kind: "reportTable", tableKey, rowKey, fields: pairs.filter((pair) => pair !== rowKey) }
    : { kind: "reportValue", ...attrs };
  bind(store, connectionKey, portKey, source as Source);
  return pointer;
}

export const kindOfPlace = (declared: Declared): ItemKind =>
  declared.type.kind === "artifact" ? "artifactSlot" : rowOf(declared)?.rowKeyField ? "resultTable" : "resultSlot";

/** A new place for a result, likewise. */
export function showNew(store: DeskStore, connectionKey: string, portKey: string, declared: Declared): string {
  const kind = kindOfPlace(declared);
  const pointer = freePointer(store.getState().draft, kind, portKey);
  const { attrs } = parsePointer(pointer);
  const row = rowOf(declared);
  const pairs = (row?.fields ?? []).map(({ fieldKey }) => ({ resultFieldKey: fieldKey, targetFieldKey: fieldKey }));
  const rowKey = pairs.find((pair) => pair.targetFieldKey === row?.rowKeyField);
  setItem(store, pointer, kind === "artifactSlot" ? { label: declared.label } : declared);
  const target = rowKey
    ? { kind: "reportTableResult", ...attrs, rowKey, fields: pairs.filter((pair) => pair !== rowKey) }
    : { kind: kind === "artifactSlot" ? "reportArtifactSlot" : "reportResultSlot", ...attrs };
  show(store, connectionKey, portKey, target as Target);
  return pointer;
}
