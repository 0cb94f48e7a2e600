// The columns that show a case's inputs or results.
import type { ReactNode } from "react";
import {
  brief,
  Cell,
  type Definitions,
  type GridColumn,
  heading,
  isNumeric,
  member,
  type Slot,
  slotKey,
  widthFor,
} from "../values";

export function portColumns<Row>(
  ports: readonly Slot[],
  definitions: Definitions,
  sample: readonly Row[],
  valuesOf: (row: Row) => unknown,
  absent?: (row: Row, port: Slot) => ReactNode,
): GridColumn<Row>[] {
  return ports.map((port) => {
    const of = (row: Row) => member(valuesOf(row), slotKey(port));
    return {
      header: heading(port),
      numeric: isNumeric(port),
      width: Math.min(
        220,
        widthFor([heading(port), ...sample.map((row) => `${brief(of(row), port, definitions)}   `)]),
      ),
      cell: (row) =>
        of(row) === undefined ? absent?.(row, port) : <Cell slot={port} value={of(row)} definitions={definitions} />,
    };
  });
}
