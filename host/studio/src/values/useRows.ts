// The rows that a grid has in view, whether all are at hand or they are read by the page.
import { useQueries } from "@tanstack/react-query";
import { useEffect, useState } from "react";

export const PAGE_ROWS = 200;
/** A dragged scrollbar passes many pages that nobody wants. */
const SETTLE_MS = 50;
const READ_AHEAD = 60;

export interface Pages<Row> {
  /** Begins the key of each page's query. */
  key: readonly unknown[];
  length: number;
  /** The first page, if it has been read. */
  first?: Row[];
  read(offset: number, limit: number, signal: AbortSignal): Promise<Row[]>;
}

export type Rows<Row> = readonly Row[] | Pages<Row>;

export const isPaged = <Row>(rows: Rows<Row>): rows is Pages<Row> => !Array.isArray(rows);

export function useRows<Row>(rows: Rows<Row>, start: number, end: number) {
  const low = Math.floor(Math.max(0, start - READ_AHEAD) / PAGE_ROWS);
  const high = Math.ceil(Math.min(rows.length, end + READ_AHEAD) / PAGE_ROWS);
  const [[settledLow, settledHigh], settle] = useState<[number, number]>([low, high]);
  useEffect(() => {
    const timer = setTimeout(() => settle([low, high]), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [low, high]);
  const pages = useQueries({
    queries: isPaged(rows)
      ? Array.from({ length: high - low }, (_, index) => low + index).map((page) => ({
          queryKey: [...rows.key, page],
          queryFn: ({ signal }: { signal: AbortSignal }) => rows.read(page * PAGE_ROWS, PAGE_ROWS, signal),
          initialData: page === 0 ? rows.first : undefined,
          enabled: page >= settledLow && page < settledHigh,
          staleTime: Infinity,
          gcTime: 20_000,
        }))
      : [],
  });
  const failed = pages.find((page) => page.isError);
  const at = (index: number) =>
    isPaged(rows) ? pages[Math.floor(index / PAGE_ROWS) - low]?.data?.[index % PAGE_ROWS] : rows[index];
  return { at, error: failed?.error, retry: () => failed?.refetch() };
}
