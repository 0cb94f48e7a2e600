// Says whether results are current, and if not, why not.
import { CircleCheck, CircleDashed, History } from "lucide-react";
import type { Schemas } from "../../api";
import { Badge, count } from "../../ui";

export type Standing = Schemas["Standing"];

const LOOKS = {
  stale: { tone: "warning", icon: History, word: "Stale" },
  missing: { tone: "neutral", icon: CircleDashed, word: "Missing" },
  incomplete: { tone: "warning", icon: CircleDashed, word: "Incomplete" },
  current: { tone: "success", icon: CircleCheck, word: "Current" },
} as const;

/** The one that most needs a Run. */
export function worstOf(standings: (Standing | undefined)[]): Standing | undefined {
  return Object.keys(LOOKS).flatMap((state) => standings.find((it) => it?.state === state) ?? [])[0];
}

export function reasonOf(standing?: Standing): string | undefined {
  if (standing?.state === "stale") return `Stale, since ${standing.why}.`;
  if (standing?.state === "incomplete") return `No result for ${count(standing.why.length, "case")}.`;
}

export function StandingBadge({ standing }: { standing?: Standing }) {
  if (!standing) return null;
  const { word, ...look } = LOOKS[standing.state];
  return (
    <Badge {...look} title={reasonOf(standing)}>
      {word}
    </Badge>
  );
}
