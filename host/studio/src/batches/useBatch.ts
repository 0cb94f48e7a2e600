// Follows one generation of a Batch, and changes its cases.
import { useEffect } from "react";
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
  const { data, dataUpdatedAt } = query;
  const counts = data?.counts;
  // While it runs, a read that is under way may finish. The last must be of how it ended.
  const cancelRefetch = !counts?.unfinished;
  useEffect(() => {
    if (dataUpdatedAt) queryClient.invalidateQueries({ queryKey: [id, "cases", batchKey] }, { cancelRefetch });
  }, [id, batchKey, dataUpdatedAt, cancelRefetch]);
  useEffect(() => {
    if (counts && (cancelRefetch || counts.cases <= MOST_CHARTED_LIVE))
      queryClient.invalidateQueries({ queryKey: [id, "series", batchKey] }, { cancelRefetch });
  }, [id, batchKey, counts, cancelRefetch]);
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
    ["batch", "batches"],
  );
}
