# shellcheck shell=bash
# The servers that the tests start for themselves. Source it after common.sh.
#
# Installing Debian's package of a server would start it, now and at every boot. So one that the
# machine lacks is only unpacked, and tests/e2e/tools.py puts it on the tests' PATH.

# Under root the tests run PostgreSQL as nobody, who may be unable to enter the checkout.
tools=${root:?}/build-tools
((EUID != 0)) || tools=/var/cache/terraind-tools

# Whether a program runs. One that was unpacked before an upgrade of the system may not.
has_tool() {
    local program
    for program in "$1" {"$tools",}/usr/{bin,sbin,lib/postgresql/*/bin}/"$1"; do
        "$program" "$2" &>/dev/null && return
    done
    return 1
}

dependencies() {
    apt-cache depends "$@" | sed -n 's/^ *Depends: \([^<]\)/\1/p' | sort -u
}

# Unpacks the given packages, and installs the shared libraries that they need.
unpack() {
    local libraries downloads package
    echo "Unpacking $* into $tools" >&2
    mapfile -t libraries < <(dependencies "$@" | grep '^lib' | grep -v '^libjs-')
    need_packages "${libraries[@]}"
    install -d "$tools"
    downloads=$(mktemp -d)
    (cd "$downloads" && apt-get download -q -o APT::Sandbox::User=root "$@" >&2)
    for package in "$downloads"/*.deb; do
        dpkg-deb --extract "$package" "$tools"
    done
    rm -r "$downloads"
}

need_tools() {
    local tool server missing=()
    has_tool haproxy -v || missing+=(haproxy)
    for tool in postgres pgbouncer promtool; do
        has_tool $tool --version || missing+=("$tool")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "The tests need these programs on the PATH: ${missing[*]}" >&2
        return
    fi
    update_lists
    for tool in "${missing[@]}"; do
        case $tool in
        postgres)
            server=$(dependencies postgresql | grep -x 'postgresql-[0-9]*')
            unpack "$server" "${server/-/-client-}"
            ;;
        promtool) # Debian 12 has it inside prometheus.
            if apt-cache show promtool 2>/dev/null | grep '^Package:' >/dev/null; then
                unpack promtool
            else
                unpack prometheus
            fi
            ;;
        *) unpack "$tool" ;;
        esac
    done
}
