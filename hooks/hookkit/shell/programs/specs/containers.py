"""Programs that manage containers and clusters."""

from hookkit.shell.programs.spec import Options, ProgramSpec, RunSpec

_DOCKER = ProgramSpec(
    Options(
        leading="-H -c -l --host --context --config --log-level --tlscacert --tlscert "
        "--tlskey --connection --url",
        switches="-D --debug --tls --tlsverify --remote",
    )
)
_COMPOSE = ProgramSpec(
    Options(
        leading="-f -p --file --project-name --profile --env-file --project-directory "
        "--ansi --progress --parallel",
        switches="--compatibility --dry-run --verbose",
    )
)
_IN_CONTAINER = ProgramSpec(
    Options(
        "-a -c -e -h -l -m -p -u -v -w --attach --add-host --cap-add --cap-drop "
        "--cidfile --cpus --cpu-shares --detach-keys --device --dns "
        "--entrypoint --env --env-file --expose --gpus --group-add --health-cmd "
        "--hostname --index --ip --ipc --label --link --log-driver --log-opt "
        "--memory --mount --name --net --network --network-alias --pid "
        "--platform --pod --publish --pull --restart --runtime --security-opt "
        "--shm-size --stop-signal --sysctl --tmpfs --ulimit --user --userns "
        "--volume --volumes-from --workdir",
        switches="-d -i -t -P -q -T --rm --detach --interactive --tty --no-tty --no-TTY "
        "--init --privileged --read-only --publish-all --quiet --no-deps "
        "--build --service-ports --remove-orphans --use-aliases "
        "--no-healthcheck --help",
        end_at_operand=True,
    ),
    runs=RunSpec(skip_operands=1, unknown_cwd=True, program="--entrypoint"),
)
_KUBECTL = ProgramSpec(
    Options(
        "-n -s -l -o -f -c -k -v --namespace --context --cluster --kubeconfig "
        "--server --user --token --selector --output --filename --container "
        "--as --as-group --as-uid --cache-dir --certificate-authority "
        "--client-certificate --client-key --request-timeout --tls-server-name",
        switches="-A --all-namespaces --insecure-skip-tls-verify",
    )
)

PROGRAM_SPECS = {
    "docker, podman, nerdctl": _DOCKER,
    "docker compose, podman compose, nerdctl compose, docker-compose, podman-compose": _COMPOSE,
    **{
        f"{parent} exec, {parent} run": _IN_CONTAINER
        for engine in ("docker", "podman", "nerdctl")
        for parent in (engine, f"{engine} container", f"{engine} compose")
    },
    "docker-compose exec, docker-compose run": _IN_CONTAINER,
    "podman-compose exec, podman-compose run": _IN_CONTAINER,
    "kubectl, oc": _KUBECTL,
    "kubectl exec, oc exec, oc rsh": ProgramSpec(
        Options("--pod-running-timeout", switches="-i -t -q --stdin --tty --quiet"),
        runs=RunSpec(skip_operands=1, no_skip_with="-f --filename", unknown_cwd=True),
    ),
    "kubectl run, kubectl debug, oc run, oc debug": ProgramSpec(
        Options(terminators="--"), runs=RunSpec(skip_operands="all", unknown_cwd=True)
    ),
    "helm": ProgramSpec(Options("-n --namespace --kube-context --kubeconfig", switches="--debug")),
}
