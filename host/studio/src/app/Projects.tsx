// The Projects that a person can read, and making a new one.
import "./shell.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronRight, FolderOpen, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { allPages, api, body, projectOf, queryClient, type Schemas } from "../api";
import { Button, Empty, Field, FormDialog, Input, Loaded } from "../ui";
import logo from "./logo.svg";
import { ThemeMenu } from "./theme";

export function useProjects() {
  const read = (last: Schemas["Project"] | undefined, limit: number) =>
    api.GET("/v1/projects", { params: { query: { after: last && `${last.workspaceKey}/${last.projectKey}`, limit } } });
  return useQuery({
    queryKey: ["projects"],
    queryFn: async () => (await allPages(read)).data.map((each) => projectOf(each.workspaceKey, each.projectKey)),
  });
}

function NewProject({ workspace, onClose }: { workspace: string; onClose(): void }) {
  const [path, setPath] = useState({ workspaceKey: workspace, projectKey: "" });
  const navigate = useNavigate();
  const create = async () => {
    await body(api.PUT("/v1/workspaces/{workspaceKey}/projects/{projectKey}", { params: { path } }));
    await queryClient.invalidateQueries({ queryKey: ["projects"] });
    navigate(projectOf(path.workspaceKey, path.projectKey).href("flows"));
  };
  return (
    <FormDialog title="New Project" action="Create Project" onSubmit={create} onClose={onClose}>
      <Field label="Workspace">
        <Input
          required
          value={path.workspaceKey}
          onChange={(event) => setPath({ ...path, workspaceKey: event.target.value })}
        />
      </Field>
      <Field label="Project key" hint="Such as bridge_design">
        <Input
          required
          value={path.projectKey}
          onChange={(event) => setPath({ ...path, projectKey: event.target.value })}
        />
      </Field>
    </FormDialog>
  );
}

export function Projects() {
  const projects = useProjects();
  const [creating, setCreating] = useState(false);
  return (
    <main className="projects stack loose">
      <title>Projects · PipelineXLab</title>
      <div className="row">
        <img src={logo} alt="" width={24} height={24} />
        <strong className="grow">PipelineXLab</strong>
        <ThemeMenu />
      </div>
      <div className="row">
        <h1 className="grow">Projects</h1>
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          New Project
        </Button>
      </div>
      <div className="card">
        <Loaded query={projects}>
          {(all) =>
            all.length === 0 ? (
              <Empty icon={FolderOpen} title="No Projects yet">
                A Project holds Flows, Functions, Reports and their Runs. Create one, or ask an administrator for a role
                in one.
              </Empty>
            ) : (
              all.map((project) => (
                <Link key={project.id} className="project-link row" to={project.href("flows")}>
                  <span className="project-mark" aria-hidden>
                    {project.projectKey[0]}
                  </span>
                  <strong className="truncate">{project.projectKey}</strong>
                  <span className="grow muted truncate">{project.workspaceKey}</span>
                  <ChevronRight />
                </Link>
              ))
            )
          }
        </Loaded>
      </div>
      {creating && (
        <NewProject workspace={projects.data?.[0]?.workspaceKey ?? "local"} onClose={() => setCreating(false)} />
      )}
    </main>
  );
}
