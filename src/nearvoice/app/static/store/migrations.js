// Migrations of the layout of local storage. formats.js migrates the documents themselves.
import { readText, saveDevice } from "./storage.js";

/** Release 0.1.0 kept these fields of the device document under keys of their own. */
const LEGACY_DEVICE_KEYS = {
  listener: "nearvoice chosen:profile",
  situation: "nearvoice chosen:situation",
};

/** Moves the legacy keys into a device document. They are deleted only once it is written. */
export function migrateStorage() {
  const fields = Object.entries(LEGACY_DEVICE_KEYS)
    .map(([field, key]) => [field, localStorage.getItem(key)])
    .filter(([, value]) => value);
  if (fields.length > 0 && readText("Device") === null) saveDevice(Object.fromEntries(fields));
  for (const key of Object.values(LEGACY_DEVICE_KEYS)) localStorage.removeItem(key);
}
