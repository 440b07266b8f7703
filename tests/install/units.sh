#!/usr/bin/env bash
# Follows docs/operations.md and docs/fleet.md with the real dpkg and systemd. It changes the whole
# system, so it is only for the container that scripts/check-debian boots.
set -euo pipefail
if [[ $(systemd-detect-virt --container) != systemd-nspawn ]]; then
    echo "Only scripts/check-debian may run this." >&2
    exit 1
fi
exec &>/var/log/units.log
cd "$(dirname "$0")/../.."
trap 'echo "Line $LINENO failed: $BASH_COMMAND"; journalctl -b -n 40 -u "terraind*"' ERR
set -E

# recipe PAGE WORDS: the manual's code block that has those words.
recipe() {
    awk -v words="$2" 'BEGIN { RS = "```[a-z]*\n" }
        NR % 2 == 0 && index($0, words) { printf "%s", $0; found = 1; exit }
        END { exit !found }' "docs/$1.md"
}

# drop_in UNIT: does what `systemctl edit` does, with the standard input.
drop_in() {
    install -D -m 644 /dev/stdin "/etc/systemd/system/$1.d/override.conf"
    systemctl daemon-reload
}

fails() {
    ! "$@"
}

# digs REVISION OPTION...: an edit gets that revision.
digs() {
    terrainctl dig "$(($1 * 20)),-90,0" "${@:2}" | grep -E "revision +$1\$"
}

process_of() {
    systemctl show --value --property MainPID "$1"
}

forget_earlier_runs() {
    dpkg --purge terraind
    rm -rf /etc/terraind /etc/credstore/terraind* /etc/systemd/system/terraind* \
        /var/lib/{,private/}terraind*
    systemctl daemon-reload
}

install_and_serve() {
    dpkg --install build-package/terraind_*.deb
    fails systemctl is-active terraind.socket terraind.service
    recipe operations 'enable --now' | grep -vE 'apt install|sudoedit' | bash -e
    digs 2 --data /var/lib/terraind
    (($(stat -c %u "/proc/$(process_of terraind)") != 0))
}

activate_by_socket() {
    systemctl stop terraind.service
    digs 3 --data /var/lib/terraind
    recipe operations '[Socket]' | drop_in terraind.socket
    recipe operations 'restart terraind.socket' | bash -e
    fails terrainctl chunk 0 0 -1 0 --server 127.0.0.2:7373
    digs 4 --data /var/lib/terraind --server 127.0.0.2:7373
    systemctl revert terraind.socket
    recipe operations 'restart terraind.socket' | bash -e
}

reload_a_token() {
    cp /var/lib/terraind/edit.token /tmp/old.token
    rm /var/lib/terraind/edit.token
    systemctl reload terraind
    timeout 60 sh -c 'while terrainctl log --token-file /tmp/old.token >/dev/null; do sleep 1; done'
    digs 5 --data /var/lib/terraind
}

restore_a_backup() {
    terrainctl backup /tmp/world.backup --data /var/lib/terraind
    digs 6 --data /var/lib/terraind
    recipe operations '--restore' | env -C /tmp bash -e
    digs 6 --data /var/lib/terraind
}

serve_further_worlds() {
    printf '[server]\nlisten = 127.0.0.1:7374\n' >/etc/terraind/moon.ini
    systemctl enable --now terraind@moon
    digs 1 --config /etc/terraind/moon.ini --data /var/lib/terraind-moon

    touch /etc/terraind/mars.ini
    printf '[Socket]\nListenStream=127.0.0.1:7375\n' >/etc/systemd/system/terraind@mars.socket
    systemctl start terraind@mars.socket
    terrainctl chunk 0 0 -1 0 --server 127.0.0.1:7375
}

upgrade() {
    local first second
    first=$(process_of terraind) second=$(process_of terraind@moon)
    echo '; mine' >>/etc/terraind/terraind.ini
    dpkg --install build-package/terraind_*.deb
    [[ ! -e /proc/$first && ! -e /proc/$second ]]
    systemctl is-active terraind terraind@moon
    grep '; mine' /etc/terraind/terraind.ini
    digs 7 --data /var/lib/terraind
}

start_postgres() {
    local programs=("$PWD"/build-tools/usr/lib/postgresql/*/bin)
    echo 's3cret' >/tmp/password
    runuser -u player -- "${programs[0]}/initdb" --no-sync --locale=C --username=terraind \
        --auth=scram-sha-256 --pwfile=/tmp/password /tmp/postgres >/dev/null
    runuser -u player -- "${programs[0]}/pg_ctl" start -D /tmp/postgres -o '-k /tmp' -l /tmp/log
    PGPASSWORD=s3cret "${programs[0]}/createdb" -h 127.0.0.1 -U terraind game
}

join_a_fleet() {
    systemctl stop terraind.socket terraind.service
    mv /var/lib/private/terraind{,-alone}
    sed 's/db.example.org/127.0.0.1/' /usr/share/doc/terraind/configs/fleet/terraind.ini \
        >/etc/terraind/terraind.ini
    recipe fleet credstore | bash -e
    echo '*:*:game:terraind:s3cret' | install -m 600 /dev/stdin /etc/terraind/pgpass
    recipe fleet PGPASSFILE | drop_in terraind.service
    systemctl start terraind
    digs 1 --token-file /etc/credstore/terraind.edit.token
    digs 2 --config /etc/terraind/terraind.ini

    echo another >/etc/credstore/terraind.edit.token
    systemctl restart terraind
    TERRAIN_TOKEN=another digs 3
}

remove_and_purge() {
    dpkg --remove terraind
    fails pgrep -x terraind
    fails systemctl is-active terraind.socket terraind@mars.socket
    [[ $(systemctl show --value --property LoadState terraind.socket) == not-found ]]
    [[ -f /etc/terraind/terraind.ini ]]
    dpkg --purge terraind
    [[ ! -e /etc/terraind/terraind.ini && -f /var/lib/terraind-moon/world.sqlite ]]
    [[ -z $(find /etc/systemd/system -name 'terraind*' -type l) ]]
}

for step in forget_earlier_runs install_and_serve activate_by_socket reload_a_token \
    restore_a_backup serve_further_worlds upgrade start_postgres join_a_fleet remove_and_purge; do
    echo "== ${step//_/ }"
    $step
    # The steps together start the daemon more often than systemd allows in ten seconds.
    [[ -z $(systemctl list-units --failed --no-legend 'terraind*') ]]
    systemctl reset-failed
done
