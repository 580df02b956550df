# Build it with: rattler-build build --recipe resources/conda -c conda-forge
package:
  name: corral
  version: 0.1.0

source:
  path: ../..

build:
  script:
    env:
      CORRAL_CUDA_ARCHS: ${{ env.get("CORRAL_CUDA_ARCHS", default="75 80 86 90a 100 120") }}
    content:
      - export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
      - >
        scons -Q -s install PREFIX=$PREFIX CUDA=True CXX=$CXX
        CXXFLAGS="-O3 -isystem$PREFIX/include -isystem$PREFIX/targets/x86_64-linux/include"
      # The package files must not name the build environment, which is gone afterwards.
      - sed -i "s|$BUILD_PREFIX|$PREFIX|g" $PREFIX/lib/pkgconfig/corral.pc $PREFIX/lib/cmake/Corral/CorralConfig.cmake

requirements:
  build:
    - gxx_linux-64 13.*
    - cuda-nvcc 12.*
    - pkg-config
    - scons
  host:
    - cuda-version 12.*
    - eigen
    - fftw
    - fmt
    - hdf5
    - libcufft-dev
    - libhwy
    - libpng
    - libtiff
    - zlib
  run:
    - cuda-cudart-static 12.*
    - libgomp

tests:
  - script:
      - corral_demo --particles 50 --references 20

about:
  summary: Image alignment, tracking and convolution for Xmipp and Scipion, on CPUs and CUDA GPUs
  license: GPL-3.0-or-later
  license_file: LICENSE
