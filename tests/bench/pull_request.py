"""The check of a pull request that changes one chart of ten, beside kind and chart-testing. The two take turns."""

from collections.abc import Iterator

from clusters import IMAGE, make_chart, on_new_cluster
from stopwatch import sh
from table import at_most

ROUNDS = 2
REPOSITORY = """
    commit() { git add -A; git -c user.name=a -c user.email=a@example.test commit -qm "$1"; }
    mkdir -p upstream/charts; cd upstream; git init -q -b main .
    for chart in charts/web{0..9}; do
        helm create $chart; rm -r $chart/templates/tests; mkdir $chart/ci
        for number in 1 2 3 4; do echo "podLabels: {variant: v$number}" >$chart/ci/$number-values.yaml; done
    done
    commit first
    git clone -q . ../clone; cd ../clone; git checkout -qb topic
    sed -i -e 's/^version:.*/version: 0.1.1/' charts/web0/Chart.yaml
    sed -i -e 's/^podAnnotations:.*/podAnnotations: {edition: two}/' charts/web0/values.yaml
    commit change"""
# Its checks of the maintainers and of YAML's style need the network and other programs.
CT = "ct lint-and-install --upgrade --target-branch main --validate-{maintainers,chart-schema,yaml}=false"
UNKIND = """"$UNKIND_BIN" explore charts --since origin/main --probe 'render*' --probe 'values-*' --out ../results"""


def measure() -> Iterator[str]:
    make_chart()
    sh(REPOSITORY)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        theirs.append(on_new_cluster(f"kind load docker-image {IMAGE}; cd clone; {CT}"))
        ours.append(sh(f"cd clone; {UNKIND}"))
    yield at_most("A change to one chart of ten, beside `ct lint-and-install --upgrade`", ours, theirs, 1)
