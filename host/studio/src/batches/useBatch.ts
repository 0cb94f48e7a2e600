// Follows one generation of a Batch, and changes its cases.
import { useEffect, useRef } from "react";
import { newCommandId, queryClient, type Schemas, useProject, useProjectMutation, useProjectQuery } from "../api";
import type { Standing } from "../runs";

export type Batch = Schemas["Batch"];
export type Counts = Schemas["Counts"];

/** A series reads every case, so that of a larger Batch waits for its end. */
export const MOST_CHARTED_LIVE = 5000;

export const paramsOf = <Query>({ batchKey, generation }: Batch, query?: Query) => ({
  path: { batchKey },
  query: { generation, ...query } as { generation: number } & Query,
});

export const unsuccessful = (counts: Counts) => counts.failed + counts.cancelled + counts.indeterminate;

export function standingOf(counts: Counts): Standing {
  if (counts.awaitingApproval > 0) return "approval";
  if (counts.unfinished > 0) return "running";
  return (["indeterminate", "failed", "cancelled"] as const).find((state) => counts[state] > 0) ?? "succeeded";
}

export function useBatch(batchKey: string, generation: number | undefined) {
  const { id } = useProject();
  const query = useProjectQuery(
    ["batch", batchKey, generation],
    ({ api }) => api.GET("/batches/{batchKey}", { params: { path: { batchKey }, query: { generation } } }),
    { refetchInterval: ({ state }) => (state.data?.counts.unfinished ? 700 : false) },
  );
  const counts = query.data?.counts;
  const isFirst = useRef(true);
  useEffect(() => {
    if (!counts) return;
    const isRunning = counts.unfinished > 0;
    const parts = isRunning && counts.cases > MOST_CHARTED_LIVE && !isFirst.current ? ["cases"] : ["cases", "series"];
    isFirst.current = false;
    // While it runs, a read that is under way may finish. The last must be of how it ended.
    for (const part of parts)
      queryClient.invalidateQueries({ queryKey: [id, part, batchKey] }, { cancelRefetch: !isRunning });
  }, [id, batchKey, counts]);
  return query;
}

/** With no keys, for all the cases that it safely can be. */
export function useCaseCommand(batch: Batch) {
  return useProjectMutation(
    ({ api }, { action, caseKeys }: { action: "retry" | "cancel"; caseKeys?: string[] }) =>
      api.POST(`/batches/{batchKey}/${action}`, {
        params: paramsOf(batch),
        body: { commandId: newCommandId(), caseKeys },
      }),
    // A case may have run again and ended as before, which leaves the counts as they were.
    ["batch", "batches", "cases"],
  );
}
