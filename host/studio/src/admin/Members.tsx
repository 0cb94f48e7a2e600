// Who has which role in the Project, or in its whole Workspace.
import { Plus, Users } from "lucide-react";
import { useState } from "react";
import { api, isRefusal, type Project, type Schemas, useProject, useProjectQuery } from "../api";
import { Badge, Checkbox, type Column, Field, FormDialog, Input, Select, Table } from "../ui";
import { change, Expiry, ExpiryField, expiryAfter, Nothing, Opens, Permitted, Topic, useFields } from "./parts";

type Assignment = Schemas["Assignment"];

const roles: Record<Schemas["Role"], string> = {
  viewer: "Reads Flows, Reports and Runs.",
  runner: "Also runs what is already saved.",
  editor: "Also edits Flows and Reports, and installs packages.",
  approver: "Reads, and approves Runs that have effects.",
  reconciler: "Reads, and records what became of an indeterminate effect.",
  admin: "Edits and approves, activates packages, grants and gives roles.",
};

/** An admin of the Project alone may not list the Workspace's roles. */
async function readRoles({ workspaceKey, projectKey }: Project) {
  const read = (projectKey?: string) => api.GET("/v1/roles", { params: { query: { workspaceKey, projectKey } } });
  const { data } = await read().catch((error) =>
    isRefusal(error, "PX_PERMISSION_DENIED") ? read(projectKey) : Promise.reject(error),
  );
  return { data: data?.filter((it) => (it.projectKey ?? projectKey) === projectKey) };
}

function GiveDialog({ onClose }: { onClose(): void }) {
  const { workspaceKey, projectKey, id } = useProject();
  const [{ account, where, days, ...fields }, bind] = useFields({
    account: "",
    role: "viewer",
    where: projectKey,
    days: "",
  });
  const role = fields.role as Schemas["Role"];
  const give = () => {
    const body = { account, role, workspaceKey, projectKey: where || undefined, expiresAtMicros: expiryAfter(days) };
    return change(api.PUT("/v1/roles", { body }), `\`${account}\` has the role`);
  };
  return (
    <FormDialog title="Give a role" action="Give role" onSubmit={give} onClose={onClose}>
      <Field label="Account" hint="The installation's administrator adds accounts.">
        <Input required {...bind("account")} />
      </Field>
      <Field label="Role" hint={roles[role]}>
        <Select {...bind("role")}>
          {Object.keys(roles).map((role) => (
            <option key={role}>{role}</option>
          ))}
        </Select>
      </Field>
      <div className="admin-fields">
        <Field label="Where">
          <Select {...bind("where")}>
            <option value={projectKey}>{id}</option>
            <option value="">All of {workspaceKey}</option>
          </Select>
        </Field>
        <ExpiryField {...bind("days")} />
      </div>
    </FormDialog>
  );
}

function TakeDialog({ held, onClose }: { held: Assignment; onClose(): void }) {
  const { account, workspaceKey } = held;
  const [wholly, setWholly] = useState(false);
  const take = () =>
    wholly
      ? api.DELETE("/v1/workspaces/{workspaceKey}/members/{account}", { params: { path: { workspaceKey, account } } })
      : api.POST("/v1/roles/take", { body: held });
  return (
    <FormDialog
      danger
      title={`Take the role ${held.role} from ${account}?`}
      description="It is gone at once, and their queued Runs fail if they needed it."
      action={wholly ? "Remove member" : "Take role"}
      onSubmit={() => change<unknown>(take(), wholly ? "Removed the member" : "Took the role back")}
      onClose={onClose}
    >
      <Checkbox
        label={`Remove them from ${workspaceKey}, with all their roles there`}
        checked={wholly}
        onChange={(event) => setWholly(event.target.checked)}
      />
    </FormDialog>
  );
}

const columns: Column<Assignment>[] = [
  { header: "Account", cell: (it) => <strong className="admin-long">{it.account}</strong> },
  {
    header: "Role",
    width: 140,
    cell: (it) => (
      <Badge tone={it.role === "admin" ? "accent" : "neutral"} title={roles[it.role]}>
        {it.role}
      </Badge>
    ),
  },
  { header: "Where", width: "22%", cell: (it) => (it.projectKey ? "This Project" : `All of ${it.workspaceKey}`) },
  { header: "Expires", width: 200, cell: (it) => <Expiry micros={it.expiresAtMicros} /> },
  {
    header: "Actions",
    actions: true,
    width: 110,
    cell: (it) => (
      <Opens
        small
        aria-label={`Take back ${it.role} from ${it.account}`}
        dialog={(close) => <TakeDialog held={it} onClose={close} />}
      >
        Take back
      </Opens>
    ),
  },
];

export function Members() {
  return (
    <Permitted query={useProjectQuery(["roles"], readRoles)}>
      {(held) => (
        <Topic
          title="Members"
          about="Administrators of the installation need no role, and are not listed."
          actions={
            <Opens variant="primary" icon={Plus} dialog={(close) => <GiveDialog onClose={close} />}>
              Give a role
            </Opens>
          }
        >
          {held.length === 0 ? (
            <Nothing icon={Users}>Nobody has a role here yet.</Nothing>
          ) : (
            <Table
              label="Members"
              columns={columns}
              rows={held}
              rowKey={(it) => `${it.account} ${it.role} ${it.projectKey}`}
            />
          )}
        </Topic>
      )}
    </Permitted>
  );
}
