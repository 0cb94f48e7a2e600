// One app, with what its publisher can do to it.
import { Ellipsis, ExternalLink, Pencil, Trash2, Workflow } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { useProject } from "../api";
import { useListing } from "../documents";
import { Badge, FormDialog, IconButton, Loaded, Menu, MenuItem, Page } from "../ui";
import { AppBody } from "./AppBody";
import { PublishDialog } from "./PublishDialog";
import { type App, rereadApps, targetOf, useApp } from "./queries";

function Actions({ app }: { app: App }) {
  const project = useProject();
  const navigate = useNavigate();
  const [dialog, setDialog] = useState<"publish" | "remove">();
  const { surfaceKey } = app;
  const { flowKey } = targetOf(app);
  const close = () => setDialog(undefined);
  const remove = async () => {
    await project.api.DELETE("/apps/{surfaceKey}", { params: { path: { surfaceKey } } });
    await navigate(project.href("apps"));
    await rereadApps(project.id);
  };
  return (
    <>
      {app.formatKey === "pxflow_app" && (
        <Link className="button" to={project.href("apps", surfaceKey, "page")}>
          <ExternalLink />
          Open on its own
        </Link>
      )}
      <Menu trigger={<IconButton icon={Ellipsis} label="Actions" />}>
        <MenuItem icon={Workflow} onSelect={() => navigate(project.href("flows", flowKey))}>
          Open the Flow
        </MenuItem>
        {app.source.kind === "project" && (
          <MenuItem icon={Pencil} onSelect={() => setDialog("publish")}>
            Publish again, from the latest revision
          </MenuItem>
        )}
        <MenuItem danger icon={Trash2} onSelect={() => setDialog("remove")}>
          Remove
        </MenuItem>
      </Menu>
      {dialog === "publish" && <PublishDialog app={app} flowKey={flowKey} onClose={close} />}
      {dialog === "remove" && (
        <FormDialog danger title="Remove this app?" action="Remove" onSubmit={remove} onClose={close}>
          <p>Links to it stop working. Its Flow and its Runs are kept.</p>
        </FormDialog>
      )}
    </>
  );
}

function Behind({ app }: { app: App }) {
  const { flowKey, revisionRef } = targetOf(app);
  const head = useListing("flow").data?.find((flow) => flow.key === flowKey);
  return head && head.ref !== revisionRef && <Badge>The Flow has changed since</Badge>;
}

export function AppPage({ surfaceKey }: { surfaceKey: string }) {
  const project = useProject();
  const app = useApp(surfaceKey);
  return (
    <Page
      title={app.data?.title ?? surfaceKey}
      crumbs={[{ label: "Apps", to: project.href("apps") }]}
      status={app.data && <Behind app={app.data} />}
      actions={app.data && <Actions app={app.data} />}
    >
      <Loaded query={app}>{(app) => <AppBody app={app} />}</Loaded>
    </Page>
  );
}
