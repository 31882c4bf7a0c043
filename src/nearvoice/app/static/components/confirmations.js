// Questions before an action that loses data or makes a sound louder.
import { state } from "../store/state.js";
import { askQuestion } from "./dialogs.js";

/**
 * Resolves to false on Cancel, or if another tab changed the listener or situation meanwhile.
 * @type {(title: string, text: string, label: string) => Promise<boolean>}
 */
export async function confirmDeletion(title, text, label) {
  const { profile, situation } = state;
  const answer = await askQuestion({ title, text, answers: { yes: [label, "danger"] } });
  return answer === "yes" && profile.name === state.profile.name && situation === state.situation;
}

export const confirmDropAnswers = () =>
  confirmDeletion("Drop your answers?", "You cannot get them back.", "Yes, drop them");

/** @param {string} label The confirming button. Resolves to true at once if no tab is captured. */
export async function confirmTabRelease(label) {
  if (!state.isTabCaptured) return true;
  const answer = await askQuestion({
    title: "Let the other tab play by itself?",
    text: "It may be louder than it is through nearvoice. Pause it, or turn the computer's volume down, first.",
    answers: { yes: [label, "primary"] },
  });
  return answer === "yes";
}
