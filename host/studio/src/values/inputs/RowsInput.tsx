// The control for a list or a table: rows of cells to type in, or to paste from a spreadsheet.
import { ChevronLeft, ChevronRight, ClipboardPaste, Plus, Trash2, X } from "lucide-react";
import { type ClipboardEvent, use, useState } from "react";
import { Button, Dialog, Field, FormDialog, IconButton, Textarea, toastError } from "../../ui";
import { brief } from "../brief";
import { heading } from "../Inline";
import {
  blankOf,
  fieldsOf,
  hasFields,
  hasRows,
  isNumeric,
  isOptional,
  itemOf,
  member,
  slotKey,
  withMember,
} from "../slots";
import { Control, Judged } from "./Control";
import { pasted, type Sheet } from "./pasting";
import { type ControlProps, FormContext, useFaults } from "./shared";

const ROWS_AT_ONCE = 10;

/** A list or a record has no room in a cell, so it opens in a dialog. */
function NestedCell(props: ControlProps) {
  const [isOpen, setOpen] = useState(false);
  const { definitions } = use(FormContext);
  const isInvalid = useFaults(props.path).length > 0;
  const close = () => setOpen(false);
  return (
    <>
      <button
        type="button"
        className="input truncate"
        data-invalid={isInvalid}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        <span className="sr-only">{props.label}: </span>
        {brief(props.value, props.slot, definitions) || "Edit…"}
      </button>
      {isOpen && (
        <Dialog wide title={props.label} onClose={close} footer={<Button onClick={close}>Done</Button>}>
          <Judged {...props} isCell={false} />
        </Dialog>
      )}
    </>
  );
}

function PasteDialog({ sheet, onRows, onClose }: { sheet: Sheet; onRows(rows: unknown[]): void; onClose(): void }) {
  const [text, setText] = useState("");
  const replace = async () => onRows(await pasted(text, sheet, [], 0, 0));
  return (
    <FormDialog
      title="Paste from a spreadsheet"
      action="Replace the rows"
      disabled={!text.trim()}
      onSubmit={replace}
      onClose={onClose}
    >
      <Field label="Cells" hint="A header is optional, and may give each column's unit, as in span [mm].">
        <Textarea
          className="mono"
          rows={8}
          wrap="off"
          placeholder={sheet.columns.map((column) => heading(column)).join("\t")}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
    </FormDialog>
  );
}

export function RowsInput({ slot, value, onEdit, label, path, placeholder, describedBy }: ControlProps) {
  const { definitions, disabled } = use(FormContext);
  const [wanted, setWanted] = useState(0);
  const [isPasting, setPasting] = useState(false);
  const rows = Array.isArray(value) ? value : [];
  const item = itemOf(slot);
  const fields = item.nullable ? undefined : fieldsOf(item, definitions);
  const blank = blankOf(item, definitions);
  const sheet: Sheet = {
    columns: fields ?? [{ ...item, fieldKey: "value" }],
    blank,
    set: (row, column, cell) => (fields ? withMember(row, slotKey(column), cell) : cell === undefined ? blank : cell),
  };
  const start = ROWS_AT_ONCE * Math.max(0, Math.min(wanted, Math.ceil(rows.length / ROWS_AT_ONCE) - 1));
  const shown = rows.slice(start, start + ROWS_AT_ONCE);

  const paste = (event: ClipboardEvent, row: number, column: number) => {
    const text = event.clipboardData.getData("text/plain");
    // Events also rise from a cell's dialog, which is not inside the cell.
    if (!/[\t\n]/.test(text.trim()) || !event.currentTarget.contains(event.target as Node)) return;
    event.preventDefault();
    pasted(text, sheet, rows, row, column).then((next) => onEdit(next, true), toastError);
  };
  const add = () => {
    setWanted(Math.floor(rows.length / ROWS_AT_ONCE));
    // A new row is not yet worth judging.
    onEdit([...rows, blank], false);
  };
  const cells = (row: unknown, index: number) =>
    sheet.columns.map((column, at) => {
      const [key, Cell] = [slotKey(column), hasRows(column) || hasFields(column) ? NestedCell : Control];
      return (
        <td key={key} onPaste={(event) => paste(event, index, at)}>
          <Cell
            isCell
            slot={column}
            value={fields ? member(row, key) : row === "" && column.type.kind !== "string" ? undefined : row}
            label={`${label}, row ${index + 1}${fields ? `, ${column.symbol ?? key}` : ""}`}
            path={`${path}/${index}${fields ? `/${key}` : ""}`}
            describedBy={describedBy}
            onEdit={(cell, isDone) => onEdit(rows.with(index, sheet.set(row, column, cell)), isDone)}
          />
        </td>
      );
    });

  return (
    <fieldset className="value-sheet" aria-label={label} disabled={disabled}>
      <div className="value-cells">
        <table>
          <thead>
            <tr>
              <th className="numeric">#</th>
              {sheet.columns.map((column) => (
                <th key={slotKey(column)} className={isNumeric(column) ? "numeric" : undefined}>
                  {heading(column)}
                </th>
              ))}
              <th>
                <span className="sr-only">Remove</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {shown.map((row, at) => (
              <tr key={start + at}>
                <td className="numeric muted small">{start + at + 1}</td>
                {cells(row, start + at)}
                <td>
                  <IconButton
                    small
                    icon={X}
                    label={`Remove row ${start + at + 1}`}
                    onClick={() => onEdit(rows.toSpliced(start + at, 1), true)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length === 0 && (
        <p className="muted small">
          {value === null ? "None" : value === undefined && isOptional(slot) ? (placeholder ?? "Not set") : "No rows"}
        </p>
      )}
      <div className="row wrap">
        <Button small variant="ghost" icon={Plus} onClick={add}>
          Add row
        </Button>
        <Button small variant="ghost" icon={ClipboardPaste} onClick={() => setPasting(true)}>
          Paste
        </Button>
        <span className="grow" />
        {rows.length > ROWS_AT_ONCE && (
          <>
            <IconButton
              small
              icon={ChevronLeft}
              label="Earlier rows"
              disabled={start === 0}
              onClick={() => setWanted(start / ROWS_AT_ONCE - 1)}
            />
            <span className="muted small">
              {start + 1}–{start + shown.length} of {rows.length.toLocaleString("en")}
            </span>
            <IconButton
              small
              icon={ChevronRight}
              label="Later rows"
              disabled={start + shown.length === rows.length}
              onClick={() => setWanted(start / ROWS_AT_ONCE + 1)}
            />
          </>
        )}
        {(rows.length > 0 || (isOptional(slot) && value !== undefined)) && (
          <IconButton
            small
            icon={Trash2}
            label={`Clear ${label}`}
            onClick={() => onEdit(isOptional(slot) ? undefined : [], true)}
          />
        )}
      </div>
      {isPasting && (
        <PasteDialog sheet={sheet} onRows={(next) => onEdit(next, true)} onClose={() => setPasting(false)} />
      )}
    </fieldset>
  );
}
