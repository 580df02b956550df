#!/usr/bin/env bash
# Installs Corral as a user would, then aligns and links against it outside the checkout.
#   check.sh clone    from a fresh clone of the last commit; the installed tree is then moved
#   check.sh conda    from a package that resources/conda/recipe.yaml builds; needs micromamba
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
checkout=$PWD
build=build
source resources/packages.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix

case ${1:-} in
clone)
    need build install-test
    git clone --quiet "file://$checkout" "$work/clone"
    "$work/clone/corral" install "$work/first"
    mv "$work/first" "$prefix"
    ;;
conda)
    micromamba create -qy -p "$work/tools" -c conda-forge rattler-build
    "$work/tools/bin/rattler-build" build --recipe resources/conda --output-dir "$work/channel" -c conda-forge
    micromamba create -qy -p "$prefix" -c "file://$work/channel" -c conda-forge corral gxx=13 cmake make pkg-config
    ;;
*) fail "say clone or conda" ;;
esac
export PATH=$prefix/bin:$PATH
cd "$work"

# As under Scipion, other copies of the libraries come first on LD_LIBRARY_PATH. These would not even load.
mkdir foreign
ldd "$prefix/bin/xmipp_align_significant" | grep -oE 'lib(stdc\+\+|gomp|hdf5|fftw|tiff|png)[^ /]*' | sort -u |
    xargs -I{} touch foreign/{}
corral_demo --particles 50 --references 20 --snr 1 --odir . -v 0
LD_LIBRARY_PATH=$PWD/foreign xmipp_align_significant -i particles.xmd -r gallery.xmd -o again.xmd --report again.html -v 0
cmp again.xmd result.xmd

read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs corral)
g++ -std=c++20 "$checkout/tests/install/client/client.cc" "${flags[@]}" -o with-pkg-config
cmake -S "$checkout/tests/install/client" -B with-cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build with-cmake >/dev/null
for client in ./with-pkg-config with-cmake/client; do
    [ "$($client | grep -c '@particles.mrcs matches .*@gallery.mrcs')" -eq 50 ]
done
echo "The installed programs and library work."
