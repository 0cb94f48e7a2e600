// The Project in the URL, with a client whose paths begin after the Project's own.
import createClient, { type Client } from "openapi-fetch";
import { useParams } from "react-router";
import { send } from "./client";
import type { paths } from "./schema";

type Rest<Path> = Omit<Path, "workspaceKey" | "projectKey">;
type WithinProject<Operation> = Operation extends { parameters: infer Given extends { path: object } }
  ? Omit<Operation, "parameters"> & {
      parameters: Omit<Given, "path"> &
        (keyof Rest<Given["path"]> extends never ? { path?: never } : { path: Rest<Given["path"]> });
    }
  : Operation;
type ProjectPaths = {
  [Path in keyof paths as Path extends `/v1/workspaces/{workspaceKey}/projects/{projectKey}${infer Tail}`
    ? Tail
    : never]: { [Method in keyof paths[Path]]: WithinProject<paths[Path][Method]> };
};

export interface Project {
  workspaceKey: string;
  projectKey: string;
  /** `workspace/project`, which begins the key of each of its queries. */
  id: string;
  scope: { kind: "project"; workspaceKey: string; projectKey: string };
  /** Where its routes begin, for `send`. */
  url: string;
  api: Client<ProjectPaths>;
  /** A page of this Project: `href("flows", key)`. */
  href(...segments: string[]): string;
}

const known = new Map<string, Project>();

/** The same object each time, so that it can be a dependency of a hook. */
export function projectOf(workspaceKey: string, projectKey: string): Project {
  const id = `${workspaceKey}/${projectKey}`;
  const url = `/v1/workspaces/${encodeURIComponent(workspaceKey)}/projects/${encodeURIComponent(projectKey)}`;
  const project = known.get(id) ?? {
    workspaceKey,
    projectKey,
    id,
    scope: { kind: "project", workspaceKey, projectKey },
    url,
    api: createClient<ProjectPaths>({ baseUrl: url, fetch: send }),
    href: (...segments) => `/${[workspaceKey, projectKey, ...segments].map(encodeURIComponent).join("/")}`,
  };
  known.set(id, project);
  return project;
}

export function useProject(): Project {
  const { workspace = "", project = "" } = useParams();
  return projectOf(workspace, project);
}
