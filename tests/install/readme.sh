#!/usr/bin/env bash
# Runs the README's two commands, and builds the package. scripts/check-debian runs this in a
# fresh clone on a bare system, as a user with sudo.
#
#     readme.sh yes|no        whether to run the tests
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck disable=SC2016 # the backquotes are Markdown's
mapfile -t commands < <(sed -n '/^```sh/,/^```$/{/^```$/q; /^```/d; s/ *#.*//p}' README.md)
((${#commands[@]} == 2))

# The network is the host's, whose port 7373 may be taken.
serve_a_chunk() {
    local output said daemon
    exec {output}< <(exec bash -c "${commands[0]} --listen 127.0.0.1:0")
    daemon=$!
    read -r said <&"$output"
    build/terrainctl chunk 0 0 -1 0 --server "${said#listening on }" --json | grep '"triangles":\s*[1-9]'
    kill "$daemon"
    wait "$daemon"
}

serve_a_chunk
if [[ $1 == yes ]]; then
    sudo mkdir -p /run/systemd # systemd-analyze needs it, and this system is not booted
    bash -c "${commands[1]} --werror"
    serve_a_chunk
else
    bash -ec 'source scripts/common.sh; source scripts/tools.sh; need_tools'
fi

if find /etc/systemd/system /etc/init.d | grep -E 'postgres|haproxy|pgbouncer|prometheus'; then
    echo "The scripts installed those services." >&2
    exit 1
fi

# The package is built from the same objects.
ln -s build build-package
scripts/package
