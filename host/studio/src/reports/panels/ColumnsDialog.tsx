// Pairs a table's columns with the fields of an input or a result, whatever their names are.
import { useState } from "react";
import { Refusal, useProject } from "../../api";
import { Field, FormDialog, Select } from "../../ui";
import { isWithin, unitText } from "../../values";
import { shownIn } from "../draft/draft";
import { type Declared, nameOf, parsePointer, pointerOf, rowOf } from "../draft/items";
import { bind, recordOf, type Source, show, type Target } from "../draft/mappings";
import { viewOf } from "../draft/server";
import { type DeskStore, openDesk, useDesk, useDeskStore } from "../draft/store";
import { type Column, columnName } from "../draft/table";

/** For a result: the case key if the column is the row key, and otherwise the whole result. */
const WHOLE = "#whole";

/** For each field that receives, the one that gives. */
type Pairs = Map<string, string>;

function pairsOf(end?: Source | Target): Pairs {
  if (end?.kind === "reportTable") {
    const all = [end.rowKey ?? [], end.fields].flat();
    return new Map(all.map((pair) => [pair.inputFieldKey, pair.sourceFieldKey]));
  }
  const all = end?.kind === "reportTableResult" ? [end.rowKey, ...end.fields] : [];
  return new Map(all.map((pair) => [pair.targetFieldKey, pair.resultFieldKey ?? WHOLE]));
}

function sourceOf(tableKey: string, keyField: string, pairs: Pairs, rowKeys?: string[] | null): Source {
  const all = [...pairs].map(([inputFieldKey, sourceFieldKey]) => ({ sourceFieldKey, inputFieldKey }));
  const rowKey = all.find((pair) => pair.sourceFieldKey === keyField);
  return { kind: "reportTable", tableKey, rowKeys, rowKey, fields: all.filter((pair) => pair !== rowKey) };
}

function targetOf(tableKey: string, keyField: string, pairs: Pairs): Target {
  const pair = (targetFieldKey: string) => {
    const from = pairs.get(targetFieldKey);
    return { resultFieldKey: from === WHOLE ? undefined : from, targetFieldKey };
  };
  const fields = [...pairs.keys()].filter((key) => key !== keyField).map(pair);
  return { kind: "reportTableResult", tableKey, rowKey: pair(keyField), fields };
}

const labelOf = (column: Column) => columnName(column) + (column.unit ? ` [${unitText(column.unit)}]` : "");

export interface MappedPort {
  isInput: boolean;
  portKey: string;
  declared: Declared;
  end?: Source | Target;
}

interface ColumnsDialogProps extends MappedPort {
  connectionKey: string;
  onClose(): void;
}

export function ColumnsDialog({ connectionKey, isInput, portKey, declared, end, onClose }: ColumnsDialogProps) {
  const [project, store, draft] = [useProject(), useDeskStore(), useDesk((desk) => desk.draft)];
  const tables = [...shownIn(draft)].filter((it) => parsePointer(it).kind === (isInput ? "table" : "resultTable"));
  const own = end && pointerOf(end.kind, end);
  const [pointer, setPointer] = useState(tables.find((it) => it === own) ?? tables[0]);
  const [chosen, setChosen] = useState<Pairs>(new Map());
  const row = pointer ? rowOf(draft.items[pointer] as Declared) : undefined;
  const [keyField, fields, columns] = [row?.rowKeyField ?? "", recordOf(declared)?.fields ?? [], row?.fields ?? []];
  const [receivers, givers] = isInput ? [fields, columns] : [columns, fields];
  const mapped = pairsOf(pointer === own ? end : undefined);
  const giverOf = (field: Column) => {
    const namesake = givers.find((it) => columnName(it) === columnName(field))?.fieldKey;
    const giver = chosen.get(field.fieldKey) ?? (mapped.size > 0 ? mapped.get(field.fieldKey) : namesake);
    return giver === WHOLE || givers.some((it) => it.fieldKey === giver) ? (giver as string) : "";
  };
  const map = (on: DeskStore) => {
    const pairs = new Map(receivers.map((it) => [it.fieldKey, giverOf(it)] as const).filter(([, from]) => from));
    const { key } = parsePointer(pointer ?? "");
    const rowKeys = pointer === own && end?.kind === "reportTable" ? end.rowKeys : undefined;
    if (isInput) bind(on, connectionKey, portKey, sourceOf(key, keyField, pairs, rowKeys));
    else show(on, connectionKey, portKey, targetOf(key, keyField, pairs));
  };
  // It is tried on a copy, so that a pair that does not fit is mended here.
  const submit = async () => {
    const trial = openDesk(draft, { head: store.getState().head });
    map(trial);
    const connection = trial.getState().draft.connections[connectionKey];
    const mappings = (isInput ? connection?.inputMappings : connection?.resultMappings) ?? [];
    const path = `/flowConnections/${connectionKey}/${mappings.find((it) => it.portKey === portKey)?.mappingKey}`;
    const faults = (await viewOf(project, trial.getState())).diagnostics.filter((fault) => isWithin(fault, path));
    if (faults.length > 0) throw new Refusal(422, faults);
    map(store);
  };
  return (
    <FormDialog
      title={`Columns of ${portKey}`}
      description={isInput ? "Choose the column that gives each field." : "Choose what each column shows."}
      action="Map"
      disabled={!pointer}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Table" hint={!pointer && "The Report has no such table yet."}>
        <Select
          value={pointer}
          onChange={({ target }) => {
            setPointer(target.value);
            setChosen(new Map());
          }}
        >
          {tables.map((it) => (
            <option key={it} value={it}>
              {nameOf(it, draft.items[it])}
            </option>
          ))}
        </Select>
      </Field>
      <div className="rp-uses">
        {receivers.map((field) => {
          const isKey = !isInput && field.fieldKey === keyField;
          return (
            <Field key={field.fieldKey} label={labelOf(field)}>
              <Select
                required={isKey}
                value={giverOf(field)}
                onChange={({ target }) => setChosen(new Map(chosen).set(field.fieldKey, target.value))}
              >
                <option value="">Nothing</option>
                {!isInput && !rowOf(declared) && <option value={WHOLE}>{isKey ? "The case key" : portKey}</option>}
                {givers.map((it) => (
                  <option key={it.fieldKey} value={it.fieldKey}>
                    {labelOf(it)}
                  </option>
                ))}
              </Select>
            </Field>
          );
        })}
      </div>
    </FormDialog>
  );
}
