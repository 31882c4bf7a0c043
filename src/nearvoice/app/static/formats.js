// Validates stored documents with the schemas that Python exports, so both accept the same files.
/** @import { Documents, Schema } from "./types.js" */
import { config } from "./assets.js";
import { MIGRATIONS } from "./hearing/migrations.js";

/** @type {Record<string, (value: any) => boolean>} */
const TYPE_CHECKS = {
  null: (value) => value === null,
  boolean: (value) => typeof value === "boolean",
  integer: Number.isInteger,
  number: Number.isFinite,
  string: (value) => typeof value === "string" && value.isWellFormed(),
  array: Array.isArray,
  object: (value) => typeof value === "object" && value !== null && !Array.isArray(value),
};

/** @type {Record<string, (value: any, limit: any) => boolean>} */
const CONSTRAINT_CHECKS = {
  enum: (value, choices) => choices.includes(value),
  minimum: (value, limit) => value >= limit,
  maximum: (value, limit) => value <= limit,
  minLength: (value, limit) => [...value].length >= limit,
  maxLength: (value, limit) => [...value].length <= limit,
  minItems: (value, limit) => value.length >= limit,
  maxItems: (value, limit) => value.length <= limit,
  minProperties: (value, limit) => Object.keys(value).length >= limit,
  maxProperties: (value, limit) => Object.keys(value).length <= limit,
  required: (value, /** @type {string[]} */ names) =>
    names.every((name) => Object.hasOwn(value, name)),
};
const OTHER_KEYWORDS =
  "$ref type anyOf items properties propertyNames additionalProperties default title description".split(
    " ",
  );

/** A document or value that cannot be used. The message is a clause for the user. */
export class ValidationError extends Error {}

/** @param {string} path */
const createDamageError = (path) => new ValidationError(`it is damaged (${path})`);

/**
 * Returns `value` with its defaults filled in. An unknown field throws, since it would be lost.
 * @type {(value: any, schema: Schema, path: string) => any}
 */
function validate(value, schema, path) {
  if (schema.type && !TYPE_CHECKS[schema.type](value)) throw createDamageError(path);
  for (const [keyword, limit] of Object.entries(schema)) {
    // An unsupported keyword throws a TypeError here, so it is never skipped.
    if (!OTHER_KEYWORDS.includes(keyword) && !CONSTRAINT_CHECKS[keyword](value, limit))
      throw createDamageError(path);
  }
  if (schema.$ref) return validate(value, config.schemas[schema.$ref], path);
  if (schema.items) {
    return /** @type {unknown[]} */ (value).map((item, i) =>
      validate(item, schema.items, `${path} ${i + 1}`),
    );
  }
  const validated =
    schema.type === "object" || schema.properties ? validateFields(value, schema, path) : value;
  return schema.anyOf ? validateAnyOf(validated, schema.anyOf, path) : validated;
}

/** @type {(value: object, schema: Schema, path: string) => object} */
function validateFields(
  value,
  { properties = {}, propertyNames = {}, additionalProperties = {} },
  path,
) {
  const defaults = Object.entries(properties)
    .filter(([, field]) => "default" in field)
    .map(([name, field]) => [name, structuredClone(field.default)]);
  const fields = Object.entries(value).map(([name, field]) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
    const fieldPath = `${path}, ${name}`;
    if (!schema) throw createDamageError(`unknown field: ${fieldPath}`);
    const isIntegerKey = propertyNames.type === "integer" && String(Number(name)) === name;
    validate(isIntegerKey ? Number(name) : name, { type: "string", ...propertyNames }, fieldPath);
    return [name, validate(field, schema, fieldPath)];
  });
  return Object.fromEntries([...defaults, ...fields]);
}

/** @type {(value: unknown, options: Schema[], path: string) => unknown} */
function validateAnyOf(value, options, path) {
  let firstError;
  for (const option of options) {
    try {
      return validate(value, option, path);
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      firstError ??= error;
    }
  }
  throw firstError;
}

/** @type {(value: unknown, schema: Schema) => boolean} */
export function isValid(value, schema) {
  try {
    validate(value, schema, "");
    return true;
  } catch (error) {
    if (error instanceof ValidationError) return false;
    throw error;
  }
}

/**
 * Returns a validated document of the current version. `fields` may be of an older version.
 * @template {keyof Documents} Kind
 * @param {Kind} kind
 * @param {Partial<Documents[Kind]> & { version?: number }} fields
 * @returns {Documents[Kind]}
 */
export function applyDefaults(kind, fields) {
  const schema = config.schemas[kind];
  const version = schema.properties.version.default;
  const document = validate({ ...fields, version }, schema, kind.toLowerCase());
  return MIGRATIONS[kind]?.(document, fields.version ?? version) ?? document;
}

/**
 * Parses, validates and migrates a stored document. Throws a ValidationError if it is unusable.
 * @template {keyof Documents} Kind
 * @param {Kind} kind
 * @param {string} text
 */
export function parseDocument(kind, text) {
  const { format, version } = config.schemas[kind].properties;
  let fields;
  try {
    fields = JSON.parse(text);
  } catch {
    throw createDamageError("not JSON");
  }
  if (
    fields?.format !== format.default ||
    !Number.isInteger(fields.version) ||
    fields.version < 1
  ) {
    throw new ValidationError(`it is not a ${format.default}`);
  }
  if (fields.version > version.default) {
    throw new ValidationError("it was saved by a newer nearvoice. Go online and update");
  }
  return applyDefaults(kind, fields);
}
