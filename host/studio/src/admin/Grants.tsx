// Every capability that the Project has granted.
import { Plus, ShieldCheck } from "lucide-react";
import { type Column, Table } from "../ui";
import { Binding, Capability, type Grant, GrantDialog, RevokeGrant, useGrants } from "./capabilities";
import { Nothing, Opens, Permitted, Topic } from "./parts";

const columns: Column<Grant>[] = [
  { header: "Capability", cell: (grant) => <Capability capability={grant.capability} /> },
  { header: "Granted to", width: "20%", cell: (grant) => <code>{grant.to}</code> },
  { header: "Bound to", width: "28%", cell: (grant) => <Binding grant={grant} /> },
  { header: "Actions", actions: true, width: 96, cell: (grant) => <RevokeGrant grant={grant} /> },
];

export function Grants() {
  return (
    <Permitted query={useGrants()}>
      {(grants) => (
        <Topic
          title="Grants"
          about="The folders, hosts and secrets that calculations may reach from their sandbox."
          actions={
            <Opens variant="primary" icon={Plus} dialog={(close) => <GrantDialog onClose={close} />}>
              Grant a capability
            </Opens>
          }
        >
          {grants.length === 0 ? (
            <Nothing icon={ShieldCheck}>Nothing is granted, so no calculation can reach beyond its inputs.</Nothing>
          ) : (
            <Table label="Grants" columns={columns} rows={grants} rowKey={(it) => `${it.to} ${it.capability}`} />
          )}
        </Topic>
      )}
    </Permitted>
  );
}
