// Every generation of the Project's Batches, newest first.
import { Layers, Plus } from "lucide-react";
import { Link } from "react-router";
import { useProject } from "../api";
import { useListing } from "../documents";
import { StateBadge, useNewest } from "../runs";
import { type Column, Empty, Page, Table, Time } from "../ui";
import { Tally } from "./Tally";
import { type Batch, standingOf } from "./useBatch";

export function BatchList() {
  const { href } = useProject();
  const flows = useListing("flow").data;
  const { rows, older, meanwhile } = useNewest<Batch>(
    ["batches", "list"],
    ({ api }, last, limit) =>
      api.GET("/batches", { params: { query: { beforeMicros: last?.createdAtMicros, limit } } }),
    (batch) => batch.counts.unfinished > 0,
  );
  const columns: Column<Batch>[] = [
    {
      header: "Batch",
      cell: ({ batchKey, generation }) => (
        <>
          <Link to={`${href("batches", batchKey)}?generation=${generation}`}>{batchKey}</Link>
          {generation > 1 && <span className="muted small"> generation {generation}</span>}
        </>
      ),
    },
    { header: "Flow", cell: ({ flowKey }) => flows?.find(({ key }) => key === flowKey)?.label || flowKey },
    { header: "State", width: 150, cell: ({ counts }) => <StateBadge state={standingOf(counts)} /> },
    { header: "Succeeded", width: 240, cell: ({ counts }) => <Tally counts={counts} brief /> },
    { header: "Created", width: 180, cell: (batch) => <Time micros={batch.createdAtMicros} /> },
  ];
  const create = (
    <Link className="button primary" to="?new">
      <Plus /> New Batch
    </Link>
  );
  const empty = (
    <Empty icon={Layers} title="No Batches yet" action={create}>
      A Batch runs one Flow for each row of a spreadsheet, and finds the case that governs.
    </Empty>
  );
  const rowKey = (batch: Batch) => `${batch.generation} ${batch.batchKey}`;
  return (
    <Page title="Batches" actions={Boolean(rows?.length) && create}>
      {!rows ? (
        meanwhile
      ) : rows.length === 0 ? (
        empty
      ) : (
        <Table label="Batches" columns={columns} rows={rows} rowKey={rowKey} />
      )}
      {older}
    </Page>
  );
}
