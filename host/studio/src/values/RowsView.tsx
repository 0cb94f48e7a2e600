// A list or a table, as a grid or as a plot.
import { ChartLine, Table2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Badge, Button, count, Dialog } from "../ui";
import { brief, presentFields } from "./brief";
import { failedChecks, isCheck } from "./checks";
import { Grid, type GridColumn, widthFor } from "./Grid";
import { heading, Inline } from "./Inline";
import { type Measured, Plot } from "./Plot";
import { fieldsOf, isMembers, isNumeric, itemOf, member, type Slot, slotKey, slotName } from "./slots";
import { isPaged, type Rows } from "./useRows";
import { type Shown, ValueView } from "./ValueView";

const SAMPLED = 50;
const LONGEST_IN_CELL = 36;

/** What does not fit on a line opens in a dialog. */
export function Cell({ slot, value, ...shown }: Shown & { value: unknown }) {
  const [isOpen, setOpen] = useState(false);
  const line = <Inline slot={slot} value={value} definitions={shown.definitions} bare />;
  const isLong = typeof value === "string" && (slot.type.kind === "artifact" || value.length > LONGEST_IN_CELL);
  if (!isLong && (typeof value !== "object" || value === null)) return line;
  return (
    <>
      <button type="button" className="value-open" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {line}
        {!isCheck(value) && <FailedChecks failed={failedChecks(value)} />}
      </button>
      {isOpen && (
        <Dialog wide title={slotName(slot) || "Item"} onClose={() => setOpen(false)}>
          <ValueView slot={slot} value={value} {...shown} />
        </Dialog>
      )}
    </>
  );
}

/** So that a failed check is never out of sight unsaid. */
export function FailedChecks({ failed }: { failed: number }) {
  return failed > 0 && <Badge tone="danger">{count(failed, "failed check")}</Badge>;
}

function useColumns({ slot, definitions, artifacts }: Shown, sample: readonly unknown[], total: number) {
  return useMemo(() => {
    const [item, some] = [itemOf(slot), sample.slice(0, SAMPLED)];
    const isWhole = item.type.kind === "trace" || some.some(isCheck) || some.includes(null);
    const undeclared = () => (isMembers(some[0]) ? presentFields(Object.assign({}, ...some), item, null) : undefined);
    const fields = isWhole ? undefined : (fieldsOf(item, definitions) ?? undeclared());
    const parts = fields?.map((field) => ({ field, of: (row: unknown) => member(row, slotKey(field)) })) ?? [
      { field: { ...item, symbol: slotName(slot) || "value" } as Slot, of: (row: unknown) => row },
    ];
    const grid = parts.map(
      ({ field, of }): GridColumn<unknown> => ({
        header: heading(field),
        numeric: isNumeric(field),
        width: widthFor([heading(field), ...some.map((row) => `${brief(of(row), field, definitions)}  `)]),
        cell: (row) => <Cell slot={field} value={of(row)} definitions={definitions} artifacts={artifacts} />,
      }),
    );
    const width = 26 + 8 * total.toLocaleString("en").length;
    const cell = (_: unknown, index: number) => (index + 1).toLocaleString("en");
    grid.unshift({ header: "#", numeric: true, className: "muted", width, grow: 0, cell });
    const measured = parts.flatMap(({ field, of }): Measured[] => {
      if (some.some((row) => isCheck(of(row))))
        return [{ header: `${slotName(field)} utilization`, of: (row) => Number(member(of(row), "utilization")) }];
      return isNumeric(field)
        ? [{ header: heading(field), unit: field.unit, of: (row) => Number(of(row) ?? NaN) }]
        : [];
    });
    return { grid, measured };
  }, [slot, definitions, artifacts, sample, total]);
}

const NONE: unknown[] = [];

/** `failed` counts the failed checks of rows that are not at hand. */
export function RowsView({ rows, failed, ...shown }: Shown & { rows: Rows<unknown>; failed?: number }) {
  const failures = useMemo(() => failed ?? failedChecks(rows), [failed, rows]);
  const [isPlot, setPlot] = useState(false);
  const { grid, measured } = useColumns(shown, isPaged(rows) ? (rows.first ?? NONE) : rows, rows.length);
  const noun = shown.slot.type.kind === "table" ? "row" : "item";
  if (rows.length === 0) return <span className="muted">No {noun}s</span>;
  const canPlot = measured.length > 0 && rows.length > 1;
  return (
    <div className="stack value-rows">
      <div className="row">
        <span className="muted small">{count(rows.length, noun)}</span>
        <FailedChecks failed={failures} />
        <span className="grow" />
        {canPlot && (
          <div className="value-switch">
            <Button small variant="ghost" icon={Table2} aria-pressed={!isPlot} onClick={() => setPlot(false)}>
              Table
            </Button>
            <Button small variant="ghost" icon={ChartLine} aria-pressed={isPlot} onClick={() => setPlot(true)}>
              Plot
            </Button>
          </div>
        )}
      </div>
      {isPlot && canPlot ? (
        <Plot rows={rows} columns={measured} />
      ) : (
        <Grid label={slotName(shown.slot) || "Rows"} columns={grid} rows={rows} />
      )}
    </div>
  );
}
