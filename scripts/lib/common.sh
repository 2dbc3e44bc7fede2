# shellcheck shell=bash
# What the scripts share. Sourcing this changes nothing on the machine.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}

# Building the plugin and the command, and pipelines that decode and encode what people have.
run_packages=(
    build-essential pkg-config glslc libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
    libavformat-dev libavcodec-dev libswscale-dev libclang-dev
    gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad
    gstreamer1.0-plugins-ugly gstreamer1.0-libav
)
# The loader, and drivers for Intel, AMD and a software device. The CPU back end needs none of them.
vulkan_packages=(libvulkan1 mesa-vulkan-drivers)

say() { printf '\n== %s\n' "$*" >&2; }
fail() { printf '%s: %s\n' "${0##*/}" "$*" >&2; exit 1; }

# The meaning of a need's name. docs/testing.md explains needs.
need_meaning() {
    awk -v name="$1" '$1 == name { sub(/^[^ ]+ +/, ""); print; found = 1 } END { exit !found }' "$root/tests/needs/names.txt" ||
        fail "tests/needs/names.txt has no need called \"$1\""
}

is_required() { [[ ,${VMAFCOMPARE_REQUIRE:-}, == *,"$1",* ]]; }

# ignore NEED WHAT: for checks that this machine cannot run. They fail if their need is required.
ignore() {
    local meaning
    meaning=$(need_meaning "$1") || exit
    ! is_required "$1" || fail "$2: VMAFCOMPARE_REQUIRE names $1 ($meaning), which is missing"
    printf '%s ... ignored, needs %s (%s)\n' "$2" "$1" "$meaning" | tee -a "${ignored_list:-/dev/null}" >&2
}

has_gpu() { compgen -G '/dev/dri/renderD*' >/dev/null || [[ -e /dev/nvidia0 ]]; }

can_fetch_kits() { grep -qsx ID=debian /etc/os-release && [[ $(uname -m) == x86_64 ]]; }

ARM_TARGET=aarch64-unknown-linux-gnu
can_emulate_arm() { [[ $(uname -m) == x86_64 ]] && hash apt-get rustup 2>/dev/null; }

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu. Assuming that the equivalents of these are installed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    # An unrelated source that cannot be reached need not stop the installation.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

require_rust() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    command -v cargo >/dev/null || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || true
    printf '%s\n' "$needed" "${found:-0}" | sort --version-sort --check=quiet ||
        fail "Rust $needed or later is needed (found ${found:-none}); https://rustup.rs installs it"
}

# Every script builds the same way, so that none undoes another's work.
run_cargo() { (cd "$root" && cargo "$1" --release --locked ${CARGO_SETTINGS:+--config "$CARGO_SETTINGS"} "${@:2}"); }

# The plugin, the command and the C library, with the same dependencies that `cargo install` builds.
build_product() { run_cargo build -p gst-plugin-vmafcompare -p vmafcompare -p vmafcompare-c; }

# Where the release files look for models. Builds that share it need not compile again.
RELEASE_DATADIR=/usr/share

# python_tools FOLDER REQUIREMENT...: an environment that has them.
python_tools() {
    install_packages python3-venv
    [[ -x $1/bin/pip ]] || "$(PATH=/usr/bin:$PATH command -v python3)" -m venv "$1"
    "$1/bin/pip" install -q --no-compile --disable-pip-version-check "${@:2}" >&2
}
