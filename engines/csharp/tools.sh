# shellcheck shell=bash
# What package, test and lint share. Source it after scripts/common.sh and scripts/tools.sh.

here=${root:?}/engines/csharp
work=$root/build-csharp

TerrainVersion=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$root/meson.build")
export TerrainVersion DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_LTTNG=0
export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
# No build server may outlive the script.
export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false

# It runs here, where global.json picks version 8 from among a machine's SDKs.
dotnet() {
    (cd "$here" && command dotnet "$@")
}

# Debian has no .NET. A later SDK than 8 would need a NuGet source to build these projects.
need_dotnet() {
    local prefix=${tools:?}/dotnet
    ! dotnet --version &>/dev/null || return 0
    if [[ ! -d $prefix/lib/dotnet/sdk ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "This needs the .NET 8 SDK on the PATH, or micromamba to install it." >&2
            exit 1
        fi
        echo "Installing the .NET SDK into $prefix" >&2
        micromamba create -q -y -p "$prefix" -c conda-forge dotnet-sdk=8 >&2
    fi
    export DOTNET_ROOT=$prefix/lib/dotnet PATH=$prefix/lib/dotnet:$PATH
}

# Mono runs a netstandard library through one file of mono-devel, which needs the whole class
# library. So that file is only unpacked.
need_mono() {
    local facades=usr/lib/mono/4.5/Facades downloads
    command -v mono >/dev/null || need_packages mono-runtime
    [[ ! -e $(dirname "$(command -v mono)")/../${facades#usr/}/netstandard.dll ]] || return 0
    export MONO_PATH=$tools/$facades
    [[ ! -e $MONO_PATH/netstandard.dll ]] || return 0
    update_lists
    install -d "$tools"
    downloads=$(mktemp -d)
    (cd "$downloads" && apt-get download -q -o APT::Sandbox::User=root mono-devel >&2)
    dpkg-deb --fsys-tarfile "$downloads"/*.deb | tar -x -C "$tools" "./$facades/netstandard.dll"
    rm -r "$downloads"
}

# Packs the library for this machine, and readies the projects that take it as a user's would.
prepare_tests() {
    rm -rf "$work/feed" "$work/restored"
    "$here/package" --linux-only "$work/feed" >/dev/null
    awk -f "$here/tests/manual.awk" "$root/docs/csharp.md" >"$work/Manual.gen.cs"
}
