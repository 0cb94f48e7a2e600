// Follows a Run as it changes, and reads the Flow that it runs.
import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { type Project, queryClient, Refusal, send, useProject, useProjectQuery } from "../api";
import { hasEnded, type Run } from "./states";

/** Server-sent events, through `fetch`, since an `EventSource` cannot send a token. */
async function* events(response: Response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const blocks = (rest + piece.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const lines of blocks.map((block) => block.split("\n"))) {
      const field = (name: string) => lines.find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1);
      const data = field("data");
      if (data) yield { kind: field("event")?.trim(), data: JSON.parse(data) };
    }
  }
}

const keyOf = (project: Project, runRef?: string) => [project.id, "run", runRef];

async function follow(project: Project, runRef: string, signal: AbortSignal): Promise<Run> {
  const response = await send(`${project.url}/runs/${encodeURIComponent(runRef)}/events`, { signal });
  for await (const { kind, data } of events(response)) {
    if (kind === "refused") throw new Refusal(data.diagnostics[0]?.retryable ? 503 : 422, data.diagnostics);
    if (hasEnded(data.state)) return data;
    queryClient.setQueryData(keyOf(project, runRef), data);
  }
  throw new Error("The connection to the server was lost.");
}

/** A browser has only six connections to a server for all of its tabs, so one that is hidden gives its stream up. */
async function followWhileSeen(project: Project, runRef: string, signal: AbortSignal): Promise<Run> {
  for (;;) {
    const stream = new AbortController();
    const changed = new Promise<undefined>((resolve) => {
      document.addEventListener("visibilitychange", () => resolve(undefined), { signal: stream.signal });
      signal.addEventListener("abort", () => resolve(undefined), { signal: stream.signal });
    });
    const ends = document.hidden ? [changed] : [changed, follow(project, runRef, stream.signal)];
    const run = await Promise.race(ends).finally(() => stream.abort());
    if (run) return run;
    signal.throwIfAborted();
  }
}

/** Waits a moment for a new Run, so that a quick one is shown as it ended, without a flash of its progress. */
export async function glimpse(project: Project, runRef: string): Promise<string> {
  const params = { path: { runRef }, query: { waitMs: 300, live: true, snapshot: false } };
  // It has started, whatever becomes of this.
  const answer = await project.api.GET("/runs/{runRef}", { params }).catch(() => undefined);
  queryClient.setQueryData(keyOf(project, runRef), answer?.data);
  return runRef;
}

/** All who follow one Run share one stream. It has no ResultSnapshot: results are read by the page. */
export function useRun(runRef: string | null | undefined) {
  const project = useProject();
  const query = useQuery({
    queryKey: keyOf(project, runRef ?? undefined),
    queryFn: runRef ? ({ signal }) => followWhileSeen(project, runRef, signal) : skipToken,
    // A Run outlives the connection, and even the server.
    retry: (_, error) => !(error instanceof Refusal) || [429, 503].includes(error.status),
    retryDelay: (failures) => Math.min(500 * 2 ** failures, 5000),
    staleTime: ({ state }) => (state.data && hasEnded(state.data.state) ? 30_000 : 0),
  });
  const error = query.error ?? (query.data ? null : query.failureReason);
  return { run: query.data, error, isPending: Boolean(runRef) && query.isPending, retry: query.refetch };
}

export function useRevision(flowKey: string, revisionRef: string) {
  return useProjectQuery(
    ["revision", flowKey, revisionRef],
    ({ api }) => api.GET("/flows/{flowKey}/revisions/{revisionRef}", { params: { path: { flowKey, revisionRef } } }),
    { staleTime: Infinity },
  );
}

/** In microseconds. It moves only while `isTicking`. */
export function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick((ticks) => ticks + 1), 250) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now() * 1000;
}
