#!/bin/sh
# Runs a real small model on a real Ollama through both transports, with the config that patchlab offers a newcomer.
# With ollama on PATH, and a ChatML model such as HuggingFaceTB/SmolLM2-135M-Instruct as safetensors in FOLDER:
#   npm run shell -- sh scripts/real-model.sh FOLDER
set -eu
weights=$(cd "$1" && pwd)
image=$(sh scripts/bun.sh --print 'require("./scripts/environment/images.ts").BASE_IMAGE')
HOME=$(mktemp -d)
export OLLAMA_NO_CLOUD=1 OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX=24 OPENCODE_DISABLE_MODELS_FETCH=1 CI=true
# Smaller than the default, which keeps one core busy for less time.
OLLAMA_CONTEXT_LENGTH=512 ollama serve >"$HOME/ollama.log" 2>&1 &
server=$!
trap 'patchlab destroy --force >/dev/null 2>&1 || :; kill "$server"; rm -rf "$HOME"' EXIT
cd "$HOME"

# Ollama refuses OpenCode's requests unless the template mentions tools.
cat >Modelfile <<END
FROM $weights
TEMPLATE """{{ if .Tools }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_predict 24
END
curl --silent --retry 20 --retry-delay 1 --retry-connrefused http://localhost:11434/api/version && echo
ollama create small >/dev/null 2>&1
git init --quiet project && cd project
git -c user.name=Test -c user.email=test@example.com commit --quiet --allow-empty --message=Start

# OpenCode 2 finds the server by itself.
case $(opencode --version) in 1.*)
  mkdir -p ../.config/opencode
  advice=$(patchlab create --image "$image" -p Hello 2>&1) && exit 1
  printf '%s\n' "$advice" | sed -n '/^    {$/,/^    }$/p' | tee ../.config/opencode/opencode.json
  ;;
esac

# Counts the tenths of a second in which pieces of a reply arrive. A reply that is held back has one.
# shellcheck disable=SC2016 # The shell in the sandbox expands it.
count_arrivals='url=$(printf %s "$OPENCODE_CONFIG_CONTENT" | cat - ~/.config/opencode/opencode.json 2>/dev/null | grep -o "http://[^\"]*/v1" | head -n 1)
curl -sSN "$url/chat/completions" -d "{\"model\":\"small\",\"stream\":true,\"max_tokens\":60,\"temperature\":0,\"messages\":[{\"role\":\"user\",\"content\":\"Tell a long story\"}]}" |
  while read -r line; do date +%s%1N; done | uniq | wc -l'

for network in open locked; do
  echo "== $network"
  # OpenCode 2 fails a turn whose reply reaches the token limit, so tokens spent are the sign of an answer.
  patchlab create --image "$image" --network "$network" --timeout 5m -p "Say hello" 2>../messages || :
  cat ../messages
  grep -q '^Spent [1-9]' ../messages
  grep -q '^Model: ollama/small' ../messages
  grep -q "^warning: .*OpenCode's first request" ../messages
  arrivals=$(patchlab exec -- sh -c "$count_arrivals")
  echo "Over the $(patchlab inspect --json | jq -r .proxy), a reply arrived at $arrivals moments"
  [ "$arrivals" -gt 2 ]
  patchlab destroy --force
done
patchlab doctor --image "$image" | grep -A 1 '^warning *context'
grep -m 1 'truncating input' ../ollama.log
