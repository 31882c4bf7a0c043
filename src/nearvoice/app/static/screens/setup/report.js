// The printable report for an audiologist.
import * as ui from "../../components/view.js";
import { createElement, withErrorHandler } from "../../dom.js";
import { createReport } from "../../hearing/report.js";
import { getListenerLabel } from "../../store/names.js";
import { state, subscribe } from "../../store/state.js";

export function createReportScreen() {
  // It is focusable so that a keyboard can scroll its wide tables.
  const frame = createElement("div", { className: "report-frame", tabIndex: 0 });
  const getShownProfile = () => (state.screen === "report" ? state.profile : null);
  subscribe(
    getShownProfile,
    withErrorHandler(async (profile) => {
      frame.replaceChildren();
      if (!profile) return;
      const report = await createReport({ ...profile, name: getListenerLabel() });
      if (profile === getShownProfile()) frame.replaceChildren(report);
    }),
  );
  return [
    ui.createParagraph("This page tells your audiologist how nearvoice is set for you."),
    ui.createButton("Print or save it", () => print(), "primary"),
    frame,
  ];
}
