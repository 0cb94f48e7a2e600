// A slot is any place for a typed value: a port, a setting, a record's field or a list's item.
import type { Schemas } from "../api";

export type Type = Schemas["TypeDescriptor"];
export type Definitions = Schemas["TypeDefinitions"] | null | undefined;
export type Members = Record<string, unknown>;

export interface Slot {
  type: Type;
  portKey?: string;
  fieldKey?: string;
  symbol?: string | null;
  unit?: string | null;
  nullable?: boolean | null;
  required?: boolean | null;
  constraints?: Schemas["Constraints"] | null;
  description?: string | null;
  default?: unknown;
}

export const slotKey = (slot: Slot) => slot.portKey ?? slot.fieldKey ?? "";
export const slotName = (slot: Slot) => slot.symbol ?? slotKey(slot);
export const isOptional = (slot: Slot) => slot.required === false;
export const isNumeric = ({ type }: Slot) => ["float64", "int64", "decimal"].includes(type.kind);
export const hasRows = ({ type }: Slot) => type.kind === "list" || type.kind === "table";
export const hasFields = ({ type }: Slot) => ["record", "evidence", "trace"].includes(type.kind);
export const isMembers = (value: unknown): value is Members =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A key may be `constructor`, which every object seems to have. */
export const member = (value: unknown, key: string) =>
  isMembers(value) && Object.hasOwn(value, key) ? value[key] : undefined;

export function kindName(type: Type): string {
  if (type.kind === "list") return `list of ${kindName(type.item)}`;
  if (type.kind === "table") return `table of ${type.recordKey}`;
  return type.kind === "record" ? type.recordKey : type.kind;
}

export const typeName = (slot: Slot) => kindName(slot.type) + (slot.unit ? ` [${slot.unit}]` : "");

const text = (fieldKey: string, required = false): Slot => ({ fieldKey, type: { kind: "string" }, required });

/** Documents do not define the records of evidence and traces. No key of theirs can hold a space. */
const builtIn = new Map<string, Slot[]>([
  ["evidence", [text("source", true), text("locator"), text("excerpt"), text("url")]],
  ["trace", [{ fieldKey: "steps", type: { kind: "table", recordKey: "trace step" } }]],
  [
    "trace step",
    [
      text("step_key", true),
      text("description"),
      text("formula", true),
      { fieldKey: "values", type: { kind: "table", recordKey: "trace quantity" } },
      { fieldKey: "result", type: { kind: "record", recordKey: "trace quantity" } },
    ],
  ],
  ["trace quantity", [text("symbol", true), { fieldKey: "value", type: { kind: "float64" } }, text("unit")]],
]);

/** Nothing for a record that is not defined, which is any JSON object. */
export function fieldsOf({ type }: Slot, definitions: Definitions): Slot[] | undefined {
  if (type.kind !== "record") return builtIn.get(type.kind);
  const defined = definitions?.records.find((record) => record.recordKey === type.recordKey);
  return defined?.fields ?? (type.recordKey.includes(" ") ? builtIn.get(type.recordKey) : undefined);
}

/** The slot of one row of a table, or one item of a list. */
export function itemOf(slot: Slot): Slot {
  const { type, unit } = slot;
  if (type.kind === "table") return { type: { kind: "record", recordKey: type.recordKey } };
  return type.kind === "list" ? { type: type.item, unit, nullable: type.itemNullable } : slot;
}

/** What a form shows before anything is typed is an empty list or record, so that is what it must send. */
export function withBlanks(slots: readonly Slot[], values: Members, definitions: Definitions): Members {
  const blanks = slots
    .filter((slot) => !isOptional(slot) && member(values, slotKey(slot)) === undefined)
    .filter((slot) => !slot.constraints && (hasRows(slot) || hasFields(slot)))
    .map((slot) => [slotKey(slot), blankOf(slot, definitions)]);
  return { ...values, ...Object.fromEntries(blanks) };
}

export function blankOf(slot: Slot, definitions: Definitions): unknown {
  if (hasRows(slot)) return [];
  if (hasFields(slot)) return withBlanks(fieldsOf(slot, definitions) ?? [], {}, definitions);
  return slot.nullable ? null : "";
}

export function withMember(values: unknown, key: string, value: unknown): Members {
  const { [key]: _, ...rest } = isMembers(values) ? values : {};
  return value === undefined ? rest : { ...rest, [key]: value };
}
