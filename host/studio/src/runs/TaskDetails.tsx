// One Task: what it used, whether it came from the cache, and what it printed.
import { Link } from "react-router";
import { type Diagnostic, type Schemas, useProject } from "../api";
import { Facts } from "../ui";
import { byteSize, elapsed } from "../values";
import { Failure, Log } from "./Log";
import { StateBadge } from "./StateBadge";
import { type Progress, shortRef, type Task } from "./states";

/** A word for a column, and a sentence. */
export const reuses: Record<Schemas["Reuse"], [string, string]> = {
  reused: ["Reused", "An earlier Run computed the same"],
  new: ["Computed", "No earlier result had this code, these settings and these inputs"],
  refreshed: ["Refreshed", "The Run was asked to compute everything"],
  constant: ["Constant", "A constant needs no computing"],
  notDeterministic: ["Not kept", "It is declared as not deterministic"],
  effects: ["Not kept", "It acts on the world"],
  clock: ["Not kept", "It read the clock"],
  randomness: ["Not kept", "It drew random numbers with no seed of its own"],
  folder: ["Not kept", "It used files while it held a granted folder"],
  secret: ["Not kept", "It asked for a secret"],
  network: ["Not kept", "It used the network"],
  tooLarge: ["Not kept", "Its results are too large to keep"],
};

export function TaskProgress({ progress: { fraction, message, nodeKey } }: { progress: Progress }) {
  return (
    <div className="row">
      <progress className="run-progress" value={fraction} aria-label={`Progress of ${nodeKey}`} />
      <span className="numeric">{Math.round(100 * fraction)}%</span>
      <span className="muted truncate">{message}</span>
    </div>
  );
}

interface TaskDetailsProps {
  task: Task;
  /** The Run's. Those of other Nodes are left out. */
  diagnostics?: readonly Diagnostic[];
  progress?: Progress;
}

export function TaskDetails({ task, diagnostics = [], progress }: TaskDetailsProps) {
  const { href } = useProject();
  const [word, why] = task.reuse && task.state === "succeeded" ? reuses[task.reuse] : [];
  const facts = {
    State: <StateBadge state={task.state} />,
    Progress: progress && <TaskProgress progress={progress} />,
    Attempt: task.attempt > 1 && task.attempt,
    Computing: task.micros > 0 && elapsed(task.micros),
    Fuel: task.fuel > 0 && task.fuel.toLocaleString("en"),
    Memory: task.memoryBytes > 0 && byteSize(task.memoryBytes),
    Cache: word && (
      <>
        {word}. <span className="muted">{why}.</span>
      </>
    ),
    "Computed by": task.reusedFrom && <Link to={href("runs", task.reusedFrom)}>Run {shortRef(task.reusedFrom)}</Link>,
  };
  return (
    <div className="stack">
      <Facts facts={facts} />
      <Failure diagnostics={diagnostics.filter((fault) => fault.params.nodeKey === task.nodeKey)} />
      {task.log && <Log title="Log" text={task.log} />}
    </div>
  );
}
