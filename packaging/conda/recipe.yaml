# For rattler-build: rattler-build build -r packaging/conda -c conda-forge
package:
  name: accel-doctor
  version: "0.1.0"

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build-conda -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build-conda
    - cmake --install build-conda

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }} # for the demangler in libsupc++.a
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - cjson
    - elfutils
    - level-zero-devel
    - libhwloc
    - libxml2-devel # hwloc.pc requires it
    - rocr-runtime
    - zlib
    - zstd
  # The probes take only headers from these, and open whatever runtime the machine has.
  ignore_run_exports:
    from_package:
      - level-zero-devel
      - libxml2-devel
      - rocr-runtime

tests:
  - script:
      - accel-doctor rules test
      - accel-doctor check --fail-on never

about:
  summary: Finds out why GPU software does not build, load or see its devices
  license: MIT
  license_file: LICENSE
