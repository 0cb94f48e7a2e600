// The result table that has a row for each case of a Batch, and which connections are a Batch's.
import { type Connection, connectionsOf } from "../draft/draft";
import { type Declared, isPlain, parsePointer, pointerOf, rowOf } from "../draft/items";
import { freeKey } from "../draft/keys";
import { freePointer, recordOf, show } from "../draft/mappings";
import { type Desk, type DeskStore, setItem } from "../draft/store";
import type { Column } from "../draft/table";

/** Its pointer, if the connection fills one. */
export function caseTableOf({ resultMappings }: Connection): string | undefined {
  const mapping = resultMappings.find(
    ({ target }) => target.kind === "reportTableResult" && !target.rowKey.resultFieldKey,
  );
  return mapping && pointerOf(mapping.target.kind, mapping.target);
}

/** A slot holds the result of one Run. */
export const fillsOnlyTables = ({ resultMappings }: Connection) =>
  resultMappings.length > 0 && resultMappings.every(({ target }) => target.kind === "reportTableResult");

/** Whether it shows the cases of a Batch, or last did and still can. */
export const isOfBatch = (connection: Connection, head: Desk["head"]) =>
  Boolean(caseTableOf(connection)) ||
  (fillsOnlyTables(connection) &&
    head?.document.inputProjections[connection.connectionKey]?.computedBy.kind === "batch");

/** A plain result makes one column, and a record one for each plain field. */
export function columnsFor(portKey: string, declared: Declared): { from?: string; column: Column }[] {
  const { type, unit, symbol, nullable = false } = declared;
  if (isPlain(type)) return [{ column: { fieldKey: portKey, symbol, type, unit, nullable, required: true } }];
  const fields = type.kind === "record" ? (recordOf(declared)?.fields ?? []) : [];
  return fields.filter((field) => isPlain(field.type)).map((column) => ({ from: column.fieldKey, column }));
}

/** Adds columns for the results to the connection's table. It gives the table's pointer if it had to make one. */
export function showByCase(store: DeskStore, connectionKey: string, ports: { portKey: string; declared: Declared }[]) {
  const { draft } = store.getState();
  const connection = connectionsOf(draft).find((it) => it.connectionKey === connectionKey);
  const known = connection && caseTableOf(connection);
  const pointer = known ?? freePointer(draft, "resultTable", `${connectionKey} cases`);
  const { key: tableKey } = parsePointer(pointer);
  const old = draft.items[pointer] as Declared | undefined;
  const oldRow = old && rowOf(old);
  const { recordKey, rowKeyField } = { recordKey: tableKey, ...oldRow };
  const keyField = rowKeyField ?? "case";
  const fields: Column[] = [
    ...(oldRow?.fields ?? [{ fieldKey: keyField, type: { kind: "string" }, required: true, nullable: false }]),
  ];
  const isTaken = (name?: string | null) => fields.some((it) => it.fieldKey === name || it.symbol === name);
  for (const { portKey, declared } of ports) {
    const pairs = columnsFor(portKey, declared).map(({ from, column }) => {
      const fieldKey = freeKey(column.fieldKey, "result", isTaken);
      fields.push({ ...column, fieldKey, symbol: isTaken(column.symbol) ? undefined : column.symbol });
      return { resultFieldKey: from, targetFieldKey: fieldKey };
    });
    const rowKey = { targetFieldKey: keyField };
    show(store, connectionKey, portKey, { kind: "reportTableResult", tableKey, rowKey, fields: pairs });
  }
  const others = old?.typeDefinitions?.records.filter((it) => it !== oldRow) ?? [];
  const records = [...others, { ...oldRow, recordKey, rowKeyField: keyField, fields }];
  setItem(store, pointer, { ...old, type: { kind: "table", recordKey }, typeDefinitions: { records } });
  return known ? undefined : pointer;
}
