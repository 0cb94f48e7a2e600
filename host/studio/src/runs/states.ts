// What a Run's record says of it, and of each of its Nodes.
import type { Schemas } from "../api";

export type Run = Schemas["Run"];
export type Task = Schemas["Task"];
export type FlowDocument = Schemas["FlowDocument"];
export type RunState = Schemas["RunState"];
export type Progress = Schemas["NodeProgress"];

export const hasEnded = (state: RunState) => ["succeeded", "failed", "cancelled", "indeterminate"].includes(state);

/** An effect that may have happened needs a person more than a plain failure does. */
const WORST_FIRST: RunState[] = ["indeterminate", "failed", "cancelled", "running", "succeeded"];

export interface NodeState {
  state: RunState;
  tasks: Task[];
  progress?: Progress;
}

/** By the key of each Node or Subflow that has started. A Subflow has the state of its worst Task. */
export function nodeStates(run: Run | undefined): Map<string, NodeState> {
  const states = new Map<string, NodeState>();
  const owner = (path: string) => path.split(".")[0] ?? path;
  for (const task of run?.tasks ?? []) {
    const node = states.get(owner(task.nodeKey)) ?? { state: task.state, tasks: [] };
    if (WORST_FIRST.indexOf(task.state) < WORST_FIRST.indexOf(node.state)) node.state = task.state;
    node.tasks.push(task);
    states.set(owner(task.nodeKey), node);
  }
  for (const progress of run?.progress ?? []) {
    const node = states.get(owner(progress.nodeKey));
    if (node) node.progress = progress;
  }
  return states;
}

export const createdAt = (run: Run) => run.history[0]?.atMicros ?? 0;
export const endedAt = (run: Run) => (hasEnded(run.state) ? run.history.at(-1)?.atMicros : undefined);

/** A reference begins with its time, so it is the end that tells Runs apart. */
export const shortRef = (runRef: string) => runRef.slice(-8);
