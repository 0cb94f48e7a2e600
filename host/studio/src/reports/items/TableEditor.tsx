// A table that a person writes, cell by cell or by pasting from a spreadsheet.
import { ChevronLeft, ChevronRight, Plus, Undo2, X } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Button, count, IconButton, toastError } from "../../ui";
import { isWithin, ValueView } from "../../values";
import { type Authored, isNumber, isPlain, pointerOf, rowOf } from "../draft/items";
import { useDesk, useDeskStore } from "../draft/store";
import { addColumn, addRow, columnName, columnsOf, type Pasted, pasteCells, rowsOf, tableOf } from "../draft/table";
import { PasteDialog, readCells } from "../editor/PasteDialog";
import { CellInput } from "./CellInput";
import { ColumnHead } from "./ColumnHead";
import { Faults } from "./Faults";
import type { Item } from "./useItem";

const PAGE = 50;
const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, Enter: 1 };

export function TableEditor({ item }: { item: Item<Authored> }) {
  const { definition: table, pointer, faults } = item;
  const [columns, rows] = [columnsOf(table), rowsOf(table)];
  const isMapped = useDesk(({ draft }) =>
    Object.values(draft.connections).some((it) =>
      it.inputMappings.some(({ source }) => pointerOf(source.kind, source) === pointer),
    ),
  );
  const store = useDeskStore();
  const body = useRef<HTMLTableSectionElement>(null);
  const [page, setPage] = useState(0);
  const first = Math.min(page, Math.floor(Math.max(rows.length - 1, 0) / PAGE)) * PAGE;
  const [doubt, setDoubt] = useState<{ text: string; top: number; left: number }>();
  // The last change of many cells at once can be taken back, until the next change.
  const [last, setLast] = useState<{ before: Authored; after: Authored }>();
  const reshape = (after: Authored, before = table) => {
    item.change(after);
    setLast({ before, after });
  };

  const focus = (row: number, column: number) => {
    flushSync(() => setPage(Math.floor(row / PAGE)));
    const control = body.current?.rows[row % PAGE]?.cells[column]?.firstElementChild;
    if (control instanceof HTMLElement) control.focus();
    if (control instanceof HTMLInputElement) control.select();
  };
  const append = () => {
    flushSync(() => item.change(addRow(table)));
    focus(rows.length, 0);
  };
  const step = (event: KeyboardEvent, row: number, column: number) => {
    const by = event.target instanceof HTMLInputElement && !event.nativeEvent.isComposing && STEPS[event.key];
    if (!by) return;
    event.preventDefault();
    if (rows[row + by]) focus(row + by, column);
    else if (event.key === "Enter") append();
  };

  const put = (pasted: Pasted, top: number, left: number) => {
    // More may have been typed while the server read the cells.
    const now = store.getState().draft.items[pointer] as Authored;
    // A table with nothing in it yet takes the columns of what is pasted.
    const isUnused = !isMapped && pasted.hasHeader && rowsOf(now).every((row) => !Object.values(row).some(Boolean));
    const whole = () => ({ ...now, ...tableOf(rowOf(now)?.recordKey ?? "row", pasted) });
    reshape(isUnused ? whole() : pasteCells(now, top, left, pasted), now);
  };
  const paste = (event: ClipboardEvent, top: number, left: number) => {
    const text = event.clipboardData.getData("text/plain");
    // One cell of a spreadsheet ends with a line break too, and may have a decimal comma.
    if (!/[\t\r\n]/.test(text) || !text.trim()) return;
    event.preventDefault();
    readCells({ text })
      .then(
        (pasted) => put(pasted, top, left),
        () => setDoubt({ text, top, left }),
      )
      .catch(toastError);
  };

  return (
    <div className="rp-table">
      <input
        className="rp-input rp-caption"
        aria-label="Caption"
        placeholder={item.name}
        value={table.label ?? ""}
        onChange={(event) => item.change({ label: event.target.value || undefined })}
      />
      <div className="rp-scroll">
        <table className="rp-grid written" aria-label={item.name}>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <ColumnHead key={index} table={table} column={column} isMapped={isMapped} onChange={reshape} />
              ))}
              <th className="rp-margin">
                <IconButton small icon={Plus} label="Add a column" onClick={() => item.change(addColumn(table))} />
              </th>
            </tr>
          </thead>
          <tbody ref={body}>
            {rows.slice(first, first + PAGE).map((row, offset) => {
              const at = first + offset;
              return (
                <tr key={at}>
                  {columns.map((column, index) => {
                    const { fieldKey, type } = column;
                    const fault = faults.find((it) => isWithin(it, `${pointer}/value/${at}/${fieldKey}`));
                    const set = (cell: unknown) => item.change({ value: rows.with(at, { ...row, [fieldKey]: cell }) });
                    return (
                      <td
                        key={index}
                        className={isNumber(type) ? "numeric" : undefined}
                        onKeyDown={(event) => step(event, at, index)}
                        onPaste={(event) => paste(event, at, index)}
                      >
                        {isPlain(type) ? (
                          <CellInput
                            type={type}
                            label={`${columnName(column)}, row ${at + 1}`}
                            value={row[fieldKey]}
                            title={fault?.message}
                            aria-invalid={Boolean(fault)}
                            onChange={set}
                          />
                        ) : (
                          <ValueView inline slot={column} definitions={table.typeDefinitions} value={row[fieldKey]} />
                        )}
                      </td>
                    );
                  })}
                  <td className="rp-margin">
                    <IconButton
                      small
                      icon={X}
                      label={`Remove row ${at + 1}`}
                      onClick={() => reshape({ ...table, value: rows.toSpliced(at, 1) })}
                    />
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      <div className="rp-table-foot row">
        <Button small variant="ghost" icon={Plus} onClick={append}>
          Add a row
        </Button>
        {last && last.after.value === table.value && last.after.typeDefinitions === table.typeDefinitions && (
          <Button small variant="ghost" icon={Undo2} onClick={() => item.change(last.before)}>
            Undo
          </Button>
        )}
        <span className="grow" />
        {rows.length > PAGE && (
          <>
            {first + 1}–{Math.min(first + PAGE, rows.length)} of {count(rows.length, "row")}
            <IconButton
              small
              icon={ChevronLeft}
              label="Earlier rows"
              disabled={first === 0}
              onClick={() => setPage(first / PAGE - 1)}
            />
            <IconButton
              small
              icon={ChevronRight}
              label="Later rows"
              disabled={first + PAGE >= rows.length}
              onClick={() => setPage(first / PAGE + 1)}
            />
          </>
        )}
      </div>
      <Faults faults={faults} />
      {doubt && (
        <PasteDialog
          title="Paste cells"
          action="Paste"
          text={doubt.text}
          onSubmit={(pasted) => pasted && put(pasted, doubt.top, doubt.left)}
          onClose={() => setDoubt(undefined)}
        />
      )}
    </div>
  );
}
