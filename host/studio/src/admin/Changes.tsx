// Assistants' changes that wait, and a person's decision on one.
import { CircleCheck } from "lucide-react";
import { type Schemas, useProject } from "../api";
import { PlanDiff } from "../documents";
import { type Column, Facts, FormDialog, Prose, Table, Time } from "../ui";
import { change, Nothing, Opens } from "./parts";

type Asked = Schemas["ApprovalRequest"];

function Decide({ asked, approves, onClose }: { asked: Asked; approves?: boolean; onClose(): void }) {
  const { api } = useProject();
  const which = { params: { path: { planDigest: asked.planDigest } } };
  const action = approves ? "Approve" : "Decline";
  const decide = () =>
    approves
      ? change(api.POST("/change-approvals/{planDigest}", which), "Approved the change")
      : change(api.DELETE("/change-approvals/{planDigest}", which), "Declined the change");
  const facts = {
    Change: <Prose text={asked.subject} />,
    "On behalf of": asked.requestedBy,
    "Why it waits": <Prose text={asked.reason} />,
  };
  return (
    <FormDialog
      wide={approves}
      danger={!approves}
      title={`${action} this change?`}
      description={approves ? "The assistant can then apply exactly this plan, and no other." : "Nothing is changed."}
      action={action}
      onSubmit={decide}
      onClose={onClose}
    >
      <Facts facts={facts} />
      {approves && <PlanDiff plan={asked.plan} />}
    </FormDialog>
  );
}

const columns: Column<Asked>[] = [
  {
    header: "Change",
    cell: (it) => (
      <div className="admin-named">
        <strong>
          <Prose text={it.subject} />
        </strong>
        <p className="muted small">
          <Prose text={it.reason} />
        </p>
      </div>
    ),
  },
  { header: "On behalf of", width: 190, cell: (it) => <span className="admin-long">{it.requestedBy}</span> },
  { header: "Since", width: 190, cell: (it) => <Time micros={it.requestedAtMicros} /> },
  {
    header: "Actions",
    actions: true,
    width: 170,
    cell: (it) => (
      <div className="row admin-actions">
        <Opens small variant="ghost" dialog={(close) => <Decide asked={it} onClose={close} />}>
          Decline
        </Opens>
        <Opens small dialog={(close) => <Decide approves asked={it} onClose={close} />}>
          Review
        </Opens>
      </div>
    ),
  },
];

export function ChangeTable({ changes }: { changes: Asked[] }) {
  if (changes.length === 0) return <Nothing icon={CircleCheck}>No change waits for approval.</Nothing>;
  return <Table label="Assistants' changes" columns={columns} rows={changes} rowKey={(it) => it.planDigest} />;
}
