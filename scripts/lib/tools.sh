# shellcheck shell=bash
# Pinned programs: from PATH if the version there fits, else from conda-forge, else from the official release.

TOOLS=$(absolute "${KYARN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kyarn}")

case ${KYARN_KUBERNETES:-1.34} in
  1.34) KUBERNETES_VERSION=1.34.3 ;;
  1.33) KUBERNETES_VERSION=1.33.4 ;;
  *) bad_usage "KYARN_KUBERNETES is '$KYARN_KUBERNETES'; use 1.34 or 1.33" ;;
esac
case ${KYARN_HELM:-4} in
  4) HELM_VERSION=4.2.0 ;;
  3) HELM_VERSION=3.15.1 ;;
  *) bad_usage "KYARN_HELM is '$KYARN_HELM'; use 4 or 3" ;;
esac

# tool NAME: prints the program's path. `cni` is the folder of the CNI plugins.
tool() {
  local name=$1 package version fits ask=--version
  case $name in
    kube-apiserver | kube-controller-manager | kube-scheduler | kubelet | kube-proxy)
      package=kubernetes-server version=$KUBERNETES_VERSION fits="v${KUBERNETES_VERSION%.*}." ;;
    kubectl) package=kubernetes-client version=$KUBERNETES_VERSION fits="v${KUBERNETES_VERSION%.*}." ask="version --client" ;;
    helm) package=kubernetes-helm version=$HELM_VERSION fits="v${HELM_VERSION%%.*}." ask="version --short" ;;
    etcd) package=etcd version=3.4.16 fits="Version: 3." ;;
    cni) package=cni-plugins version=1.3.0 ;;
    kind) package=kind version=0.31.0 fits="version 0.3" ;;
    prometheus) package=prometheus version=2.34.0 fits="version " ;;
    postgres | initdb) package=postgresql version=18.6 fits="(PostgreSQL) 1" ;;
    weed) package=seaweedfs version=4.18 fits=" 4.18 " ask=version ;;
    shellcheck) package=shellcheck version=0.11.0 fits="version: 0." ;;
    actionlint) package=actionlint version=1.7.12 fits="1.7." ;;
    *) bad_usage "no pinned program is named '$name'" ;;
  esac
  local home=$TOOLS/$package-$version
  if [ ! -e "$home/$name" ]; then
    mkdir -p "$home"
    # In a subshell with a lock, because parallel tests all ask at once.
    (
      ! have flock || flock 9
      [ -e "$home/$name" ] || from_path || from_conda || from_release
    ) 9>"$home/lock" >&2 || exit 1
  fi
  printf '%s\n' "$home/$name"
}

# The three sources read `tool`'s variables, and leave the program or a link to it at $home/$name.

from_path() {
  # shellcheck disable=SC2086 # $ask is a list of words
  have "$name" && [[ $(command "$name" $ask 2>&1) == *"$fits"* ]] && ln -sfn "$(type -P "$name")" "$home/$name"
}

from_conda() {
  local conda path=$home/conda/bin/$name
  [ "$name" != cni ] || path=$home/conda/lib/cni
  [ "$name" != kind ] || return 1
  if [ ! -e "$home/conda/complete" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    say "Fetching $package $version from conda-forge"
    rm -rf "$home/conda"
    "$conda" create --yes --quiet --prefix "$home/conda" --override-channels --channel conda-forge "$package=$version" ||
      return 1
    touch "$home/conda/complete"
  fi
  [ -e "$path" ] && ln -sfn "$path" "$home/$name"
}

from_release() {
  local os arch url sums member=$name github=https://github.com
  os=$(uname -s | tr '[:upper:]' '[:lower:]')
  arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  case $package in
    kubernetes-server | kubernetes-client) url=https://dl.k8s.io/release/v$version/bin/$os/$arch/$name sums=$url.sha256 ;;
    kubernetes-helm) url=https://get.helm.sh/helm-v$version-$os-$arch.tar.gz sums=$url.sha256sum member=$os-$arch/helm ;;
    kind) url=$github/kubernetes-sigs/kind/releases/download/v$version/kind-$os-$arch sums=$url.sha256sum ;;
    etcd)
      url=$github/etcd-io/etcd/releases/download/v$version/etcd-v$version-$os-$arch.tar.gz
      sums=${url%/*}/SHA256SUMS member=etcd-v$version-$os-$arch/etcd ;;
    cni-plugins)
      url=$github/containernetworking/plugins/releases/download/v$version/cni-plugins-$os-$arch-v$version.tgz
      sums=$url.sha256 member=. ;;
    prometheus)
      url=$github/prometheus/prometheus/releases/download/v$version/prometheus-$version.$os-$arch.tar.gz
      sums=${url%/*}/sha256sums.txt member=prometheus-$version.$os-$arch/$name ;;
    postgresql | seaweedfs) die "put $name on PATH, or install micromamba" ;;
    shellcheck) die "put shellcheck on PATH; its releases come with no checksums" ;;
    actionlint)
      url=$github/rhysd/actionlint/releases/download/v$version/actionlint_${version}_${os}_$arch.tar.gz
      sums=${url%/*}/actionlint_${version}_checksums.txt ;;
  esac
  say "Fetching $url"
  local file=$home/release/${url##*/}
  mkdir -p "$home/release"
  download_checked "$url" "$sums" "$file"
  case $file in
    *gz) tar -xzf "$file" -C "$home/release" && rm "$file" && ln -sfn "$home/release/$member" "$home/$name" ;;
    *) chmod +x "$file" && mv "$file" "$home/$name" ;;
  esac
}

# download_checked URL SUMS_URL FILE: the sums are one bare digest, or lines of "digest file".
download_checked() {
  local wanted got
  curl -fsSL --retry 3 -o "$3" "$1" || die "cannot download $1; put $name $version on PATH, or install micromamba"
  wanted=$(curl -fsSL --retry 3 "$2" | awk -v file="${1##*/}" 'NF == 1 || $2 == file { print $1 }')
  got=$(openssl dgst -sha256 -r "$3" | cut -d ' ' -f 1)
  [ "$got" = "$wanted" ] || { rm "$3"; die "$1 has the SHA-256 $got, but $2 says '$wanted'"; }
}

# system_programs PROGRAM=DEBIAN_PACKAGE...: installs those that are missing; fails where it cannot.
system_programs() {
  local pair missing=()
  for pair; do
    have "${pair%%=*}" || missing+=("${pair#*=}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  have apt-get && [ "$(id -u)" -eq 0 ] || return 1
  say "Installing with apt-get: ${missing[*]}"
  apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-remove --no-install-recommends "${missing[@]}" >/dev/null
}
