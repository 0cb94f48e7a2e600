// An earlier revision of a Report, as it prints.
import { useQuery } from "@tanstack/react-query";
import { body, useProject } from "../api";
import { Button, Loaded, Notice } from "../ui";
import { draftOf } from "./draft/draft";
import { readReport, viewOf } from "./draft/server";
import { Preview } from "./print/Preview";

export function OldRevision({
  reportKey,
  revisionRef,
  onClose,
}: {
  reportKey: string;
  revisionRef: string;
  onClose(): void;
}) {
  const project = useProject();
  const revision = useQuery({
    queryKey: [project.id, "report revision", reportKey, revisionRef],
    queryFn: async () => {
      const head = await body(readReport(project, reportKey, revisionRef));
      const of = { head, draft: draftOf(head.document) };
      return { of, sheet: (await viewOf(project, of)).sheet };
    },
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <>
      <Notice
        tone="accent"
        actions={
          <Button small onClick={onClose}>
            Back to the latest
          </Button>
        }
      >
        This is an earlier revision.
      </Notice>
      <Loaded query={revision}>{(loaded) => <Preview {...loaded} />}</Loaded>
    </>
  );
}
