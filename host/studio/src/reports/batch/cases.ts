// Makes a Batch's cases of pasted cells. The server reads them as it does any table, into the Flow's units.
import { type Project, Refusal, type Schemas } from "../../api";
import { keyFrom } from "../../documents";
import { blankDraft, type Draft } from "../draft/draft";
import type { Authored, Declared } from "../draft/items";
import { viewOf } from "../draft/server";
import { type Column, cellFor, type Pasted, rowsOf } from "../draft/table";

export interface OpenInput {
  portKey: string;
  required: boolean;
  declared: Declared;
}

/** A column's use is one of these, or a port's key, which neither can be. */
export const [CASE_KEY, LEFT_OUT] = ["#key", "#none"];
const MOST_FAULTS = 5;

/** By its header. One that names nothing has no use, so that a misspelt input does not take its default unseen. */
export function guessUse(name: string, inputs: OpenInput[]): string | undefined {
  const input =
    inputs.find((it) => (it.declared.symbol ?? it.portKey) === name) ??
    inputs.find((it) => !it.declared.symbol && it.portKey === keyFrom(name)) ??
    inputs.find((it) => it.portKey === name);
  return input?.portKey ?? (["case", "case_key"].includes(keyFrom(name)) ? CASE_KEY : undefined);
}

/** Without a column of keys, the cases are numbered. */
export async function readCases(project: Project, pasted: Pasted, uses: string[], inputs: OpenInput[]) {
  const given = inputs.filter((input) => uses.includes(input.portKey));
  let keyField = "case";
  while (given.some((input) => input.portKey === keyField)) keyField += "_key";
  const columns: Column[] = given.map(({ portKey, required, declared: { type, unit, nullable = false } }) => ({
    fieldKey: portKey,
    type,
    unit,
    required,
    nullable,
  }));
  const value = pasted.rows
    .filter((row) => row.some(Boolean))
    .map((row, index) => {
      const cells = columns.map((column) => {
        const at = uses.indexOf(column.fieldKey);
        return [column.fieldKey, cellFor(column, row[at] ?? "", pasted.columns[at]?.unit)];
      });
      const key = uses.includes(CASE_KEY) ? row[uses.indexOf(CASE_KEY)] || undefined : String(index + 1);
      return { [keyField]: key, ...Object.fromEntries(cells) };
    });
  const fields: Column[] = [
    { fieldKey: keyField, type: { kind: "string" }, required: true, nullable: false },
    ...columns,
  ];
  const table: Authored = {
    type: { kind: "table", recordKey: "cases" },
    typeDefinitions: { records: [{ recordKey: "cases", rowKeyField: keyField, fields }] },
    value,
  };
  const draft: Draft = {
    ...blankDraft("cases", "Cases"),
    order: ["cases"],
    blocks: { cases: { type: "table", attrs: { tableKey: "cases" } } },
    items: { "/tables/cases": table },
  };
  const { document, diagnostics } = await viewOf(project, { draft });
  if (!document) throw new Refusal(422, diagnostics.slice(0, MOST_FAULTS));
  return rowsOf(document.tables.cases as Authored).map(
    ({ [keyField]: caseKey, ...inputs }) => ({ caseKey, inputs }) as Schemas["ReportCase"],
  );
}
