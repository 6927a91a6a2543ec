# What each preset passes to a tool.
#
#   grants   what it amounts to, for a review
#   env      names to pass on; `*` stands for anything
#   secret   those among them whose values are masked, beside any whose name says so
#   target   those among them, and keys in the files under `read`, that say what is deployed to
#   read     paths to read and run. `$NAME` is the path, or list of paths, in that variable
#   in_place those of the project that a stage's folder leaves out, since the tool knows them by their real path
#   write    the same, to write; for a socket, to connect
#   follow   keys, in the files under `read`, whose values are more paths to read
#   beside   endings that make of such a path another, which the tool reads along with it
#   run      keys there, or `$NAME`s, whose values are command lines. Their programs can be run
#   helpers  programs on `PATH` that can be run
#   signs    text that shows the preset is needed: in a stage's sources and settings, the paths of
#            its tools, a helper's command line, or what a failed tool printed
#   read_no_source
#            programs that hide their calls, which would otherwise make every file count as read
#   tools_own
#            names in `~`, beside the hidden ones, that tools look for as a matter of course
#   hosts    its vendor's, which join a stage's list of hosts
#   look_up  more keys of the target, each found in those files by a name that the target has
#   programs folders of programs, whose installations can be read and run
#
# A path below `~` is also linked into the stage's own home. A relative one is in the project.
# `~$USER` is the home in `/etc/passwd`.

# Every tool gets this one.
always:
  env: [PATH, LANG, LANGUAGE, LC_*, TZ, USER, LOGNAME, CI, PYENV_ROOT, PYENV_VERSION]
  read: [.python-version, .tool-versions]
  read_no_source: [ssh-agent, gpg-agent]
  tools_own: [bin, go, lib, node_modules, perl5, snap, Library, R]

# This one comes with `network: true`.
network:
  env:
    [HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY, http_proxy, https_proxy, all_proxy, no_proxy,
     SSL_CERT_FILE, SSL_CERT_DIR, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, GIT_SSL_CAINFO, NODE_EXTRA_CA_CERTS]
  read: [$SSL_CERT_FILE, $SSL_CERT_DIR, $CURL_CA_BUNDLE, $REQUESTS_CA_BUNDLE, $GIT_SSL_CAINFO, $NODE_EXTRA_CA_CERTS]
  signs:
    [socket, connect, Connect, "dial ", resolve, resolution, getaddrinfo, urlopen, network, Network,
     "curl:", "wget:", "ssh:", "http://", "https://", /dev/tcp/]

path:
  grants: can run every program on your `PATH`
  env: [VIRTUAL_ENV, CONDA_PREFIX]
  programs: [$PATH]

# For programs that keep POSIX semaphores there.
shared_memory:
  grants: can read and write `/dev/shm`, which all your programs share
  write: [/dev/shm]

# A shim looks below `HOME` for the versions, and above its working folder for which one to run.
version_managers:
  grants: can read your version managers' settings, and run what they installed
  env: [ASDF_*, MISE_*, TENV_*, TFENV_*, TOFUENV_*]
  secret: ["*_TOKEN", "*_PASSWORD"]
  read:
    [~/.tool-versions, ~/.asdfrc, ~/.asdf, $ASDF_DATA_DIR, ~/.tfenv, $TFENV_CONFIG_DIR, ~/.tofuenv, ~/.tenv, $TENV_ROOT,
     ~/.config/mise, $MISE_CONFIG_DIR, ~/.local/share/mise, $MISE_DATA_DIR, ~/.local/state/mise/trusted-configs,
     mise.toml, .mise.toml, mise.local.toml]
  in_place: [mise.toml, .mise.toml, mise.local.toml]
  helpers: [asdf, mise, tenv]
  signs: [mise/shims/, asdf/shims/, .tfenv/, .tofuenv/, .tenv/]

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
  # Providers are downloaded from HashiCorp's own site, or from their releases on GitHub.
  hosts: [registry.terraform.io, releases.hashicorp.com, registry.opentofu.org, github.com, "*.githubusercontent.com"]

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
  # The SDKs refresh the tokens of `aws sso login` and `aws login` in place.
  write: [~/.aws/sso/cache, ~/.aws/login/cache, ~/.aws/cli/cache]
  follow: [web_identity_token_file, ca_bundle]
  run: [credential_process]
  helpers: [aws]
  hosts: ["*.amazonaws.com", "*.api.aws", "*.signin.aws.amazon.com"]
  signs:
    ['"aws"', '"aws_', hashicorp/aws, 'backend "s3"', '"s3://', "s3::", amazon.aws., community.aws., boto3,
     "aws ", aws-iam-authenticator, AWS_, "No valid credential sources"]

