// Runs a Report's connections, and follows each Run until its results have reached the Report or been refused.
import { useEffect, useRef, useState } from "react";
import { api, body, newCommandId, type Project, type Schemas, useProject } from "../../api";
import { refresh, save } from "../draft/server";
import type { DeskStore } from "../draft/store";

export interface Running {
  isBusy: boolean;
  run?: Schemas["Run"];
  /** Why no Run was started, or why it could not be followed. */
  error?: unknown;
}

async function start(project: Project, reportKey: string, revisionRef: string, connectionKey: string) {
  const commands = [{ kind: "RunReportFlowConnection" as const, connectionKey }];
  const change = { target: { scope: project.scope, reportKey, revisionRef }, commands };
  const applied = await body(api.POST("/v1/report-changes/apply", { body: { commandId: newCommandId(), change } }));
  return applied.runs[0];
}

const PAUSE_MS = 150;

async function readAgain(project: Project, { runRef }: Schemas["Run"]) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const query = { waitMs: 1000, snapshot: false };
  return body(project.api.GET("/runs/{runRef}", { params: { path: { runRef }, query } }));
}

export function useRunning(store: DeskStore) {
  const project = useProject();
  const [running, setRunning] = useState<Record<string, Running>>({});
  const isShown = useRef(true);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);
  const note = (key: string, state: Running) => setRunning((all) => ({ ...all, [key]: state }));
  const runOne = async (key: string, revisionRef: string) => {
    try {
      let run = await start(project, store.getState().draft.key, revisionRef, key);
      while (isShown.current && run?.projection?.state === "pending") {
        note(key, { isBusy: true, run });
        run = await readAgain(project, run);
      }
      await refresh(project, store);
      note(key, { isBusy: false, run });
    } catch (error) {
      note(key, { isBusy: false, error });
    }
  };
  /** It saves first, and throws only if that is refused. */
  const run = async (keys: string[]) => {
    const revisionRef = await save(project, store);
    for (const key of keys) {
      note(key, { isBusy: true });
      void runOne(key, revisionRef);
    }
  };
  return { running, run };
}
