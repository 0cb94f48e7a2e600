// The Flows area: the list, or one Flow.
import { useQuery } from "@tanstack/react-query";
import { useParams, useSearchParams } from "react-router";
import { body, learnAccount, useProject } from "../api";
import { useTrail } from "../documents";
import { Loaded, Page } from "../ui";
import { FlowList } from "./FlowList";
import { readView } from "./state/server";

function OpenFlow({ flowKey, revisionRef, release }: { flowKey: string; revisionRef?: string; release?: string }) {
  const project = useProject();
  const crumbs = [{ label: "Flows", to: project.href("flows") }, ...useTrail()];
  // Read once: from then on the editor follows the head itself. Its code arrives meanwhile.
  const opening = useQuery({
    queryKey: ["opened flow", project.id, flowKey, revisionRef, release],
    queryFn: () =>
      Promise.all([
        body(readView(project, flowKey, { revisionRef, package: release })),
        import("./FlowEditor"),
        learnAccount(),
      ]),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    structuralSharing: false,
  });
  if (!opening.data)
    return (
      <Page title={flowKey} crumbs={crumbs}>
        <Loaded query={opening}>{() => null}</Loaded>
      </Page>
    );
  const [view, { default: FlowEditor }] = opening.data;
  return <FlowEditor opened={view} crumbs={crumbs} />;
}

export default function Flows() {
  const { key } = useParams();
  const [query] = useSearchParams();
  const [revisionRef, release] = [query.get("revision") ?? undefined, query.get("package") ?? undefined];
  return key ? (
    <OpenFlow key={`${key} ${revisionRef} ${release}`} flowKey={key} revisionRef={revisionRef} release={release} />
  ) : (
    <FlowList />
  );
}
