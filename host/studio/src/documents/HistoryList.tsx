// The revisions of a Flow or a Report, newest first.
import "./documents.css";
import { useInfiniteQuery } from "@tanstack/react-query";
import { RotateCcw } from "lucide-react";
import { body, type Project, useProject } from "../api";
import { Badge, Button, Digest, IconButton, Loaded, Time } from "../ui";

const PAGE = 30;
const ORIGINS: Record<string, string> = {
  sdk: "Python SDK",
  studio: "Studio",
  api: "API",
  aiAssisted: "AI assistant",
  system: "Automatic update",
};

export const originName = (provenance?: { origin: string } | null) => ORIGINS[provenance?.origin ?? ""];

export function readHistory(
  { api }: Project,
  kind: "flow" | "report",
  key: string,
  query: { before?: number; limit: number },
) {
  return kind === "flow"
    ? api.GET("/flows/{flowKey}/history", { params: { path: { flowKey: key }, query } })
    : api.GET("/reports/{reportKey}/history", { params: { path: { reportKey: key }, query } });
}

interface HistoryListProps {
  kind: "flow" | "report";
  documentKey: string;
  /** The head's. The list is read again when it changes. */
  generation: number;
  /** The revision on the screen, unless that is the head. */
  shown?: string;
  /** Is given nothing for the head. */
  onShow(revisionRef: string | undefined): void;
  onRestore?(revisionRef: string): void;
}

export function HistoryList({ kind, documentKey, generation, shown, onShow, onRestore }: HistoryListProps) {
  const project = useProject();
  const history = useInfiniteQuery({
    queryKey: [project.id, "history", kind, documentKey, generation],
    queryFn: ({ pageParam }) => body(readHistory(project, kind, documentKey, { before: pageParam, limit: PAGE })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page.length === PAGE ? page.at(-1)?.generation : undefined),
    select: (data) => data.pages.flat(),
  });
  return (
    <Loaded query={history}>
      {(revisions) => (
        <div className="stack">
          <ol className="plain-list" aria-label="Revisions">
            {revisions.map((revision, index) => (
              <li key={revision.generation} className="revision">
                <button
                  type="button"
                  aria-current={shown ? shown === revision.revisionRef : index === 0}
                  onClick={() => onShow(index === 0 ? undefined : revision.revisionRef)}
                >
                  <span className="row">
                    <strong>Revision {revision.generation + 1}</strong>
                    <span className="muted">
                      <Digest value={revision.revisionRef} />
                    </span>
                    {index === 0 && <Badge tone="success">Latest</Badge>}
                  </span>
                  <span className="muted small">
                    <Time micros={revision.savedAtMicros} /> ·{" "}
                    {[revision.savedBy, originName(revision.provenance)].filter(Boolean).join(" · ")}
                  </span>
                </button>
                {onRestore && revision.revisionRef !== revisions[0]?.revisionRef && (
                  <IconButton
                    icon={RotateCcw}
                    label={`Restore revision ${revision.generation + 1}`}
                    onClick={() => onRestore(revision.revisionRef)}
                  />
                )}
              </li>
            ))}
          </ol>
          {history.hasNextPage && (
            <Button busy={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
              Show older
            </Button>
          )}
        </div>
      )}
    </Loaded>
  );
}
