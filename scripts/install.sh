#!/bin/sh
# Installs or upgrades patchlab, without root.
#
#   PATCHLAB_RELEASE_URL  the folder that holds the release files; {version} stands for the version
#   PATCHLAB_VERSION      the version to install
#   PATCHLAB_INSTALL_DIR  where the binary goes (default: ~/.local/bin)

# The shell reads up to the closing brace before it runs anything, so a cut-off download does nothing.
{
  set -eu

  # `npm run release` fills these in.
  released_url=''
  released_version=''

  main() {
    version=${PATCHLAB_VERSION:-$released_version}
    version=${version#v}
    url=$(release_url)
    archive=patchlab-$(platform).gz
    folder=${PATCHLAB_INSTALL_DIR:-$HOME/.local/bin}
    case $folder in /*) folder=${folder%/} ;; *) folder=$PWD/${folder%/} ;; esac
    [ ! -d "$folder/patchlab" ] || fail "$folder/patchlab is a folder" "Move it, or set PATCHLAB_INSTALL_DIR"

    # Beside its destination, so that one rename replaces the old binary, even while that runs.
    scratch=$(mkdir -p "$folder" && mktemp -d "$folder/.patchlab-install.XXXXXX") ||
      fail "Cannot write to $folder" "Set PATCHLAB_INSTALL_DIR to a folder of your own"
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' HUP INT TERM

    say "Downloading $archive"
    download SHA256SUMS
    download "$archive"
    verify_checksum
    gzip -dc <"$scratch/$archive" >"$scratch/patchlab" || fail "Cannot unpack $archive"
    chmod 755 "$scratch/patchlab"
    try_binary
    mv -f "$scratch/patchlab" "$folder/patchlab"
    say "Installed patchlab $found_version as $folder/patchlab"
    link_alias
    check_path
  }

  release_url() {
    address=${PATCHLAB_RELEASE_URL:-$released_url}
    [ -n "$address" ] || fail "This script has no download address" \
      "Set PATCHLAB_RELEASE_URL to the folder that holds the release files"
    case $address in *'{version}'*)
      [ -n "$version" ] || fail "The download address needs a version" "Set PATCHLAB_VERSION"
      address=${address%%\{version\}*}$version${address#*\{version\}}
      ;;
    esac
    printf '%s\n' "${address%/}"
  }

  platform() {
    case $(uname -s) in
      Linux) system=linux ;;
      Darwin) system=darwin ;;
      MINGW* | MSYS* | CYGWIN* | Windows*) fail "There is no build for Windows" "Run this script inside WSL" ;;
      *) fail "There is no build for $(uname -s)" "patchlab runs on Linux and macOS" ;;
    esac
    case $(uname -m) in
      x86_64 | amd64) cpu=x64 ;;
      aarch64 | arm64) cpu=arm64 ;;
      *) fail "There is no build for $(uname -m)" "patchlab runs on x64 and arm64" ;;
    esac
    # A shell under Rosetta calls the machine x86_64.
    if [ $system = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then cpu=arm64; fi
    if [ $system = linux ] && ldd --version 2>&1 | grep -q musl; then cpu=$cpu-musl; fi
    echo "$system-$cpu"
  }

  download() {
    if has curl; then
      curl --fail --silent --show-error --location --globoff --output "$scratch/$1" --url "$url/$1"
    elif has wget; then
      wget -q -O "$scratch/$1" -- "$url/$1"
    else
      fail "Neither curl nor wget was found" "Install one of them"
    fi || fail "Cannot download $url/$1" "Check the network, PATCHLAB_RELEASE_URL and PATCHLAB_VERSION"
  }

  verify_checksum() {
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$scratch/SHA256SUMS")
    [ -n "$expected" ] || fail "SHA256SUMS does not list $archive"
    actual=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$scratch/$archive")
    [ "${actual%% *}" = "$expected" ] || fail "The checksum of $archive is wrong" "Nothing was installed. Try again"
  }

  try_binary() {
    case $archive in *-musl.gz) advice="On Alpine it needs: apk add libstdc++" ;; *) advice="Nothing was installed" ;; esac
    found_version=$("$scratch/patchlab" --version </dev/null) || fail "The download does not run here" "$advice"
    [ -z "${PATCHLAB_VERSION:-}" ] || [ "$found_version" = "$version" ] ||
      fail "$url holds patchlab $found_version, not $version" "Set PATCHLAB_RELEASE_URL to that version's folder"
  }

  link_alias() {
    link=$folder/lc-opencode-context
    if [ "$(readlink "$link")" = patchlab ]; then
      return
    elif [ -e "$link" ] || [ -L "$link" ] || has lc-opencode-context; then
      say "Left your lc-opencode-context alone. Ours is: patchlab context"
    else
      ln -s patchlab "$link"
    fi
  }

  check_path() {
    case :$PATH: in
      *:"$folder":* | *:"$folder"/:*)
        first=$(command -v patchlab)
        cmp -s "$first" "$folder/patchlab" || say "warning: $first comes first on your PATH"
        ;;
      *) say "$folder is not on your PATH. Add this to your shell's profile:" "  export PATH=\"$folder:\$PATH\"" ;;
    esac
  }

  has() { command -v "$1" >/dev/null; }

  say() { printf '%s\n' "$@" >&2; }

  fail() {
    say "error: $1" ${2:+"  $2"}
    exit 1
  }

  main
}
