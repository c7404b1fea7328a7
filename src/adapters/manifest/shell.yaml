name: shell
display_name: A plain shell
base_image: node:22-slim
image_user: patchlab
authentication:
  method: none
launch_command: [sh, -c, 'exec "$(command -v bash || command -v sh)"']
prompt_launch_command: [sh, -c, "{{prompt}}"]
takes_prose: false
