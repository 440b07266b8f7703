# shellcheck shell=bash
# What the scripts share. Source it from one of them.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Meson compiles through ccache, which would otherwise preprocess each new file twice.
export CCACHE_DEPEND=1

build_packages=(
    build-essential meson ninja-build pkg-config
    libuv1-dev libmsgpack-dev liburcu-dev libpng-dev libxxhash-dev libcjson-dev
    libsqlite3-dev libpq-dev libzstd-dev zlib1g-dev nettle-dev libunistring-dev libjemalloc-dev
    libmeshoptimizer-dev libwslay-dev libhttp-parser-dev
    libtiff-dev libopenexr-dev libzip-dev libsystemd-dev
    libjpeg-dev libwebp-dev libexif-dev liblua5.4-dev libmpfr-dev libssl-dev
    clang lld wasi-libc libclang-rt-dev-wasm32
)
# shellcheck disable=SC2034 # used by the scripts that run tests or benchmarks
test_packages=(
    libcmocka-dev python3-pytest python3-jwt python3-msgpack python3-numpy python3-websocket iproute2 chromium
    gdal-bin python3-gdal imagemagick openimageio-tools time systemd git dpkg-dev
    python3-psycopg2 openssl tzdata cmake
    ccache # so that the test of a fresh clone need not compile everything again
)

# as_root COMMAND...
as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "As root, first run: $*" >&2
        exit 1
    fi
}

# Brings apt's lists up to date, once in a run. Someone without sudo makes do with the old ones.
update_lists() {
    if [[ -z ${lists_are_fresh-} ]] && { ((EUID == 0)) || command -v sudo >/dev/null; }; then
        as_root apt-get update -q >&2
    fi
    lists_are_fresh=yes
}

# Installs those of the given Debian packages that are missing. Elsewhere it lists them.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        if ! dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed'; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    update_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -q -y --no-install-recommends "${missing[@]}" >&2
}

# The viewer is built with npm. A Node from elsewhere has its own, which Debian's would displace.
need_npm() {
    command -v npm >/dev/null || need_packages npm
}

# configure FOLDER [MESON OPTION...]: the folder is relative to the checkout.
configure() {
    local folder=$root/$1
    shift
    need_packages "${build_packages[@]}"
    need_npm
    if [[ -f $folder/build.ninja ]]; then
        (($# == 0)) || meson setup --reconfigure "$folder" "$root" "$@" >&2
    else
        meson setup "$folder" "$root" "$@" >&2
    fi
}
