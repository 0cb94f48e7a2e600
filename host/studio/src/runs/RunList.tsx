// The Project's Runs, newest first.
import { Play, SearchX } from "lucide-react";
import { Link } from "react-router";
import { type Schemas, useProject } from "../api";
import { useListing } from "../documents";
import { Checkbox, type Column, Empty, Page, Select, Table, Time } from "../ui";
import { elapsed } from "../values";
import { looks, StateBadge } from "./StateBadge";
import { hasEnded, type RunState, shortRef } from "./states";
import { useChoices } from "./useChoices";
import { useNewest } from "./useNewest";

type Row = Schemas["RunSummary"];

const STATES: RunState[] = ["queued", "running", "succeeded", "failed", "cancelled", "indeterminate"];

export function RunList() {
  const { href } = useProject();
  const [search, set] = useChoices();
  const flows = useListing("flow").data ?? [];
  const filter = {
    flowKey: search.get("flow") || undefined,
    state: STATES.find((state) => state === search.get("state")),
    withoutCases: !search.has("cases"),
  };
  const { rows, older, meanwhile } = useNewest<Row>(
    ["runs", "list", filter],
    ({ api }, last, limit) => api.GET("/runs", { params: { query: { ...filter, before: last?.runRef, limit } } }),
    (row) => !hasEnded(row.state),
  );
  const columns: Column<Row>[] = [
    {
      header: "Run",
      width: 130,
      cell: ({ runRef }) => (
        <Link className="mono" to={href("runs", runRef)}>
          {shortRef(runRef)}
        </Link>
      ),
    },
    { header: "Flow", cell: ({ flowKey }) => flows.find(({ key }) => key === flowKey)?.label || flowKey },
    {
      header: "State",
      width: 170,
      cell: (row) => <StateBadge state={row.state} awaitsApproval={row.awaitsApproval} />,
    },
    { header: "Created", width: 200, cell: (row) => <Time micros={row.createdAtMicros} /> },
    {
      header: "Took",
      width: 120,
      numeric: true,
      cell: (row) => (row.endedAtMicros ? elapsed(row.endedAtMicros - row.createdAtMicros) : ""),
    },
  ];
  const filters = (
    <div className="row run-filters">
      <Checkbox
        label="Cases of Batches"
        checked={!filter.withoutCases}
        onChange={({ target }) => set("cases", target.checked ? "yes" : "")}
      />
      <Select aria-label="Flow" value={filter.flowKey ?? ""} onChange={({ target }) => set("flow", target.value)}>
        <option value="">All Flows</option>
        {flows.map(({ key, label }) => (
          <option key={key} value={key}>
            {label || key}
          </option>
        ))}
      </Select>
      <Select aria-label="State" value={filter.state ?? ""} onChange={({ target }) => set("state", target.value)}>
        <option value="">All states</option>
        {STATES.map((state) => (
          <option key={state} value={state}>
            {looks[state].word}
          </option>
        ))}
      </Select>
    </div>
  );
  const toFlows = (
    <Link className="button" to={href("flows")}>
      Go to Flows
    </Link>
  );
  const empty =
    filter.flowKey || filter.state ? (
      <Empty icon={SearchX} title="No Run matches" />
    ) : (
      <Empty icon={Play} title="No Runs yet" action={toFlows}>
        Each time that a Flow runs, from here or from a script, its inputs, results and logs are kept.
      </Empty>
    );
  return (
    <Page title="Runs" actions={filters}>
      {!rows ? (
        meanwhile
      ) : rows.length === 0 ? (
        empty
      ) : (
        <Table label="Runs" columns={columns} rows={rows} rowKey={(row) => row.runRef} />
      )}
      {older}
    </Page>
  );
}
