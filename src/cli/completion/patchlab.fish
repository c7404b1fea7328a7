function __patchlab_suggest
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l current (commandline --current-token --cut-at-cursor)
    set -g __patchlab_suggestions (patchlab completion suggest -- $words[2..-1] "$current" 2>/dev/null)
    set -q __patchlab_suggestions[1]
end
complete --command patchlab --erase
complete --command patchlab --condition __patchlab_suggest --no-files --arguments '$__patchlab_suggestions'
