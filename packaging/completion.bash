# Bash completion for ebb. Commands and options come from `--help`; anything else completes as a file.
_ebb() {
  local command=("$1") word help candidates
  help=$("${command[@]}" --help 2>/dev/null)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ ${help#*Subcommands:} != "$help" && $word =~ ^[a-z]+$ ]] || break
    command+=("$word")
    help=$("${command[@]}" --help 2>/dev/null)
  done

  if [[ $3 =~ ^--[a-z-]+$ && $help =~ $3\ TEXT:\{([a-z_,]+)\} ]]; then
    candidates=${BASH_REMATCH[1]//,/ }
  elif [[ $2 == -* ]]; then
    candidates=$(sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p' <<< "$help")
  else
    candidates=$(sed -nE '/^Subcommands:/,$ s/^  ([a-z]+).*/\1/p' <<< "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$2")
}
complete -o default -F _ebb ebb
