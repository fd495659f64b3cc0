"""Extract the operations that Gatekeeper uses from GitHub's OpenAPI description.

npm pack @octokit/openapi@24.0.0 && tar xzf octokit-openapi-24.0.0.tgz
python testdata/oracle/extract_openapi.py package testdata/github
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

OPERATIONS = {
    "actions/create-repo-actions-policy",
    "actions/create-workflow-dispatch",
    "actions/download-artifact",
    "actions/get-repo-actions-policies",
    "actions/get-workflow-run",
    "actions/list-workflow-run-artifacts",
    "actions/list-workflow-runs",
    "apps/create-installation-access-token",
    "apps/get-authenticated",
    "apps/list-installations",
    "apps/list-repos-accessible-to-installation",
    "checks/create",
    "checks/list-for-ref",
    "checks/update",
    "issues/create-comment",
    "issues/delete-comment",
    "issues/list-comments",
    "issues/update-comment",
    "pulls/get",
    "pulls/list",
    "reactions/create-for-issue-comment",
    "repos/create-commit-status",
    "repos/create-deployment-branch-policy",
    "repos/create-or-update-environment",
    "repos/create-repo-ruleset",
    "repos/get",
    "repos/get-branch",
    "repos/get-branch-rules",
    "repos/get-collaborator-permission-level",
    "repos/get-combined-status-for-ref",
    "repos/get-environment",
    "repos/list-deployment-branch-policies",
}
DOCUMENTATION_KEYS = {
    "description",
    "example",
    "examples",
    "externalDocs",
    "summary",
    "tags",
    "title",
}


def strip_documentation(node: Any, keys_are_names: bool = False) -> Any:
    """Return node without DOCUMENTATION_KEYS and x- extensions; constraints are preserved."""
    if isinstance(node, list):
        return [strip_documentation(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: strip_documentation(value, key == "properties" and not keys_are_names)
        for key, value in node.items()
        if keys_are_names or not (key in DOCUMENTATION_KEYS or key.startswith("x-"))
    }


def add_components(node: Any, source: Any, components: dict[str, dict[str, Any]]) -> None:
    """Copy the components that node references, transitively, from source to components."""
    if isinstance(node, list):
        for item in node:
            add_components(item, source, components)
    elif isinstance(node, dict) and "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        if name not in components.setdefault(kind, {}):
            components[kind][name] = strip_documentation(source[kind][name])
            add_components(components[kind][name], source, components)
    elif isinstance(node, dict):
        add_components(list(node.values()), source, components)


def main(package_directory: Path, output_directory: Path) -> None:
    specification = json.loads((package_directory / "generated/api.github.com.json").read_text())
    paths: dict[str, dict[str, Any]] = {}
    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            if operation.get("operationId") in OPERATIONS:
                paths.setdefault(path, {})[method] = strip_documentation(operation)
    components: dict[str, dict[str, Any]] = {}
    add_components(paths, specification["components"], components)
    info = {key: specification["info"][key] for key in ("title", "version", "license")}
    info["description"] = "An extract of GitHub's description, from npm's @octokit/openapi."
    subset = {
        "openapi": specification["openapi"],
        "info": info,
        "paths": paths,
        "components": components,
    }
    (output_directory / "openapi.json").write_text(json.dumps(subset, separators=(",", ":")) + "\n")
    shutil.copyfile(package_directory / "LICENSE", output_directory / "LICENSE")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
