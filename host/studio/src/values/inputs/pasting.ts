// Puts cells that were copied from a spreadsheet into the rows of a list or table. The server reads them.
import { api, body } from "../../api";
import { hasFields, hasRows, isNumeric, type Slot, slotKey, slotName } from "../slots";
import { emptyValue } from "./Scalars";

export interface Sheet {
  columns: Slot[];
  blank: unknown;
  set(row: unknown, column: Slot, value: unknown): unknown;
}

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));

/** What cannot be understood stays text, so that the server refuses it at its cell. */
function cellValue(text: string, slot: Slot, unit?: string | null): unknown {
  if (text === "") return emptyValue(slot, true);
  if (slot.type.kind === "boolean") return BOOLEANS.get(text.toLowerCase()) ?? text;
  if (isNumeric(slot) && unit && unit !== slot.unit && /\d$/.test(text)) return `${text} ${unit}`;
  try {
    return hasRows(slot) || hasFields(slot) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

const read = (text: string, hasHeader?: boolean) => body(api.POST("/v1/pasted-cells", { body: { text, hasHeader } }));

/** From the cell at `row` and `column` on. Headers, if there are any, say where each column goes instead. */
export async function pasted(text: string, sheet: Sheet, rows: readonly unknown[], row: number, column: number) {
  const named = (header: string) => {
    const name = header.replace(/\s*[[(].*$/, "").trim();
    const bySymbol = sheet.columns.find((slot) => slotName(slot) === name);
    return bySymbol ?? sheet.columns.find((slot) => slotKey(slot) === name.toLowerCase().replaceAll(" ", "_"));
  };
  let cells = await read(text);
  // Over text, a header looks like any other row.
  if (!cells.hasHeader && cells.rows[0]?.every(named)) cells = await read(text, true);
  const isByName = cells.hasHeader && sheet.columns.length > 1;
  const targets = cells.columns.map(({ name }, index) => {
    const target = isByName ? named(name) : sheet.columns[column + index];
    if (target) return target;
    const known = sheet.columns.map(slotName).join(", ");
    throw new Error(
      isByName
        ? `There is no column “${name}”. The columns are ${known}.`
        : "More columns were pasted than there is room for.",
    );
  });
  const next = [...rows];
  cells.rows.forEach((texts, offset) => {
    next[row + offset] = targets.reduce(
      (filled, target, index) =>
        sheet.set(filled, target, cellValue(texts[index] ?? "", target, cells.columns[index]?.unit)),
      next[row + offset] ?? sheet.blank,
    );
  });
  return next;
}
