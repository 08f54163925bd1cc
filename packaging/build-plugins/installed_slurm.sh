# shellcheck shell=bash disable=SC2034
# Finds the Slurm of this machine.

# version_of PROGRAM prints a version such as 24.11.5, or fails.
version_of() {
  local answer
  answer=$(timeout 30 "$1" -V 2>/dev/null </dev/null) || true
  [[ $answer =~ [0-9]+\.[0-9]+\.[0-9]+ ]] && echo "${BASH_REMATCH[0]}"
}

find_slurm_program() {
  local PATH=$PATH:/usr/sbin:/usr/local/sbin
  # A login node has only clients, and they may not answer without a slurm.conf.
  command -v slurmctld || command -v slurmd || { version_of sinfo >/dev/null && command -v sinfo; }
}

# find_slurm [PROGRAM | none] sets SLURM_PROGRAM, INSTALLED_VERSION and SLURM_PREFIX, which are empty if there is none.
find_slurm() {
  SLURM_PROGRAM=${1:-$(find_slurm_program || true)} INSTALLED_VERSION='' SLURM_PREFIX=''
  if [[ $SLURM_PROGRAM == none ]]; then SLURM_PROGRAM=''; fi
  [[ -n $SLURM_PROGRAM ]] || return 0
  INSTALLED_VERSION=$(version_of "$SLURM_PROGRAM") || die "\`$SLURM_PROGRAM -V\` gave no version"
  SLURM_PREFIX=$(dirname "$(dirname "$(readlink -f "$(command -v "$SLURM_PROGRAM")")")")
}

# The folders that slurm.conf names as PluginDir, one a line.
configured_plugin_folders() {
  local conf
  for conf in "${SLURM_CONF:-}" "$SLURM_PREFIX"/etc{,/slurm}/slurm.conf /etc/slurm/slurm.conf; do
    if [[ -r $conf ]]; then
      sed -nE 's/^\s*PluginDir\s*=\s*"?([^"#[:space:]]+).*/\1/Ip' "$conf" | tail -n 1 | tr : '\n'
      return
    fi
  done
}

# Prints the first folder of PluginDir that has a plugin of ours, or else that of Slurm's own plugins, or fails.
find_plugin_folder() {
  local file folder files=()
  [[ -n $SLURM_PREFIX ]] || return
  for folder in $(configured_plugin_folders); do files+=("$folder"/*_tollgate.so); done
  for file in "${files[@]}" "$SLURM_PREFIX"/{lib64,lib/*-linux-*,lib}/slurm{,-wlm}/{libslurmfull,select_cons_tres}.so; do
    if [[ -e $file ]]; then dirname "$file" && return; fi
  done
  return 1
}

is_installed_slurms_source() { [[ $SOURCE_VERSION == "$INSTALLED_VERSION" ]]; }

# slurmctld does not start with a plugin that was built for any other version.
require_installed_slurms_source() {
  is_installed_slurms_source ||
    die "$SOURCE_NAME is the source of Slurm $SOURCE_VERSION, but $SLURM_PROGRAM is Slurm $INSTALLED_VERSION, which" \
      "would refuse to start with these plugins. Use the source of $INSTALLED_VERSION."
}
