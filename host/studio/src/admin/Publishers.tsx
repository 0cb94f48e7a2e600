// The keys whose signatures the whole installation accepts.
import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas, send } from "../api";
import { Badge, type Column, FormDialog, Loaded, Notice, Table } from "../ui";
import { FileDrop } from "../values";
import { change, Nothing, Opens, Topic } from "./parts";

type Key = Schemas["TrustedKey"];

function TrustDialog({ onClose }: { onClose(): void }) {
  const [file, setFile] = useState<File>();
  return (
    <FormDialog
      title="Trust a publisher's key"
      description="Every Project will accept what it signs, in that publisher's name."
      action="Trust"
      disabled={!file}
      onSubmit={() => change(send("/v1/trust/keys", { method: "POST", body: file }), "The key is trusted")}
      onClose={onClose}
    >
      <FileDrop
        aria-label="Public key file"
        placeholder="Choose the publisher's .pub file"
        chosen={file?.name}
        onFile={setFile}
      />
    </FormDialog>
  );
}

function RevokeDialog({ publisher, keyId, onClose }: Key & { onClose(): void }) {
  const revoke = () => api.POST("/v1/trust/revocations", { params: { query: { revoke: keyId } } });
  return (
    <FormDialog
      danger
      title={`Revoke this key of ${publisher}?`}
      action="Revoke"
      onSubmit={() => change(revoke(), "The key is revoked")}
      onClose={onClose}
    >
      <Notice tone="danger">No Run in any Project will use a release that it signed. This cannot be undone.</Notice>
    </FormDialog>
  );
}

const columns: Column<Key>[] = [
  { header: "Publisher", width: "20%", cell: (key) => <strong>{key.publisher}</strong> },
  { header: "Key", cell: (key) => <code className="admin-long muted">{key.keyId}</code> },
  {
    header: "State",
    width: 110,
    cell: (key) => (key.isRevoked ? <Badge tone="danger">Revoked</Badge> : <Badge tone="success">Trusted</Badge>),
  },
  {
    header: "Actions",
    actions: true,
    width: 96,
    cell: (key) =>
      !key.isRevoked && (
        <Opens
          small
          aria-label={`Revoke the key of ${key.publisher}`}
          dialog={(close) => <RevokeDialog {...key} onClose={close} />}
        >
          Revoke
        </Opens>
      ),
  },
];

export function Publishers() {
  const keys = useQuery({ queryKey: ["trusted-keys"], queryFn: () => body(api.GET("/v1/trust/keys")) });
  return (
    <Topic
      title="Trusted publishers"
      about="For the whole installation. A signed package installs only if its key is here."
      actions={
        <Opens variant="primary" icon={Plus} dialog={(close) => <TrustDialog onClose={close} />}>
          Trust a key
        </Opens>
      }
    >
      <Loaded query={keys}>
        {(keys) =>
          keys.length === 0 ? (
            <Nothing icon={KeyRound}>No key is trusted yet.</Nothing>
          ) : (
            <Table label="Trusted publishers" columns={columns} rows={keys} rowKey={(key) => key.keyId} />
          )
        }
      </Loaded>
    </Topic>
  );
}
