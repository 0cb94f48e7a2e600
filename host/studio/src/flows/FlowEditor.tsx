// The screen on which one Flow is edited and run.
import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useMemo, useState } from "react";
import { useLocation, useSearchParams } from "react-router";
import { useProject } from "../api";
import type { Crumb } from "../documents";
import { nodeStates, useRun } from "../runs";
import { Page } from "../ui";
import { Banner } from "./Banner";
import { Canvas } from "./canvas/Canvas";
import { Actions, Status } from "./Header";
import type { FlowView } from "./model/types";
import { Panel } from "./panel/Panel";
import { createEditor, EditorContext, useDraft, useScreen } from "./state/editor";
import { RunContext } from "./state/run";

function LiveRun({ children }: { children: ReactNode }) {
  const { run } = useRun(useSearchParams()[0].get("run") ?? undefined);
  return <RunContext value={useMemo(() => ({ run, states: run && nodeStates(run) }), [run])}>{children}</RunContext>;
}

const OpenDialog = () => useScreen((state) => state.dialog);

function Screen({ crumbs }: { crumbs: Crumb[] }) {
  const title = useDraft(({ view }) => view.document.label || view.document.flowKey);
  return (
    <Page flush title={title} crumbs={crumbs} status={<Status />} actions={<Actions />}>
      <div className="stage">
        <Banner />
        <Canvas />
      </div>
      <Panel />
      <OpenDialog />
    </Page>
  );
}

export default function FlowEditor({ opened, crumbs }: { opened: FlowView; crumbs: Crumb[] }) {
  const project = useProject();
  const { state, search } = useLocation();
  const [editor] = useState(() =>
    createEditor(project, opened, new URLSearchParams(search).has("run") ? "run" : (state?.tab ?? "details")),
  );
  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <LiveRun>
          <Screen crumbs={crumbs} />
        </LiveRun>
      </ReactFlowProvider>
    </EditorContext>
  );
}
