// The screen that lists the Project's Flows, Reports or Functions.
import "./documents.css";
import { Ellipsis, type LucideIcon, Plus, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { useProject } from "../api";
import {
  Badge,
  Button,
  type Column,
  Digest,
  Empty,
  IconButton,
  Loaded,
  Menu,
  matches,
  Page,
  SearchInput,
  Table,
} from "../ui";
import { type Listing, useListing } from "./listing";

interface ListPageProps {
  kind: Listing["kind"];
  /** Such as "Flow". */
  noun: string;
  icon: LucideIcon;
  /** What one is for, shown while there are none. */
  purpose: ReactNode;
  onNew(): void;
  /** The `MenuItem`s of a row. */
  menu?(listing: Listing): ReactNode;
}

export function ListPage({ kind, noun, icon: Icon, purpose, onNew, menu }: ListPageProps) {
  const project = useProject();
  const listing = useListing(kind);
  const [query, setQuery] = useState("");
  const create = (
    <Button variant="primary" icon={Plus} onClick={onNew}>
      New {noun}
    </Button>
  );
  const columns: Column<Listing>[] = [
    {
      header: noun,
      cell: (row) => (
        <div className="listing row">
          <span className="listing-icon">
            <Icon />
          </span>
          <div className="grow">
            <Link to={project.href(`${kind}s`, row.key)}>{row.label || row.key}</Link>
            <p className="muted small">{row.description}</p>
          </div>
        </div>
      ),
    },
    { header: "Key", width: "26%", cell: (row) => <code className="muted">{row.key}</code> },
    {
      header: kind === "function" ? "Version" : "Revision",
      width: 110,
      cell: (row) => (
        <span className="muted">
          <Digest value={row.ref} />
        </span>
      ),
    },
  ];
  if (menu) {
    const cell = (row: Listing) => (
      <Menu trigger={<IconButton icon={Ellipsis} label={`Actions for ${row.key}`} />}>{menu(row)}</Menu>
    );
    columns.push({ header: "Actions", actions: true, width: 58, cell });
  }
  const some = Boolean(listing.data?.length);
  return (
    <Page
      title={`${noun}s`}
      status={some && <Badge>{listing.data?.length}</Badge>}
      actions={
        some && (
          <>
            <SearchInput label={`Filter ${noun}s`} value={query} onChange={(event) => setQuery(event.target.value)} />
            {create}
          </>
        )
      }
    >
      <Loaded query={listing}>
        {(all) => {
          const rows = all.filter((row) => matches(query, row.key, row.label, row.description));
          if (!some)
            return (
              <Empty icon={Icon} title={`No ${noun}s yet`} action={create}>
                {purpose}
              </Empty>
            );
          if (rows.length === 0) return <Empty icon={SearchX} title={`No ${noun} matches`} />;
          return <Table label={`${noun}s`} columns={columns} rows={rows} rowKey={(row) => row.key} />;
        }}
      </Loaded>
    </Page>
  );
}
