// A plot of the numeric columns of a table, or of a list of numbers.
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { Button, count, Loaded, Select } from "../ui";
import { Chart, type Point } from "./Chart";
import { isPaged, type Pages, type Rows } from "./useRows";

const MOST_READ = 500_000;
const READ_AT_ONCE = 25_000;
const STRETCHES = 800;

export interface Measured {
  header: string;
  unit?: string | null;
  /** NaN where the row has none. */
  of(row: unknown): number;
}

/** The least and the greatest of each stretch, so that no peak is lost. */
function thinned(points: Point[]): Point[] {
  const stretch = Math.ceil(points.length / STRETCHES);
  if (stretch <= 2) return points;
  const kept: Point[] = [];
  for (let start = 0; start < points.length; start += stretch) {
    const part = points.slice(start, start + stretch);
    const extremes = [part.reduce((a, b) => (b.y < a.y ? b : a)), part.reduce((a, b) => (b.y > a.y ? b : a))];
    kept.push(...part.filter((point) => extremes.includes(point)));
  }
  return kept;
}

const rises = (rows: readonly unknown[], column: Measured) =>
  rows.every((row, index) => index === 0 || column.of(row) >= column.of(rows[index - 1]));

function Plotted({ rows, total, columns }: { rows: readonly unknown[]; total: number; columns: Measured[] }) {
  // A first column that only rises, such as a position or a time, is what the others depend on.
  const [x, setX] = useState(() => (columns[1] && columns[0] && rises(rows, columns[0]) ? 0 : -1));
  const [ys, setYs] = useState([x + 1]);
  const along = columns[x];
  const { series, isOrdered } = useMemo(() => {
    const isOrdered = !along || rises(rows, along);
    const series = columns.flatMap((column, index) => {
      if (!ys.includes(index)) return [];
      const points = rows
        .map((row, at) => ({ x: along ? along.of(row) : at + 1, y: column.of(row) }))
        .filter((point) => Number.isFinite(point.x) && Number.isFinite(point.y))
        .sort((a, b) => a.x - b.x);
      return [{ name: column.header, hue: (index % 6) + 1, points: thinned(points) }];
    });
    return { series, isOrdered };
  }, [rows, columns, along, ys]);
  // Columns share the axis only if they share a unit.
  const toggle = (index: number) => {
    const others = ys.filter((other) => other !== index && columns[other]?.unit === columns[index]?.unit);
    setYs(ys.includes(index) && others.length > 0 ? others : [...others, index]);
  };
  const drawn = series.reduce((sum, { points }) => sum + points.length, 0);
  return (
    <div className="stack tight">
      {columns.length > 1 && (
        <div className="row wrap value-legend">
          {columns.map((column, index) => (
            <Button key={index} small variant="ghost" aria-pressed={ys.includes(index)} onClick={() => toggle(index)}>
              <i style={{ background: `var(--hue-${(index % 6) + 1})` }} />
              <span className="truncate">{column.header}</span>
            </Button>
          ))}
          <span className="muted">by</span>
          <Select aria-label="Horizontal axis" value={x} onChange={(event) => setX(Number(event.target.value))}>
            <option value={-1}>Row</option>
            {columns.map((column, index) => (
              <option key={index} value={index}>
                {column.header}
              </option>
            ))}
          </Select>
        </div>
      )}
      {drawn === 0 ? (
        <p className="muted">No row has these numbers.</p>
      ) : (
        <Chart
          series={series}
          xLabel={along?.header ?? "Row"}
          yLabel={series.map(({ name }) => name).join(", ")}
          mark={isOrdered && drawn > series.length ? "line" : "dots"}
        />
      )}
      {rows.length < total && <p className="muted small">Only the first {count(rows.length, "row")} are plotted.</p>}
      {rows.length > 2 * STRETCHES && (
        <p className="muted small">Of each stretch of rows, the least and the greatest are drawn.</p>
      )}
    </div>
  );
}

function PagedPlot({ pages, columns }: { pages: Pages<unknown>; columns: Measured[] }) {
  const query = useQuery({
    queryKey: [...pages.key, "plot"],
    queryFn: async ({ signal }) => {
      const parts = [];
      for (let offset = 0; offset < Math.min(pages.length, MOST_READ); offset += READ_AT_ONCE)
        parts.push(await pages.read(offset, READ_AT_ONCE, signal));
      return parts.flat();
    },
    staleTime: Infinity,
    gcTime: 20_000,
  });
  return <Loaded query={query}>{(rows) => <Plotted rows={rows} total={pages.length} columns={columns} />}</Loaded>;
}

export function Plot({ rows, columns }: { rows: Rows<unknown>; columns: Measured[] }) {
  if (isPaged(rows)) return <PagedPlot pages={rows} columns={columns} />;
  return <Plotted rows={rows} total={rows.length} columns={columns} />;
}
