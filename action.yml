name: idrecon
description: Plan an EKS cluster's identity on a pull request, and apply the reviewed plan on merge.
branding: { icon: lock, color: blue }

inputs:
  command:
    description: "`plan` or `apply`."
    required: true
  files:
    description: ClusterConfig files or folders, one on each line.
    required: true
  cluster:
    description: Only this one of the files' clusters. It gets a comment and a saved plan of its own.
  args:
    description: More flags, separated by white space. Quotes keep a value together, and nothing is expanded.
  name:
    description: Tells apart several plans of one pull request. Give `apply` the same.
    default: identity
  version:
    description: An exact version to install from npm. Without it, the Action builds the commit that `uses` names.
  comment:
    description: Whether `plan` comments on the pull request.
    default: "true"
  plan-file:
    description: A saved plan for `apply`, in place of the merged pull request's.
  token:
    description: "`plan` needs `pull-requests: write`. `apply` needs `pull-requests: read` and `actions: read`."
    default: ${{ github.token }}

outputs:
  exit-code:
    description: The exit code of idrecon.
    value: ${{ steps.run.outputs.exit-code }}
  changes:
    description: "`true` if the plan has a change, blocked or not, and `false` if it is complete and has none."
    value: ${{ steps.run.outputs.changes }}
  plan-file:
    description: The path of the saved plan.
    value: ${{ steps.run.outputs.plan-file }}
  artifact:
    description: The name of the artifact that holds it, as `plan.json`.
    value: ${{ steps.prepare.outputs.artifact }}

# Inputs go to the scripts as JSON in the environment, so no shell reads them.
runs:
  using: composite
  steps:
    - name: Install idrecon
      id: install
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
      run: exec node "$GITHUB_ACTION_PATH/scripts/action/install.mjs"
    - name: Check the inputs, and find the reviewed plan
      id: prepare
      shell: bash
      env:
        INPUTS: ${{ toJSON(inputs) }}
      run: exec node "$GITHUB_ACTION_PATH/scripts/action/prepare.mjs"
    - name: Fetch the reviewed plan
      if: ${{ steps.prepare.outputs.run-id }}
      uses: actions/download-artifact@v5
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        run-id: ${{ steps.prepare.outputs.run-id }}
        path: ${{ steps.prepare.outputs.folder }}
        github-token: ${{ inputs.token }}
    - name: Run idrecon
      id: run
      shell: bash
      env:
        INPUTS: ${{ toJSON(inputs) }}
        CLI: ${{ steps.install.outputs.cli }}
        FOLDER: ${{ steps.prepare.outputs.folder }}
      run: exec node "$GITHUB_ACTION_PATH/scripts/action/run.mjs"
    - name: Keep the plan for apply
      if: ${{ !cancelled() && steps.run.outputs.plan-file }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.run.outputs.plan-file }}
        overwrite: true
