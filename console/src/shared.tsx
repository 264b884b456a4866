// The entry point of a shared page, which holds its own data and has no hub.
import { render } from "preact";
import { RoomSourceContext } from "./api/roomSource";
import { readSharedPageData, sharedPageSource } from "./api/sharedPage";
import { applySystemTheme } from "./app/theme";
import { ReportPage } from "./evals/ReportPage";
import { RoomPage } from "./room/RoomPage";
import "./styles/index.css";

const shared = readSharedPageData();

applySystemTheme();
render(
  <RoomSourceContext.Provider value={sharedPageSource(shared)}>
    <main>
      {shared.report ? <ReportPage report={shared.report} /> : <RoomPage id={shared.room} />}
    </main>
  </RoomSourceContext.Provider>,
  document.body.appendChild(document.createElement("div")),
);
