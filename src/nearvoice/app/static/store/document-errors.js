import { ValidationError } from "../formats.js";

/**
 * Returns a plain clause for an error in reading a document. The path in parentheses is left out,
 * since it quotes the file.
 * @param {unknown} error
 */
export const describeDocumentError = (error) =>
  error instanceof ValidationError
    ? error.message.replace(/ \(.*/s, "")
    : "it is not readable text";
