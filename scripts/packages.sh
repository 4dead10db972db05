# shellcheck shell=bash disable=SC2034  # the lists are used by the scripts that source this file
# Every Debian or Ubuntu package that the project uses, by purpose, and how to install them.

BUILD_PACKAGES=(
    gcc make libc6-dev pkg-config
    libunwind-dev libdw-dev libiberty-dev libjansson-dev zlib1g-dev
    libprotobuf-c-dev protobuf-c-compiler
)

DEMO_PACKAGES=(sqlite3)

# What both the tests and the linters need to compile all the code.
DEVELOPMENT_PACKAGES=(g++ clang git check libjemalloc-dev python3-pytest)

TEST_PACKAGES=(
    # sanitizers, and the counters and readers that mtrack is checked against
    libclang-rt-dev valgrind golang-go prometheus
    # programs to profile
    sqlite3 lua5.4 perl jq nodejs rustc default-jdk-headless redis-server nginx-light procps
    # packaging
    dpkg-dev man-db bash-completion
)

# Ubuntu has Chromium only as a snap, so there the tests of the page are skipped.
if ! grep -qi ubuntu /etc/os-release; then
    TEST_PACKAGES+=(chromium chromium-driver python3-selenium fonts-dejavu-core)
fi

LINT_PACKAGES=(clang-format clang-tidy cppcheck flake8 mypy shellcheck eslint node-typescript)

# Installs those of the named packages that are missing, and says so.
install_packages() {
    local package missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on as if these were installed: $*" >&2
        return
    fi
    for package in $(printf '%s\n' "$@" | sort -u); do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0

    echo "Installing with apt-get: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. Install them as root and try again." >&2
            return 1
        fi
        as_root=(sudo)
    fi
    # One unreachable source fails the update, while the packages may well come from another.
    "${as_root[@]}" apt-get -qq update >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >/dev/null
}
