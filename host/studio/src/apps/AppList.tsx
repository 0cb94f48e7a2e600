// The Project's apps, as cards.
import "./apps.css";
import { AppWindow, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { useProject } from "../api";
import { Badge, Button, Digest, Empty, Loaded, Page } from "../ui";
import { PublishDialog } from "./PublishDialog";
import { type App, targetOf, useApps } from "./queries";

function AppCard({ app }: { app: App }) {
  const { flowKey, revisionRef } = targetOf(app);
  return (
    <Link className="card apps-card stack" to={useProject().href("apps", app.surfaceKey)}>
      <div className="row">
        <span className="apps-icon">
          <AppWindow />
        </span>
        <strong className="grow truncate">{app.title}</strong>
        {app.formatKey === "streamlit" && <Badge>Streamlit</Badge>}
      </div>
      <p className="muted">{app.description}</p>
      <span className="muted truncate">
        <code>{flowKey}</code> · <Digest value={revisionRef} />
      </span>
    </Link>
  );
}

export function AppList() {
  const apps = useApps();
  const [isPublishing, setPublishing] = useState(false);
  const publish = (
    <Button variant="primary" icon={Plus} onClick={() => setPublishing(true)}>
      Publish an app
    </Button>
  );
  const some = Boolean(apps.data?.length);
  return (
    <Page title="Apps" status={some && <Badge>{apps.data?.length}</Badge>} actions={some && publish}>
      <Loaded query={apps}>
        {(all) =>
          some ? (
            <div className="apps-grid">
              {all.map((app) => (
                <AppCard key={app.surfaceKey} app={app} />
              ))}
            </div>
          ) : (
            <Empty icon={AppWindow} title="No apps yet" action={publish}>
              An app is a form and its results for one revision of a Flow. Your colleagues use it without the canvas,
              and your later edits do not change it.
            </Empty>
          )
        }
      </Loaded>
      {isPublishing && <PublishDialog onClose={() => setPublishing(false)} />}
    </Page>
  );
}
