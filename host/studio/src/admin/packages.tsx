// The screen for packages: their list, or one release.
import { useParams } from "react-router";
import { PackageList } from "./PackageList";
import { PackagePage } from "./PackagePage";

export default function Packages() {
  const { key } = useParams();
  return key ? <PackagePage name={key} /> : <PackageList />;
}
