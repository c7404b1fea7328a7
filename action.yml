name: patchlab
description: Run a coding agent on a copy of the checkout in Docker, verify its work, and get a branch or a pull request

inputs:
  prompt:
    description: The task
    required: true
  verify:
    description: A shell command that must pass in the sandbox
    required: true
  model:
    description: provider/model, optionally with a variant. By default, the one in OpenCode's config
  source:
    description: The repository, or one folder of it
    default: .
  args:
    description: More arguments for patchlab create, one a line, such as --timeout=30m
  github-token:
    description: With this, a pull request is opened once the check has passed. The agent's step does not get it
  base:
    description: The branch that the pull request goes into. By default, the one that is checked out
  release-url:
    description: The folder that holds the release files. Without it, patchlab is built from this action's source
  version:
    description: The version to install from release-url

outputs:
  status:
    description: How the run ended, such as passed or check failed
    value: ${{ steps.run.outputs.status }}
  branch:
    description: The local branch that holds the work
    value: ${{ steps.run.outputs.branch }}
  report:
    description: The path of the JSON report
    value: ${{ steps.run.outputs.report }}
  id:
    description: The sandbox's id
    value: ${{ steps.run.outputs.id }}
  pull-request:
    description: The pull request's address
    value: ${{ steps.pr.outputs.pull-request }}

# Inputs travel in variables. Written into `run`, they would be code.
runs:
  using: composite
  steps:
    - name: Install patchlab
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action/install.sh"
      env:
        PATCHLAB_RELEASE_URL: ${{ inputs.release-url }}
        PATCHLAB_VERSION: ${{ inputs.version }}
    - name: Run the agent
      id: run
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action/run.sh"
      env:
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_ARGS: ${{ inputs.args }}
    - name: Open the pull request
      id: pr
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action/pr.sh"
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        INPUT_BASE: ${{ inputs.base }}
        SANDBOX_ID: ${{ steps.run.outputs.id }}
