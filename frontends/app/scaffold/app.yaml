version: 1
defaults:
  python_version: "3.11"

applications:
  sample:
    description: answers with its own configuration
    target:
      kind: ssh
      options:
        host: machine.example  # a Debian or Ubuntu machine of yours
        port: 22
        user: root
    source:
      kind: repo
      repo: sample
    config:
      target: "{{ app_state_dir }}/config.json"
      files: [apps/sample/config.yml]
      vars: {app_port: 8080}
    secrets: [sample_token]
