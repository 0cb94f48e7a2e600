// The body of a Run: why it did not succeed or what it waits for, and its results, Nodes, logs and inputs.
import { CircleStop } from "lucide-react";
import { useProjectMutation } from "../api";
import { Badge, Button, Loaded, Tabs, toastError } from "../ui";
import { elapsed } from "../values";
import { Effects } from "./Effects";
import { Failure, Log } from "./Log";
import { RunChecks, RunInputs, RunResults } from "./RunValues";
import { StateBadge } from "./StateBadge";
import { createdAt, endedAt, hasEnded, type Run } from "./states";
import { Timeline } from "./Timeline";
import { useNow, useRevision } from "./useRun";

export function CancelButton({ run: { runRef, state }, small }: { run: Run; small?: boolean }) {
  const cancel = useProjectMutation(
    ({ api }) => api.POST("/runs/{runRef}/cancel", { params: { path: { runRef } } }),
    ["runs"],
  );
  if (hasEnded(state)) return null;
  return (
    <Button
      icon={CircleStop}
      small={small}
      busy={cancel.isPending}
      onClick={() => cancel.mutate(undefined, { onError: toastError })}
    >
      Cancel
    </Button>
  );
}

export function RunStatus({ run }: { run: Run }) {
  const document = useRevision(run.flowKey, run.flowRevisionRef).data;
  return (
    <span role="status" className="row run-status">
      <StateBadge state={run.state} awaitsApproval={run.awaitsApproval} />
      {document && <RunChecks run={run} document={document} />}
    </span>
  );
}

export function Took({ run }: { run: Run }) {
  const now = useNow(!hasEnded(run.state));
  return elapsed((endedAt(run) ?? now) - createdAt(run));
}

interface RunViewProps {
  run: Run;
  /** Left out, it is the one that says most in the Run's state. */
  tab?: string | null;
  onTab(tab: string): void;
  results?: readonly string[];
  narrow?: boolean;
}

export function RunView({ run, tab, onTab, results, narrow }: RunViewProps) {
  const revision = useRevision(run.flowKey, run.flowRevisionRef);
  const printed = run.tasks.filter((task) => task.log);
  const hasResults = run.state === "succeeded";
  const noResults = hasEnded(run.state)
    ? "Only a Run that succeeds has results."
    : "The results will be here when it ends.";
  const logs = (
    <div className="stack">
      {printed.length === 0 && <p className="muted">No Node has printed anything.</p>}
      {printed.map((task) => (
        <Log
          key={task.nodeKey}
          title={task.nodeKey + (task.reusedFrom ? ", from an earlier Run" : "")}
          text={task.log ?? ""}
        />
      ))}
    </div>
  );
  return (
    <>
      <Failure diagnostics={run.diagnostics} />
      <Effects run={run} />
      <Loaded query={revision}>
        {(document) => {
          const tabs = [
            {
              key: "results",
              label: "Results",
              content: hasResults ? (
                <RunResults run={run} document={document} keys={results} />
              ) : (
                <p className="muted">{noResults}</p>
              ),
            },
            {
              key: "nodes",
              label: "Nodes",
              content: <Timeline key={run.runRef} run={run} document={document} narrow={narrow} />,
            },
            { key: "logs", label: <>Logs {printed.length > 0 && <Badge>{printed.length}</Badge>}</>, content: logs },
            { key: "inputs", label: "Inputs", content: <RunInputs run={run} document={document} /> },
          ];
          const chosen = tabs.find(({ key }) => key === tab)?.key ?? (hasResults ? "results" : "nodes");
          return <Tabs label="About the Run" tabs={tabs} value={chosen} onChange={onTab} />;
        }}
      </Loaded>
    </>
  );
}
