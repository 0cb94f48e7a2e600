// All that waits for a person: effects to approve, assistants' changes, and effects to reconcile.
import { CircleCheck } from "lucide-react";
import { Link } from "react-router";
import { body, type Project, type Schemas, useProjectQuery } from "../api";
import { type Column, count, Loaded, Table, Time } from "../ui";
import { ChangeTable } from "./Changes";
import { Nothing, Topic } from "./parts";

/** A Run, or a Batch whose cases are approved together. */
interface Work {
  name: string;
  page: string;
  flowKey: string;
  micros: number;
}

async function readWaiting({ api, href }: Project) {
  const [runs, batches, changes] = await Promise.all([
    body(api.GET("/waiting-runs")),
    body(api.GET("/batches")),
    body(api.GET("/change-approvals")),
  ]);
  const ofRun = ({ runRef, flowKey, ...run }: Schemas["RunSummary"]): Work => ({
    name: runRef,
    page: href("runs", runRef),
    flowKey,
    micros: run.endedAtMicros ?? run.createdAtMicros,
  });
  const ofBatch = ({ batchKey, flowKey, ...batch }: Schemas["Batch"]): Work => ({
    name: `Batch ${batchKey}, ${count(batch.counts.awaitingApproval, "case")}`,
    page: `${href("batches", batchKey)}?generation=${batch.generation}`,
    flowKey,
    micros: batch.createdAtMicros,
  });
  const effects = [...runs.forApproval.map(ofRun), ...batches.filter((it) => it.counts.awaitingApproval).map(ofBatch)];
  return { data: { effects, changes, doubts: runs.forReconciliation.map(ofRun) } };
}

export const useWaiting = () => useProjectQuery(["waiting"], readWaiting, { refetchInterval: 5_000 });

/** The decision is made on its own page, where its inputs and logs are. */
function WorkTable({ label, work, none }: { label: string; work: Work[]; none: string }) {
  if (work.length === 0) return <Nothing icon={CircleCheck}>{none}</Nothing>;
  const columns: Column<Work>[] = [
    { header: "Flow", width: "30%", cell: (it) => <strong>{it.flowKey}</strong> },
    { header: "Run", cell: (it) => <code className="muted">{it.name}</code> },
    { header: "Since", width: 190, cell: (it) => <Time micros={it.micros} /> },
    {
      header: "Actions",
      actions: true,
      width: 170,
      cell: (it) => (
        <Link className="button small" to={it.page} aria-label={`Review ${it.name}`}>
          Review
        </Link>
      ),
    },
  ];
  return <Table label={label} columns={columns} rows={work} rowKey={(it) => it.page} />;
}

export function Waiting() {
  return (
    <Loaded query={useWaiting()}>
      {({ effects, changes, doubts }) => (
        <div className="stack loose">
          <Topic title="Runs with effects" about="The policy holds them in the queue until someone approves them.">
            <WorkTable label="Runs with effects" work={effects} none="No Run waits for approval." />
          </Topic>
          <Topic title="Assistants' changes" about="An AI assistant has planned them, and may not apply them alone.">
            <ChangeTable changes={changes} />
          </Topic>
          <Topic
            title="Indeterminate Runs"
            about="They were cut short, and may or may not have acted. A reconciler finds out, and records it."
          >
            <WorkTable label="Indeterminate Runs" work={doubts} none="No effect is in doubt." />
          </Topic>
        </div>
      )}
    </Loaded>
  );
}
