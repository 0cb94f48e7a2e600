// The Functions area: the list, or one Function.
import { useQuery } from "@tanstack/react-query";
import { SquareFunction } from "lucide-react";
import { useState } from "react";
import { useLocation, useNavigate, useParams } from "react-router";
import { body, learnAccount, type Project, useProject } from "../api";
import { ListPage, NewDialog, useTrail } from "../documents";
import { Loaded, Page } from "../ui";
import { branchWork, newWork, type Work } from "./work";

function FunctionList() {
  const project = useProject();
  const navigate = useNavigate();
  const [isCreating, setCreating] = useState(false);
  const create = (key: string, name: string) =>
    navigate(`${project.href("functions", key)}?${new URLSearchParams({ name })}`);
  return (
    <>
      <ListPage
        kind="function"
        noun="Function"
        icon={SquareFunction}
        onNew={() => setCreating(true)}
        purpose="A Function is a typed Python calculation that runs in a sandbox. Flows place it as a Node."
      />
      {isCreating && <NewDialog noun="Function" onCreate={create} onClose={() => setCreating(false)} />}
    </>
  );
}

/** `name` begins a new Function, `version` names a saved one, and `branch` copies it for one `node` of a `flow`. */
async function readWork({ api }: Project, functionKey: string, search: string): Promise<Work> {
  const { name, version, branch, flow = "", node = "" } = Object.fromEntries(new URLSearchParams(search));
  if (name !== undefined) return newWork(functionKey, name);
  const saved = await body(
    api.GET("/functions/{functionKey}", { params: { path: { functionKey }, query: { versionRef: version } } }),
  );
  return branch
    ? branchWork(saved, branch, { flowKey: flow, nodeKey: node })
    : { functionKey, saved, source: saved.source };
}

function OpenFunction({ functionKey }: { functionKey: string }) {
  const project = useProject();
  const { search } = useLocation();
  const trail = useTrail();
  const crumbs = trail.length > 0 ? trail : [{ label: "Functions", to: project.href("functions") }];
  const opening = useQuery({
    queryKey: ["opened function", project.id, functionKey, search],
    queryFn: () => Promise.all([readWork(project, functionKey, search), import("./FunctionEditor"), learnAccount()]),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    structuralSharing: false,
  });
  if (!opening.data)
    return (
      <Page title={functionKey} crumbs={crumbs}>
        <Loaded query={opening}>{() => null}</Loaded>
      </Page>
    );
  const [work, { default: FunctionEditor }] = opening.data;
  return <FunctionEditor key={opening.dataUpdatedAt} work={work} crumbs={crumbs} onSaved={opening.refetch} />;
}

export default function Functions() {
  const { key } = useParams();
  return key ? <OpenFunction functionKey={key} /> : <FunctionList />;
}
