// Reads one of a Run's inputs or results, or one page of it.
import { queryOptions } from "@tanstack/react-query";
import { body, isRefusal, type Project, type Schemas } from "../api";
import { hasRows, PAGE_ROWS, type Slot, slotKey } from "../values";

export type Side = "inputs" | "results";

export function readerOf(project: Project, runRef: string, side: Side, port: Slot) {
  const path = { runRef, portKey: slotKey(port) };
  const read = (query: { offset?: number; limit?: number }, signal: AbortSignal): Promise<Schemas["Page"]> =>
    body(project.api.GET(`/runs/{runRef}/${side}/{portKey}`, { params: { path, query }, signal }));
  const first = queryOptions({
    queryKey: [project.id, "value", runRef, side, path.portKey],
    queryFn: ({ signal }) =>
      read(hasRows(port) ? { limit: PAGE_ROWS } : {}, signal).catch((refusal) => {
        // A nullable list that is null has no pages, and an optional input may have been left out.
        if (isRefusal(refusal, "PX_TYPE_INCOMPATIBLE")) return read({}, signal);
        if (isRefusal(refusal, "PX_PORT_NOT_FOUND")) return null;
        throw refusal;
      }),
    staleTime: Infinity,
  });
  return { first, read };
}