azure:
  grants: can act as you in Azure
  env: [ARM_*, AZURE_*]
  target: [ARM_SUBSCRIPTION_ID, ARM_TENANT_ID, AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID]
  secret: ["*_SECRET", "*_TOKEN", "*_PASSWORD", "*_KEY", "*_CONNECTION_STRING", "*_PAT", ARM_CLIENT_CERTIFICATE]
  read:
    - $ARM_CLIENT_CERTIFICATE_PATH
    - $ARM_CLIENT_ID_FILE_PATH
    - $ARM_CLIENT_SECRET_FILE_PATH
    - $ARM_OIDC_TOKEN_FILE_PATH
    - $AZURE_CLIENT_CERTIFICATE_PATH
    - $AZURE_FEDERATED_TOKEN_FILE
  # `az` keeps its tokens, locks and logs there.
  write: [~/.azure, $AZURE_CONFIG_DIR]
  helpers: [az]
  hosts: [login.microsoftonline.com, graph.microsoft.com, "*.azure.com", "*.azure.net", "*.core.windows.net"]
  signs: [azurerm, azuread, azapi, azure.azcollection, azure.identity, "az ", "kubelogin ", ARM_, AZURE_]

gcp:
  grants: can act as you in Google Cloud
  env: [GOOGLE_*, CLOUDSDK_*, GCLOUD_*]
  target: [GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT]
  secret: [GOOGLE_OAUTH_ACCESS_TOKEN, GOOGLE_CREDENTIALS, GOOGLE_BACKEND_CREDENTIALS, "*_KEYFILE_JSON", "*_KEY", CLOUDSDK_AUTH_ACCESS_TOKEN]
  read:
    - $GOOGLE_APPLICATION_CREDENTIALS
    - $GOOGLE_CREDENTIALS
    - $GOOGLE_BACKEND_CREDENTIALS
    - $GOOGLE_CLOUD_KEYFILE_JSON
    - $CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE
  write: [~/.config/gcloud, $CLOUDSDK_CONFIG]
  # A federated identity takes its token from a file or a program.
  follow: [file]
  run: [command]
  helpers: [gcloud, gke-gcloud-auth-plugin]
  hosts: ["*.googleapis.com", accounts.google.com]
  signs:
    ['"google"', '"google-beta"', '"google_', hashicorp/google, 'backend "gcs"', "gcs::", google.cloud, "gcloud ",
     "gsutil ", gke-gcloud-auth-plugin, GOOGLE_, "could not find default credentials"]

kubernetes:
  grants: can act as you in your Kubernetes clusters
  env: [KUBECONFIG, KUBE_*, KUBERNETES_SERVICE_*]
  target: [KUBE_CTX, KUBE_HOST, current-context]
  secret: [KUBE_TOKEN, KUBE_PASSWORD, KUBE_CLIENT_KEY_DATA]
  read: [$KUBECONFIG, $KUBE_CONFIG_PATH, $KUBE_CONFIG_PATHS, ~/.kube/config, /var/run/secrets/kubernetes.io]
  # Where exec plugins keep the tokens of a login that needed a browser.
  write: [~/.kube/cache/oidc-login, ~/.kube/cache/kubelogin]
  follow: [certificate-authority, client-certificate, client-key, tokenFile]
  run: [command]
  look_up:
    cluster: {list: contexts, named_by: current-context, pick: /context/cluster}
    server: {list: clusters, named_by: cluster, pick: /cluster/server}
  signs:
    ['provider "kubernetes"', 'provider "helm"', '"kubernetes_', '"helm_release"', 'backend "kubernetes"',
     kubernetes.core., "kubectl ", "helm ", KUBECONFIG, "cluster unreachable"]

