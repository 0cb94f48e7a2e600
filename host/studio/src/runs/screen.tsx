// The Runs area: their list, or one of them.
import "./runs.css";
import { useParams } from "react-router";
import { RunList } from "./RunList";
import { RunPage } from "./RunPage";

export default function Runs() {
  const { key } = useParams();
  return key ? <RunPage runRef={key} /> : <RunList />;
}
