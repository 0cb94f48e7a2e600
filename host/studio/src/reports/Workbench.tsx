// The Report Workbench: the page that is written, beside its Connected Flows, its settings and its history.
import "./workbench.css";
import { Eye, PenLine } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { body, type Schemas, useProject } from "../api";
import { HistoryList } from "../documents";
import { Badge, Busy, Button, ErrorNotice, Notice, Page, Tabs, toast, toastError } from "../ui";
import { Actions } from "./Actions";
import { BatchDialog } from "./batch/BatchDialog";
import { isOfBatch } from "./batch/byCase";
import { connectionsOf, differ, draftOf } from "./draft/draft";
import { readReport, useLiveView } from "./draft/server";
import { DeskContext, useDesk, useDeskStore } from "./draft/store";
import { Toolbar } from "./editor/Toolbar";
import { useText } from "./editor/useText";
import { Writing } from "./editor/Writing";
import { StandingBadge, worstOf } from "./items/Standing";
import { OldRevision } from "./OldRevision";
import { Conflicts } from "./panels/Conflicts";
import { Connections } from "./panels/Connections";
import { LeftDrafts } from "./panels/LeftDrafts";
import { Problems } from "./panels/Problems";
import { Rename } from "./panels/Rename";
import { useRunning } from "./panels/running";
import { Settings } from "./panels/Settings";
import { SignOffs } from "./panels/SignOffs";
import { Preview } from "./print/Preview";
import { useReport } from "./useReport";

function DraftPreview() {
  const { view, draft, head } = useDesk(({ view, draft, head }) => ({ view, draft, head }));
  if (!view) return <Busy />;
  if (view.diagnostics.length > 0)
    return <Notice tone="warning">The preview waits until the problems are mended.</Notice>;
  return <Preview sheet={view.sheet} of={{ draft, head }} />;
}

function Desk() {
  const [project, store] = [useProject(), useDeskStore()];
  useLiveView(store);
  useText(store);
  const { running, run, runBatch } = useRunning(store);
  const [batchOf, setBatchOf] = useState<string>();
  const desk = useDesk(({ draft, base, head, view, viewError, editor, readOnly }) => ({
    key: draft.key,
    title: draft.about.title,
    isChanged: differ(draft, base),
    generation: head?.generation ?? 0,
    standing: worstOf(Object.values(view?.standings ?? {})),
    viewError,
    editor,
    readOnly,
  }));
  const [search, setSearch] = useSearchParams();
  const go = (change: Record<string, string | undefined>) => {
    const all = Object.entries({ ...Object.fromEntries(search), ...change });
    setSearch(
      all.filter((entry): entry is [string, string] => Boolean(entry[1])),
      { replace: true },
    );
  };
  const revisionRef = search.get("revision") ?? undefined;
  const isWriting = !search.has("preview") && !revisionRef;

  const start = async (keys: string[]) => {
    go({ tab: undefined, revision: undefined });
    const { draft, head } = store.getState();
    const batches = connectionsOf(draft).filter((it) => isOfBatch(it, head));
    const single = keys.filter((key) => !batches.some((it) => it.connectionKey === key));
    // A Batch needs its cases first.
    if (single.length > 0) await run(single);
    else setBatchOf(keys[0]);
  };
  const restore = async (old: string) => {
    const { document } = await body(readReport(project, desk.key, old));
    const { draft, base } = store.getState();
    if (differ(draft, base)) throw new Error("Save or discard your changes before you restore a revision.");
    store.setState({ draft: draftOf(document) });
    go({ revision: undefined });
    toast("That revision is back in the editor. Save to keep it.");
  };
  const tabs = [
    {
      key: "flows",
      label: "Connected Flows",
      content: <Connections running={running} onRun={(key) => start([key]).catch(toastError)} onBatch={setBatchOf} />,
    },
    {
      key: "settings",
      label: "Settings",
      content: (
        <div className="stack loose">
          <SignOffs />
          <Settings />
        </div>
      ),
    },
    {
      key: "history",
      label: "History",
      content: (
        <HistoryList
          kind="report"
          documentKey={desk.key}
          generation={desk.generation}
          shown={revisionRef}
          onShow={(revision) => go({ revision })}
          onRestore={desk.readOnly ? undefined : (old) => restore(old).catch(toastError)}
        />
      ),
    },
  ];
  return (
    <Page
      flush
      title={desk.title || desk.key}
      crumbs={[{ label: "Reports", to: project.href("reports") }]}
      status={
        <div className="row rp-status" role="status" aria-label="State of the Report">
          <StandingBadge standing={desk.standing} />
          <Badge tone={desk.isChanged ? "accent" : "neutral"}>
            {desk.readOnly ? "Read-only" : desk.isChanged ? "Unsaved changes" : "Saved"}
          </Badge>
        </div>
      }
      actions={
        <Actions revisionRef={revisionRef} isRunning={Object.values(running).some((it) => it.isBusy)} onRun={start} />
      }
    >
      <div className="rp-main">
        <div className="rp-bar">
          {isWriting && desk.editor && !desk.readOnly && <Toolbar editor={desk.editor} />}
          <span className="grow" />
          <Problems />
          <Button
            variant="ghost"
            icon={isWriting ? Eye : PenLine}
            onClick={() => go({ preview: isWriting ? "1" : undefined, revision: undefined })}
          >
            {isWriting ? "Preview" : "Write"}
          </Button>
        </div>
        <div className="rp-notices stack tight">
          <ErrorNotice error={desk.viewError} />
          <Conflicts />
          <LeftDrafts />
        </div>
        <div className="rp-desk" tabIndex={isWriting && !desk.readOnly ? undefined : 0}>
          <Writing hidden={!isWriting} />
          {revisionRef ? (
            <OldRevision reportKey={desk.key} revisionRef={revisionRef} onClose={() => go({ revision: undefined })} />
          ) : (
            !isWriting && <DraftPreview />
          )}
        </div>
      </div>
      <Tabs
        className="rp-side"
        label="Report"
        tabs={tabs}
        value={search.get("tab") ?? "flows"}
        onChange={(tab) => go({ tab })}
      />
      <Rename />
      {batchOf && (
        <BatchDialog
          connectionKey={batchOf}
          onRun={(cases) => runBatch(batchOf, cases)}
          onClose={() => setBatchOf(undefined)}
        />
      )}
    </Page>
  );
}

export function Workbench({ head, account }: { head: Schemas["ReportHead"]; account: string }) {
  return (
    <DeskContext value={useReport(head, account)}>
      <Desk />
    </DeskContext>
  );
}
