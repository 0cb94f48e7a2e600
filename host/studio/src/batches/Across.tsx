// One result across a Batch's cases: the case that governs, and a chart of them all.
import { Link, useNavigate } from "react-router";
import { type Schemas, useProject, useProjectQuery } from "../api";
import { type FlowDocument, useChoices } from "../runs";
import { Badge, Card, count, Loaded, Select } from "../ui";
import {
  Chart,
  type Definitions,
  fieldsOf,
  hasRows,
  heading,
  isNumeric,
  itemOf,
  rounded,
  type Slot,
  slotKey,
  slotName,
  unitText,
} from "../values";
import { type Batch, MOST_CHARTED_LIVE, paramsOf } from "./useBatch";

const MOST_BARS = 120;
const EXTREMES: Record<Schemas["Extreme"], string> = { magnitude: "Furthest from zero", max: "Greatest", min: "Least" };

interface Measure {
  path: string;
  label: string;
  isUtilization: boolean;
}

/** Each number within a slot. */
function measuresOf(
  slot: Slot,
  definitions: Definitions,
  path: string,
  name: string,
  isUtilization = false,
): Measure[] {
  if (isNumeric(slot)) return [{ path, label: heading(slot, name), isUtilization }];
  if (hasRows(slot)) return measuresOf(itemOf(slot), definitions, path, name);
  if (slot.type.kind !== "record") return [];
  const isCheck = slot.type.recordKey === "check";
  return (fieldsOf(slot, definitions) ?? []).flatMap((field) => {
    const key = slotKey(field);
    return measuresOf(
      field,
      definitions,
      `${path}.${key}`,
      `${name}.${slotName(field)}`,
      isCheck && key === "utilization",
    );
  });
}

function Drawn({
  series,
  measure,
  along,
  cases,
}: {
  series: Schemas["Series"];
  measure: Measure;
  along?: Slot;
  cases: number;
}) {
  const { href } = useProject();
  const navigate = useNavigate();
  const { governing } = series;
  const points = series.points.flatMap((point) => {
    const x = along ? point.input : point.position + 1;
    return typeof x === "number" ? [{ x, y: point.value, name: point.caseKey, runRef: point.runRef }] : [];
  });
  if (!governing || points.length === 0) return <p className="muted">No case has this number yet.</p>;
  const isNamed = !along && cases <= MOST_BARS;
  return (
    <>
      <div className="row wrap batch-governing">
        <span className="muted">Governing case</span>
        <Link className="truncate" to={href("runs", governing.runRef)}>
          {governing.caseKey}
        </Link>
        <span className="muted">with</span>
        <strong title={String(governing.value)}>
          {rounded(governing.value)} <span className="value-unit">{unitText(governing.unit)}</span>
        </strong>
        {measure.isUtilization && governing.value > 1 && <Badge tone="danger">Fails its check</Badge>}
        {governing.missingCases > 0 && (
          <Badge tone="warning">{count(governing.missingCases, "case")} without a result might be worse</Badge>
        )}
      </div>
      <Chart
        series={[{ name: measure.label, hue: 1, points }]}
        xLabel={along ? heading(along) : "Case"}
        yLabel={measure.label}
        mark={isNamed ? "bars" : "dots"}
        xName={isNamed ? (x) => points.find((point) => point.x === x)?.name : undefined}
        limit={measure.isUtilization ? 1 : undefined}
        highlight={points.find((point) => point.runRef === governing.runRef)}
        onPick={(point) => navigate(href("runs", point.runRef))}
      />
      {series.points.length < series.total && (
        <p className="muted small">Of each stretch of cases, the least and the greatest are drawn.</p>
      )}
    </>
  );
}

export function Across({ batch, document }: { batch: Batch; document: FlowDocument }) {
  const [search, choose] = useChoices();
  const measures = document.results
    .filter((port) => batch.requestedResults.includes(port.portKey))
    .flatMap((port) => measuresOf(port, document.typeDefinitions, port.portKey, slotName(port)));
  const numbers = document.inputs.filter(isNumeric);
  const measure =
    measures.find(({ path }) => path === search.get("result")) ??
    measures.find((it) => it.isUtilization) ??
    measures[0];
  const along = numbers.find((port) => port.portKey === search.get("by"));
  const extreme = (["max", "min"] as const).find((it) => it === search.get("worst")) ?? "magnitude";
  const query = { result: measure?.path ?? "", extreme, against: along?.portKey } as const;
  const series = useProjectQuery(
    ["series", batch.batchKey, batch.generation, query],
    ({ api }, signal) => api.GET("/batches/{batchKey}/series", { params: paramsOf(batch, query), signal }),
    { enabled: Boolean(measure), staleTime: Infinity },
  );
  if (!measure) return null;
  const select = (name: string, label: string, value: string, options: [string, string][]) => (
    <Select aria-label={label} value={value} onChange={({ target }) => choose(name, target.value)}>
      {options.map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </Select>
  );
  const choices = (
    <div className="row batch-choices">
      {select(
        "result",
        "Result",
        measure.path,
        measures.map(({ path, label }) => [path, label]),
      )}
      <span className="muted">by</span>
      {select("by", "Horizontal axis", along?.portKey ?? "", [
        ["", "Case"],
        ...numbers.map((port): [string, string] => [port.portKey, heading(port)]),
      ])}
      {select("worst", "Which value governs", extreme, Object.entries(EXTREMES))}
    </div>
  );
  const { cases, unfinished } = batch.counts;
  return (
    <Card title="Across the cases" actions={choices}>
      <Loaded query={series}>{(data) => <Drawn series={data} measure={measure} along={along} cases={cases} />}</Loaded>
      {unfinished > 0 && cases > MOST_CHARTED_LIVE && (
        <p className="muted small">The chart is drawn again when the Batch ends.</p>
      )}
    </Card>
  );
}
