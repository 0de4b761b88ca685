"""The container files in deploy/ fit their schemas. deploy/slurm/rehearse.py runs the rest."""

import copy
import json
import os
import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import yaml

from daskgrn.cli.main import build_parser

ROOT = Path(__file__).resolve().parents[2]
DOCKER = ROOT / "deploy/docker"
KUBERNETES_VERSION = "1.33"


def check_command(words):
    """The program's own parser takes these words."""
    from distributed.cli import dask_scheduler, dask_worker

    if words[0] == "daskgrn":
        build_parser().parse_args(words[1:])
        return
    command = {"scheduler": dask_scheduler, "worker": dask_worker}[words[1]].main
    # Unknown options would be handed on to preloaded modules.
    assert not command.make_context(words[1], words[2:]).params["preload_argv"]


def test_the_compose_file_is_valid_and_opens_nothing(require, tmp_path):
    program = require(shutil.which("docker-compose"), "docker-compose")
    given = {"DATA": str(tmp_path), "S3_KEY": "key", "S3_SECRET": "secret"}

    def configure(file, variables):
        command = [program, "-f", file, "--profile", "command", "config", "--format", "json"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    done = configure(DOCKER / "compose.yaml", given)
    assert (done.returncode, done.stderr) == (0, "")
    project = json.loads(done.stdout)
    assert all(network["internal"] for network in project["networks"].values())
    assert not any({"ports", "network_mode"} & set(s) for s in project["services"].values())
    for name in ("scheduler", "worker"):
        check_command(project["services"][name]["command"])
    build = project["services"]["scheduler"]["build"]
    assert Path(build["context"], build["dockerfile"]) == DOCKER / "Dockerfile"

    assert "choose a secret" in configure(DOCKER / "compose.yaml", given | {"S3_SECRET": ""}).stderr
    spoilt = tmp_path / "compose.yaml"
    spoilt.write_text((DOCKER / "compose.yaml").read_text().replace("replicas", "copies"))
    assert "copies" in configure(spoilt, given).stderr


def test_the_image_copies_all_that_the_package_is_built_from():
    lines = re.findall(r"^COPY (.*) \S+$", (DOCKER / "Dockerfile").read_text(), re.MULTILINE)
    copied = set(" ".join(lines).split())
    allowed = re.findall(r"^!(.*)", (DOCKER / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert copied == set(allowed) >= {"pyproject.toml", "README.md", "daskgrn"}
    assert all((ROOT / name).exists() for name in copied)


def closed(schema):
    """Kubernetes drops a custom resource's unknown fields silently; here they are errors."""
    if isinstance(schema, dict):
        schema = {name: closed(value) for name, value in schema.items()}
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return schema


def test_the_kubernetes_manifests_fit_their_schemas_and_stay_private():
    from kubernetes_validate import validate

    policy, job = yaml.safe_load_all((ROOT / "deploy/kubernetes/job.yaml").read_text())
    validate(policy, KUBERNETES_VERSION, strict=True)
    shipped = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds/daskjob.yaml"
    text = Path(distribution("dask-kubernetes").locate_file(shipped)).read_text()
    definition = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
    (version,) = definition["versions"]
    assert job["apiVersion"] == f"{definition['group']}/{version['name']}"
    assert job["kind"] == definition["names"]["kind"]
    schema = closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
    validator = jsonschema.Draft4Validator(schema)
    validator.validate(job["spec"])
    spoilt = copy.deepcopy(job["spec"])
    spoilt["cluster"]["spec"]["worker"]["copies"] = 2
    assert not validator.is_valid(spoilt)

    cluster = job["spec"]["cluster"]["spec"]
    for part in (job["spec"]["job"], cluster["worker"], cluster["scheduler"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": part["spec"]}
        validate(pod, KUBERNETES_VERSION, strict=True)
        check_command(part["spec"]["containers"][0]["args"])
    assert cluster["scheduler"]["service"]["type"] == "ClusterIP"
    own = {"dask.org/cluster-name": job["metadata"]["name"]}
    assert policy["spec"]["podSelector"]["matchLabels"] == own
    (rule,) = policy["spec"]["ingress"]
    assert all(source["podSelector"]["matchLabels"] for source in rule["from"])
