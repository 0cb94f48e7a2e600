// The Batches area: their list, one of them, or the start of one.
import "./batches.css";
import { useParams, useSearchParams } from "react-router";
import { BatchList } from "./BatchList";
import { BatchPage } from "./BatchPage";
import { NewBatch } from "./NewBatch";

export default function Batches() {
  const { key } = useParams();
  const [search] = useSearchParams();
  if (key) return <BatchPage key={key} batchKey={key} />;
  return search.has("new") ? <NewBatch /> : <BatchList />;
}
