// Shows how the server reads cells that were copied from a spreadsheet, before they are put in a table.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { api, body, type Schemas } from "../../api";
import { Checkbox, count, ErrorNotice, Field, FormDialog, Select, Textarea } from "../../ui";
import { unitText } from "../../values";
import { isNumber } from "../draft/items";
import type { Pasted } from "../draft/table";

const ROWS_SHOWN = 6;

export const readCells = (paste: Schemas["Paste"]) => body(api.POST("/v1/pasted-cells", { body: paste }));

function Sample({ pasted }: { pasted: Pasted }) {
  const rows = pasted.rows.filter((row) => row.some(Boolean));
  const align = (index: number) => clsx({ numeric: isNumber(pasted.columns[index]?.type ?? { kind: "string" }) });
  return (
    <div className="stack tight">
      <div className="table-frame" tabIndex={0}>
        <table className="table rp-sample" aria-label="As it is read">
          <thead>
            <tr>
              {pasted.columns.map((column, index) => (
                <th key={index} className={align(index)}>
                  {column.name || `Column ${index + 1}`} {column.unit && `[${unitText(column.unit)}]`}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, ROWS_SHOWN).map((row, at) => (
              <tr key={at}>
                {row.map((cell, index) => (
                  <td key={index} className={align(index)}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="muted small">
        {count(rows.length, "row")}, {count(pasted.columns.length, "column")}
      </p>
    </div>
  );
}

/** Cells that are being pasted, and how the server reads them. */
export function usePaste(first: Schemas["Paste"]) {
  const [paste, setPaste] = useState(first);
  const isEmpty = !paste.text.trim();
  const read = useQuery({
    queryKey: ["pasted", paste],
    queryFn: () => readCells(paste),
    enabled: !isEmpty,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const change = (change: Partial<Schemas["Paste"]>) => setPaste({ ...paste, ...change });
  return { paste, change, read, isEmpty };
}

export function PasteOptions({ paste, change, read }: ReturnType<typeof usePaste>) {
  return (
    <div className="rp-paste-options">
      <Checkbox
        label="The first row is a header"
        checked={paste.hasHeader ?? read.data?.hasHeader ?? false}
        onChange={(event) => change({ hasHeader: event.target.checked })}
      />
      <Select
        aria-label="Decimal mark"
        value={String(paste.hasDecimalComma)}
        onChange={({ target }) => change({ hasDecimalComma: { true: true, false: false }[target.value] })}
      >
        <option value="undefined">Decimal mark as the numbers show</option>
        <option value="false">Decimal point: 1,234.5</option>
        <option value="true">Decimal comma: 1.234,5</option>
      </Select>
    </div>
  );
}

interface PasteDialogProps {
  title: string;
  action: string;
  /** Without it, the dialog has a place to paste into, and may be left empty. */
  text?: string;
  onSubmit(pasted: Pasted | undefined): void;
  onClose(): void;
  children?: ReactNode;
}

export function PasteDialog({ text, onSubmit, children, ...dialog }: PasteDialogProps) {
  const reading = usePaste({ text: text ?? "" });
  const { paste, change, read, isEmpty } = reading;
  const submit = async () => onSubmit(isEmpty ? undefined : await readCells(paste));
  return (
    <FormDialog {...dialog} wide disabled={read.isError} onSubmit={submit}>
      {children}
      {text === undefined && (
        <Field label="Cells" hint="Paste from a spreadsheet, or leave this empty. A header may give a unit: Load [kN].">
          <Textarea
            className="mono"
            wrap="off"
            value={paste.text}
            onChange={(event) => change({ text: event.target.value })}
          />
        </Field>
      )}
      {!isEmpty && (
        <>
          <PasteOptions {...reading} />
          {read.error ? <ErrorNotice error={read.error} /> : read.data && <Sample pasted={read.data} />}
        </>
      )}
    </FormDialog>
  );
}
