# What each preset passes to a tool.
#
#   grants   what it amounts to, for a review
#   env      names to pass on; `*` stands for anything
#   secret   those among them whose values are masked
#   target   those among them, and keys in the files under `read`, that say what is deployed to
#   read     paths to read and run. `$NAME` is the path, or list of paths, in that variable
#   write    the same, to write; for a socket, to connect
#   follow   keys, in the files under `read`, whose values are more paths to read
#   programs folders of programs, whose installations can be read and run
#
# A path below `~` is also linked into the stage's own home. A relative one is in the project.

# Every tool gets this one.
always:
  env: [PATH, LANG, LANGUAGE, LC_*, TZ, USER, LOGNAME, CI, PYENV_ROOT, PYENV_VERSION]
  read: [.python-version, .tool-versions]

# This one comes with `network: true`.
network:
  env:
    [HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY, http_proxy, https_proxy, all_proxy, no_proxy,
     SSL_CERT_FILE, SSL_CERT_DIR, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, GIT_SSL_CAINFO, NODE_EXTRA_CA_CERTS]
  read: [$SSL_CERT_FILE, $SSL_CERT_DIR, $CURL_CA_BUNDLE, $REQUESTS_CA_BUNDLE, $GIT_SSL_CAINFO, $NODE_EXTRA_CA_CERTS]

path:
  grants: can run every program on your `PATH`
  env: [VIRTUAL_ENV, CONDA_PREFIX]
  programs: [$PATH]

# For programs that keep POSIX semaphores there.
shared_memory:
  grants: can read and write `/dev/shm`, which all your programs share
  write: [/dev/shm]

terraform:
  grants: get your Terraform variables, settings and registry tokens
  env: [TF_VAR_*, TF_TOKEN_*, TF_CLI_CONFIG_FILE, TF_WORKSPACE, TF_LOG, TF_CLOUD_*, TF_HTTP_*, TF_ENCRYPTION, TF_REGISTRY_*]
  target: [TF_CLOUD_ORGANIZATION, TF_CLOUD_HOSTNAME]
  secret: [TF_TOKEN_*, TF_HTTP_PASSWORD, TF_HTTP_CLIENT_PRIVATE_KEY_PEM, TF_ENCRYPTION]
  read:
    - $TF_CLI_CONFIG_FILE
    - ~/.terraformrc
    - ~/.tofurc
    - ~/.terraform.d/credentials.tfrc.json
    - ~/.terraform.d/plugins
    - ~/.local/share/terraform/plugins
    - .terraform-version
    - .opentofu-version
  follow: [path]

aws:
  grants: can act as you in AWS
  env: [AWS_*]
  target: [AWS_PROFILE, AWS_REGION, AWS_DEFAULT_REGION, AWS_ROLE_ARN, AWS_ENDPOINT_URL*]
  secret: [AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_CONTAINER_AUTHORIZATION_TOKEN]
  read:
    - ~/.aws/config
    - ~/.aws/credentials
    - $AWS_CONFIG_FILE
    - $AWS_SHARED_CREDENTIALS_FILE
    - $AWS_WEB_IDENTITY_TOKEN_FILE
    - $AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
    - $AWS_CA_BUNDLE
  write: [~/.aws/sso/cache, ~/.aws/cli/cache]
  follow: [web_identity_token_file, ca_bundle]

azure:
  grants: can act as you in Azure
  env: [ARM_*, AZURE_*]
  target: [ARM_SUBSCRIPTION_ID, ARM_TENANT_ID, AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID]
  secret: [ARM_CLIENT_SECRET, ARM_ACCESS_KEY, ARM_SAS_TOKEN, ARM_OIDC_TOKEN, ARM_CLIENT_CERTIFICATE_PASSWORD, AZURE_CLIENT_SECRET]
  read: [$ARM_CLIENT_CERTIFICATE_PATH, $ARM_OIDC_TOKEN_FILE_PATH, $AZURE_FEDERATED_TOKEN_FILE]
  write: [~/.azure, $AZURE_CONFIG_DIR]

gcp:
  grants: can act as you in Google Cloud
  env: [GOOGLE_*, CLOUDSDK_*, GCLOUD_*]
  target: [GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT]
  secret: [GOOGLE_OAUTH_ACCESS_TOKEN, GOOGLE_CREDENTIALS, GOOGLE_BACKEND_CREDENTIALS, CLOUDSDK_AUTH_ACCESS_TOKEN]
  read: [$GOOGLE_APPLICATION_CREDENTIALS]
  write: [~/.config/gcloud, $CLOUDSDK_CONFIG]

kubernetes:
  grants: can act as you in your Kubernetes clusters
  env: [KUBECONFIG, KUBE_*, KUBERNETES_SERVICE_*]
  target: [KUBE_CTX, KUBE_HOST, current-context]
  secret: [KUBE_TOKEN, KUBE_PASSWORD, KUBE_CLIENT_KEY_DATA]
  read: [$KUBECONFIG, $KUBE_CONFIG_PATH, $KUBE_CONFIG_PATHS, ~/.kube/config, /var/run/secrets/kubernetes.io]
  follow: [certificate-authority, client-certificate, client-key, tokenFile]

docker:
  grants: reach the Docker socket, which is root on that machine
  env: [DOCKER_HOST, DOCKER_CONTEXT, DOCKER_CONFIG, DOCKER_CERT_PATH, DOCKER_TLS_VERIFY, DOCKER_API_VERSION]
  target: [DOCKER_HOST, DOCKER_CONTEXT]
  read: [~/.docker, $DOCKER_CONFIG, $DOCKER_CERT_PATH]
  programs: [~/.docker/cli-plugins, $DOCKER_CONFIG/cli-plugins]
  write: [$DOCKER_HOST, /var/run/docker.sock]

ssh:
  grants: can read your SSH keys and use your agent
  env: [SSH_AUTH_SOCK]
  read: [~/.ssh]
  write: [$SSH_AUTH_SOCK]
  follow: [IdentityFile, CertificateFile, Include]

git:
  grants: can read your git settings and stored logins
  env: [GIT_SSH_COMMAND, GIT_CONFIG_*, GIT_ASKPASS]
  read: [~/.gitconfig, ~/.config/git, ~/.git-credentials, ~/.netrc, $GIT_CONFIG_GLOBAL, $GIT_ASKPASS]
  follow: [path]
