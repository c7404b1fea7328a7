#!/bin/sh
# Runs inside a bare Debian image. Downloads the packages that sandboxes need without installing them,
# and makes that folder the image's only apt source, so that later installs need no network.
set -eu
mkdir -p /srv/apt/partial
apt-get update
apt-get install --yes --download-only --no-install-recommends -o Dir::Cache::archives=/srv/apt \
  git ripgrep ca-certificates curl procps gcc libc6-dev make netbase tzdata
cd /srv/apt
for package in *.deb; do
  dpkg-deb --field "$package"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' \
    "$(echo "$package" | tr -d %)" "$(wc -c <"$package")" "$(sha256sum <"$package" | cut -d' ' -f1)"
  case "$package" in *%*) mv "$package" "$(echo "$package" | tr -d %)" ;; esac
done >Packages
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list
# As in the default base image, UID 1000 is taken.
useradd --uid 1000 --create-home node
