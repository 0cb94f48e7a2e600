// Capabilities in plain words, and the dialogs that grant and revoke one.
import { FolderOpen, FolderPen, Globe, KeyRound } from "lucide-react";
import { useState } from "react";
import { type Schemas, useProject, useProjectQuery } from "../api";
import { Badge, Checkbox, Field, FormDialog, Input, Select } from "../ui";
import { change, Opens, useFields } from "./parts";

export type Grant = Schemas["Grant"];

const kinds = {
  "fs.read": { icon: FolderOpen, label: "Read a folder", means: "Reads the files of a folder that you choose" },
  "fs.write": {
    icon: FolderPen,
    label: "Write to a folder",
    means: "Changes and deletes files in a folder that you choose",
  },
  http: { icon: Globe, label: "Reach a host", means: "Can send all that it sees to this host" },
  secret: { icon: KeyRound, label: "Read a secret", means: "Reads a value that you give, such as an API key" },
};
type Kind = keyof typeof kinds;

function partsOf(capability: string) {
  const [kind, ...name] = capability.split(":");
  return { kind: kind as Kind, name: name.join(":") };
}

export const useGrants = () => useProjectQuery(["grants"], ({ api }) => api.GET("/grants"));

/** Finds what a package has been granted. It is undefined for someone who may not see the grants. */
export function useGrantOf(packageKey: string) {
  const grants = useGrants().data?.filter(({ to }) => to === packageKey || to === `package:${packageKey}`);
  return grants && ((capability: string) => grants.find((grant) => grant.capability === capability));
}

export function Capability({ capability, isGranted }: { capability: string; isGranted?: boolean }) {
  const { icon: Icon, means } = kinds[partsOf(capability).kind];
  return (
    <div className="row admin-named">
      <span className="admin-icon">
        <Icon />
      </span>
      <div className="grow">
        <code>{capability}</code>
        <p className="muted small">{means}</p>
      </div>
      {isGranted && <Badge tone="warning">Already granted</Badge>}
    </div>
  );
}

export function Binding({ grant }: { grant: Grant }) {
  if (grant.folder) return <code className="admin-long">{grant.folder}</code>;
  if (partsOf(grant.capability).kind === "secret") return <span className="muted">A hidden value</span>;
  return <span className="muted">{grant.allowPrivate ? "Private networks too" : "No private networks"}</span>;
}

/** With `asked`, only what the capability is bound to is left to choose. */
export function GrantDialog({ asked, onClose }: { asked?: Grant; onClose(): void }) {
  const { api } = useProject();
  const blank = { kind: "fs.read", name: "", holder: "package", key: "", folder: "", secret: "" };
  const [fields, bind] = useFields({ ...blank, ...(asked && partsOf(asked.capability)) });
  const [allowPrivate, setAllowPrivate] = useState(false);
  const { kind, name, holder, key, folder, secret } = fields;
  const binding = kind === "http" ? { allowPrivate } : kind === "secret" ? { secret } : { folder };
  const body = { capability: `${kind}:${name}`, to: asked?.to ?? `${holder}:${key}`, ...binding };
  return (
    <FormDialog
      title={asked ? `Grant ${asked.capability}` : "Grant a capability"}
      description={
        asked ? `To ${asked.to}, in this Project.` : "A Function or a package gets it only if it also declares it."
      }
      action="Grant"
      onSubmit={() => change(api.PUT("/grants", { body }), `Granted \`${body.capability}\``)}
      onClose={onClose}
    >
      {!asked && (
        <div className="admin-fields">
          <Field label="Capability">
            <Select {...bind("kind")}>
              {Object.entries(kinds).map(([kind, { label }]) => (
                <option key={kind} value={kind}>
                  {label}
                </option>
              ))}
            </Select>
          </Field>
          <Field label={kind === "http" ? "Host" : "Declared name"}>
            <Input required placeholder={kind === "http" ? "api.example.com" : "sections"} {...bind("name")} />
          </Field>
          <Field label="For">
            <Select {...bind("holder")}>
              <option value="package">A package</option>
              <option value="function">A Function</option>
            </Select>
          </Field>
          <Field label="Its key">
            <Input required {...bind("key")} />
          </Field>
        </div>
      )}
      {kind === "http" ? (
        <Checkbox
          label="The host may be on a private network"
          checked={allowPrivate}
          onChange={(event) => setAllowPrivate(event.target.checked)}
        />
      ) : kind === "secret" ? (
        <Field label="Value" hint="It is never shown again.">
          <Input required type="password" autoComplete="new-password" {...bind("secret")} />
        </Field>
      ) : (
        <Field label="Folder" hint="An absolute path on the machine that runs the calculations.">
          <Input required className="mono" {...bind("folder")} />
        </Field>
      )}
    </FormDialog>
  );
}

export function RevokeGrant({ grant }: { grant: Grant }) {
  const { api } = useProject();
  return (
    <Opens
      small
      aria-label={`Revoke ${grant.capability}`}
      dialog={(close) => (
        <FormDialog
          danger
          title={`Revoke ${grant.capability}?`}
          action="Revoke"
          onSubmit={() => change(api.POST("/grants/revoke", { body: grant }), `Revoked \`${grant.capability}\``)}
          onClose={close}
        >
          <p>
            New Runs of <code>{grant.to}</code> that need it will fail. Those that have started keep it.
          </p>
        </FormDialog>
      )}
    >
      Revoke
    </Opens>
  );
}
