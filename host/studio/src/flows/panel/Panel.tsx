// The panel beside the canvas: details, running, problems and history.
import "./panel.css";
import { CircleCheck } from "lucide-react";
import { useLocation, useSearchParams } from "react-router";
import type { Diagnostic } from "../../api";
import { HistoryList } from "../../documents";
import { RunPanel } from "../../runs";
import { Badge, Button, Diagnostics, Empty, Tabs } from "../../ui";
import { useSight } from "../canvas/viewport";
import { useRevisionLink } from "../links";
import { placeOf } from "../model/types";
import { useRestore } from "../saving";
import { type PanelTab, useDraft, useEditor, useScreen } from "../state/editor";
import { Details } from "./Details";

function Running() {
  const [query, setQuery] = useSearchParams();
  const { state } = useLocation();
  const base = useDraft((draft) => draft.base);
  const isChanged = useDraft((draft) => draft.edits.length > 0);
  const show = (run: string) => setQuery({ ...Object.fromEntries(query), run }, { replace: true, state });
  const blocked = [
    query.has("package") && "Place it in a Flow of this Project to run it.",
    isChanged && "Save your changes to run them.",
    base.document.results.length === 0 && "The Flow needs a result before it can run.",
  ].find((reason) => reason !== false);
  return (
    <div className="side-section">
      <RunPanel
        document={base.document}
        revisionRef={base.revisionRef}
        runRef={query.get("run") ?? undefined}
        onRun={show}
        blocked={blocked}
        layout="stack"
      />
    </div>
  );
}

function Problems() {
  const editor = useEditor();
  const { reveal } = useSight();
  const { document, diagnostics } = useDraft((draft) => draft.view);
  if (diagnostics.length === 0)
    return (
      <Empty icon={CircleCheck} title="No problems">
        Every connection has been checked for its type and unit.
      </Empty>
    );
  const show = ({ path }: Diagnostic) => {
    const place = placeOf(document, path);
    return (
      place && (
        <Button small onClick={() => reveal(place.id).then(() => editor.show("details"))}>
          Show
        </Button>
      )
    );
  };
  return (
    <div className="side-section">
      <Diagnostics diagnostics={diagnostics} action={show} />
    </div>
  );
}

function History() {
  const { document, generation, revisionRef, isHead } = useDraft((draft) => draft.base);
  return (
    <div className="flow-history">
      <HistoryList
        kind="flow"
        documentKey={document.flowKey}
        generation={generation}
        shown={isHead ? undefined : revisionRef}
        onShow={useRevisionLink()}
        onRestore={useRestore()}
      />
    </div>
  );
}

export function Panel() {
  const { screen } = useEditor();
  const problems = useDraft((draft) => draft.view.diagnostics.length);
  const tabs = [
    { key: "details", label: "Details", content: <Details /> },
    { key: "run", label: "Run", content: <Running /> },
    {
      key: "problems",
      label: <>Problems{problems > 0 && <Badge tone="danger">{problems}</Badge>}</>,
      content: <Problems />,
    },
    { key: "history", label: "History", content: <History /> },
  ];
  return (
    <aside className="side-panel" aria-label="Flow" hidden={useScreen((state) => state.isPanelHidden)}>
      <Tabs
        label="Panel"
        tabs={tabs}
        value={useScreen((state) => state.tab)}
        onChange={(tab) => screen.setState({ tab: tab as PanelTab })}
      />
    </aside>
  );
}
