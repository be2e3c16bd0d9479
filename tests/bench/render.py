"""The probe `render` on a kept cluster: a chart of 300 values, one of 3,000, and hypothesis-helm on the first."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from table import at_most, row, spread

MOST_SECONDS = 15
# "About ten times", for ten times the values.
MOST_GROWTH = 12
# Thirty values.
PART = {
    "enabled": True,
    "replicas": 1,
    "image": {"repository": "busybox", "tag": "stable", "pullPolicy": "IfNotPresent"},
    "args": [],
    "env": {},
    "labels": {},
    "podLabels": {},
    "podAnnotations": {},
    "resources": {},
    "securityContext": {},
    "nodeSelector": {},
    "tolerations": [],
    "affinity": {},
    "priorityClassName": "",
    "gracePeriod": 30,
    "probe": {"enabled": False, "path": "/", "period": 10},
    "config": {"level": "info", "workers": 4, "debug": False},
    "service": {"type": "ClusterIP", "port": 80, "annotations": {}},
    "budget": {"enabled": False, "minAvailable": 1},
    "sidecars": [],
    "volumes": [],
}
TEMPLATE = """{{- with .Values.NAME }}{{ if .enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, labels: {{ toJson .labels }}}
spec:
  replicas: {{ .replicas }}
  selector: {matchLabels: {app: NAME}}
  template:
    metadata:
      labels:
        app: NAME
        {{- with .podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations: {{- toYaml .podAnnotations | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: {{ .gracePeriod }}
      priorityClassName: {{ quote .priorityClassName }}
      nodeSelector: {{- toYaml .nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .tolerations | nindent 8 }}
      affinity: {{- toYaml .affinity | nindent 8 }}
      volumes: {{- toYaml .volumes | nindent 8 }}
      containers:
        - name: main
          image: {{ printf "%s:%s" .image.repository .image.tag | quote }}
          imagePullPolicy: {{ quote .image.pullPolicy }}
          args: {{ toJson .args }}
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: NAME}}]
          env:
            {{- range $name, $value := .env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext: {{- toYaml .securityContext | nindent 12 }}
          {{- if .probe.enabled }}
          readinessProbe: {httpGet: {port: http, path: {{ quote .probe.path }}}, periodSeconds: {{ .probe.period }}}
          {{- end }}
        {{- with .sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
data: {LEVEL: {{ quote .config.level }}, WORKERS: {{ quote .config.workers }}, DEBUG: {{ quote .config.debug }}}
---
apiVersion: v1
kind: Service
metadata: {name: NAME, annotations: {{ toJson .service.annotations }}}
spec:
  type: {{ quote .service.type }}
  selector: {app: NAME}
  ports: [{port: {{ .service.port }}, targetPort: http}]
{{- if .budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME}
spec: {minAvailable: {{ .budget.minAvailable }}, selector: {matchLabels: {app: NAME}}}
{{- end }}
{{- end }}{{ end }}
"""


@dataclass
class Rendering:
    seconds: float
    # Of the harness or of one call of Helm, whichever is more.
    peak_mb: float
    values: int


def chart(parts: int) -> str:
    folder, names = Path(f"parts-{parts}"), [f"part{number}" for number in range(parts)]
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text("apiVersion: v2\nname: parts\nversion: 1.0.0\n")
    (folder / "values.yaml").write_text(json.dumps(dict.fromkeys(names, PART), indent=2))
    for name in names:
        (folder / f"templates/{name}.yaml").write_text(TEMPLATE.replace("NAME", name))
    return str(folder)


def render(folder: str) -> Rendering:
    command = [os.environ["UNKIND_BIN"], "explore", folder, "--probe", "render*", "--reuse", "--format", "json", "--quiet"]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = "".join(process.stdout or [])
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command}\n{printed}")
    whole = next(probe for probe in json.loads(printed)["probes"] if probe["name"] == "render")
    return Rendering(time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6, int(whole["summary"].split()[0]))


def covered_by_hypothesis_helm(folder: str) -> float:
    """How many values it gets to in a minute, by its own count, which includes those that it has only begun."""
    command = ["hypothesis-helm", "test", folder, "--chart-timeout", "60", "--no-cache", "--artifact-dir", "hypothesis"]
    began = time.monotonic()
    # It exits with 2 when its time is up.
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - began
    written = next(Path("hypothesis").glob("*/scan.json"), None)
    if written is None:
        raise SystemExit(f"{command}\n{ended.stdout}{ended.stderr}")
    report = json.loads(written.read_text())
    return 60 * int(report["charts"][0]["traversal"]["visited_paths"]) / seconds


def measure() -> Iterator[str]:
    # This one starts the cluster that is kept.
    render(chart(1))
    small, large = [render(chart(10)) for _ in range(3)], render(chart(100))
    seconds = [run.seconds for run in small]
    measured = f"`render` on a chart of {small[0].values} values"
    yield row(measured, spread(seconds), "", "", f"{MOST_SECONDS} s", max(seconds) < MOST_SECONDS)
    yield at_most(f"On {large.values} values, beside that", [large.seconds], seconds, MOST_GROWTH)
    yield at_most("The same, in peak memory", [large.peak_mb], [run.peak_mb for run in small], MOST_GROWTH, "MB")
    ours, theirs = 60 * small[0].values / max(seconds), covered_by_hypothesis_helm(chart(10))
    ratio = f"{ours / max(theirs, 1):.0f}x"
    yield row("Values covered in a minute, beside hypothesis-helm", f"{ours:.0f}", f"{theirs:.0f}", ratio, "at least 10x", ours >= 10 * theirs)
