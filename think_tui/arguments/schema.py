"""A tool's published schema: pydantic's, flattened to what every client accepts."""

from think_tui.arguments.lenient import Arguments
from think_tui.text.json import Json


def input_schema(model: type[Arguments]) -> Json:
    schema = model.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}))
    flat["properties"]["session"] = flat["properties"].pop("session")
    return flat


def _flatten(node: Json, definitions: Json) -> Json:
    inner = node
    while "anyOf" in inner or "$ref" in inner:
        inner = inner["anyOf"][0] if "anyOf" in inner else definitions[inner["$ref"].rpartition("/")[2]]
    flat: Json = {"type": inner["type"]}
    if "enum" in inner:
        flat["enum"] = inner["enum"]
    if "items" in inner:
        flat["items"] = _flatten(inner["items"], definitions)
    if "properties" in inner:
        flat["properties"] = {name: _flatten(each, definitions) for name, each in inner["properties"].items()}
    if "required" in inner:
        flat["required"] = inner["required"]
    # A model's docstring is for those who read the code. Only a field's own description is published.
    if "description" in node and "properties" not in node:
        flat["description"] = node["description"]
    return flat
