// An app on a page of its own, without the Project's navigation.
import { Link, useParams } from "react-router";
import { useProject } from "../api";
import logo from "../app/logo.svg";
import { ThemeMenu } from "../app/theme";
import { SignOutButton } from "../session";
import { Loaded } from "../ui";
import { AppBody } from "./AppBody";
import { useApp } from "./queries";

export default function Standalone() {
  const project = useProject();
  const { key = "" } = useParams();
  const app = useApp(key);
  const title = app.data?.title ?? key;
  return (
    <main className="apps-standalone">
      <title>{title}</title>
      <header className="row">
        <Link className="row" to={project.href("apps")}>
          <img src={logo} alt="All apps" width={28} height={28} />
        </Link>
        <h1 className="grow truncate">{title}</h1>
        <ThemeMenu />
        <SignOutButton />
      </header>
      <Loaded query={app}>{(app) => <AppBody app={app} />}</Loaded>
    </main>
  );
}
