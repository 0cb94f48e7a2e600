// The page of one Run. Its URL is all that it needs, so a reload shows the same.
import { Link } from "react-router";
import { useProject } from "../api";
import { Busy, Digest, ErrorNotice, Failed, Page, Time } from "../ui";
import { RunAgain } from "./RunAgain";
import { CancelButton, RunStatus, RunView, Took } from "./RunView";
import { Summary } from "./Summary";
import { createdAt, hasEnded, type Run, shortRef } from "./states";
import { useChoices } from "./useChoices";
import { useRevision, useRun } from "./useRun";

function Known({ run, error }: { run: Run; error: unknown }) {
  const { href } = useProject();
  const [search, choose] = useChoices();
  const document = useRevision(run.flowKey, run.flowRevisionRef).data;
  const { batch, report, approval } = run;
  const facts = {
    Flow: <Link to={`${href("flows", run.flowKey)}?run=${run.runRef}`}>{document?.label || run.flowKey}</Link>,
    Revision: <Digest value={run.flowRevisionRef} />,
    Created: <Time micros={createdAt(run)} />,
    [hasEnded(run.state) ? "Took" : "So far"]: <Took run={run} />,
    Batch: batch && (
      <Link to={`${href("batches", batch.batchKey)}?generation=${batch.generation}`}>{batch.batchKey}</Link>
    ),
    Case: batch?.caseKey,
    Report: report && <Link to={href("reports", report.reportKey)}>{report.reportKey}</Link>,
    "Approved by": approval?.approvedBy,
    Cache: run.refresh && "Not used",
    "Interrupted Attempts": run.interruptions?.length,
    Reference: <code className="run-ref">{run.runRef}</code>,
  };
  return (
    <Page
      title={`Run ${shortRef(run.runRef)}`}
      crumbs={[{ label: "Runs", to: href("runs") }]}
      status={<RunStatus run={run} />}
      actions={
        hasEnded(run.state) ? document && <RunAgain run={run} document={document} /> : <CancelButton run={run} />
      }
    >
      <div className="stack">
        <Summary facts={facts} />
        <ErrorNotice error={error} />
        <RunView run={run} tab={search.get("tab")} onTab={(tab) => choose("tab", tab)} />
      </div>
    </Page>
  );
}

export function RunPage({ runRef }: { runRef: string }) {
  const { href } = useProject();
  const { run, error, retry } = useRun(runRef);
  if (run) return <Known key={runRef} run={run} error={error} />;
  return (
    <Page title={`Run ${shortRef(runRef)}`} crumbs={[{ label: "Runs", to: href("runs") }]}>
      {error ? <Failed error={error} onRetry={() => retry()} /> : <Busy />}
    </Page>
  );
}
