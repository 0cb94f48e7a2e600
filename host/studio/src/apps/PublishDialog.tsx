// Makes an app of one Flow revision, or moves an app to another.
import { useState } from "react";
import { useNavigate } from "react-router";
import { useProject } from "../api";
import { KEY_HINT, useListing } from "../documents";
import { Digest, Field, FormDialog, Input, Loaded, Notice, Select, Textarea, toast } from "../ui";
import { type App, rereadApps, useApps } from "./queries";

interface Props {
  /** Without one, the person chooses. */
  flowKey?: string;
  /** The head, if it is left out. */
  revisionRef?: string;
  /** The app to replace. */
  app?: App;
  onClose(): void;
}

export function PublishDialog({ flowKey, revisionRef, app, onClose }: Props) {
  const project = useProject();
  const navigate = useNavigate();
  const flows = useListing("flow");
  const [typed, setTyped] = useState({
    flowKey,
    key: app?.surfaceKey,
    title: app?.title,
    description: app?.description,
  });
  // Each field follows the Flow until it is typed in.
  const flow = flows.data?.find((it) => it.key === (typed.flowKey ?? it.key));
  const surfaceKey = typed.key ?? flow?.key ?? "";
  const title = typed.title ?? (flow?.label || flow?.key || "");
  const description = typed.description ?? flow?.description ?? "";
  const pinned = revisionRef ?? flow?.ref;
  const replaced = useApps().data?.find((it) => !app && it.surfaceKey === surfaceKey);
  const type = (name: keyof typeof typed) => (event: { target: { value: string } }) =>
    setTyped({ ...typed, [name]: event.target.value });
  const publish = async () => {
    const streamlitModule = app?.entry.kind === "pythonModule" ? app.entry.module : undefined;
    const body = { surfaceKey, flowKey: flow?.key ?? "", revisionRef: pinned, title, description, streamlitModule };
    await project.api.POST("/apps", { body });
    await rereadApps(project.id);
    toast("Published the app");
    navigate(project.href("apps", surfaceKey));
  };
  return (
    <FormDialog
      title={app ? "Publish the app again" : "Publish as an app"}
      description="A form and its results, for people who need not see the Flow."
      action={replaced ? "Replace" : "Publish"}
      disabled={!flow}
      onSubmit={publish}
      onClose={onClose}
    >
      <Loaded query={flows}>
        {(all) =>
          pinned && flow ? (
            <>
              {!flowKey && (
                <Field label="Flow">
                  <Select value={flow.key} onChange={type("flowKey")}>
                    {all.map((it) => (
                      <option key={it.key} value={it.key}>
                        {it.label || it.key}
                      </option>
                    ))}
                  </Select>
                </Field>
              )}
              <Field label="Title">
                <Input required value={title} onChange={type("title")} />
              </Field>
              <Field label="Description">
                <Textarea value={description} onChange={type("description")} />
              </Field>
              {!app && (
                <Field label="Key" hint={KEY_HINT}>
                  <Input required className="mono" value={surfaceKey} onChange={type("key")} />
                </Field>
              )}
              {replaced && (
                <Notice tone="warning">This replaces the app “{replaced.title}”, which has that key.</Notice>
              )}
              <p className="muted">
                It runs revision <Digest value={pinned} /> of <code>{flow.key}</code>, whatever is edited later.
              </p>
            </>
          ) : (
            <Notice>An app needs a saved Flow. Make one first.</Notice>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
