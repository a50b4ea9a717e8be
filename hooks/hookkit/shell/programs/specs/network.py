"""Programs that download, upload or encrypt data, or run a command on another host."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec, RunSpec

PROGRAM_SPECS = {
    "curl": ProgramSpec(
        Options(
            "-o -T -d -F -H -X -u -w -A -b -c -e -E -K -m -x -D --output "
            "--upload-file --data --data-ascii --data-binary --data-raw "
            "--data-urlencode --json --form --form-string --header --proxy-header "
            "--url --url-query --variable --write-out --request --user "
            "--dump-header --cookie-jar --output-dir"
        ),
        files=FileSpec(
            "curl", reads="-T --upload-file", writes="-o -D -c --output --dump-header --cookie-jar"
        ),
        downloads=True,
    ),
    "wget": ProgramSpec(
        Options("-O -P --output-document --directory-prefix --post-file --body-file"),
        files=FileSpec("wget", reads="--post-file --body-file", writes="-O --output-document"),
        downloads=True,
    ),
    "openssl": ProgramSpec(
        Options("-in -out -keyout", single_dash=True),
        files=FileSpec(
            reads="-in",
            writes="-out -keyout",
            quiet="-pubin -nokeys",
            summary="-pubout -noout -RSAPublicKey_out",
            prints="-text",
        ),
    ),
    # These print a certificate or a request, even from a file that also contains a key.
    "openssl x509, openssl req, openssl crl": ProgramSpec(
        Options("-out -keyout", single_dash=True), files=FileSpec(writes="-out -keyout")
    ),
    "ssh": ProgramSpec(
        Options(
            "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w",
            switches="-A -a -C -f -G -g -K -k -M -N -n -q -s -T -t -V -v -X -x -Y -y",
        ),
        runs=RunSpec(
            "line", skip_operands=1, unknown_cwd=True, reads_stdin=True, disabled_by="-G -V"
        ),
    ),
    "sshpass": ProgramSpec(Options("-p -f -d -P", switches="-v", attached="-e"), runs=RunSpec()),
    "wsl": ProgramSpec(
        Options("-d -u --distribution --user --cd --shell-type", switches="-e --exec --system"),
        runs=RunSpec("line", unknown_cwd=True, without_shell="-e --exec"),
    ),
    "adb": ProgramSpec(Options(leading="-s -t -H -P -L", switches="-a -d -e")),
    "adb shell": ProgramSpec(
        Options("-e", switches="-n -t -T -x"), runs=RunSpec("line", unknown_cwd=True)
    ),
}
