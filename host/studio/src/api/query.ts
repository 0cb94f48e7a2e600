// Reading and changing server state, with its cache.
import { QueryClient, queryOptions, type UseQueryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { api, body, Refusal } from "./client";
import { type Project, useProject } from "./project";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, so the browser's idea of being offline means nothing.
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 2 && error instanceof Refusal && [429, 503].includes(error.status),
    },
    mutations: { networkMode: "always" },
  },
});

/** `useProjectQuery(["runs"], ({ api }) => api.GET("/runs"))` */
export function useProjectQuery<T>(
  key: readonly unknown[],
  read: (project: Project, signal: AbortSignal) => Promise<{ data?: T }>,
  options?: Omit<UseQueryOptions<T>, "queryKey" | "queryFn">,
) {
  const project = useProject();
  return useQuery<T>({
    queryKey: [project.id, ...key],
    queryFn: ({ signal }) => body(read(project, signal)),
    ...options,
  });
}

/** A change, after which the Project's queries that begin with one of `stale` are read again. */
export function useProjectMutation<Result, Given = void>(
  change: (project: Project, given: Given) => Promise<Result>,
  stale: readonly string[] = [],
) {
  const project = useProject();
  return useMutation({
    mutationFn: (given: Given) => change(project, given),
    onSuccess: () => Promise.all(stale.map((key) => queryClient.invalidateQueries({ queryKey: [project.id, key] }))),
  });
}

const identity = queryOptions({ queryKey: ["me"], queryFn: () => body(api.GET("/v1/me")), staleTime: 60_000 });

export const useIdentity = () => useQuery(identity);

let account = "";

/** Wait for it before using `ownName`. */
export async function learnAccount() {
  account = (await queryClient.fetchQuery(identity)).name;
}

/** For what a tab stores, which the next person to sign in there must not be shown. */
export const ownName = (name: string) => `pxlab.${name}#${account}`;

/** Every page of a list that is read by `after=KEY`. */
export async function allPages<T>(read: (last: T | undefined, limit: number) => Promise<{ data?: T[] }>) {
  const limit = 100;
  const data: T[] = [];
  for (;;) {
    const page = await body(read(data.at(-1), limit));
    data.push(...page);
    if (page.length < limit) return { data };
  }
}
