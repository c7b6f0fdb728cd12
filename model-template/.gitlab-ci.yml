# Both jobs stay idle until their variables are set; the model's README.md lists them.
variables:
  # The folder that holds purport.yaml.
  PURPORT_DIR: .
  # A fork's pipelines do not get your project's variables: for them, write the value itself here.
  PURPORT_INSTALL: ""
  # Any image based on Debian that has git and curl, and can install purport that way.
  PURPORT_IMAGE: rust:1
  PURPORT_ENV: ""

.purport:
  image: $PURPORT_IMAGE
  # Every pipeline has this stage, and GitLab starts none for it alone. So these jobs never make a merge request
  # pipeline that lacks the project's own tests, and would pass in their place.
  stage: .post
  needs: []
  variables:
    # A reused checkout would bring back the branch of a proposal that was closed.
    GIT_STRATEGY: clone
    PURPORT_CACHE: $CI_PROJECT_DIR/purport-reports/cache
  cache:
    - {key: purport, paths: [purport-reports/cache], when: always}
    # Only the scheduled job saves the index.
    - {key: purport-index, paths: [.git/purport/index], policy: pull}
  before_script:
    - bash "$PURPORT_DIR/ci/purport.sh" install

# No secret and no write access, so it is safe on a fork's code.
purport-review:
  extends: .purport
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $PURPORT_INSTALL
    # For projects without merge request pipelines. On the governed branch it finds nothing, and that empty report is
    # what GitLab compares a merge request's code quality with.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $PURPORT_INSTALL
  script:
    # In a fork, the base and the snapshots that count are the target project's.
    - |
      if [ "$CI_PROJECT_ID" != "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" ]; then
        export PURPORT_UPSTREAM="$CI_SERVER_PROTOCOL://gitlab-ci-token:$CI_JOB_TOKEN@${CI_MERGE_REQUEST_PROJECT_URL#*://}.git"
      fi
    - bash "$PURPORT_DIR/ci/purport.sh" review "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-}"
  artifacts:
    when: always
    expose_as: purport review
    paths: [purport-reports/review.md]
    reports:
      codequality: purport-reports/review.json
      junit: purport-reports/review.xml

purport-scheduled:
  extends: .purport
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $PURPORT_INSTALL && $PURPORT_AWS_ROLE && $PURPORT_AWS_REGION && $PURPORT_PUSH_TOKEN
  # For an environment, add a job that extends this one and sets PURPORT_ENV and PURPORT_AWS_ROLE.
  resource_group: purport-scheduled$PURPORT_ENV
  cache:
    - {key: purport, paths: [purport-reports/cache], when: always}
    - {key: purport-index$PURPORT_ENV, paths: [.git/purport/index], when: always}
  id_tokens:
    PURPORT_ID_TOKEN:
      aud: sts.amazonaws.com
  script:
    # jq is for PURPORT_NOTIFY.
    - command -v aws && command -v jq || { apt-get update -qq && apt-get install -qq -y awscli jq; }
    - export AWS_ROLE_ARN="$PURPORT_AWS_ROLE" AWS_REGION="$PURPORT_AWS_REGION" AWS_WEB_IDENTITY_TOKEN_FILE=/tmp/purport-id-token
    - (umask 077 && printf %s "$PURPORT_ID_TOKEN" >"$AWS_WEB_IDENTITY_TOKEN_FILE")
    # Through the environment, so that the token is never written to the runner's disk.
    - export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.pushurl
    - export GIT_CONFIG_VALUE_0="$CI_SERVER_PROTOCOL://purport:$PURPORT_PUSH_TOKEN@${CI_PROJECT_URL#*://}.git"
    - bash "$PURPORT_DIR/ci/purport.sh" scheduled
  artifacts:
    when: always
    paths: [purport-reports/audit.md, purport-reports/digests]
    reports:
      junit: purport-reports/audit.xml
