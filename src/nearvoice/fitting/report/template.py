"""The subset of Mustache that the report uses. app/static/hearing/template.js is the same."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

_TAG = re.compile(r"\{\{([#^])(\w+)\}\}(.*?)\{\{/\2\}\}|\{\{([\w.]+)\}\}", re.DOTALL)


def render_template(template: str, context: Mapping[str, Any]) -> str:
    """Expand variables, which are HTML-escaped, and sections. Nested sections need distinct names.

    Raises `KeyError` for a name that `context` lacks.
    """

    def expand_tag(match: re.Match[str]) -> str:
        kind, section, body, variable = match.groups()
        if variable:
            return escape(str(context[variable]))
        value = context[section]
        items = value if isinstance(value, list) else [value] if value else []
        if kind == "^":
            return "" if items else render_template(body, context)
        return "".join(
            render_template(body, {**context, **(item if isinstance(item, dict) else {".": item})})
            for item in items
        )

    return _TAG.sub(expand_tag, template)
