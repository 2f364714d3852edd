# What the bundle and the wheel are built with, and the libraries that they carry. scripts/portable reads it.
channels: [conda-forge, nodefaults]
dependencies:
  # The C library of RHEL 8, and the compiler that the CPU loops are tuned for.
  - sysroot_linux-64=2.28
  - gcc_linux-64=12
  - gxx_linux-64=12
  - patchelf>=0.19
  - python=3.12
  - scons
  - wheel
  - auditwheel
  - 7zip
  - cmocka
  - libjpeg-turbo
  - libpng
  - libdeflate
  - zlib
  - expat
  - giflib
  - libwebp-base
  - lcms2
  - libtiff
  - libavif
  # The other builds of these two link to x265 and LZO, which are under the GPL.
  - libheif=*=lgpl*
  - libarchive=*=lgpl*
