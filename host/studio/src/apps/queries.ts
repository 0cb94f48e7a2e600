// The Project's App Surfaces.
import { allPages, queryClient, type Schemas, useProjectQuery } from "../api";

export type App = Schemas["AppSurfaceDescriptor"];

/** A descriptor has exactly one. */
export const targetOf = (app: App) => app.targets[0] as App["targets"][number];

export const useApps = () =>
  useProjectQuery(["apps"], ({ api }) =>
    allPages<App>((last, limit) => api.GET("/apps", { params: { query: { after: last?.surfaceKey, limit } } })),
  );

export const useApp = (surfaceKey: string) =>
  useProjectQuery(["apps", surfaceKey], ({ api }) =>
    api.GET("/apps/{surfaceKey}", { params: { path: { surfaceKey } } }),
  );

export const rereadApps = (projectId: string) => queryClient.invalidateQueries({ queryKey: [projectId, "apps"] });
