# shellcheck shell=bash
# Reads the programs and libraries of the Mac app at $app, for bash 3.2. OTOOL can name another system's otool.
contents=$(cd "${app:?}/Contents" && pwd -P)

mach_o_files() {
  local file
  find "$contents" -type f | while IFS= read -r file; do
    if [[ $(file -b "$file") == Mach-O* ]]; then echo "$file"; fi
  done
}

# The values of one field of a file's load commands: FILE COMMAND_PATTERN FIELD
load_commands() {
  "${OTOOL:-otool}" -l "$1" | awk -v pattern="$2" -v field="$3" '
    $1 == "cmd" { wanted = $2 ~ pattern }
    wanted && $1 == field { sub(/^ *[a-z]+ /, ""); sub(/ \(offset [0-9]+\)$/, ""); if (!seen[$0]++) print }'
}

# The names of the libraries that a file links, but for those of the system.
libraries_of() {
  load_commands "$1" '^LC_(LOAD|REEXPORT|LAZY_LOAD)_.*DYLIB$' name | sed -e '/^\/System\//d' -e '/^\/usr\/lib\//d'
}
