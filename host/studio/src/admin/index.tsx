// Administration: a tab for each thing that people decide about a Project, and about the installation.
import { useNavigate, useParams } from "react-router";
import { useIdentity, useProject } from "../api";
import { Badge, Page, Tabs } from "../ui";
import { Accounts } from "./Accounts";
import { Audit } from "./Audit";
import { Grants } from "./Grants";
import { Members } from "./Members";
import { Policy } from "./Policy";
import { Publishers } from "./Publishers";
import { useWaiting, Waiting } from "./Waiting";

export default function Administration() {
  const project = useProject();
  const navigate = useNavigate();
  const { key } = useParams();
  const identity = useIdentity();
  const waiting = Object.values(useWaiting().data ?? {}).flat().length;
  const approvals = <>Approvals {waiting > 0 && <Badge tone="warning">{waiting}</Badge>}</>;
  const tabs = [
    { key: "approvals", label: approvals, content: <Waiting /> },
    { key: "members", label: "Members", content: <Members /> },
    { key: "grants", label: "Grants", content: <Grants /> },
    { key: "policy", label: "Policy", content: <Policy /> },
    { key: "audit", label: "Audit log", content: <Audit /> },
  ];
  if (identity.data?.isAdministrator)
    tabs.push(
      { key: "accounts", label: "Accounts", content: <Accounts /> },
      { key: "publishers", label: "Publishers", content: <Publishers /> },
    );
  return (
    <Page title="Administration">
      {!identity.isPending && (
        <Tabs
          label="Administration"
          className="admin-tabs"
          tabs={tabs}
          value={tabs.some((tab) => tab.key === key) ? key : "approvals"}
          onChange={(key) => navigate(project.href("admin", key), { replace: true })}
        />
      )}
    </Page>
  );
}
