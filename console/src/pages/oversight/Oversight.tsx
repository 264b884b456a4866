// The oversight page, which shows the tabs that the user's role allows.
import { Page } from "../../components/Page";
import { useUser } from "../../hooks/useUser";
import { Alerts } from "./Alerts";
import { Audit } from "./Audit";
import { Tokens } from "./Tokens";
import { Trends } from "./Trends";

const TABS = [
  { path: "alerts", name: "Alerts", View: Alerts, roles: ["admin", "auditor"] },
  {
    path: "trends",
    name: "Spend and pass rate",
    View: Trends,
    roles: ["admin", "auditor", "asker", "agent"],
  },
  { path: "audit", name: "Audit", View: Audit, roles: ["admin", "auditor"] },
  { path: "tokens", name: "Tokens", View: Tokens, roles: ["admin"] },
];

export function Oversight({ tab }: { tab?: string }) {
  const role = useUser()?.role ?? "";
  const tabs = TABS.filter((each) => each.roles.includes(role));
  const shown = tabs.find((each) => each.path === tab) ?? tabs[0];
  return (
    <Page title="Oversight">
      <nav class="tabs" aria-label="Oversight">
        {tabs.map((each) => (
          <a key={each.path} href={`#/oversight/${each.path}`} aria-current={each === shown}>
            {each.name}
          </a>
        ))}
      </nav>
      {shown && <shown.View />}
    </Page>
  );
}
