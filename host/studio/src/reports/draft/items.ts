// The values, tables, files and places for results that a Report defines. Each goes by its JSON Pointer.
import type { Schemas } from "../../api";
import { inWords } from "./keys";

export type Declared = Schemas["Declared"];
export type Authored = Schemas["Authored"];
export type Definition = Authored | Declared | Schemas["Attachment"] | Schemas["ArtifactPosition"];

/** For each kind of block that shows an item: the member that defines it, and its key's kind and parts. */
export const itemKinds = {
  value: { member: "values", keyKind: "value", attrs: ["blockKey", "fieldKey"] },
  table: { member: "tables", keyKind: "table", attrs: ["tableKey"] },
  attachment: { member: "attachments", keyKind: "attachment", attrs: ["attachmentKey"] },
  resultSlot: { member: "resultSlots", keyKind: "slot", attrs: ["blockKey", "slotKey"] },
  resultTable: { member: "resultTables", keyKind: "table", attrs: ["tableKey"] },
  artifactSlot: { member: "artifactSlots", keyKind: "slot", attrs: ["blockKey", "slotKey"] },
} as const;
export type ItemKind = keyof typeof itemKinds;
export type Member = (typeof itemKinds)[ItemKind]["member"];

/** All else that names an item: parts of text, and the two ends of mappings. */
const kindsOf: Record<string, ItemKind> = {
  inlineValue: "value",
  inlineResult: "resultSlot",
  reportValue: "value",
  reportTable: "table",
  reportTableColumn: "table",
  reportTableCell: "table",
  reportAttachment: "attachment",
  reportResultSlot: "resultSlot",
  reportTableResult: "resultTable",
  reportArtifactSlot: "artifactSlot",
};

export const kindOf = (type: string) => (type in itemKinds ? (type as ItemKind) : kindsOf[type]);

/** Empty for a `type` that names no item. */
export function pointerOf(type: string, attrs: object = {}): string {
  const kind = kindOf(type);
  if (!kind) return "";
  const { member, attrs: names } = itemKinds[kind];
  return `/${member}/${names.map((name) => (attrs as Record<string, string>)[name]).join(".")}`;
}

export function parsePointer(pointer: string) {
  const [, member, key = ""] = pointer.split("/");
  const kind = (Object.keys(itemKinds) as ItemKind[]).find((each) => itemKinds[each].member === member) ?? "value";
  const parts = key.split(".");
  const attrs = Object.fromEntries(itemKinds[kind].attrs.map((name, index) => [name, parts[index] ?? ""]));
  return { kind, member: member as Member, key, last: parts.at(-1) ?? "", attrs };
}

interface Shows {
  type: string;
  attrs?: object;
  content?: Shows[];
}

/** What a block shows, by itself or in its text. */
export function shownBy(node: Shows): string[] {
  const own = pointerOf(node.type, node.attrs);
  return own ? [own] : (node.content ?? []).flatMap(shownBy);
}

export function nameOf(pointer: string, definition?: Definition): string {
  const symbol = definition && "symbol" in definition ? definition.symbol : undefined;
  return definition?.label || symbol || inWords(parsePointer(pointer).last);
}

/** The record of a table's rows. */
export function rowOf({ type, typeDefinitions }: Declared) {
  return typeDefinitions?.records.find((record) => type.kind === "table" && record.recordKey === type.recordKey);
}

export const isNumber = (type: Declared["type"]) => ["float64", "int64", "decimal"].includes(type.kind);

/** Whether one cell holds it. */
export const isPlain = ({ kind }: Declared["type"]) =>
  !["record", "list", "table", "evidence", "trace", "artifact"].includes(kind);
