// Shows what a plan will do, and applies it when the person agrees.
import { FormDialog } from "../ui";
import { type Plan, PlanDiff } from "./PlanDiff";

export function ReviewDialog({
  title,
  action,
  plan,
  onApply,
  onClose,
}: {
  title: string;
  action: string;
  plan: Plan;
  onApply(): Promise<unknown>;
  onClose(): void;
}) {
  const description = plan.sourceEdits?.length
    ? "This is written in Python, so saving also edits its source."
    : "All of this is saved together, or none of it. Earlier revisions are kept.";
  return (
    <FormDialog wide title={title} description={description} action={action} onSubmit={onApply} onClose={onClose}>
      <PlanDiff plan={plan} />
    </FormDialog>
  );
}
