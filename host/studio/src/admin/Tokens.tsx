// An account's tokens: making one, whose secret is shown once, and revoking one.
import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { api, body, type Schemas } from "../api";
import { Badge, Button, type Column, Dialog, ErrorNotice, Field, Input, Loaded, Notice, Table } from "../ui";
import { change, Expiry, ExpiryField, expiryAfter, Nothing, useFields } from "./parts";

export function TokensDialog({ account, onClose }: { account: string; onClose(): void }) {
  const [{ label, days }, bind] = useFields({ label: "", days: "90" });
  const tokens = useQuery({
    queryKey: ["tokens", account],
    queryFn: () => body(api.GET("/v1/accounts/{account}/tokens", { params: { path: { account } } })),
  });
  const make = useMutation({
    mutationFn: () =>
      change(body(api.POST("/v1/tokens", { body: { account, label, expiresAtMicros: expiryAfter(days) } }))),
    // The secret leaves memory with the dialog.
    gcTime: 0,
  });
  const revoke = useMutation({
    mutationFn: (tokenRef: string) =>
      change(api.POST("/v1/accounts/{account}/tokens/{tokenRef}/revoke", { params: { path: { account, tokenRef } } })),
  });
  const columns: Column<Schemas["Token"]>[] = [
    { header: "Token", cell: (token) => token.label || <code>{token.tokenRef}</code> },
    { header: "Expires", width: 200, cell: (token) => <Expiry micros={token.expiresAtMicros} /> },
    {
      header: "Actions",
      actions: true,
      width: 100,
      cell: (token) =>
        token.isRevoked ? (
          <Badge>Revoked</Badge>
        ) : (
          <Button small onClick={() => revoke.mutate(token.tokenRef)}>
            Revoke
          </Button>
        ),
    },
  ];
  return (
    <Dialog
      wide
      title={`Tokens of ${account}`}
      description="A token signs in to this page, the SDK and the command line."
      footer={<Button onClick={onClose}>Done</Button>}
      onSubmit={() => make.mutate()}
      onClose={onClose}
    >
      <div className="admin-fields">
        <Field label="What it is for">
          <Input placeholder="Laptop" {...bind("label")} />
        </Field>
        <ExpiryField {...bind("days")} />
        <Button type="submit" variant="primary" className="admin-beside" busy={make.isPending}>
          Make a token
        </Button>
      </div>
      <ErrorNotice error={make.error ?? revoke.error} />
      {make.data && (
        <Notice tone="success">
          <Field label="The new token" hint="Copy it now. Only its digest is kept.">
            <Input
              readOnly
              autoFocus
              className="mono"
              value={make.data.secret ?? ""}
              onFocus={(event) => event.target.select()}
            />
          </Field>
        </Notice>
      )}
      <Loaded query={tokens}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Nothing icon={KeyRound}>It has no tokens.</Nothing>
          ) : (
            <Table label="Tokens" columns={columns} rows={tokens} rowKey={(token) => token.tokenRef} />
          )
        }
      </Loaded>
    </Dialog>
  );
}
