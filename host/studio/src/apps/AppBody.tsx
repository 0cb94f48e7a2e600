// What an app shows: its form and results, or where its Streamlit page is. No app's code ever runs here.
import "./apps.css";
import { useSearchParams } from "react-router";
import { useProjectQuery } from "../api";
import { RunPanel } from "../runs";
import { Card, Digest, Facts, Loaded, Notice } from "../ui";
import { type App, targetOf } from "./queries";

function Form({ app }: { app: App }) {
  const { flowKey, revisionRef } = targetOf(app);
  const [search, setSearch] = useSearchParams();
  const flow = useProjectQuery(
    ["app-flow", flowKey, revisionRef],
    ({ api }) => api.GET("/flows/{flowKey}/revisions/{revisionRef}", { params: { path: { flowKey, revisionRef } } }),
    { staleTime: Number.POSITIVE_INFINITY },
  );
  return (
    <Loaded query={flow}>
      {(document) => (
        <RunPanel
          layout="split"
          document={document}
          revisionRef={revisionRef}
          runRef={search.get("run") ?? undefined}
          onRun={(run) => setSearch({ run }, { replace: true })}
        />
      )}
    </Loaded>
  );
}

function Elsewhere({ app, module }: { app: App; module: string }) {
  const { flowKey, revisionRef } = targetOf(app);
  const { source } = app;
  const facts = {
    Module: <code>{module}</code>,
    From: source.kind === "package" ? `The package ${source.packageKey} ${source.packageVersion}` : "This Project",
    Flow: <code>{flowKey}</code>,
    Revision: <Digest value={revisionRef} />,
    Descriptor: <Digest value={app.descriptorDigest} />,
  };
  return (
    <>
      <Notice tone="accent">
        This is a Streamlit page, which its author hosts. It reaches the pinned Flow with{" "}
        <code className="prose-code">client.get_app("{app.surfaceKey}")</code>.
      </Notice>
      <Card title="Streamlit page">
        <Facts facts={facts} />
      </Card>
    </>
  );
}

export function AppBody({ app }: { app: App }) {
  return (
    <div className="stack loose">
      {app.description && <p className="apps-description muted">{app.description}</p>}
      {app.entry.kind === "pythonModule" ? (
        <Elsewhere app={app} module={app.entry.module} />
      ) : (
        <Form key={targetOf(app).revisionRef} app={app} />
      )}
    </div>
  );
}
