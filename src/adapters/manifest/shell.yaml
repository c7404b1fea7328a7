name: shell
display_name: A plain shell
launch_command: [sh, -c, 'exec "$(command -v bash || command -v sh)"']
prompt_launch_command: [sh, -c, "{{prompt}}"]
takes_prose: false
