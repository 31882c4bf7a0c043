// The subset of Mustache that the report uses, as in fitting/report/template.py.

const TAG = /\{\{([#^])(\w+)\}\}(.*?)\{\{\/\2\}\}|\{\{([\w.]+)\}\}/gs;
/** @type {Record<string, string>} */
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };

/**
 * Expands variables, which are HTML-escaped, and sections. Nested sections need distinct names.
 * @type {(template: string, context: Record<string, any>) => string}
 */
export const renderTemplate = (template, context) =>
  template.replace(TAG, (_, kind, section, body, variable) => {
    if (variable) return `${context[variable]}`.replace(/[&<>"']/g, (char) => ENTITIES[char]);
    const items = [context[section] || []].flat();
    if (kind === "^") return items.length > 0 ? "" : renderTemplate(body, context);
    return items
      .map((item) =>
        renderTemplate(body, { ...context, ...(typeof item === "object" ? item : { ".": item }) }),
      )
      .join("");
  });
