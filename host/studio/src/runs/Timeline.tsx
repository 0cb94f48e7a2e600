// A Run's Nodes: the state of each, when it ran, and what it used.
import { useState } from "react";
import { Card, count } from "../ui";
import { abbreviated, byteSize, elapsed, Grid, type GridColumn, widthFor } from "../values";
import { looks, type Standing, StateBadge } from "./StateBadge";
import { createdAt, endedAt, type FlowDocument, hasEnded, nodeStates, type Run, type Task } from "./states";
import { reuses, TaskDetails } from "./TaskDetails";
import { useNow } from "./useRun";

interface Row {
  key: string;
  state: Standing;
  task?: Task;
}

/** Those that have started, in that order, and then the rest. A constant is a value, and does no work. */
function rowsOf(run: Run, document: FlowDocument): Row[] {
  const started = nodeStates(run);
  const keys = [...document.nodes.map((node) => node.nodeKey), ...document.externalSubflows.map((it) => it.subflowKey)];
  const tasks = run.tasks.filter((task) => task.reuse !== "constant");
  return [
    ...tasks
      .sort((a, b) => (a.startedAtMicros ?? 0) - (b.startedAtMicros ?? 0))
      .map((task) => ({ key: task.nodeKey, state: task.state, task })),
    ...keys
      .filter((key) => !started.has(key))
      .map((key): Row => ({ key, state: hasEnded(run.state) ? "unrun" : "waiting" })),
  ];
}

export function Timeline({ run, document, narrow }: { run: Run; document: FlowDocument; narrow?: boolean }) {
  const [chosenKey, choose] = useState<string>();
  const now = useNow(!hasEnded(run.state));
  const rows = rowsOf(run, document);
  if (rows.length === 0) return <p className="muted">This Flow has no Nodes that compute.</p>;

  // The wait in the queue, or for an approval, can dwarf the work.
  const start = rows[0]?.task?.startedAtMicros ?? createdAt(run);
  const end = rows.reduce(
    (last, { task }) => Math.max(last, task?.endedAtMicros ?? task?.startedAtMicros ?? 0),
    endedAt(run) ?? now,
  );
  const share = (micros: number) => `${(100 * micros) / Math.max(1, end - start)}%`;
  const spanOf = (task?: Task) =>
    task?.startedAtMicros ? (task.endedAtMicros ?? end) - task.startedAtMicros : task?.micros;
  const progressOf = (key: string) => run.progress?.find((progress) => progress.nodeKey === key);
  const chosen = rows.find((row) => row.key === chosenKey) ?? rows.find((row) => row.task && row.state !== "succeeded");

  const name = ({ key, task, state }: Row) => (
    <span className="row run-node">
      {narrow && <StateBadge state={state} compact />}
      {task ? (
        <button
          type="button"
          className="truncate"
          title={key}
          aria-pressed={key === chosen?.key}
          onClick={() => choose(key)}
        >
          {key}
        </button>
      ) : (
        <span className="muted truncate">{key}</span>
      )}
    </span>
  );
  const bar = ({ key, task, state }: Row) => {
    if (!task?.startedAtMicros) return null;
    const [after, fraction] = [task.startedAtMicros - start, progressOf(key)?.fraction];
    return (
      <div className="run-track" title={`Began after ${elapsed(after)}`}>
        <span className="sr-only">Began after {elapsed(after)}</span>
        <i className={`tone-${looks[state].tone}`} style={{ left: share(after), width: share(spanOf(task) ?? 0) }} />
        {fraction !== undefined && <b>{Math.round(100 * fraction)}%</b>}
      </div>
    );
  };
  const figure = (header: string, of: (task: Task) => number | undefined, text: (amount: number) => string) => ({
    header,
    width: 88,
    grow: 0,
    numeric: true,
    cell: ({ task }: Row) => {
      const amount = task && of(task);
      return amount ? text(amount) : <span className="muted">–</span>;
    },
  });
  const cache = ({ task, state }: Row) => {
    const [word, why] = task?.reuse && state === "succeeded" ? reuses[task.reuse] : [];
    return (
      <span className={task?.reuse === "reused" ? "run-reused" : "muted"} title={why}>
        {word}
      </span>
    );
  };
  const nameWidth = Math.min(narrow ? 140 : 260, widthFor(rows.map((row) => row.key)) + (narrow ? 26 : 0));
  const columns: (GridColumn<Row> | false)[] = [
    { header: "Node", width: nameWidth, grow: 0, cell: name },
    !narrow && { header: "State", width: 128, grow: 0, cell: ({ state }) => <StateBadge state={state} /> },
    { header: rows[0]?.task ? `Timeline, ${elapsed(end - start)}` : "Timeline", width: narrow ? 70 : 200, cell: bar },
    figure("Elapsed", spanOf, elapsed),
    !narrow && figure("Fuel", (task) => task.fuel, abbreviated),
    !narrow && figure("Memory", (task) => task.memoryBytes, byteSize),
    !narrow && { header: "Cache", width: 96, grow: 0, cell: cache },
  ];
  const reused = rows.filter(({ task }) => task?.reuse === "reused").length;
  return (
    <div className="stack">
      <Grid
        label="Nodes"
        rows={rows}
        columns={columns.filter((it) => it !== false)}
        isCurrent={(row) => row.key === chosen?.key}
      />
      {reused > 0 && <p className="muted small">{count(reused, "Node")} came from the cache.</p>}
      {chosen?.task && (
        <Card title={chosen.key}>
          <TaskDetails task={chosen.task} progress={progressOf(chosen.key)} />
        </Card>
      )}
    </div>
  );
}
