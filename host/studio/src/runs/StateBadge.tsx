// How each state looks. It always has a mark and a word, so that its colour is never needed.
import { Ban, Check, CircleDashed, CircleHelp, Hand, LoaderCircle, type LucideIcon, Minus, X } from "lucide-react";
import type { Tone } from "../ui";
import type { RunState } from "./states";

export type Standing = RunState | "approval" | "waiting" | "unrun";

export const looks: Record<Standing, { word: string; tone: Tone; icon: LucideIcon }> = {
  created: { word: "Created", tone: "neutral", icon: CircleDashed },
  validating: { word: "Validating", tone: "neutral", icon: CircleDashed },
  queued: { word: "Queued", tone: "neutral", icon: CircleDashed },
  waiting: { word: "Waiting", tone: "neutral", icon: CircleDashed },
  unrun: { word: "Not run", tone: "neutral", icon: Minus },
  approval: { word: "Awaits approval", tone: "warning", icon: Hand },
  running: { word: "Running", tone: "accent", icon: LoaderCircle },
  succeeded: { word: "Succeeded", tone: "success", icon: Check },
  failed: { word: "Failed", tone: "danger", icon: X },
  cancelled: { word: "Cancelled", tone: "neutral", icon: Ban },
  indeterminate: { word: "Indeterminate", tone: "warning", icon: CircleHelp },
};

interface StateBadgeProps {
  state: Standing;
  awaitsApproval?: boolean;
  /** Only the mark is seen. */
  compact?: boolean;
}

export function StateBadge({ state, awaitsApproval, compact }: StateBadgeProps) {
  const { word, tone, icon: Icon } = looks[awaitsApproval && state === "queued" ? "approval" : state];
  return (
    <span className={`badge tone-${tone}${compact ? " run-mark" : ""}`} title={compact ? word : undefined}>
      <Icon className={state === "running" ? "spin" : undefined} />
      <span className={compact ? "sr-only" : undefined}>{word}</span>
    </span>
  );
}
