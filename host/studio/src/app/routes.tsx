// Which screen each URL shows.
import { Compass } from "lucide-react";
import { createBrowserRouter, Link, Navigate, useRouteError } from "react-router";
import { Busy, Empty, Failed } from "../ui";
import { type Area, areas } from "./areas";
import { Projects } from "./Projects";
import { Shell } from "./Shell";

function Crashed() {
  return <Failed title="This screen has stopped" error={useRouteError()} onRetry={() => location.reload()} />;
}

/** A chunk goes missing when pxlab is upgraded or stopped while the page is open. */
const lazily = (load: Area["load"]) => () =>
  load().then(
    (screen) => ({ Component: screen.default }),
    (error) => ({ Component: () => <Failed error={error} onRetry={() => location.reload()} /> }),
  );

function NotFound() {
  return (
    <Empty
      icon={Compass}
      title="There is no such page"
      action={
        <Link className="button" to="/">
          Go to Projects
        </Link>
      }
    />
  );
}

export const router = createBrowserRouter(
  [
    {
      ErrorBoundary: Crashed,
      HydrateFallback: Busy,
      children: [
        { index: true, Component: Projects },
        {
          path: ":workspace/:project",
          Component: Shell,
          children: [
            { index: true, element: <Navigate to="flows" replace /> },
            ...areas.map((area) => ({
              path: `${area.path}/:key?`,
              ErrorBoundary: Crashed,
              lazy: lazily(area.load),
            })),
          ],
        },
        {
          path: ":workspace/:project/apps/:key/page",
          lazy: lazily(() => import("../apps/Standalone")),
        },
        { path: "*", Component: NotFound },
      ],
    },
  ],
  { basename: "/studio" },
);
