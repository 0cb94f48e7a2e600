// Any canonical value as one line of text.
import { count } from "../ui";
import { isCheck, verdict } from "./checks";
import { rounded, withUnit } from "./format";
import { type Definitions, fieldsOf, isMembers, itemOf, member, type Slot, slotKey, slotName } from "./slots";

const MOST_IN_LINE = 6;
const LONGEST_TEXT = 200;

/** Those that `record` has. Without a definition, a member is shown as its JSON is. */
export function presentFields(record: object, slot: Slot, definitions: Definitions): Slot[] {
  const untyped = () => Object.keys(record).map((fieldKey): Slot => ({ fieldKey, type: { kind: "string" } }));
  return fieldsOf(slot, definitions)?.filter((field) => member(record, slotKey(field)) !== undefined) ?? untyped();
}

function joined(parts: string[], total: number): string {
  return parts.join(", ") + (total > parts.length ? `, … ${(total - parts.length).toLocaleString("en")} more` : "");
}

/** Without the slot's own unit, which a column has in its heading. */
export function brief(value: unknown, slot: Slot, definitions?: Definitions): string {
  const { kind } = slot.type;
  if (value === undefined) return "";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number") return rounded(value);
  if (typeof value === "string") {
    if (kind === "artifact") return `File ${value.slice(7, 15)}`;
    if (kind === "duration") return value.replace(/^(-?)PT([\d.]+)S$/, "$1$2 s");
    if (kind === "datetime") return value.replace("T", " ").replace(/Z$/, " UTC");
    return value.length > LONGEST_TEXT ? `${value.slice(0, LONGEST_TEXT)}…` : value;
  }
  if (Array.isArray(value)) {
    const first = value.slice(0, MOST_IN_LINE);
    if (kind === "table" || first.some((item) => item && typeof item === "object"))
      return count(value.length, kind === "table" ? "row" : "item");
    const items = first.map((item) => brief(item, itemOf(slot)));
    return `[${joined(items, value.length)}]`;
  }
  if (isCheck(value)) return verdict(value);
  if (!isMembers(value)) return "";
  if (kind === "trace" && Array.isArray(value.steps)) return count(value.steps.length, "step");
  if (kind === "evidence") return [value.source, value.locator].filter(Boolean).join(", ");
  const fields = presentFields(value, slot, definitions);
  const pair = (field: Slot) => `${slotName(field)} = ${briefWithUnit(value[slotKey(field)], field, definitions)}`;
  return joined(fields.slice(0, MOST_IN_LINE).map(pair), fields.length) || "No fields";
}

export function briefWithUnit(value: unknown, slot: Slot, definitions?: Definitions): string {
  const text = brief(value, slot, definitions);
  return value === null || value === undefined ? text : withUnit(text, slot.unit);
}
