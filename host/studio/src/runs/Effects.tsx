// What a Run needs of a person: an approval before its effects, or a finding about one that was cut short.
import { useState } from "react";
import { body, type Schemas, useProjectMutation } from "../api";
import { Button, Field, FormDialog, Input, Notice, Select, Time, toastError } from "../ui";
import type { Run } from "./states";

export function ApprovalNotice({ what, onApprove, busy }: { what: string; onApprove(): void; busy: boolean }) {
  const approve = (
    <Button variant="primary" small busy={busy} onClick={onApprove}>
      Approve
    </Button>
  );
  return (
    <Notice tone="warning" actions={approve}>
      This {what} acts on the world, so it waits until someone approves it.
    </Notice>
  );
}

export function ReconcileDialog({
  runRef,
  nodeKey,
  onClose,
}: {
  runRef: string;
  nodeKey?: string | null;
  onClose(): void;
}) {
  const [outcome, setOutcome] = useState<Schemas["EffectOutcome"] | "">("");
  const [evidence, setEvidence] = useState(() => ({
    source: "",
    externalIdentifier: "",
    lookupTime: new Date().toISOString().replace(/\.\d+/, ""),
  }));
  const reconcile = useProjectMutation(
    ({ api }, outcome: Schemas["EffectOutcome"]) =>
      body(
        api.POST("/runs/{runRef}/reconcile", {
          params: { path: { runRef } },
          body: { nodeKey: nodeKey ?? undefined, outcome, evidence },
        }),
      ),
    ["run", "runs"],
  );
  const field = (name: keyof typeof evidence, label: string, hint: string) => (
    <Field label={label} hint={hint}>
      <Input
        required
        value={evidence[name]}
        onChange={({ target }) => setEvidence({ ...evidence, [name]: target.value })}
      />
    </Field>
  );
  return (
    <FormDialog
      title="Record what happened"
      description="Look the effect up where it would have happened. The finding is recorded once, under your name."
      action="Record"
      onSubmit={() => outcome && reconcile.mutateAsync(outcome)}
      onClose={onClose}
    >
      <Field label="Finding">
        <Select required value={outcome} onChange={({ target }) => setOutcome(target.value as typeof outcome)}>
          <option value="">Choose…</option>
          <option value="applied">It was applied</option>
          <option value="not-applied">It was not applied</option>
        </Select>
      </Field>
      {field("source", "Source", "The system that you asked, such as a supplier's portal.")}
      {field("externalIdentifier", "Identifier", "What that system calls the thing, such as an order's number.")}
      {field("lookupTime", "Time of the lookup", "With its offset from UTC.")}
    </FormDialog>
  );
}

function Doubtful({ runRef, effect: { nodeKey, reconciliation } }: { runRef: string; effect: Schemas["Attempt"] }) {
  const [isOpen, setOpen] = useState(false);
  const name = nodeKey ? <code>{nodeKey}</code> : "a Node";
  if (reconciliation) {
    const { outcome, evidence, reconciledBy, atMicros } = reconciliation;
    return (
      <Notice>
        The effect of {name} was <strong>{outcome === "applied" ? "applied" : "not applied"}</strong>, by{" "}
        {evidence.source} ({evidence.externalIdentifier}).
        <p className="muted">
          Recorded by {reconciledBy}, <Time micros={atMicros} />
        </p>
      </Notice>
    );
  }
  const record = (
    <Button small onClick={() => setOpen(true)}>
      Record what happened
    </Button>
  );
  return (
    <Notice tone="warning" actions={record}>
      Nobody has yet looked up whether the effect of {name} happened.
      {isOpen && <ReconcileDialog runRef={runRef} nodeKey={nodeKey} onClose={() => setOpen(false)} />}
    </Notice>
  );
}

export function Effects({ run }: { run: Run }) {
  const { runRef } = run;
  const approve = useProjectMutation(
    ({ api }) => api.POST("/runs/{runRef}/approve", { params: { path: { runRef } } }),
    ["runs"],
  );
  return (
    <>
      {run.awaitsApproval && run.state === "queued" && (
        <ApprovalNotice
          what="Run"
          busy={approve.isPending}
          onApprove={() => approve.mutate(undefined, { onError: toastError })}
        />
      )}
      {run.effects
        ?.filter((effect) => effect.state === "indeterminate")
        .map((effect) => (
          <Doubtful key={effect.attemptRef} runRef={runRef} effect={effect} />
        ))}
    </>
  );
}
