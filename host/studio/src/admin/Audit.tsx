// Who changed what, newest first, a page at a time.
import { ChevronLeft, ChevronRight, ScrollText } from "lucide-react";
import { useState } from "react";
import { api, type Schemas, useIdentity, useProjectQuery } from "../api";
import { Button, Checkbox, type Column, Table, Time } from "../ui";
import { Nothing, Permitted, Topic } from "./parts";

type Entry = Schemas["AuditEntry"];

const PAGE = 50;

const brief = (value: unknown) =>
  typeof value === "string" ? value.replace(/^sha256:(\w{8})\w+$/, "$1") : JSON.stringify(value);

/** `packageKey` reads as "package", and `expiresAtMicros` as "expires". */
const inWords = (name: string) =>
  name.replace(/(Key|Ref|AtMicros)$/, "").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

function Detail({ detail }: { detail: unknown }) {
  if (detail == null) return null;
  if (typeof detail !== "object" || Array.isArray(detail)) return <code>{brief(detail)}</code>;
  return (
    <div className="admin-detail small">
      {Object.entries(detail).map(([name, value]) => (
        <span key={name}>
          <span className="muted">{inWords(name)}</span>{" "}
          {name.endsWith("Micros") ? <Time micros={value} /> : brief(value)}
        </span>
      ))}
    </div>
  );
}

const place: Column<Entry> = { header: "Where", width: 170, cell: (it) => it.place || "Installation" };
const columns: Column<Entry>[] = [
  { header: "When", width: 170, cell: (it) => <Time micros={it.atMicros} /> },
  { header: "Who", width: 170, cell: (it) => <span className="admin-long">{it.principal}</span> },
  { header: "Action", width: 170, cell: (it) => <code>{it.action}</code> },
  { header: "Detail", cell: (it) => <Detail detail={it.detail} /> },
];

export function Audit() {
  // The last entry of each page before this one.
  const [{ everywhere, ends }, setView] = useState({ everywhere: false, ends: [] as string[] });
  const isAdministrator = useIdentity().data?.isAdministrator;
  const asked = { params: { query: { before: ends.at(-1), limit: PAGE + 1 } } };
  const log = useProjectQuery(
    ["audit", everywhere, ends.at(-1)],
    (project) => (everywhere ? api.GET("/v1/audit", asked) : project.api.GET("/audit", asked)),
    { placeholderData: (shown) => shown },
  );
  const turnTo = (ends: string[]) => setView({ everywhere, ends });
  const scope = isAdministrator && (
    <Checkbox
      label="The whole installation"
      checked={everywhere}
      onChange={(event) => setView({ everywhere: event.target.checked, ends: [] })}
    />
  );
  return (
    <Permitted query={log}>
      {(entries) => {
        const end = entries.length > PAGE && !log.isPlaceholderData && entries[PAGE - 1]?.auditRef;
        return (
          <Topic title="Audit log" about="Every change, approval and reconciliation." actions={scope}>
            {entries.length === 0 ? (
              <Nothing icon={ScrollText}>Nothing has happened here yet.</Nothing>
            ) : (
              <Table
                label="Audit log"
                columns={everywhere ? [...columns, place] : columns}
                rows={entries.slice(0, PAGE)}
                rowKey={(it) => it.auditRef}
              />
            )}
            {(entries.length > PAGE || ends.length > 0) && (
              <div className="row">
                <Button icon={ChevronLeft} disabled={ends.length === 0} onClick={() => turnTo(ends.slice(0, -1))}>
                  Newer
                </Button>
                <Button icon={ChevronRight} disabled={!end} onClick={() => end && turnTo([...ends, end])}>
                  Older
                </Button>
              </div>
            )}
          </Topic>
        );
      }}
    </Permitted>
  );
}
