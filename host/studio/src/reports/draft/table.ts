// Edits of a table that a person writes. Its cells are as they were typed, and the server reads them.
import type { Schemas } from "../../api";
import { keyFrom } from "../../documents";
import { type Authored, rowOf } from "./items";
import { freeKey } from "./keys";

export type Column = Schemas["FieldDefinition"];
export type Row = Record<string, unknown>;
export type Pasted = Schemas["Pasted"];

export const rowsOf = (table: Authored) => table.value as Row[];
export const columnsOf = (table: Authored) => rowOf(table)?.fields ?? [];
export const columnName = (column: Column) => column.symbol ?? column.fieldKey;

export function withRecord(table: Authored, change: Partial<Schemas["RecordDefinition"]>): Authored {
  const own = rowOf(table);
  const records = (table.typeDefinitions?.records ?? []).map((it) => (it === own ? { ...it, ...change } : it));
  return { ...table, typeDefinitions: { records } };
}

/** No key may be another column's name, as `d` is beside `D`. */
function named(name: string, others: string[]): Pick<Column, "fieldKey" | "symbol"> {
  const fieldKey = freeKey(name, "column", (key) => others.includes(key));
  return { fieldKey, symbol: name && name !== fieldKey ? name : undefined };
}

const namesIn = (columns: Column[]) => columns.flatMap((column) => [column.fieldKey, columnName(column)]);
const plain = { required: true, nullable: false };

export function withRowNumbers(table: Authored): Authored {
  const key: Column = { ...named("No.", namesIn(columnsOf(table))), type: { kind: "int64" }, ...plain };
  const value = rowsOf(table).map((row, index) => ({ ...row, [key.fieldKey]: String(index + 1) }));
  return withRecord({ ...table, value }, { fields: [key, ...columnsOf(table)], rowKeyField: key.fieldKey });
}

export function tableOf(recordKey: string, pasted: Pasted): Authored {
  const rows = pasted.rows.filter((row) => row.some(Boolean));
  const fields: Column[] = [];
  pasted.columns.forEach(({ name, type, unit }, index) => {
    if (!name && !rows.some((row) => row[index])) return;
    const earlier = namesIn(fields);
    const later = pasted.columns.slice(index + 1).map((column) => column.name);
    const own = earlier.includes(name) ? `${name} ${index + 1}` : name || `Column ${index + 1}`;
    const required = rows.every((row) => row[index]);
    fields[index] = {
      ...named(own, [...earlier, ...later.filter((it) => it !== own)]),
      type,
      unit,
      ...plain,
      required,
    };
  });
  const value = rows.map((row) =>
    Object.fromEntries(fields.flatMap((it, at) => [[it.fieldKey, row[at] || undefined]])),
  );
  const rowKeyField = pasted.columns[0]?.tellsRowsApart ? fields[0]?.fieldKey : undefined;
  const records = [{ recordKey, fields: fields.filter(Boolean), rowKeyField }];
  const table: Authored = { type: { kind: "table", recordKey }, typeDefinitions: { records }, value };
  return rowKeyField ? table : withRowNumbers(table);
}

export const blankCells: Pasted = {
  hasHeader: true,
  columns: [
    { name: "Name", type: { kind: "string" }, tellsRowsApart: true },
    { name: "Value", type: { kind: "float64" }, tellsRowsApart: false },
  ],
  rows: [],
};

export function addColumn(table: Authored): Authored {
  const columns = columnsOf(table);
  const name = named(`Column ${columns.length + 1}`, namesIn(columns));
  return withRecord(table, { fields: [...columns, { ...name, type: { kind: "float64" }, ...plain }] });
}

/** With no `next`, the column goes. */
export function setColumn(table: Authored, old: Column, next?: Column): Authored {
  const value = rowsOf(table).map(({ [old.fieldKey]: cell, ...rest }) =>
    next ? { ...rest, [next.fieldKey]: cell } : rest,
  );
  const fields = columnsOf(table).flatMap((column) => (column === old ? (next ?? []) : column));
  const key = rowOf(table)?.rowKeyField;
  return withRecord({ ...table, value }, { fields, rowKeyField: key === old.fieldKey ? next?.fieldKey : key });
}

/** A column that a mapping names keeps its key. */
export function renamed(table: Authored, column: Column, name: string, keepsKey: boolean): Column {
  const others = namesIn(columnsOf(table).filter((other) => other !== column));
  return { ...column, ...(keepsKey ? { symbol: name || undefined } : named(name, others)) };
}

/** Where rows are numbered, it has the next number. */
function newRow(table: Authored, rows: Row[]): Row {
  const key = columnsOf(table).find((column) => column.fieldKey === rowOf(table)?.rowKeyField);
  if (key?.type.kind !== "int64") return {};
  return { [key.fieldKey]: String(rows.reduce((most, row) => Math.max(most, Number(row[key.fieldKey]) || 0), 0) + 1) };
}

export function addRow(table: Authored, at = rowsOf(table).length): Authored {
  return { ...table, value: rowsOf(table).toSpliced(at, 0, newRow(table, rowsOf(table))) };
}

/** The columns that a header names, in its order, if it names only columns of the table. */
function namedBy(table: Authored, pasted: Pasted): Column[] | undefined {
  const [all, names] = [columnsOf(table), pasted.columns.map((column) => column.name)];
  const find = (name: string) =>
    all.find((it) => columnName(it) === name) ?? all.find((it) => it.fieldKey === keyFrom(name)) ?? [];
  const columns = names.flatMap(find);
  return new Set(columns).size === names.length ? columns : undefined;
}

/** From the cell at `top` and `left`, with more rows where they are needed. An empty row passes over one of the table. */
export function pasteCells(table: Authored, top: number, left: number, pasted: Pasted): Authored {
  const columns = namedBy(table, pasted) ?? columnsOf(table).slice(left);
  if (pasted.columns.length > columns.length) {
    throw new Error(
      `${pasted.columns.length} columns were pasted, and the table has ${columns.length} from that cell on.`,
    );
  }
  const rows = [...rowsOf(table)];
  pasted.rows.forEach((cells, offset) => {
    if (!cells.some(Boolean) && top + offset >= rows.length) return;
    const at = Math.min(top + offset, rows.length);
    const row = { ...(rows[at] ?? newRow(table, rows.slice(-1).concat(rowsOf(table)))) };
    columns.slice(0, cells.length).forEach((column, index) => {
      row[column.fieldKey] = cellFor(column, cells[index] ?? "", pasted.columns[index]?.unit);
    });
    rows[at] = row;
  });
  return { ...table, value: rows };
}

/** A number keeps the unit that its header gave it, for the server to convert. */
export function cellFor(column: Column, text: string, unit?: string | null): unknown {
  if (column.type.kind === "boolean" && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return text && unit && unit !== column.unit && !text.includes(" ") ? `${text} ${unit}` : text || undefined;
}
