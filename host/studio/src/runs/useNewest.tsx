// A list that grows at its top: it is read again while it is shown, and older pages on request.
import { useInfiniteQuery } from "@tanstack/react-query";
import { body, type Project, useProject } from "../api";
import { Busy, Button, Failed } from "../ui";

const LIMIT = 50;

export function useNewest<Row>(
  key: readonly unknown[],
  read: (project: Project, last: Row | undefined, limit: number) => Promise<{ data?: Row[] }>,
  isMoving: (row: Row) => boolean,
) {
  const project = useProject();
  const query = useInfiniteQuery({
    queryKey: [project.id, ...key],
    queryFn: ({ pageParam }) => body(read(project, pageParam.last, LIMIT)),
    initialPageParam: {} as { last?: Row },
    getNextPageParam: (page) => (page.length < LIMIT ? undefined : { last: page.at(-1) }),
    refetchInterval: ({ state }) => (state.data?.pages[0]?.some(isMoving) ? 1000 : 5000),
  });
  const older = query.hasNextPage && (
    <div className="run-older">
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Show older
      </Button>
    </div>
  );
  const meanwhile = query.isError ? <Failed error={query.error} onRetry={() => query.refetch()} /> : <Busy />;
  return { rows: query.data?.pages.flat(), older, meanwhile };
}
