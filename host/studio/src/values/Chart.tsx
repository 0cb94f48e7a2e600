// Draws series of points against two linear axes, and names the point nearest to the pointer.
import { scaleLinear } from "d3-scale";
import { type PointerEvent, useLayoutEffect, useRef, useState } from "react";
import { rounded } from "./format";

const HEIGHT = 280;
const MARGIN = { top: 26, right: 18, bottom: 44 };

export interface Point {
  x: number;
  y: number;
  name?: string;
}

export interface Series<P> {
  name: string;
  hue: number;
  points: readonly P[];
}

interface ChartProps<P> {
  series: readonly Series<P>[];
  xLabel: string;
  yLabel: string;
  mark: "line" | "dots" | "bars";
  /** Where x only counts things: the text under the one at `x`. */
  xName?(x: number): string | undefined;
  /** A value that must not be passed. */
  limit?: number;
  highlight?: P;
  onPick?(point: P): void;
}

function extent(numbers: number[], padding = 0): [number, number] {
  const low = numbers.reduce((a, b) => Math.min(a, b), Infinity);
  const high = numbers.reduce((a, b) => Math.max(a, b), -Infinity);
  const room = low === high ? padding || Math.abs(low) / 10 || 1 : padding;
  return [low - room, high + room];
}

/** Ticks are round numbers, which need all their digits only where they lie close together. */
function tickText(tick: number): string {
  const exact = Number(tick.toPrecision(12));
  return Math.abs(exact) >= 1e7 ? exact.toExponential().replace("e+", "e") : String(exact);
}

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.max(200, entry?.contentRect.width ?? 0)));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

export function Chart<P extends Point>({
  series,
  xLabel,
  yLabel,
  mark,
  xName,
  limit,
  highlight,
  onPick,
}: ChartProps<P>) {
  const [ref, width] = useWidth();
  const [pointer, setPointer] = useState<[number, number]>();
  const all = series.flatMap(({ name, hue, points }) => points.map((point) => ({ point, name, hue })));
  const ys = [...all.map(({ point }) => point.y), ...(mark === "bars" ? [0] : []), ...(limit ? [limit] : [])];
  const bottom = HEIGHT - MARGIN.bottom;
  const y = scaleLinear(extent(ys), [bottom, MARGIN.top]).nice(5);
  const left = 16 + 7 * Math.max(...y.ticks(5).map((tick) => tickText(tick).length));
  const xs = all.map(({ point }) => point.x);
  const x = scaleLinear(extent(xs, mark === "bars" ? 0.6 : 0), [left, width - MARGIN.right]);
  if (mark === "dots") x.nice();
  const xTicks = x.ticks(Math.max(2, Math.floor(width / 100))).filter((tick) => !xName || Number.isInteger(tick));
  const barWidth = Math.max(1, Math.min(44, 0.72 * (x(1) - x(0))));

  const distance = ({ x: px, y: py }: Point, [mx, my]: [number, number]) =>
    Math.hypot(x(px) - mx, (y(py) - my) * (mark === "dots" ? 1 : 0.05));
  const near = pointer && all.reduce((a, b) => (distance(b.point, pointer) < distance(a.point, pointer) ? b : a));
  const follow = (event: PointerEvent) => {
    const box = event.currentTarget.getBoundingClientRect();
    setPointer([event.clientX - box.left, event.clientY - box.top]);
  };

  const shape = (points: readonly P[]) => {
    const at = (point: P) => `${x(point.x).toFixed(1)},${y(point.y).toFixed(1)}`;
    if (mark === "line" && points.length > 1) return `M${points.map(at).join("L")}`;
    return points.map((point) => `M${at(point)}${mark === "bars" ? `V${y(0)}` : "h0.01"}`).join("");
  };
  const pen = { line: 1.75, dots: all.length > 300 ? 4 : 8, bars: barWidth }[mark];
  const [least, greatest] = extent(all.map(({ point }) => point.y)).map(rounded);
  return (
    <div className="value-chart" ref={ref}>
      <svg
        height={HEIGHT}
        role="img"
        aria-label={`${yLabel} by ${xLabel}${all.length > 1 ? `, from ${least} to ${greatest}` : ""}`}
        className={onPick && "pickable"}
        onPointerMove={follow}
        onPointerLeave={() => setPointer(undefined)}
        onPointerUp={(event) => event.button === 0 && near && onPick?.(near.point)}
      >
        {y.ticks(5).map((tick) => (
          <g key={tick} transform={`translate(0,${y(tick)})`}>
            <line className={tick === 0 ? "zero" : undefined} x1={left} x2={width - MARGIN.right} />
            <text x={left - 8} dy="0.32em" textAnchor="end">
              {tickText(tick)}
            </text>
          </g>
        ))}
        {xTicks.map((tick) => (
          <text key={tick} x={x(tick)} y={bottom + 17} textAnchor="middle">
            {xName ? xName(tick)?.replace(/^(.{11}).{2,}$/u, "$1…") : tickText(tick)}
          </text>
        ))}
        <text className="title" x={(left + width - MARGIN.right) / 2} y={HEIGHT - 6} textAnchor="middle">
          {xLabel}
        </text>
        <text className="title" y={11}>
          {yLabel}
        </text>
        {series.map(({ name, hue, points }) => (
          <path
            key={name}
            className={mark}
            d={shape(points)}
            stroke={`var(--hue-${hue})`}
            strokeWidth={pen}
            opacity={highlight ? 0.5 : 1}
          />
        ))}
        {highlight && (
          <path
            className={mark}
            d={shape([highlight])}
            stroke={`var(--hue-${series[0]?.hue})`}
            strokeWidth={mark === "bars" ? pen : 11}
          />
        )}
        {limit && <line className="limit" x1={left} x2={width - MARGIN.right} y1={y(limit)} y2={y(limit)} />}
        {near && <circle cx={x(near.point.x)} cy={y(near.point.y)} r={4.5} stroke={`var(--hue-${near.hue})`} />}
      </svg>
      {near && (
        <div
          className="value-tip"
          style={{
            top: y(near.point.y),
            ...(x(near.point.x) > width / 2 ? { right: width - x(near.point.x) + 12 } : { left: x(near.point.x) + 12 }),
          }}
        >
          {near.point.name && <div className="truncate">{near.point.name}</div>}
          <div className="truncate">
            <span className="muted">{near.name}</span> <strong>{rounded(near.point.y)}</strong>
          </div>
          {!xName && (
            <div className="truncate">
              <span className="muted">{xLabel}</span> {rounded(near.point.x)}
            </div>
          )}
        </div>
      )}
    </div>
  );
}
