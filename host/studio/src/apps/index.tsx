// The screen for App Surfaces: their list, or one app.
import { useParams } from "react-router";
import { AppList } from "./AppList";
import { AppPage } from "./AppPage";

export default function Apps() {
  const { key } = useParams();
  return key ? <AppPage key={key} surfaceKey={key} /> : <AppList />;
}
