// How the last Run of a connection is going, or why its results did not reach the Report.
import { Link } from "react-router";
import { useProject } from "../../api";
import { StateBadge } from "../../runs";
import { Button, Diagnostics, ErrorNotice, Notice, Prose, toastError } from "../../ui";
import type { Running } from "./running";

export function RunStatus({ running: { isBusy, run, error } }: { running: Running }) {
  const project = useProject();
  if (!run) return <ErrorNotice error={error} />;
  const { runRef, projection } = run;
  const faults = [...(run.diagnostics ?? []), ...(projection?.diagnostics ?? [])];
  const cancel = () => project.api.POST("/runs/{runRef}/cancel", { params: { path: { runRef } } }).catch(toastError);
  return (
    <div className="stack tight" role="status">
      <div className="row">
        <StateBadge state={run.state} awaitsApproval={run.awaitsApproval} />
        <Link className="grow small" to={project.href("runs", runRef)}>
          Open the Run
        </Link>
        {isBusy && (
          <Button small onClick={cancel}>
            Cancel
          </Button>
        )}
      </div>
      {projection?.state === "refused" && faults.length === 0 && (
        <Notice tone="warning">
          <Prose text={`${projection.detail}, so the results are as they were.`} />
        </Notice>
      )}
      <Diagnostics diagnostics={faults} />
    </div>
  );
}
