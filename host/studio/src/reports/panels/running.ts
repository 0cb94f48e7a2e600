// Runs a Report's connections, and follows each Run or Batch until its results have reached the Report or been refused.
import { useEffect, useState } from "react";
import { api, body, newCommandId, type Project, type Schemas, useProject } from "../../api";
import { paramsOf } from "../../batches/useBatch";
import { hasEnded } from "../../runs";
import { refresh, save } from "../draft/server";
import type { DeskStore } from "../draft/store";

interface Work {
  run?: Schemas["Run"];
  batch?: Schemas["Batch"];
}

export interface Running extends Work {
  isBusy: boolean;
  /** Why nothing was started, or why it could not be followed. */
  error?: unknown;
}

const PAUSE_MS = 150;
const RECENT = 50;

async function start(project: Project, reportKey: string, revisionRef: string, command: Schemas["ReportCommand"]) {
  const change = { target: { scope: project.scope, reportKey, revisionRef }, commands: [command] };
  const applied = await body(api.POST("/v1/report-changes/apply", { body: { commandId: newCommandId(), change } }));
  return { run: applied.runs[0], batch: applied.batches[0] };
}

const isGoing = ({ run, batch }: Work) => run?.projection?.state === "pending" || Boolean(batch?.counts.unfinished);

const readRun = (project: Project, runRef: string, waitMs: number) =>
  body(project.api.GET("/runs/{runRef}", { params: { path: { runRef }, query: { waitMs, snapshot: false } } }));

async function readAgain(project: Project, { run, batch }: Work): Promise<Work> {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const waitMs = 1000;
  return {
    run: run && (await readRun(project, run.runRef, waitMs)),
    batch: batch && (await body(project.api.GET("/batches/{batchKey}", { params: paramsOf(batch, { waitMs }) }))),
  };
}

/** What is going for the Report's Flows, whoever started it. Of each kind, the newest is first. */
async function findGoing(project: Project, { flowConnections }: Schemas["ReportDocument"]): Promise<Work[]> {
  const runsOf = async (flowKey: string) => {
    const query = { flowKey, withoutCases: true, limit: RECENT };
    const going = (await body(project.api.GET("/runs", { params: { query } }))).filter((it) => !hasEnded(it.state));
    return Promise.all(going.map(async ({ runRef }) => ({ run: await readRun(project, runRef, 0) })));
  };
  const flows = [...new Set(flowConnections.map((it) => it.flowTarget.flowKey))];
  if (flows.length === 0) return [];
  const batches = body(project.api.GET("/batches", { params: { query: { limit: RECENT } } }));
  const [listed, ...runs] = await Promise.all([batches, ...flows.map(runsOf)]);
  return [...runs.flat(), ...listed.map((batch) => ({ batch })).filter(isGoing)];
}

export function useRunning(store: DeskStore) {
  const project = useProject();
  const [running, setRunning] = useState<Record<string, Running>>({});
  // For each connection, the one piece of work that is followed.
  const [followed] = useState(() => new Map<string, Promise<Work>>());
  const follow = async (key: string, started: Promise<Work>) => {
    followed.set(key, started);
    const isFollowed = () => followed.get(key) === started;
    const note = (state: Running) => isFollowed() && setRunning((all) => ({ ...all, [key]: state }));
    note({ isBusy: true });
    try {
      let work = await started;
      while (isFollowed() && isGoing(work)) {
        note({ isBusy: true, ...work });
        work = await readAgain(project, work);
      }
      if (isFollowed()) await refresh(project, store);
      note({ isBusy: false, ...work });
    } catch (error) {
      note({ isBusy: false, error });
    }
  };
  useEffect(() => {
    let isShown = true;
    const { head, draft } = store.getState();
    const takeUp = (work: Work) => {
      const origin = (work.run ?? work.batch)?.report;
      if (isShown && origin?.reportKey === draft.key && !followed.has(origin.connectionKey))
        void follow(origin.connectionKey, Promise.resolve(work));
    };
    // If they cannot be listed, their results still arrive as any other revision does.
    if (head)
      findGoing(project, head.document).then(
        (all) => all.forEach(takeUp),
        () => {},
      );
    return () => {
      isShown = false;
      followed.clear();
    };
  }, [project, store, followed]);

  const reportKey = store.getState().draft.key;
  /** It saves first, and throws only if that is refused. */
  const run = async (keys: string[]) => {
    const revisionRef = await save(project, store);
    for (const connectionKey of keys) {
      const command = { kind: "RunReportFlowConnection" as const, connectionKey };
      void follow(connectionKey, start(project, reportKey, revisionRef, command));
    }
  };
  /** It throws if the Batch is refused too, so that its cases can be mended. */
  const runBatch = async (connectionKey: string, cases: Schemas["ReportCase"][]) => {
    const batchKey = `${reportKey.slice(0, 48)} ${connectionKey.slice(0, 48)} ${newCommandId().slice(0, 8)}`;
    const command = { kind: "RunReportFlowBatch" as const, connectionKey, batchKey, cases };
    const work = await start(project, reportKey, await save(project, store), command);
    void follow(connectionKey, Promise.resolve(work));
  };
  return { running, run, runBatch };
}
