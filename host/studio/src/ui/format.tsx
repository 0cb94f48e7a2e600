// Times, digests and counts, written the same way everywhere.

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

function ago(date: Date): string {
  const minutes = Math.floor((Date.now() - date.getTime()) / 60_000);
  if (minutes < 0 || minutes >= 24 * 60) return date.toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  if (minutes === 0) return "just now";
  return minutes < 60 ? relative.format(-minutes, "minute") : relative.format(-Math.floor(minutes / 60), "hour");
}

export function Time({ micros }: { micros: number }) {
  const date = new Date(micros / 1000);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {ago(date)}
    </time>
  );
}

export function Digest({ value }: { value: string }) {
  return <code title={value}>{value.replace(/^sha256:/, "").slice(0, 8)}</code>;
}

export const count = (n: number, one: string, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
