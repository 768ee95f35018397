# shellcheck shell=bash
# Sourced, from the project's root, by the scripts that build for Windows.
# shellcheck source=scripts/set-up.sh
source scripts/set-up.sh

libraries=$cache/windows-libraries
source_packages=(fmtlib libarchive libzstd pugixml simdjson sqlite3)
packages_in_libraries=(g++-mingw-w64-x86-64-posix libz-mingw-w64-dev googletest libcli11-dev nlohmann-json3-dev
  libprotozero-dev libutfcpp-dev)

# Unpacks Debian's source packages in $libraries/sources. They come from the mirror that this system uses, through a
# list of our own, so that the system's stays as it is.
fetch_sources() (
  local codename package apt=(apt-get -qq -o Dir::Etc::SourceParts=/dev/null -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::SourceList="$libraries/apt/sources.list" -o Dir::State::Lists="$libraries/apt/lists"
    -o Dir::Cache="$libraries/apt")
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  mkdir -p "$libraries"/{apt/lists/partial,sources}
  cd "$libraries/sources" || return
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep " $codename main$" | sort -u |
    sed 's|^|deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |' >../apt/sources.list
  "${apt[@]}" update
  for package; do
    [[ ! -d $package ]] || continue
    rm -rf unpacking "$package"_*
    "${apt[@]}" source --download-only "$package"
    dpkg-source --no-check --no-copy -x "$package"_*.dsc unpacking  # apt has checked it.
    mv unpacking "$package"
  done
)

# run_once NAME FUNCTION FILE...: has `FUNCTION PREFIX` install a library, unless it has succeeded on this machine with
# the same text, files and packages, and links build/windows-libraries/NAME to it. One that was interrupted goes on
# where it was. Its output is shown only if it fails.
run_once() {
  local prefix
  prefix=$libraries/$1-$({ declare -f "$2"; cat "${@:3}"; dpkg-query -W "${packages_in_libraries[@]}"; } | digest)
  mkdir -p "$libraries" build/windows-libraries
  (
    flock 9
    [[ ! -f $prefix/done ]] || exit 0
    echo "Building $1 for Windows; see $prefix.log" >&2
    exec 3>&2 >"$prefix.log" 2>&1 </dev/null
    trap '(($? == 0)) || tail -40 "$prefix.log" >&3' EXIT
    "$2" "$prefix"
    touch "$prefix/done"
    rm -r "$prefix-build"
  ) 9<"$libraries"
  [[ ! -d build/windows-libraries/$1 || -L build/windows-libraries/$1 ]] || rm -r "build/windows-libraries/$1"
  ln -sfn "$prefix" "build/windows-libraries/$1"
}

build_libraries() {
  fetch_sources "${source_packages[@]}"
  mkdir -p "$1-build"
  cp -r cmake/windows/{libraries,mingw.cmake} "$1-build"  # So that another checkout can finish it.
  cmake -S "$1-build/libraries" -B "$1-build" -G Ninja --toolchain "$1-build/mingw.cmake" \
    --install-prefix "$1" -DCMAKE_BUILD_TYPE=Release -DSOURCES="$libraries/sources"
  ninja -C "$1-build" -j "$(nproc)" install
}

set_up_libraries() {
  install_packages cmake ninja-build ccache make gcc libc6-dev tcl dpkg-dev "${packages_in_libraries[@]}"
  run_once core build_libraries cmake/windows/{mingw.cmake,libraries/CMakeLists.txt}
}

build_qt() {
  fetch_sources qt6-base
  mkdir -p "$1-build"
  cp cmake/windows/mingw.cmake "$1-build"
  cmake -S "$libraries/sources/qt6-base" -B "$1-build" -G Ninja -C cmake/windows/qt.cmake \
    --toolchain "$1-build/mingw.cmake" --install-prefix "$1" -DQT_HOST_PATH=/usr \
    -DQT_HOST_PATH_CMAKE_DIR="/usr/lib/$(gcc -dumpmachine)/cmake"
  ninja -C "$1-build" -j "$(nproc)" install
}

set_up_qt() {
  install_packages qt6-base-dev perl
  run_once qt build_qt cmake/windows/{mingw,qt}.cmake
}

# copy_dlls FOLDER: what the viewer loads.
copy_dlls() {
  local name
  install -Ds --strip-program=x86_64-w64-mingw32-strip -t "$1" build/windows-libraries/qt/bin/Qt6{Core,Gui,Widgets}.dll
  install -Ds --strip-program=x86_64-w64-mingw32-strip -t "$1/platforms" \
    build/windows-libraries/qt/plugins/platforms/qwindows.dll
  for name in libgcc_s_seh-1.dll libstdc++-6.dll libwinpthread-1.dll; do
    x86_64-w64-mingw32-strip -o "$1/$name" "$(x86_64-w64-mingw32-g++-posix -print-file-name=$name)"
  done
}

# Keeps Wine running until the script ends, since starting it takes seconds.
start_wine() {
  install_packages wine wine64
  mkdir -p build/wine
  trap 'WINEPREFIX=$PWD/build/wine wineserver --kill' EXIT
  WINEPREFIX=$PWD/build/wine wineserver --persistent
  # Without a display, the second driver still lets a program have windows.
  scripts/wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d x11,null /f &>build/wine.log </dev/null
}
