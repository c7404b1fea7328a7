_patchlab() {
  local words=() word previous=""
  # Bash breaks words at = and :, and replaces only the last piece.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if [[ ${#words[@]} -gt 0 && -n $word && ($word == [=:] || $previous == [=:]) ]]; then
      words[${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
    previous=$word
  done
  local current=${words[${#words[@]} - 1]}
  local kept=${current%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("${word#"$kept"}")
  done < <(patchlab completion suggest -- "${words[@]}" 2>/dev/null)
}
complete -o default -F _patchlab patchlab
