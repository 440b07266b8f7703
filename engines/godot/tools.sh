# shellcheck shell=bash
# What the add-on's scripts share. Source it after scripts/common.sh.

# shellcheck source=scripts/tools.sh
source "${root:?}/scripts/tools.sh"

godot_build=$root/build-godot

# Downloads packages of Debian's testing release, with all that they depend on, into FOLDER/archives.
# This apt has lists of its own, so the machine's packages stay as they are.
download_from_testing() {
    local folder=$1 mirror
    shift
    need_packages debian-archive-keyring
    update_lists
    # shellcheck disable=SC2016 # the dollar is apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    if [[ -z $mirror ]]; then
        echo "Put Godot 4.5 or later on the PATH, as godot" >&2
        exit 1
    fi
    mkdir -p "$folder"/{lists,archives}/partial
    touch "$folder/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" \
        >"$folder/sources.list"
    local apt=(apt-get -qq -o Dir::Cache="$folder" -o Dir::State::lists="$folder/lists"
        -o Dir::State::status="$folder/status" -o Dir::Etc::sourcelist="$folder/sources.list"
        -o Dir::Etc::sourceparts=/dev/null -o APT::Sandbox::User=root -o Debug::NoLocking=1)
    "${apt[@]}" update >&2
    "${apt[@]}" install --download-only --yes --no-install-recommends "$@" >&2
}

# Debian 12 has no Godot 4. So testing's is unpacked, and run by testing's own dynamic loader.
unpack_godot() {
    local home=$1 downloads libraries
    echo "Unpacking Godot into $home" >&2
    downloads=$(mktemp -d)
    download_from_testing "$downloads" godot
    mkdir -p "$home/bin"
    printf '%s\0' "$downloads"/archives/*.deb |
        xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$home"
    rm -r "$downloads"
    libraries=$home/usr/lib/x86_64-linux-gnu
    printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
        "$libraries/ld-linux-x86-64.so.2" "$libraries:$libraries/pulseaudio" \
        "$home/usr/bin/godot" >"$home/bin/godot"
    chmod +x "$home/bin/godot"
}

# Puts `godot` on the PATH.
need_godot() {
    command -v godot >/dev/null && return
    [[ -x $tools/godot/bin/godot ]] || unpack_godot "$tools/godot"
    PATH=$tools/godot/bin:$PATH
}

need_daemon() {
    [[ -f $root/build/build.ninja ]] || configure build
    ninja -C "$root/build" --quiet terraind terrainctl >&2
}

configure_linux() {
    need_godot
    need_packages build-essential cmake ninja-build libmsgpack-dev libxxhash-dev libssl-dev
    cmake -S "$root/engines/godot" -B "$godot_build/linux" -G Ninja >/dev/null
}

build_linux() {
    configure_linux
    cmake --build "$godot_build/linux" -- --quiet >&2
}

build_windows() {
    # shellcheck source=scripts/windows.sh
    source "$root/scripts/windows.sh"
    need_godot
    need_mingw
    [[ -f $godot_build/windows/build.ninja ]] ||
        windows_cmake "$root/engines/godot" "$godot_build/windows"
    cmake --build "$godot_build/windows" -- --quiet >&2
}

# install_addon PROJECT PLATFORM...: from builds that are up to date.
install_addon() {
    local platform
    for platform in "${@:2}"; do
        cmake --install "$godot_build/$platform" --prefix "$1" --component addon --strip >/dev/null
    done
}

# prepare_project FOLDER FILE...: makes a project of the add-on and those files, and imports it.
prepare_project() {
    build_linux
    install_addon "$1" linux
    cp -r "${@:2}" "$1"
    touch "$1/project.godot"
    godot --headless --quiet --path "$1" --import >&2
}

# start_daemon [FLAG...]: with a new data folder, until the script ends.
# Sets daemon_address and daemon_data.
# shellcheck disable=SC2120 # the flags are optional
start_daemon() {
    need_daemon
    daemon_data=$(mktemp -d)
    mkfifo "$daemon_data/output"
    "$root/build/terraind" --data "$daemon_data" --listen 127.0.0.1:0 "$@" >"$daemon_data/output" &
    daemon_pid=$!
    trap 'kill "$daemon_pid" && wait "$daemon_pid"; rm -r "$daemon_data"' EXIT
    # shellcheck disable=SC2034 # for the scripts that source this one
    read -r _ _ daemon_address <"$daemon_data/output"
}
