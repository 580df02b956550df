# shellcheck shell=bash
# The packages that ./corral installs, by purpose. It expects $build to name the build folder.

declare -A apt_packages=(
    [build]="g++ scons pkg-config libfftw3-dev libfmt-dev libhwy-dev libeigen3-dev libhdf5-dev libtiff-dev libpng-dev"
    [test]="libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev relion libopenmpi-dev openmpi-bin"
    [lint]="clang-format-14 clang-tidy-22 shellcheck python3-venv"
    [fuzz]="clang libclang-rt-dev"
    [install-test]="cmake git"
    [scipion-test]="python3-venv python3-tk libopenmpi-dev openmpi-bin"
)
declare -A conda_packages=(
    [build]="gxx=13 scons pkg-config fftw fmt libhwy eigen hdf5 libtiff libpng zlib"
    [test]="gtest gmock rapidcheck benchmark openmpi"
    [lint]="clang-format-14 clang-tools=22 shellcheck"
    [fuzz]="clangxx compiler-rt"
    [install-test]="cmake make git"
    [scipion-test]="python=3.11 tk openmpi"
)
conda_environment=$(realpath -m "${build:?}/env")

fail() {
    echo "corral: $*" >&2
    exit 1
}

# Succeeds if apt has the packages of these purposes installed, or may install them and does.
install_with_apt() {
    command -v apt-get >/dev/null || return 1
    local purpose package missing=() sudo=()
    for purpose; do
        for package in ${apt_packages[$purpose]}; do
            dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
        done
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Missing packages: ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        id -nG | grep -qwE 'sudo|wheel|admin' || sudo -n true 2>/dev/null || return 1
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq &&
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" \
            >/dev/null
}

install_with_conda() {
    local purpose tool verb packages
    for purpose; do
        [ ! -e "$conda_environment/.has-$purpose" ] || continue
        tool=$(type -P micromamba mamba conda | head -n 1) || true
        [ -n "$tool" ] || fail "cannot install packages: run this as root on Debian or Ubuntu, or install micromamba"
        verb=$([ -d "$conda_environment/conda-meta" ] && echo install || echo create)
        read -ra packages <<<"${conda_packages[$purpose]}"
        echo "Installing from conda-forge into $conda_environment: ${packages[*]}"
        "$tool" "$verb" --quiet --yes --prefix "$conda_environment" --override-channels -c conda-forge "${packages[@]}"
        touch "$conda_environment/.has-$purpose"
    done
    export PATH=$conda_environment/bin:$PATH
}

# Installs the packages of the purposes named. A checkout that has used conda-forge once keeps to it.
need() {
    if [ "${CORRAL_PACKAGES:-}" = conda ] || [ -d "$conda_environment" ] || ! install_with_apt "$@"; then
        install_with_conda "$@"
    fi
}

# Puts on the PATH a virtual environment that holds what a requirements file lists.
need_python_packages() {
    local environment
    environment=$(realpath -m "$build/venv/${1//\//-}")
    if ! cmp -s "$1" "$environment/installed.txt"; then
        python3 -m venv "$environment"
        "$environment/bin/pip" install --quiet --disable-pip-version-check -r "$1"
        cp "$1" "$environment/installed.txt"
    fi
    export PATH=$environment/bin:$PATH
}
