// The accounts of the whole installation.
import { useQuery } from "@tanstack/react-query";
import { Plus, Users } from "lucide-react";
import { useState } from "react";
import { allPages, api, body, type Schemas } from "../api";
import { Badge, Checkbox, type Column, Field, FormDialog, Input, Table } from "../ui";
import { change, Nothing, Opens, Permitted, Topic } from "./parts";
import { TokensDialog } from "./Tokens";

type Account = Schemas["Account"];

const flags = {
  isAdministrator: "Administers the whole installation",
  isEntitled: "Entitled to edit and run",
  isDisabled: "Disabled: its tokens and roles do nothing",
};

function AccountDialog({ account, onClose }: { account?: Account; onClose(): void }) {
  // Only what is changed is sent, so adding a name that exists takes nothing from it.
  const [changes, setChanges] = useState<Schemas["SetAccount"]>({ name: account?.name ?? "" });
  const shown = (Object.keys(flags) as (keyof typeof flags)[]).filter(
    (it) => it !== "isEntitled" || account?.isPersonal,
  );
  return (
    <FormDialog
      title={account?.name ?? "Add an account"}
      action={account ? "Save" : "Add account"}
      onSubmit={() => change(api.PUT("/v1/accounts", { body: changes }), "Saved the account")}
      onClose={onClose}
    >
      {!account && (
        <Field label="Name" hint="Such as an email address. Then give it a role and a token.">
          <Input
            required
            value={changes.name}
            onChange={(event) => setChanges({ ...changes, name: event.target.value })}
          />
        </Field>
      )}
      {shown.map((flag) => (
        <Checkbox
          key={flag}
          label={flags[flag]}
          checked={changes[flag] ?? account?.[flag] ?? false}
          onChange={(event) => setChanges({ ...changes, [flag]: event.target.checked })}
        />
      ))}
    </FormDialog>
  );
}

const columns: Column<Account>[] = [
  { header: "Account", cell: (it) => <strong className="admin-long">{it.name}</strong> },
  {
    header: "Standing",
    width: "36%",
    cell: (it) => (
      <div className="row wrap">
        {it.isDisabled ? <Badge tone="danger">Disabled</Badge> : <Badge tone="success">Enabled</Badge>}
        {it.isAdministrator && <Badge tone="accent">Administrator</Badge>}
        {it.isPersonal && <Badge>{it.isEntitled ? "Personal, entitled" : "Personal, not entitled"}</Badge>}
      </div>
    ),
  },
  {
    header: "Actions",
    actions: true,
    width: 160,
    cell: (it) => (
      <div className="row admin-actions">
        <Opens
          small
          aria-label={`Tokens of ${it.name}`}
          dialog={(close) => <TokensDialog account={it.name} onClose={close} />}
        >
          Tokens
        </Opens>
        <Opens small aria-label={`Edit ${it.name}`} dialog={(close) => <AccountDialog account={it} onClose={close} />}>
          Edit
        </Opens>
      </div>
    ),
  },
];

export function Accounts() {
  const read = (last: Account | undefined, limit: number) =>
    api.GET("/v1/accounts", { params: { query: { after: last?.name, limit } } });
  return (
    <Permitted query={useQuery({ queryKey: ["accounts"], queryFn: () => body(allPages(read)) })}>
      {(accounts) => (
        <Topic
          title="Accounts"
          about="For the whole installation. An account can do nothing until it has a role."
          actions={
            <Opens variant="primary" icon={Plus} dialog={(close) => <AccountDialog onClose={close} />}>
              Add an account
            </Opens>
          }
        >
          {accounts.length === 0 ? (
            <Nothing icon={Users}>There are no accounts. On your own machine you need none.</Nothing>
          ) : (
            <Table label="Accounts" columns={columns} rows={accounts} rowKey={(it) => it.name} />
          )}
        </Topic>
      )}
    </Permitted>
  );
}
