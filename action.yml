# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
name: sxrc-run
description: Run a command in a throw-away guest that has a software RDMA device

inputs:
  run:
    description: Commands for bash, run in the guest in the current folder
    required: true
  kernel:
    description: The guest's kernel series, 6.1 or 6.12
    default: "6.12"
  check:
    description: Whether to run the commands under "sxrc check", true or false
    default: "false"
  options:
    description: More options for sxrc-run, separated by spaces
    default: ""

runs:
  using: composite
  steps:
    - name: Install QEMU and the build tools
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/need" build guest'
    - name: Run in the guest
      shell: bash
      env:
        SXRC_ACTION_RUN: ${{ inputs.run }}
        SXRC_ACTION_KERNEL: ${{ inputs.kernel }}
        SXRC_ACTION_CHECK: ${{ inputs.check }}
        SXRC_ACTION_OPTIONS: ${{ inputs.options }}
      run: |
        read -rd '' -a options <<<"$SXRC_ACTION_OPTIONS" || true
        case ${SXRC_ACTION_CHECK:-false} in
          true) options+=(--check) ;;
          false) ;;
          *) echo "the input 'check' is '$SXRC_ACTION_CHECK', not true or false" >&2; exit 125 ;;
        esac
        "$GITHUB_ACTION_PATH/tools/run/sxrc-run" --kernel "$SXRC_ACTION_KERNEL" \
          "${options[@]}" -- bash -eo pipefail -c "$SXRC_ACTION_RUN"
