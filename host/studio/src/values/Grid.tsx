// A table of any length, of which only the rows in view exist.
import clsx from "clsx";
import { type CSSProperties, memo, type ReactNode, useState } from "react";
import { Button, messageOf, Notice } from "../ui";
import { type Rows, useRows } from "./useRows";

const ROW = 30;
const OVERSCAN = 8;
/** Browsers cannot lay out an element that is much taller. Beyond it, a scrolled pixel stands for more. */
const TALLEST = 8_000_000;

export interface GridColumn<Row> {
  header: string;
  cell(row: Row, index: number): ReactNode;
  /** The least, in pixels. */
  width: number;
  /** Its share of the room that is left over. */
  grow?: number;
  numeric?: boolean;
  className?: string;
  /** What a row has in place of this column and all those after it. */
  instead?(row: Row): ReactNode;
}

interface GridProps<Row> {
  label: string;
  columns: readonly GridColumn<Row>[];
  rows: Rows<Row>;
  /** How many rows are in view at most. */
  visible?: number;
  isCurrent?(row: Row): boolean;
}

interface LineProps<Row> {
  columns: readonly GridColumn<Row>[];
  row: Row | undefined;
  index: number;
  isCurrent: boolean;
}

function Line<Row>({ columns, row, index, isCurrent }: LineProps<Row>) {
  const last = row === undefined ? -1 : columns.findIndex((column) => column.instead?.(row));
  return (
    <tr aria-rowindex={index + 2} aria-current={isCurrent || undefined}>
      {(last < 0 ? columns : columns.slice(0, last)).map((column, at) => (
        <td key={at} className={clsx(column.className, { numeric: column.numeric })}>
          {row === undefined ? <span className="value-pending" /> : column.cell(row, index)}
        </td>
      ))}
      {last >= 0 && row !== undefined && (
        <td colSpan={columns.length - last} style={{ gridColumn: `${last + 1} / -1` }}>
          {columns[last]?.instead?.(row)}
        </td>
      )}
    </tr>
  );
}

const KeptLine = memo(Line) as typeof Line;

export function Grid<Row>({ label, columns, rows, visible = 12, isCurrent }: GridProps<Row>) {
  const [scrolled, setScrolled] = useState(0);
  const [view, whole] = [visible * ROW, rows.length * ROW];
  const height = Math.min(whole, TALLEST);
  const top = Math.max(0, Math.min(scrolled, height - view));
  const depth = whole > height ? (top * (whole - view)) / (height - view) : top;
  const start = Math.max(0, Math.floor(depth / ROW) - OVERSCAN);
  const end = Math.min(rows.length, Math.ceil(depth / ROW) + visible + OVERSCAN);
  const { at, error, retry } = useRows(rows, start, end);
  const layout = {
    "--columns": columns.map(({ width, grow = 1 }) => `minmax(${width}px, ${grow * width}fr)`).join(" "),
    "--least": `${columns.reduce((sum, column) => sum + column.width, 0)}px`,
  } as CSSProperties;
  return (
    <>
      <div
        className="value-grid"
        // A row that is cut shows that there are more.
        style={{ maxHeight: rows.length > visible ? view + ROW - 8 : undefined }}
        tabIndex={0}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      >
        <table aria-label={label} aria-rowcount={rows.length + 1} style={layout}>
          <thead>
            <tr aria-rowindex={1}>
              {columns.map((column, index) => (
                <th key={index} scope="col" className={clsx({ numeric: column.numeric })} title={column.header}>
                  {column.header}
                </th>
              ))}
            </tr>
          </thead>
          <tbody style={{ height, paddingTop: Math.max(0, Math.round(top - depth + start * ROW)) }}>
            {Array.from({ length: end - start }, (_, index) => start + index).map((index) => {
              const row = at(index);
              const current = row !== undefined && Boolean(isCurrent?.(row));
              return <KeptLine key={index} columns={columns} row={row} index={index} isCurrent={current} />;
            })}
          </tbody>
        </table>
      </div>
      {error && (
        <Notice
          tone="danger"
          actions={
            <Button small onClick={retry}>
              Try again
            </Button>
          }
        >
          {messageOf(error)}
        </Notice>
      )}
    </>
  );
}

/** Wide enough for each of `texts`, within reason. */
export function widthFor(texts: readonly string[]): number {
  const longest = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return Math.min(320, Math.max(72, Math.ceil(longest * 7.6) + 28));
}