docker:
  grants: reach the Docker socket, which is root on that machine
  env: [DOCKER_HOST, DOCKER_CONTEXT, DOCKER_CONFIG, DOCKER_CERT_PATH, DOCKER_TLS_VERIFY, DOCKER_API_VERSION]
  target: [DOCKER_HOST, DOCKER_CONTEXT, currentContext]
  read: [~/.docker, ~/.docker/config.json, $DOCKER_CONFIG, $DOCKER_CONFIG/config.json, $DOCKER_CERT_PATH]
  programs: [~/.docker/cli-plugins, $DOCKER_CONFIG/cli-plugins]
  write: [$DOCKER_HOST, /var/run/docker.sock]
  signs: ['provider "docker"', '"docker_', "docker ", docker.sock]

ssh:
  grants: can read your SSH keys and use your agent
  env: [SSH_AUTH_SOCK]
  read: [~/.ssh, ~/.ssh/config, ~$USER/.ssh, ~$USER/.ssh/config]
  write: [$SSH_AUTH_SOCK]
  follow: [IdentityFile, CertificateFile, UserKnownHostsFile, Include]
  beside: [.pub, -cert.pub]
  run: [ProxyCommand]
  signs: ["ssh://", git@, "ssh ", "scp ", "rsync ", remote-exec, "(publickey", "Host key verification failed"]

git:
  grants: can read your git settings and stored logins
  env: [GIT_SSH, GIT_SSH_COMMAND, GIT_SSH_VARIANT, GIT_CONFIG_*, GIT_ASKPASS]
  read: [~/.gitconfig, ~/.config/git, ~/.config/git/config, ~/.git-credentials, ~/.netrc, $GIT_CONFIG_GLOBAL, $GIT_ASKPASS]
  # The `cache` helper's daemon.
  write: [~/.cache/git/credential/socket, ~/.git-credential-cache/socket]
  follow: [path, sslCAInfo, sslCert, sslKey]
  run: [helper, sshCommand, askPass, $GIT_SSH, $GIT_SSH_COMMAND, $GIT_ASKPASS]
  signs: ["git::", git@, '"github.com/', '"bitbucket.org/', "git clone", "git fetch", "git pull", "git push", "could not read Username"]

github:
  grants: can act as you on GitHub
  env: [GH_TOKEN, GH_ENTERPRISE_TOKEN, GH_HOST, GH_CONFIG_DIR, GITHUB_TOKEN, GITHUB_OWNER, GITHUB_BASE_URL]
  secret: ["*_TOKEN"]
  read: [~/.config/gh, $GH_CONFIG_DIR]
  helpers: [gh]
  hosts: [github.com, "*.github.com", "*.githubusercontent.com"]
  signs: ['provider "github"', '"github_', "gh ", GH_TOKEN, GITHUB_TOKEN]

github_oidc:
  grants: can get this GitHub Actions job's identity token, for any service that trusts it
  env: [ACTIONS_ID_TOKEN_REQUEST_URL, ACTIONS_ID_TOKEN_REQUEST_TOKEN]
  secret: [ACTIONS_ID_TOKEN_REQUEST_TOKEN]
  hosts: ["*.actions.githubusercontent.com"]
  signs: [use_oidc, ARM_USE_OIDC, ACTIONS_ID_TOKEN_REQUEST_]
