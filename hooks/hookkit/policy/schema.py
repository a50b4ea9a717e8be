"""Validate a value against a JSON schema: the policy, a pack, or a client's settings.

It supports the keywords that hookkit's schemas use, so editors and the loader agree on a policy.
"""

from hookkit.core.errors import suggest_choice
lazy from hookkit.core.fastjson import Json

type SchemaError = tuple[str, str]  # The key path within the value, and the message.

_TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


def list_validation_errors(
    value: object, schema: Json, definitions: Json, key_path: str = ""
) -> list[str]:
    """Return one message per error, prefixed with its key path. `key_path` locates `value`."""
    return [
        f"{(key_path + subpath).lstrip('.') or 'top level'}: {message}"
        for subpath, message in _check_value(value, schema, definitions)
    ]


def _check_value(value: object, schema: Json, definitions: Json) -> list[SchemaError]:
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    actual_type = _TYPE_NAMES[type(value)]
    expected_types = schema.get("type", actual_type)
    if actual_type not in expected_types and not (
        actual_type == "integer" and "number" in expected_types
    ):
        expected = (
            expected_types if isinstance(expected_types, str) else " or ".join(expected_types)
        )
        return [("", f"expected {expected}, found {actual_type}.")]
    if "enum" in schema and value not in schema["enum"]:
        choices = [str(choice) for choice in schema["enum"]]
        return [("", f'"{value}" is not valid. {suggest_choice(str(value), choices)}')]
    if isinstance(value, dict):
        return _check_members(value, schema, definitions)
    if isinstance(value, (int, float)):
        return _check_number(value, schema)
    if not value and ("minLength" in schema or "minItems" in schema):
        return [("", "must not be empty.")]
    if isinstance(value, list) and "items" in schema:
        return [
            (f"[{index}]{key_path}", message)
            for index, item in enumerate(value)
            for key_path, message in _check_value(item, schema["items"], definitions)
        ]
    return []


def _check_number(number: float, schema: Json) -> list[SchemaError]:
    if "minimum" in schema and not schema["minimum"] <= number <= schema["maximum"]:
        return [("", f"must be from {schema['minimum']} to {schema['maximum']}.")]
    if "exclusiveMinimum" in schema and number <= schema["exclusiveMinimum"]:
        return [("", f"must be more than {schema['exclusiveMinimum']}.")]
    return []


def _check_members(members: Json, schema: Json, definitions: Json) -> list[SchemaError]:
    properties = schema.get("properties", {})
    errors = []
    for key, item in members.items():
        subschema = properties.get(key) or schema.get("additionalProperties")
        if subschema is False:
            errors.append(("", f'unknown key "{key}". {suggest_choice(key, list(properties))}'))
        elif subschema:
            for key_path, message in _check_value(item, subschema, definitions):
                errors.append((f".{key}{key_path}", message))
    for key in schema.get("required", ()):
        if key not in members:
            errors.append(("", f'the key "{key}" is missing.'))
    return errors
