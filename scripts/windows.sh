# shellcheck shell=bash
# Builds for Windows with MinGW, and runs the results under Wine. Source it after common.sh.

# The libraries for Windows are built here, from Debian's sources of them.
windows_prefix=${root:?}/build-windows/prefix
mingw=x86_64-w64-mingw32
# shellcheck disable=SC2034 # for the scripts that source this one
wine=wine

# windows_cmake SOURCE BUILD [OPTION...]: configures a build for Windows.
windows_cmake() {
    cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING --no-warn-unused-cli -Wno-dev \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 \
        -DCMAKE_C_COMPILER="$(command -v $mingw-gcc-posix)" \
        -DCMAKE_RC_COMPILER="$(command -v $mingw-windres)" \
        -DCMAKE_FIND_ROOT_PATH="$windows_prefix" -DCMAKE_PREFIX_PATH=/ \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
        -DCMAKE_INSTALL_PREFIX="$windows_prefix" -DCMAKE_INSTALL_MESSAGE=NEVER \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:3}" >&2
}

# fetch_source PACKAGE: unpacks the source of an installed Debian package, and prints its folder.
# It keeps lists of its own, so that the system's need not name sources.
fetch_source() {
    local folder=$root/build-windows/sources
    local apt=(apt-get -q -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o APT::Sandbox::User=root)
    if [[ ! -f $folder/is-listed ]]; then
        mkdir -p "$folder/lists/partial"
        # shellcheck disable=SC2016 # the dollars are apt's
        apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
            'Created-By: Packages' 'Origin: Debian' 'Component: main' |
            sort -u >"$folder/sources.list"
        "${apt[@]}" update >&2 && touch "$folder/is-listed"
    fi
    rm -rf "${folder:?}/$1"
    mkdir "$folder/$1"
    (cd "$folder/$1" && "${apt[@]}" source "$1" >&2) && echo "$folder/$1"/*/
}

# build_for_windows PACKAGE [CMAKE OPTION...]
build_for_windows() {
    local source
    [[ ! -f $windows_prefix/$1.built ]] || return 0
    need_packages "$1" dpkg-dev
    source=$(fetch_source "$1")
    windows_cmake "$source" "$source/build" "${@:2}"
    ninja -C "$source/build" --quiet install >&2
    touch "$windows_prefix/$1.built"
}

need_mingw() {
    need_packages gcc-mingw-w64-x86-64-posix cmake ninja-build libxxhash-dev
    # msgpack-c asks for a C++ compiler, and does not use it.
    build_for_windows libmsgpack-dev -DMSGPACK_BUILD_{TESTS,EXAMPLES}=OFF -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_CXX_COMPILER=$mingw-gcc-posix -DCMAKE_CXX_COMPILER_WORKS=ON
    install -C -m 644 /usr/include/xxhash.h "$windows_prefix/include"
}

configure_windows_tests() {
    need_mingw
    build_for_windows libcmocka-dev -DWITH_STATIC_LIB=ON -DWITH_EXAMPLES=OFF
    windows_cmake "$root/tests/windows" "$root/build-windows/tests"
}

# Prints the terms of the other people's code that a DLL of libterrain contains.
write_windows_notices() {
    local package
    for package in libmsgpack-dev libxxhash-dev mingw-w64-x86-64-dev; do
        printf '==== %s ====\n\n' $package
        cat /usr/share/doc/$package/copyright
    done
}

# Wine gets a folder of its own, and offers to install nothing.
need_wine() {
    need_packages wine wine64
    export WINEPREFIX=$root/build-windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    [[ -d $WINEPREFIX ]] || { mkdir -p "$WINEPREFIX" && $wine wineboot --init &>/dev/null; }
}
