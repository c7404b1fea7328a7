#compdef patchlab
_patchlab() {
  local -a suggestions
  suggestions=(${(f)"$(patchlab completion suggest -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if (( $#suggestions )); then
    suggestions=("${(@)suggestions//:/\\:}")
    suggestions=("${(@)suggestions/$'\t'/:}")
    _describe patchlab suggestions
  else
    compset -P '--*='
    _files
  fi
}

# Saved as _patchlab in $fpath, this file is itself the function.
if [[ $funcstack[1] == _patchlab ]]; then
  _patchlab
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _patchlab patchlab
fi
