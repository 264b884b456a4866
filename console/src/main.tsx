// The entry point. One script serves both the hub's console and a shared page.
import { render } from "preact";
import { hubSource } from "./api/hubSource";
import { RoomSourceContext } from "./api/roomSource";
import { readSharedPageData, sharedPageSource } from "./api/sharedPage";
import { Console } from "./app/Console";
import { applySystemTheme, applyTheme } from "./app/theme";
import { ReportPage } from "./evals/ReportPage";
import { RoomPage } from "./room/RoomPage";
import "./styles/index.css";

const root = document.body.appendChild(document.createElement("div"));
const shared = readSharedPageData();

if (shared) {
  applySystemTheme();
  render(
    <RoomSourceContext.Provider value={sharedPageSource(shared)}>
      <main>
        {shared.report ? <ReportPage report={shared.report} /> : <RoomPage id={shared.room} />}
      </main>
    </RoomSourceContext.Provider>,
    root,
  );
} else {
  applyTheme();
  render(
    <RoomSourceContext.Provider value={hubSource}>
      <Console />
    </RoomSourceContext.Provider>,
    root,
  );
}
